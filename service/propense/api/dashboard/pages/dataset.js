import { get, remove, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, finePercent, moment, number, percent, quoted, whole } from "../core/format.js";
import { go, links } from "../core/links.js";
import { bars, histogram } from "../charts/bars.js";
import { uploader } from "../parts/uploader.js";
import { badge, card, noteList, notice, pageHead } from "../ui/blocks.js";
import { button, linkButton } from "../ui/controls.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { dataCell, pagedItems, pagedList, table } from "../ui/table.js";

const PREVIEW_COLUMNS = 200;
const LEVELS_SHOWN = 4;

export async function datasetPage({ id }) {
  const dataset = await get(v1`datasets/${id}`);
  const column = ({ name, type }) => [name, (row) => dataCell(row[name]), type === "number" ? "number" : null];
  const rows = (page) => table("Preview", dataset.columns.slice(0, PREVIEW_COLUMNS).map(column), page);
  const profiles = (page) =>
    h(
      "div.profiles",
      page.map((each) => profile(each, dataset.rows)),
    );
  const search = { label: "Search the columns", text: ({ name }) => name };
  return [
    pageHead({
      title: dataset.name,
      parent: { label: "Datasets", href: links.datasets },
      about: `${counted(dataset.rows, "row")} · ${counted(dataset.columns.length, "column")} · ${moment(dataset.created_at)}`,
      actions: [
        button("Delete", () => askToDelete(dataset), { kind: "quiet" }),
        button("Add rows", () => addRows(dataset), { symbol: "plus" }),
        linkButton("Train a model", links.train({ dataset: id }), { kind: "primary" }),
      ],
    }),
    dataset.notes.length > 0 && notice("info", "How the file was read", noteList(dataset.notes)),
    card("Preview", pagedList(v1`datasets/${id}/rows`, {}, { size: 6, noun: "rows", render: rows })),
    card("Columns", pagedItems(dataset.columns, { size: 24, noun: "columns", search, render: profiles })),
  ];
}

function profile(column, rows) {
  const end = (value) => h("small", typeof value === "number" ? number(value) : value);
  const level = ({ value, count }) => ({ label: value, value: count, text: percent(count / rows) });
  const chart = column.histogram
    ? [histogram(`Histogram of ${column.name}`, column.histogram), h("div.ends", end(column.min), end(column.max))]
    : column.top.length > 0 && bars(`Levels of ${column.name}`, column.top.slice(0, LEVELS_SHOWN).map(level));
  return h(
    "article",
    h("header", h("h3", { title: column.name }, column.name), badge(column.type)),
    h("div", chart || h("small", "Not learned from.")),
    h(
      "small",
      `${whole(column.distinct)} distinct`,
      column.missing > 0 && ` · ${finePercent(column.missing / rows)} missing`,
    ),
  );
}

function addRows(dataset) {
  openDialog("Add rows", (_, signal) => [
    h("p.muted", "The file needs the same columns. The result is a new dataset, which retraining then uses."),
    uploader({
      path: v1`datasets/${dataset.id}/append`,
      keepsName: true,
      signal,
      onStored: ({ id }) => go(links.dataset(id)),
    }),
  ]);
}

function askToDelete(dataset) {
  const body = h("p", "Its rows are removed for good. Models that were trained on it go on working.");
  confirmThen({ title: `Delete ${quoted(dataset.name)}?`, body, label: "Delete", kind: "danger" }, async () => {
    await remove(v1`datasets/${dataset.id}`);
    go(links.datasets);
  });
}
