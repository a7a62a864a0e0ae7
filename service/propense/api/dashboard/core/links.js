// The dashboard's addresses. They lie after the `#`, so the server needs only the one page.

import { withQuery } from "./api.js";

export const links = {
  datasets: "#/datasets",
  models: "#/models",
  jobs: "#/jobs",
  dataset: (id, tab) => `#/datasets/${id}${tab ? `/${tab}` : ""}`,
  train: (query) => withQuery("#/train", query),
  job: (id) => `#/jobs/${id}`,
  /** Without a version, it shows whichever is live. */
  model: (name, tab = "quality", version = null) => withQuery(`#/models/${name}/${tab}`, { version }),
};

export function go(link) {
  if (location.hash === link) reload();
  else location.hash = link;
}

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));
