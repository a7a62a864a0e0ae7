// Ticks among a dataset's columns. A search narrows them, so that many can be ticked at once.

import { fill, h } from "../core/dom.js";
import { button, checkbox } from "../ui/controls.js";

const MOST_SHOWN = 300;

/** `chosen` is a Set of names, which this keeps up to date. */
export function columnChecks(legend, columns, chosen, onChange = () => {}) {
  const list = h("div.checks");
  const matching = () => columns.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
  const set = (names, isOn) => {
    for (const name of names) chosen[isOn ? "add" : "delete"](name);
    onChange();
  };
  const draw = () => {
    const found = matching();
    const box = ({ name, type }) =>
      checkbox([h("span", name), h("small", type)], chosen.has(name), (isOn) => set([name], isOn), {
        "aria-label": name,
      });
    fill(
      list,
      found.slice(0, MOST_SHOWN).map(box),
      found.length > MOST_SHOWN && h("small", "Search to see the others."),
      !found.length && h("small", "Nothing matches."),
    );
  };
  const all = (isOn) => () => {
    set(
      matching().map(({ name }) => name),
      isOn,
    );
    draw();
  };
  const search = h("input.search", {
    type: "search",
    placeholder: "Search the columns",
    "aria-label": `Search: ${legend}`,
    oninput: draw,
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  draw();
  return h(
    "fieldset",
    h("legend", legend),
    h("div.line", search, button("Tick these", all(true)), button("Untick these", all(false))),
    list,
  );
}
