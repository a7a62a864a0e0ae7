import { get, isActive, post, v1, watchJob } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { duration, moment, percent } from "../core/format.js";
import { links, reload } from "../core/links.js";
import { JOB_KINDS } from "../core/words.js";
import { JOB_RESULTS } from "../parts/job-results.js";
import { learningCurve } from "../parts/learning-curve.js";
import { statusBadge } from "../parts/lists.js";
import { card, failure, notice, pageHead, sentence } from "../ui/blocks.js";
import { button, linkButton } from "../ui/controls.js";

export async function jobPage({ id, signal }) {
  const job = await get(v1`jobs/${id}`);
  const took = job.started_at && job.finished_at ? ` · took ${duration(job.started_at, job.finished_at)}` : "";
  const head = pageHead({
    title: `${JOB_KINDS[job.kind]}: ${job.model}`,
    parent: { label: "Jobs", href: links.jobs },
    badges: !isActive(job) && statusBadge(job),
    about: moment(job.created_at) + took,
    actions: isActive(job)
      ? button("Cancel", () => post(v1`jobs/${id}/cancel`))
      : job.result && linkButton("Open the model", links.model(job.model)),
  });
  if (isActive(job)) return [head, live(job, signal)];
  if (job.status === "succeeded") return [head, JOB_RESULTS[job.kind](job)];
  const back = job.kind === "train" ? links.train({ dataset: job.dataset }) : links.model(job.model, "offers");
  const outcome = job.error
    ? notice("error", "The job failed", h("p", sentence(job.error)))
    : notice("info", "The job was cancelled, and changed nothing");
  return [head, outcome, h("div", linkButton("Start another", back))];
}

function live(job, signal) {
  const [text, bar, chart] = [
    h("span", { role: "status" }),
    h("progress", { max: 1, "aria-label": "Progress" }),
    h("div.slot"),
  ];
  const onChange = ({ status, progress, curve }) => {
    fill(text, status === "queued" ? "Waiting for a worker" : `Working: ${percent(progress)}`);
    if (status === "running") bar.value = progress;
    if (curve.length) fill(chart, learningCurve(curve));
  };
  const onLost = () => fill(text, "The server is out of reach. The job goes on once it is back.");
  onChange(job);
  watchJob(job.id, { onChange, onLost, signal }).then(reload, (error) => signal.aborted || fill(chart, failure(error)));
  return card(
    { title: "Progress", about: "You can leave this page; the job goes on." },
    h("div.progress-line", text, bar),
    chart,
  );
}
