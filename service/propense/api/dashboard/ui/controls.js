// Buttons, fields and forms. All are native elements, so they work by keyboard and with screen readers.

import { fill, h, newId } from "../core/dom.js";
import { failure, toast } from "./blocks.js";
import { icon } from "./icons.js";

/** While an async `run` works, the button shows it and ignores clicks. Its error becomes a toast. */
export function button(label, run, { kind = "plain", symbol, name, disabled } = {}) {
  const onclick = () => whileBusy(element, run).catch(toast);
  const attributes = { type: "button", onclick, "aria-label": name, title: label ? null : name, disabled };
  const element = h(`button.button.${kind}`, attributes, symbol && icon(symbol), label);
  return element;
}

export function linkButton(label, href, { kind = "plain", symbol } = {}) {
  return h(`a.button.${kind}`, { href }, symbol && icon(symbol), label);
}

/** What `run` throws is shown above the button, and what was typed stays. */
export function form(body, label, run, { kind = "primary", beside } = {}) {
  const problem = h("div.slot");
  const submit = h(`button.button.${kind}`, { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(submit, run).catch((error) => fill(problem, failure(error)).scrollIntoView({ block: "nearest" }));
  };
  const element = h("form.stack", { onsubmit }, body, problem, h("div.actions", submit, beside));
  // The browser cannot point at a wrong field that is folded away.
  element.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  return element;
}

export function field(label, control, hint) {
  control.id ||= newId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

export const textInput = (attributes) => h("input", { type: "text", autocomplete: "off", ...attributes });
export const numberInput = (attributes) => h("input", { type: "number", step: "any", ...attributes });

/** A blank is undefined, which JSON leaves out, so the server's default applies. */
export const numberIn = (input) => (input.value === "" ? undefined : input.valueAsNumber);

/** Each option is a string, or `[value, label]`. */
export function select(options, chosen, attributes = {}) {
  const option = (entry) => {
    const [value, label] = Array.isArray(entry) ? entry : [entry, entry];
    return h("option", { value, selected: [chosen].flat().includes(value) }, label);
  };
  // The options come last: a list keeps only one of them selected until it is `multiple`.
  return fill(h("select", attributes), options.map(option));
}

export function checkbox(label, checked, onToggle, attributes = {}) {
  const onchange = (event) => onToggle(event.target.checked);
  return h("label.check", h("input", { type: "checkbox", checked, onchange, ...attributes }), label);
}

/** Radio buttons as cards. Each option is `[value, label, text]`; `chosen()` gives the value. */
export function choices(legend, options, chosen, onchange) {
  const name = newId();
  const choice = ([value, label, text]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name, value, checked: value === chosen }),
      h("span", h("strong", label), h("small", text)),
    );
  const element = h("fieldset", { onchange }, h("legend", legend), h("div.choices", options.map(choice)));
  element.chosen = () => element.querySelector(":checked").value;
  return element;
}

/** Lines that can be added and removed. `makeLine` gives `{controls, read}`; `read()` gives all their values. */
export function repeater({ addLabel, removeLabel, initial = [], makeLine, onRemove }) {
  const readers = new Map();
  const list = h("div.lines");
  const add = (value) => {
    const { controls, read } = makeLine(value);
    const drop = () => {
      readers.delete(line);
      line.remove();
      adder.focus();
      onRemove?.();
    };
    const line = h("div.line", controls, button(null, drop, { kind: "quiet", symbol: "close", name: removeLabel }));
    readers.set(line, read);
    list.append(line);
    return line;
  };
  const adder = button(addLabel, () => add().querySelector("select").focus(), { symbol: "plus" });
  for (const value of initial) add(value);
  const element = h("div.repeater", list, adder);
  element.read = () => [...readers.values()].map((read) => read());
  return element;
}

/** The button is not disabled, since that would take the keyboard's focus away. */
async function whileBusy(element, run) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await run();
  } finally {
    element.ariaBusy = null;
  }
}
