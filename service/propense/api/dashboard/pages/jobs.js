import { get } from "../core/api.js";
import { jobTable } from "../parts/lists.js";
import { card, empty, pageHead } from "../ui/blocks.js";
import { pagedList } from "../ui/table.js";

const REFRESH_MILLISECONDS = 2000;

export async function jobsPage({ signal }) {
  await get("v1/jobs", { limit: 1 });
  const whenEmpty = empty("No jobs yet", "Training, batch scoring and campaign plans run as jobs, and show here.");
  const list = pagedList("v1/jobs", {}, { whenEmpty, render: jobTable });
  // Redrawing would take the keyboard's focus from a link in the list.
  const timer = setInterval(() => list.querySelector("table:focus-within") || list.refresh(), REFRESH_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [pageHead({ title: "Jobs" }), card("Newest first", list)];
}
