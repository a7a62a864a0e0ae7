// How good a version is, overall and for each output.

import { post, v1 } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { finePercent, number, percent, ratio, times, whole } from "../core/format.js";
import { go, links } from "../core/links.js";
import { outputsOfInterest, refOf } from "../core/words.js";
import { confusionMatrix } from "../charts/confusion.js";
import { plot } from "../charts/plot.js";
import { leakWarning } from "../parts/findings.js";
import { qualitySummary } from "../parts/quality-summary.js";
import { rowsPicker } from "../parts/rows-picker.js";
import { card, notice } from "../ui/blocks.js";
import { button, field, select } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { pagedItems, table } from "../ui/table.js";

export function qualityTab(model) {
  const { test, validation, train } = model.metrics;
  const metrics = test ?? validation ?? train;
  const about =
    metrics === train ? null : `Measured on ${test ? "test" : "validation"} rows, which it did not learn from.`;
  const outputs = metrics.per_output.filter(({ name }) => outputsOfInterest(model).includes(name));
  return [
    leakWarning(model.findings),
    metrics === train &&
      notice(
        "warning",
        "No rows were held out",
        h("p", "These figures are from the rows that it learned from, so they flatter it."),
      ),
    card(
      { title: "How good it is", about, tools: button("Test on other data", () => askToEvaluate(model)) },
      qualitySummary(metrics),
    ),
    outputCharts(
      outputs.filter(({ calibration, scatter }) => calibration || scatter),
      model.task === "regression",
    ),
    metrics.confusion && card("Which classes it mixes up", confusionMatrix(metrics.confusion)),
    outputs.length > 1 &&
      card(
        "By output",
        pagedItems(outputs, {
          noun: "outputs",
          render: (page) => table("Quality by output", outputColumns(model, metrics), page),
        }),
      ),
  ];
}

const topTenth = ({ gains }) => gains?.find(({ depth }) => depth >= 0.099);

function outputColumns(model, { rows }) {
  const figure = (label, key, format) => [label, (output) => format(output[key]), "number"];
  const name = ["Output", (output) => output.name];
  if (model.task === "regression")
    return [
      name,
      figure("Mean error", "mae", number),
      figure("RMSE", "rmse", number),
      figure("Variance explained", "r2", finePercent),
    ];
  return [
    name,
    ["Rate", (output) => finePercent(output.positives / rows), "number"],
    figure("Cases", "positives", whole),
    ["Lift in the top 10%", (output) => (topTenth(output) ? times(topTenth(output).lift) : "–"), "number"],
    figure("AUC", "auc", ratio),
    figure("Log loss", "log_loss", ratio),
    figure("Calibration gap", "calibration_error", finePercent),
  ];
}

function outputCharts(outputs, isNumber) {
  if (!outputs.length) return null;
  const charts = h("div.pair");
  const draw = () => {
    const output = outputs.find(({ name }) => name === chooser.value);
    fill(charts, isNumber ? scatterChart(output) : liftChart(output), calibrationChart(output, isNumber));
  };
  const chooser = select(
    outputs.map(({ name }) => name),
    null,
    { onchange: draw },
  );
  draw();
  return card({ title: "A closer look", tools: outputs.length > 1 && field("Output", chooser) }, charts);
}

const figure = (title, text, chart) => h("figure", h("figcaption", h("h3", title), h("p.muted", text)), chart);
const diagonal = (values, name) => ({
  name,
  tone: "guide",
  points: [Math.min(...values), Math.max(...values)].map((end) => [end, end]),
});

function liftChart(output) {
  if (!output.gains) return figure("Lift", "No held-out row had this outcome.");
  const { lift, gain } = topTenth(output);
  const series = [
    {
      name: "By score",
      tone: "accent",
      points: output.gains.filter(({ depth }) => depth).map((point) => [point.depth, point.lift]),
    },
    {
      name: "At random",
      tone: "guide",
      points: [
        [0, 1],
        [1, 1],
      ],
    },
  ];
  const chart = plot({
    label: "Lift",
    series,
    x: { label: "Share of rows, best scores first", format: percent },
    y: { label: "Lift", format: times, include: [0] },
  });
  return figure(
    "Lift",
    `The best-scoring tenth holds ${percent(gain)} of the cases: ${times(lift)} a random tenth.`,
    chart,
  );
}

function calibrationChart({ calibration }, isNumber) {
  if (!calibration) return null;
  const points = calibration.map(({ score, actual }) => [score, actual]);
  const format = isNumber ? {} : { format: percent };
  const series = [{ name: "The model", tone: "accent", marks: "both", points }, diagonal(points.flat(), "Perfect")];
  const chart = plot({
    label: "Calibration",
    series,
    x: { label: "Predicted", ...format },
    y: { label: "What happened", ...format },
  });
  return figure("Calibration", "Close to the diagonal, scores can be taken at face value.", chart);
}

function scatterChart({ scatter }) {
  if (!scatter) return null;
  const points = scatter.predicted.map((predicted, index) => [predicted, scatter.actual[index]]);
  const series = [{ name: "A row", tone: "accent", marks: "dots", points }, diagonal(points.flat(), "Perfect")];
  return figure(
    "Predicted against actual",
    "Each dot is a held-out row.",
    plot({ label: "Predicted against actual", series, x: { label: "Predicted" }, y: { label: "Actual" } }),
  );
}

async function askToEvaluate(model) {
  const rows = await rowsPicker({ label: "Rows with known outcomes", model: refOf(model) });
  confirmThen({ title: "Test on other data", body: rows, label: "Test" }, async () => {
    go(links.job((await post(v1`models/${refOf(model)}/evaluate`, rows.read())).id));
  });
}
