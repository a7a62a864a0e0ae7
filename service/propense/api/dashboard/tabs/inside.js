// What a version relies on, and how it is built.

import { get, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, day, finePercent, listed, number, whole } from "../core/format.js";
import { refOf } from "../core/words.js";
import { bars } from "../charts/bars.js";
import { layerDiagram, networkDiagram, wiring } from "../charts/network.js";
import { dataUsed } from "../parts/findings.js";
import { learningCurve } from "../parts/learning-curve.js";
import { card, facts, later } from "../ui/blocks.js";
import { pagedItems, table } from "../ui/table.js";

const MOST_WEIGHTS_DRAWN = 2500;
const STOPS = {
  epochs: "all its epochs were run",
  validation: "the validation loss stopped falling",
  converged_error: "the error converged",
  converged_weights: "the weights converged",
  time: "its time ran out",
};

export function insideTab(model) {
  const { network, training, preset } = model.settings;
  const bar = ({ column, share }) => ({ label: column, value: share, text: finePercent(share) });
  const include = model.importance.map(({ share }) => share);
  const importance = pagedItems(model.importance, {
    size: 12,
    noun: "inputs",
    render: (page) => bars("Importance", page.map(bar), { include }),
  });
  const scaling = pagedItems(Object.entries(model.scaling), {
    size: 12,
    noun: "scalings",
    search: { label: "Search the inputs", text: ([name]) => name },
    render: (page) => table("Scaling", SCALING, page),
  });
  return [
    h(
      "div.pair",
      card({ title: "What it relies on", about: "Each input's share of the harm that shuffling it does." }, importance),
      card(
        { title: "Learning curve", about: `It stopped because ${STOPS[model.fit.stopped_by]}.` },
        learningCurve(model.curve),
      ),
    ),
    card(
      "The network",
      diagram(model),
      facts(
        ["Preset", preset],
        ["Weights", `${whole(model.fit.parameters)} in ${counted(network.members, "network")}`],
        [
          "Training",
          `${training.optimizer}, ${counted(model.fit.epochs, "epoch")}, batch ${training.batch_size}, rate ${training.learning_rate}, seed ${training.seed}`,
        ],
      ),
    ),
    card({ title: "Scaling", about: "Fitted on the training rows, and applied to every prediction." }, scaling),
    card("The data", dataUsed(model.findings)),
  ];
}

const value =
  (key) =>
  ([, scaling]) =>
    scaling.type === "date" ? day(scaling[key]) : number(scaling[key]);
const SCALING = [
  ["Input", ([name]) => name],
  ["Method", ([, { method }]) => method.replace("_", "-")],
  [
    "Seen in training",
    (entry) => (entry[1].levels ? listed(entry[1].levels) : `${value("min")(entry)} to ${value("max")(entry)}`),
  ],
  ["Centre", value("center"), "number"],
  ["Spread", ([, { spread }]) => number(spread), "number"],
  ["A gap becomes", value("fill"), "number"],
];

function diagram(model) {
  const { hidden, activation, members } = model.settings.network;
  if (model.fit.parameters / members <= MOST_WEIGHTS_DRAWN) {
    return later(async () => networkDiagram(wiring(await get(v1`models/${refOf(model)}/network`))));
  }
  return layerDiagram([
    [model.inputs.length, "input columns"],
    ...hidden.map((width) => [width, `${activation} units`]),
    [model.outputs.length, "outputs"],
  ]);
}
