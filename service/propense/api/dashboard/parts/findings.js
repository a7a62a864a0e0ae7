// What training found: leaks, the gate's verdict, and the rows and columns that it used.

import { h } from "../core/dom.js";
import { counted, finePercent, money, number, signed, whole } from "../core/format.js";
import { describeWhere } from "../core/words.js";
import { bars } from "../charts/bars.js";
import { facts, noteList, notice, sentence, stats } from "../ui/blocks.js";

export const LOSSES = { log_loss: "log loss", rmse: "typical error", relative_rmse: "relative error" };

export const span = ({ low, high }, format) =>
  low === null ? null : `95% interval: ${signed(format)(low)} to ${signed(format)(high)}`;

export function leakWarning({ leaks }) {
  const advice = "If it is not known when you need a prediction, train again without it.";
  return (
    leaks.length > 0 &&
    notice(
      "warning",
      "An input seems to give the answer away",
      noteList(leaks.map(({ reason }) => reason)),
      h("p", advice),
    )
  );
}

export function gateReport({ passed, reason, live_version: live, loss, offers }) {
  const shifts = Object.entries(offers?.per_output ?? {}).filter(([, { shift }]) => shift);
  const shiftBar = ([label, { shift }]) => ({
    label,
    value: shift,
    text: signed(finePercent)(shift),
    tone: shift < 0 ? "second" : "accent",
  });
  return [
    notice(
      passed ? "good" : "warning",
      passed ? `Better than version ${live}` : `It did not replace version ${live}`,
      h("p", sentence(reason)),
    ),
    loss?.difference &&
      stats(
        [`Version ${live}`, number(loss.live_loss), `${LOSSES[loss.loss]} on ${counted(loss.rows, "unseen row")}`],
        ["New version", number(loss.candidate_loss), span(loss.difference, number)],
        offers && ["Offers that change", finePercent(offers.changed_share), "of customers"],
        offers?.profit && [
          "Profit per customer",
          signed(money)(offers.profit.difference.mean),
          span(offers.profit.difference, money),
        ],
      ),
    shifts.length > 0 && [
      h("h3", "Change in the share of customers offered each"),
      bars("Shift in offers", shifts.slice(0, 30).map(shiftBar)),
    ],
  ];
}

export function dataUsed({ rows, split, left_out: leftOut, notes }) {
  return [
    facts(
      ["Rows", `${whole(rows.used)}: ${describeWhere(rows.where)}`],
      rows.without_target > 0 && ["Without a target", `${counted(rows.without_target, "row")} left out`],
      [
        "Split",
        `${whole(split.train)} to train, ${whole(split.validation)} to validate, ${whole(split.test)} to test${split.method === "time" ? ", from oldest to newest" : ""}`,
      ],
    ),
    noteList([...leftOut.map(({ column, reason }) => `${column} is not an input. ${reason}`), ...notes]),
  ];
}
