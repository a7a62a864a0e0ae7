import { get, post, v1 } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { counted, listed } from "../core/format.js";
import { go, links } from "../core/links.js";
import { columnChecks } from "../parts/column-checks.js";
import { rowsPicker } from "../parts/rows-picker.js";
import { trainingOptions } from "../parts/training-options.js";
import { card, disclosure, pageHead } from "../ui/blocks.js";
import { choices, field, form, select, textInput } from "../ui/controls.js";

const PRESETS = [
  ["fast", "Fast", "One network, for a first look"],
  ["balanced", "Balanced", "Accurate, and still quick"],
  ["best", "Best", "The most accurate; it takes minutes"],
  ["classic", "Classic", "The textbook network"],
];

export async function trainPage({ query }) {
  const details = h("div.stack");
  let read = null;
  const rows = await rowsPicker({
    chosen: query.get("dataset"),
    onDataset: (dataset) => (read = showDetails(details, dataset)),
  });
  const start = async () => {
    const { name, ...request } = read();
    go(links.job((await post(v1`models/${name}/train`, { ...rows.read(), ...request })).id));
  };
  return [
    pageHead({ title: "Train a model", parent: { label: "Models", href: links.models } }),
    form([card("Learn from", rows), details], "Train", start),
  ];
}

/** Returns a function that reads the model's name and the request. */
function showDetails(holder, dataset) {
  const { columns } = dataset;
  const [targets, ignored] = [new Set(), new Set()];
  const [predicting, leaving] = [h("p.muted", { role: "status" }), h("p.muted", { role: "status" })];
  const summarise = () => {
    fill(
      predicting,
      targets.size
        ? `It will predict ${listed([...targets])}.`
        : "Tick one column, or several yes/no or number columns.",
    );
    fill(
      leaving,
      ignored.size
        ? `${counted(ignored.size, "column")} left out: ${listed([...ignored])}.`
        : "Tick any column that is not yet known when you need a prediction.",
    );
  };
  const firstId = columns.find(({ type }) => type === "id")?.name;
  const idColumn = select([["", "None"], ...columns.map(({ name }) => name)], firstId);
  const name = textInput({
    required: true,
    maxlength: 100,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*",
    value:
      dataset.name
        .replace(/[^A-Za-z0-9_.-]+/g, "-")
        .replace(/^[^A-Za-z0-9]+/, "")
        .slice(0, 100) || "model",
  });
  const nameNote = h("span");
  const checkName = async () => {
    const { total } = await get("v1/models", { name: name.value });
    fill(
      nameNote,
      total ? "A model has this name already, so this adds a version to it." : "Letters, digits, dots and dashes",
    );
  };
  name.addEventListener("change", checkName);
  checkName();
  const preset = choices("Preset", PRESETS, "balanced");
  const advanced = trainingOptions(dataset);
  summarise();
  fill(
    holder,
    h(
      "div.pair",
      card("What to predict", columnChecks("Targets", columns, targets, summarise), predicting),
      card("What not to learn from", columnChecks("Left out", columns, ignored, summarise), leaving),
    ),
    card(
      "The model",
      h(
        "div.fields",
        field("Name", name, nameNote),
        field("Customer id", idColumn, "Never an input; repeated in results"),
      ),
      preset,
      disclosure("Advanced", advanced),
    ),
  );
  return () => {
    if (!targets.size) throw new Error("Tick at least one column to predict.");
    const inOrder = (chosen) => columns.map((column) => column.name).filter((each) => chosen.has(each));
    const ignore = inOrder(ignored).filter((each) => !targets.has(each));
    return {
      name: name.value,
      targets: inOrder(targets),
      ignore,
      id_column: idColumn.value || undefined,
      preset: preset.chosen(),
      ...advanced.read(),
    };
  };
}
