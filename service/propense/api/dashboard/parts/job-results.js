// What each kind of job found.

import { download, outputRows, post, v1 } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { counted, money, number, signed, whole } from "../core/format.js";
import { links } from "../core/links.js";
import { bars } from "../charts/bars.js";
import { card, later, nextSteps, noteList, notice, sentence, stats } from "../ui/blocks.js";
import { button, form } from "../ui/controls.js";
import { dataCell, table } from "../ui/table.js";
import { driftReport } from "./drift.js";
import { dataUsed, gateReport, leakWarning, span } from "./findings.js";
import { learningCurve } from "./learning-curve.js";
import { qualitySummary } from "./quality-summary.js";
import { rowsPicker } from "./rows-picker.js";

const PREVIEW_ROWS = 10;

export const JOB_RESULTS = { train: trained, evaluate: evaluated, score: scored, campaign: planned };

function trained({ result, curve }) {
  const tab = (name) => links.model(result.model, name, result.promoted ? null : result.version);
  const metrics = result.metrics.test ?? result.metrics.validation;
  return [
    notice(
      result.promoted ? "good" : "info",
      `Version ${result.version} is ${result.promoted ? "live" : "stored, but not live"}`,
    ),
    leakWarning(result),
    metrics && card("How good it is", qualitySummary(metrics)),
    nextSteps(
      ["See the model", "Lift, calibration and what it relies on", tab("quality")],
      result.task !== "regression" && ["Choose a policy", "Find the rule that earns the most", tab("policy")],
      result.promoted
        ? ["Score a list", "Get scores or offers as a file", tab("offers")]
        : ["Versions", "Make it live by hand", tab("versions")],
    ),
    result.gate && card("Against the live version", gateReport(result.gate)),
    h("div.pair", curve.length > 0 && card("Learning curve", learningCurve(curve)), card("The data", dataUsed(result))),
  ];
}

function evaluated({ result }) {
  return [
    card(`How good version ${result.version} is on these rows`, qualitySummary(result.metrics), noteList(result.notes)),
    card("Drift", driftReport(result.drift)),
  ];
}

function scored(job) {
  const { result } = job;
  const selected = Object.entries(result.selected).map(([label, value]) => ({ label, value, text: whole(value) }));
  return [
    stats(["Rows scored", whole(result.scored), `by version ${result.version}`], ["Rejected", whole(result.rejected)]),
    output(job, "Scores"),
    selected.length > 0 && card("Rows for which each was selected", bars("Selections", selected.slice(0, 50))),
    checks(job),
  ];
}

function planned(job) {
  const { result } = job;
  const prices = result.shadow_prices;
  const columns = [
    ["Output", ([name]) => name],
    ["Offers", ([, plan]) => whole(plan.offers), "number"],
    ["Capacity", ([, plan]) => whole(plan.capacity), "number"],
    ["Expected profit", ([, plan]) => money(plan.expected_profit), "number"],
    ["One more would earn", ([name]) => money(prices.capacity[name]), "number"],
  ];
  return [
    stats(
      ["Expected profit", money(result.expected_profit), `No plan can beat ${money(result.upper_bound)}`],
      ["Offers", whole(result.offers), `to ${counted(result.customers, "customer")}`],
      ["Spend", money(result.spend), prices.budget > 0 && `One more of budget would earn ${money(prices.budget)}`],
      ["Over a greedy plan", signed(money)(result.gain_over_greedy)],
    ),
    output(job, "Mailing list"),
    card("By output", table("Plan by output", columns, Object.entries(result.per_output)), noteList(result.notes)),
    result.holdout &&
      card(
        {
          title: "Measure the effect",
          about: `${counted(result.holdout.customers, "customer")} were held out. Once purchases are in, compare them with those who were mailed.`,
        },
        later(() => outcomesForm(job)),
      ),
    checks(job),
  ];
}

function output(job, title) {
  const save = (label, format, kind) =>
    button(label, () => saveOutput(job, "main", format), { kind, symbol: "download" });
  return card(
    { title, about: "The first rows.", tools: [save("Download CSV", "csv", "primary"), save("Parquet", "parquet")] },
    preview(job, "main"),
  );
}

function saveOutput(job, part, format) {
  return download(
    v1`jobs/${job.id}/output`,
    { format, part },
    `${job.model}-${part === "main" ? job.kind : part}.${format}`,
  );
}

function preview(job, part) {
  return later(async () => {
    const rows = await outputRows(job, part, PREVIEW_ROWS);
    if (!rows.length) return h("p.muted", "It has no rows.");
    const isMeasure = (name) => name.startsWith("score") || name === "expected_profit";
    const column = (name) =>
      isMeasure(name) && name !== job.result.id_column
        ? [name, (row) => number(row[name]), "number"]
        : [name, (row) => dataCell(row[name])];
    const names = Object.keys(rows[0]);
    // The selection matters most, and would stand behind every score.
    const ordered = [
      ...names.filter((name) => !name.startsWith("score:")),
      ...names.filter((name) => name.startsWith("score:")),
    ];
    return table("First rows", ordered.map(column), rows);
  });
}

function checks(job) {
  const { rejected, drift, warnings } = job.result;
  const save = button("Download CSV", () => saveOutput(job, "rejects", "csv"), { symbol: "download" });
  const others = warnings.filter((warning) => !warning.includes("part=rejects"));
  return [
    rejected > 0 &&
      card({ title: `${counted(rejected, "row")} could not be scored`, tools: save }, preview(job, "rejects")),
    (drift || others.length > 0) && card("Checks", drift && driftReport(drift), noteList(others)),
  ];
}

async function outcomesForm(job) {
  const rows = await rowsPicker({ label: "Later purchases" });
  const answer = h("div.stack");
  const measure = async () => {
    const outcomes = await post(v1`jobs/${job.id}/outcomes`, rows.read());
    const arm = (label, { customers, purchases }) => [label, whole(customers), `${number(purchases)} purchases`];
    const uplift = ["Uplift", number(outcomes.uplift), outcomes.interval && span(outcomes.interval, number)];
    fill(
      answer,
      stats(uplift, arm("Mailed", outcomes.mailed), arm("Held out", outcomes.held_out)),
      h("p", sentence(outcomes.verdict)),
      noteList(outcomes.notes),
    );
  };
  return [form(rows, "Measure", measure), answer];
}
