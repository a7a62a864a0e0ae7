// What offers are worth: a margin per output, a cost per offer, and the assumed uplift.

import { h } from "../core/dom.js";
import { record } from "../core/json.js";
import { outputsOfInterest } from "../core/words.js";
import { field, numberIn, numberInput } from "../ui/controls.js";
import { table } from "../ui/table.js";

/** An output without a margin is never offered. What was typed is remembered for the tab's other forms. */
export function economicsFields(model, { withCapacity = false } = {}) {
  const memory = `propense.economics.${model.name}`;
  const known =
    JSON.parse(sessionStorage.getItem(memory)) ?? (model.objective?.values ? model.objective : model.policy);
  const knownValues = new Map(Object.entries(known.values ?? {}));
  const single = (value) => (typeof value === "number" ? value : null);
  const lines = outputsOfInterest(model).map((name) => ({
    name,
    margin: numberInput({
      value: knownValues.get(name),
      placeholder: "Not offered",
      "aria-label": `Margin of ${name}`,
    }),
    capacity: numberInput({ min: 0, step: 1, placeholder: "No limit", "aria-label": `Capacity of ${name}` }),
  }));
  const fillAll = ({ target }) => lines.forEach(({ margin }) => (margin.value = target.value));
  const cost = numberInput({ min: 0, value: single(known.cost), placeholder: "0" });
  const uplift = numberInput({ value: single(known.uplift), placeholder: "1" });
  const columns = [
    ["Output", (line) => line.name],
    ["Margin of a purchase", (line) => line.margin],
    withCapacity && ["Most offers", (line) => line.capacity],
  ];
  const element = h(
    "div.stack",
    h(
      "div.fields",
      field("Cost of one offer", cost),
      field("Uplift", uplift, "The share of a score that the offer causes"),
      lines.length > 1 && field("One margin for all", numberInput({ oninput: fillAll })),
    ),
    h("div.short", table("Margins", columns, lines)),
  );
  const given = (part) =>
    record(lines.filter((line) => line[part].value !== "").map((line) => [line.name, numberIn(line[part])]));
  element.read = () => {
    const terms = { values: given("margin"), cost: numberIn(cost), uplift: numberIn(uplift) };
    if (!Object.keys(terms.values).length) throw new Error("Give a margin for at least one output.");
    sessionStorage.setItem(memory, JSON.stringify(terms));
    const exclude = lines.filter(({ margin }) => margin.value === "").map(({ name }) => name);
    return { ...terms, exclude, ...(withCapacity && { capacity: given("capacity") }) };
  };
  return element;
}
