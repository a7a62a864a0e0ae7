import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, whole } from "../core/format.js";
import { go, links } from "../core/links.js";
import { uploader } from "../parts/uploader.js";
import { badge, card, empty, pageHead } from "../ui/blocks.js";
import { pagedList, table } from "../ui/table.js";

const COLUMNS = [
  [
    "Dataset",
    (dataset) => [
      h("a", { href: links.dataset(dataset.id) }, dataset.name),
      " ",
      dataset.parent && badge("with added rows"),
    ],
  ],
  ["Rows", (dataset) => whole(dataset.rows), "number"],
  ["Columns", (dataset) => whole(dataset.column_count), "number"],
  ["Uploaded", (dataset) => moment(dataset.created_at)],
];

export async function datasetsPage({ signal }) {
  await get("v1/datasets", { limit: 1 });
  const whenEmpty = empty("No datasets yet", "Upload a table with one row per case, and a column for what happened.");
  return [
    pageHead({ title: "Datasets" }),
    card("Upload", uploader({ signal, onStored: ({ id }) => go(links.dataset(id)) })),
    card("Stored", pagedList("v1/datasets", {}, { whenEmpty, render: (page) => table("Datasets", COLUMNS, page) })),
  ];
}
