// Chooses a dataset, or uploads one, and which of its rows to use.

import { get, v1 } from "../core/api.js";
import { fill, h, newId } from "../core/dom.js";
import { counted, moment, whole } from "../core/format.js";
import { record } from "../core/json.js";
import { COMPARISONS, DATE_COMPARISONS } from "../core/words.js";
import { slot } from "../ui/blocks.js";
import { button, field, repeater, select, textInput } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { uploader } from "./uploader.js";

const MOST_DATASETS = 500;
const MOST_SUGGESTIONS = 200;

/** `read()` gives `{dataset, where}`. `onDataset` hears of each dataset shown, with its columns. */
export async function rowsPicker({ label = "Dataset", chosen, where = {}, model, onDataset = () => {} }) {
  const { items } = await get("v1/datasets", { limit: MOST_DATASETS });
  const option = (each) => [each.id, `${each.name} · ${counted(each.rows, "row")} · ${moment(each.created_at)}`];
  const list = select([["", "Choose…"], ...items.map(option)], chosen, { required: true, onchange: () => show({}) });
  const conditions = slot();
  let editor = null;
  const show = (initial) =>
    conditions.load(async () => {
      const { value } = list;
      editor = null;
      if (!value) return null;
      const dataset = await get(v1`datasets/${value}`);
      if (value !== list.value) return null;
      onDataset(dataset);
      return (editor = whereEditor(dataset, initial));
    });
  const uploadOne = () =>
    openDialog("Upload a file", (close, signal) => {
      const onStored = (dataset) => {
        const [value, text] = option(dataset);
        list.options[0].after(h("option", { value }, text));
        list.value = value;
        close();
        show({});
      };
      return uploader({ query: { model }, signal, onStored });
    });
  await show(where);
  const element = h(
    "div.stack",
    h("div.line", field(label, list), button("Upload a file", uploadOne, { symbol: "upload" })),
    conditions,
  );
  element.read = () => ({ dataset: list.value, where: editor?.read() ?? {} });
  return element;
}

function whereEditor(dataset, initial) {
  const count = h("span.muted", { role: "status" });
  let turn = 0;
  const recount = async () => {
    const mine = ++turn;
    const text = await matching(dataset, lines).catch((error) => error.message);
    if (mine === turn) fill(count, text);
  };
  const entries = Object.entries(initial).flatMap(([column, condition]) =>
    Object.entries(condition).map((pair) => [column, ...pair]),
  );
  const lines = repeater({
    addLabel: "Use only some rows",
    removeLabel: "Remove this condition",
    initial: entries.filter(([name]) => dataset.columns.some((column) => column.name === name)),
    makeLine: (given) => conditionLine(dataset, given),
    onRemove: recount,
  });
  lines.append(count);
  lines.addEventListener("change", recount);
  recount();
  return Object.assign(h("div", lines), { read: () => asWhere(lines.read()) });
}

async function matching(dataset, lines) {
  const given = lines.read().filter(([, , value]) => value !== "");
  if (!given.length) return "";
  const { total } = await get(v1`datasets/${dataset.id}/rows`, { limit: 1, where: JSON.stringify(asWhere(given)) });
  return `${whole(total)} of ${counted(dataset.rows, "row")}`;
}

function asWhere(conditions) {
  const where = record([]);
  for (const [column, comparison, value] of conditions) {
    if (where[column]?.[comparison] !== undefined)
      throw new Error(`Two conditions on ${column} are of the same kind. Remove one.`);
    where[column] = {
      ...where[column],
      [comparison]: comparison === "in" ? value.split(";").map((piece) => piece.trim()) : value,
    };
  }
  return where;
}

function conditionLine(dataset, [name, comparison = "eq", value = ""] = []) {
  const first = dataset.columns.find(({ type }) => type === "date") ?? dataset.columns[0];
  const suggestions = h("datalist", { id: newId() });
  const test = select([], null, { "aria-label": "Comparison" });
  const input = textInput({
    value: [value].flat().join("; "),
    required: true,
    list: suggestions.id,
    "aria-label": "Value",
  });
  const adapt = async () => {
    const { type, distinct } = dataset.columns.find((each) => each.name === column.value);
    const words = Object.entries(type === "date" ? DATE_COMPARISONS : COMPARISONS);
    fill(test, [...select(words, test.value || comparison).options]);
    fill(suggestions);
    if (distinct > MOST_SUGGESTIONS) return;
    const { items } = await get(v1`datasets/${dataset.id}/values`, { column: column.value, limit: MOST_SUGGESTIONS });
    fill(
      suggestions,
      items.map((item) => h("option", { value: item.value }, counted(item.count, "row"))),
    );
  };
  const column = select(
    dataset.columns.map((each) => each.name),
    name ?? first.name,
    { "aria-label": "Column", onchange: adapt },
  );
  adapt();
  test.addEventListener("change", () => (input.placeholder = test.value === "in" ? "Separate values with ;" : ""));
  return { controls: [column, test, input, suggestions], read: () => [column.value, test.value, input.value.trim()] };
}
