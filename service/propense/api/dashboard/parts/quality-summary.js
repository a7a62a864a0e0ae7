// Metrics in plain words, each beside what always answering the average would get.

import { h } from "../core/dom.js";
import { counted, finePercent, number, percent, ratio } from "../core/format.js";
import { stats } from "../ui/blocks.js";
import { advantage } from "./lists.js";

const NEGLIGIBLE = 0.005;

export function qualitySummary(metrics) {
  const { baseline } = metrics;
  const isNumber = metrics.log_loss === null;
  const key = isNumber ? "rmse" : "log_loss";
  const gain = advantage({ loss: metrics[key], baseline: baseline[key] });
  const rows = counted(metrics.rows, "row");
  const verdict =
    gain > NEGLIGIBLE
      ? `On ${rows}, its error is ${percent(gain)} lower than that of always answering the average.`
      : `On ${rows}, it does no better than always answering the average, so do not rely on it.`;
  const detail = isNumber
    ? ` It is off by ${number(metrics.mae)} on average.`
    : metrics.auc !== null &&
      ` Given one row with an outcome and one without, it ranks them the right way round ${percent(metrics.auc)} of the time.`;
  const figure = (label, name, format) =>
    metrics[name] !== null && [
      label,
      format(metrics[name]),
      baseline[name] !== null && `The average gets ${format(baseline[name])}`,
    ];
  return [
    h("p.lead", verdict, detail),
    isNumber
      ? stats(
          figure("Mean error", "mae", number),
          figure("Root mean squared error", "rmse", number),
          figure("Variance explained", "r2", finePercent),
        )
      : stats(
          figure("Log loss", "log_loss", ratio),
          figure("Ranking (AUC)", "auc", ratio),
          figure("Right answers", "accuracy", finePercent),
          ["Calibration gap", finePercent(metrics.calibration_error), "between scores and real rates"],
        ),
  ];
}
