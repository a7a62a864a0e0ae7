// The advanced settings of a training request. A blank leaves the choice to the preset.

import { h } from "../core/dom.js";
import { field, numberIn, numberInput, select, textInput } from "../ui/controls.js";

const OPTIMIZERS = [
  "adam",
  "muon",
  "backprop",
  "lbfgs",
  "conjugate_gradient",
  "perceptron",
  "hill_climbing",
  "annealing",
];

const choice = (options) => ({
  control: select([["", "Automatic"], ...options], ""),
  read: (control) => control.value || undefined,
});
const amount = (attributes) => ({
  control: numberInput({ placeholder: "Automatic", min: 0, ...attributes }),
  read: numberIn,
});
const count = (min = 1) => amount({ step: 1, min });

function widths(control) {
  const text = control.value.trim().toLowerCase();
  if (text === "none") return [];
  return text === "eigen" ? text : text.match(/\d+/g)?.map(Number);
}

/** `read()` gives the request's fields. */
export function trainingOptions(dataset) {
  const orderable = dataset.columns.filter(({ type }) => type === "date" || type === "number").map(({ name }) => name);
  const layers = { control: textInput({ placeholder: "Automatic", pattern: "[\\d, ]*|none|eigen" }), read: widths };
  const entries = [
    [
      "task",
      "Kind of target",
      choice([
        ["regression", "Number"],
        ["binary", "Yes or no"],
        ["multiclass", "Classes"],
        ["multilabel", "Several yes/no"],
      ]),
    ],
    ["split.time", "Test on the newest rows by", choice(orderable)],
    ["split.test", "Share of test rows", amount({ max: 0.9, placeholder: "0.15" })],
    ["split.validation", "Share of validation rows", amount({ max: 0.9, placeholder: "0.1" })],
    ["inputs.scaling", "Scaling", choice(["robust", "minmax", "unit", "standard", "none"])],
    ["inputs.bins", "Bins per number", count(0)],
    ["inputs.pca", "Principal components", amount(), "A share up to 1, or a count"],
    ["network.hidden", "Hidden layers", layers, "Such as 64, 32; or none; or eigen"],
    ["network.activation", "Activation", choice(["silu", "relu", "tanh", "logistic"])],
    ["network.members", "Networks to average", count()],
    ["network.dropout", "Dropout", amount({ max: 0.9 })],
    ["training.optimizer", "Optimiser", choice(OPTIMIZERS)],
    ["training.epochs", "Epochs", count()],
    ["training.batch_size", "Batch size", count()],
    ["training.learning_rate", "Learning rate", amount()],
    ["training.weight_decay", "Weight decay", amount()],
    ["training.seed", "Seed", count(0)],
    [
      "promote",
      "Make it live",
      choice([
        ["if_better", "If it is better"],
        ["always", "Always"],
        ["never", "Never"],
      ]),
    ],
  ];
  const element = h(
    "div.fields",
    entries.map(([, label, { control }, hint]) => field(label, control, hint)),
  );
  element.read = () => {
    const request = {};
    for (const [path, , { control, read }] of entries) {
      const [group, name] = path.split(".");
      const value = read(control);
      if (value !== undefined) request[group] = name ? { ...request[group], [name]: value } : value;
    }
    return request;
  };
  return element;
}
