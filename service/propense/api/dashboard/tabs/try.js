// One made-up row: its scores, the selection, the reasons, and the same request for curl.

import { hasKey, post, v1 } from "../core/api.js";
import { fill, h, newId } from "../core/dom.js";
import { number, signed } from "../core/format.js";
import { record } from "../core/json.js";
import { isLive, refOf, scoreFormat } from "../core/words.js";
import { bars } from "../charts/bars.js";
import { policyPicker } from "../parts/policy-picker.js";
import { badge, card, disclosure, noteList, slot, toast } from "../ui/blocks.js";
import { button, field, form, numberIn, numberInput, select, textInput } from "../ui/controls.js";

const FIELDS_IN_VIEW = 12;
const MOST_LEVELS_LISTED = 50;
const SCORES_SHOWN = 20;
const OUTPUTS_EXPLAINED = 3;
const REASONS_SHOWN = 5;

export function tryTab(model) {
  const rank = new Map(model.importance.map(({ column }, place) => [column, place]));
  const inputs = model.columns
    .toSorted((one, other) => rank.get(one.name) - rank.get(other.name))
    .map((column) => inputFor(column, model.example[column.name]));
  const policy = policyPicker(model);
  const [answer, command] = [slot(), h("pre", { tabindex: 0 })];
  const predict = () =>
    answer.load(async () => {
      const request = { rows: [record(inputs.map(({ name, read }) => [name, read()]))], policy: policy.read() };
      fill(command, curl(model, request));
      return outcome(
        model,
        await post(v1`models/${refOf(model)}/predict`, { ...request, explain: true }, { trial: true }),
      );
    });
  const fields = (some) =>
    h(
      "div.fields",
      some.map(({ element }) => element),
    );
  const rest = inputs.slice(FIELDS_IN_VIEW);
  const entry = form(
    [
      fields(inputs.slice(0, FIELDS_IN_VIEW)),
      rest.length > 0 && disclosure(`${rest.length} more inputs`, fields(rest)),
      policy,
    ],
    "Predict",
    predict,
  );
  entry.addEventListener("change", () => entry.checkValidity() && predict());
  predict();
  const copy = () => navigator.clipboard.writeText(command.textContent).then(() => toast("Copied."));
  return [
    h(
      "div.pair",
      card(
        { title: "A row", about: "It starts as a typical one, with the weightiest inputs first. A blank is a gap." },
        entry,
      ),
      card("The answer", answer),
    ),
    card({ title: "The same by curl", tools: navigator.clipboard && button("Copy", copy) }, command),
  ];
}

function inputFor({ name, type, levels }, typical) {
  const entry = (control, read, ...more) => ({
    name,
    read: () => read(control) ?? null,
    element: h("div", field(name, control), more),
  });
  const text = ({ value }) => value || null;
  if (type === "number") return entry(numberInput({ value: typical }), numberIn);
  if (type === "date") return entry(textInput({ value: typical, placeholder: "2025-01-31" }), text);
  if (type === "boolean")
    return entry(
      select(
        [
          ["", ""],
          ["true", "Yes"],
          ["false", "No"],
        ],
        String(typical),
      ),
      ({ value }) => (value ? value === "true" : null),
    );
  if (levels.length <= MOST_LEVELS_LISTED) return entry(select(["", ...levels.toSorted()], typical), text);
  const suggestions = h(
    "datalist",
    { id: newId() },
    levels.map((value) => h("option", { value })),
  );
  return entry(textInput({ value: typical, list: suggestions.id }), text, suggestions);
}

function outcome(model, { predictions: [{ scores, selected, explanations }], warnings }) {
  const format = scoreFormat(model);
  const ranked = Object.entries(scores).sort(([, one], [, other]) => other - one);
  const bar = ([label, value]) => ({
    label,
    value,
    text: format(value),
    tone: selected.includes(label) ? "accent" : "soft",
  });
  const explained = (selected ?? model.outputs).slice(0, OUTPUTS_EXPLAINED);
  return [
    selected
      ? [
          h("p.selection", "Selected: ", selected.length ? selected.map((name) => badge(name, "info")) : "nothing"),
          bars("Scores", ranked.slice(0, SCORES_SHOWN).map(bar)),
        ]
      : h("p.answer", h("b", format(ranked[0][1])), " ", h("span.muted", ranked[0][0])),
    explained.map((name) => reasons(model, name, explanations[name])),
    noteList(warnings),
  ];
}

function reasons(model, name, { baseline, contributions }) {
  const format = scoreFormat(model);
  const size = model.task === "regression" ? number : (share) => `${(100 * share).toFixed(1)} points`;
  const pushes = Object.entries(contributions).filter(([, push]) => Math.abs(push) > 1e-5 * Math.abs(baseline));
  const bar = ([label, value]) => ({ label, value, text: signed(size)(value), tone: value < 0 ? "second" : "accent" });
  const largest = pushes.sort(([, one], [, other]) => Math.abs(other) - Math.abs(one)).slice(0, REASONS_SHOWN);
  return [
    h("h3", `Why ${name}`),
    h(
      "p.muted",
      `A typical row scores ${format(baseline)}. `,
      largest.length ? "These inputs move it:" : "Change an input to see what moves it.",
    ),
    largest.length > 0 && bars(`Reasons for ${name}`, largest.map(bar)),
  ];
}

function curl(model, request) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const url = new URL(`v1/models/${isLive(model) ? model.name : refOf(model)}/predict`, location.href);
  const lines = [
    `curl ${quote(url.href)}`,
    hasKey() && '-H "Authorization: Bearer $PROPENSE_API_KEY"',
    `--json ${quote(JSON.stringify(request))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
