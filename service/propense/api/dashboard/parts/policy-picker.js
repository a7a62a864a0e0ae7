import { h } from "../core/dom.js";
import { describePolicy, selects } from "../core/words.js";
import { field, numberIn, numberInput, select } from "../ui/controls.js";

/** By policy: its label, and its parameter's name and first value. */
const POLICIES = {
  max: ["The highest score"],
  top_k: ["The highest few", "k", "How many", 3],
  threshold: ["Scores above a cutoff", "value", "Cutoff", 0.3],
  percent_of_max: ["Scores close to the highest", "percent", "Percent of the highest", 80],
};

/** `read()` gives a policy, or undefined for the version's own. */
export function policyPicker(model) {
  const parameter = numberInput({ required: true, disabled: true });
  const parameterField = field("", parameter);
  const adapt = () => {
    const [, name, label, first] = POLICIES[kind.value] ?? [];
    parameterField.hidden = parameter.disabled = !name;
    parameterField.querySelector("label").textContent = label ?? "";
    parameter.value = first ?? "";
  };
  const options = Object.entries(POLICIES).map(([type, [label]]) => [type, label]);
  const kind = select([["", `Stored: ${describePolicy(model.policy, model)}`], ...options], "", { onchange: adapt });
  adapt();
  const element = h("div.line", { hidden: !selects(model) }, field("Select", kind), parameterField);
  element.read = () => {
    const name = POLICIES[kind.value]?.[1];
    return kind.value ? { type: kind.value, ...(name && { [name]: numberIn(parameter) }) } : undefined;
  };
  return element;
}
