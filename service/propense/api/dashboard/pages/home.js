import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, links } from "../core/links.js";
import { jobTable, modelTable } from "../parts/lists.js";
import { uploader } from "../parts/uploader.js";
import { card, pageHead } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";

const STEPS = [
  ["Upload", "A table of past customers, and what they did."],
  ["Train", "Tick what to predict. The defaults do the rest."],
  ["Decide", "Compare policies, and download the offers to send."],
];

export async function homePage({ signal }) {
  const [models, jobs] = await Promise.all([get("v1/models", { limit: 8 }), get("v1/jobs", { limit: 5 })]);
  const all = (href) => linkButton("See all", href, { kind: "quiet" });
  return [
    pageHead({
      title: "From a spreadsheet to a mailing list",
      about: "Score each customer for each department, then choose the offers that earn the most.",
    }),
    h(
      "div.pair",
      card("Start with a table", uploader({ signal, onStored: ({ id }) => go(links.dataset(id)) })),
      card(
        "How it goes",
        h(
          "ol.journey",
          STEPS.map(([title, text]) => h("li", h("strong", title), h("span.muted", text))),
        ),
      ),
    ),
    models.total > 0 && card({ title: "Models", tools: all(links.models) }, modelTable(models.items)),
    jobs.total > 0 && card({ title: "Latest jobs", tools: all(links.jobs) }, jobTable(jobs.items)),
  ];
}
