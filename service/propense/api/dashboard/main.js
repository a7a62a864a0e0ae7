// Shows the page that the address names. A page is an async function that returns its elements.

import { fill, h } from "./core/dom.js";
import { links, reload } from "./core/links.js";
import { datasetPage } from "./pages/dataset.js";
import { datasetsPage } from "./pages/datasets.js";
import { homePage } from "./pages/home.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { modelPage } from "./pages/model.js";
import { modelsPage } from "./pages/models.js";
import { trainPage } from "./pages/train.js";
import { headerTools } from "./parts/header-tools.js";
import { failure, loading, pageHead } from "./ui/blocks.js";
import { button, linkButton } from "./ui/controls.js";
import { keyForm } from "./ui/key.js";

/** By the address's first segment: the page without an id, and the page with one. */
const PAGES = new Map([
  ["", [homePage]],
  ["datasets", [datasetsPage, datasetPage]],
  ["train", [trainPage]],
  ["models", [modelsPage, modelPage]],
  ["jobs", [jobsPage, jobPage]],
]);

const main = document.getElementById("page");
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [path, search] = location.hash.slice(2).split("?");
  const [section, id, tab] = path.split("/");
  const page = PAGES.get(section)?.[id ? 1 : 0] ?? unknownPage;
  const isFirst = !main.dataset.path;
  const isSamePage = main.dataset.path === `/${path}`;
  const fromTabs = document.activeElement.closest(".tabs");

  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  // The old page stays, dimmed, until the new one is ready, so that a quick change does not flash.
  if (isFirst) fill(main, loading());
  main.ariaBusy = "true";
  const content = await page({ id, tab, query: new URLSearchParams(search), signal }).catch(errorPage);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  main.dataset.path = `/${path}`;

  const heading = main.querySelector("h1");
  const currentTab = main.querySelector(".tabs [aria-current]");
  document.title = `${heading.textContent} · Propense`;
  currentTab?.scrollIntoView({ block: "nearest", inline: "center" });
  if (!isSamePage) scrollTo(0, 0);
  const focused = main.querySelector("[autofocus]") ?? (fromTabs && currentTab) ?? (isFirst ? null : heading);
  focused?.focus({ preventScroll: true });
}

async function unknownPage() {
  return h("div.narrow", pageHead({ title: "There is no such page" }), h("div", linkButton("Go to the start", "#/")));
}

function errorPage(error) {
  if (error.status === 401) {
    const about = "This server needs an API key. Whoever runs it can give you one.";
    return h("div.narrow", pageHead({ title: "Sign in", about }), h("div.card", keyForm(reload)));
  }
  const title = error.status === 404 ? "Not found" : "This page could not be shown";
  const ways = h("div.actions", button("Try again", reload), linkButton("See the models", links.models));
  return h("div.narrow", pageHead({ title }), failure(error), ways);
}

fill(document.getElementById("tools"), headerTools());
document.getElementById("skip").addEventListener("click", () => main.focus());
// A file that misses the drop zone must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", show);
show();
