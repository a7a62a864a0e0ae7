// Tables of models and jobs, which several pages show.

import { isActive } from "../core/api.js";
import { h } from "../core/dom.js";
import { duration, moment, percent, whole } from "../core/format.js";
import { links } from "../core/links.js";
import { JOB_KINDS, TASKS } from "../core/words.js";
import { badge } from "../ui/blocks.js";
import { table } from "../ui/table.js";

const TONES = { queued: "plain", running: "info", succeeded: "good", failed: "error", cancelled: "plain" };

export const statusBadge = (job) =>
  badge(job.status === "running" ? `running, ${percent(job.progress)}` : job.status, TONES[job.status]);

/** How much of the error of always answering the average a version removes. */
export const advantage = ({ loss, baseline }) => (baseline ? 1 - loss / baseline : 0);

export function describeHeadline(headline) {
  if (!headline) return "Not measured";
  return advantage(headline) > 0 ? `${percent(advantage(headline))} less error` : "No better";
}

export function modelTable(models) {
  return table(
    "Models",
    [
      ["Model", (model) => h("a", { href: links.model(model.name) }, model.name)],
      ["Predicts", (model) => TASKS[model.task]],
      ["Live version", (model) => (model.version ? `${model.version}` : badge("none", "warning"))],
      ["Against the average", (model) => describeHeadline(model.headline)],
      ["Versions", (model) => whole(model.version_count), "number"],
      ["Last trained", (model) => [moment(model.updated_at), " ", model.scheduled && badge("scheduled")]],
    ],
    models,
  );
}

export function jobTable(jobs) {
  return table(
    "Jobs",
    [
      ["Job", (job) => h("a", { href: links.job(job.id) }, JOB_KINDS[job.kind])],
      ["Model", (job) => job.model],
      ["Status", statusBadge],
      ["Started", (job) => moment(job.created_at)],
      ["Took", (job) => (job.started_at && !isActive(job) ? duration(job.started_at, job.finished_at) : "–"), "number"],
    ],
    jobs,
  );
}
