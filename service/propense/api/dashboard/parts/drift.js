import { h } from "../core/dom.js";
import { finePercent, ratio } from "../core/format.js";
import { badge, disclosure, notice, sentence } from "../ui/blocks.js";
import { pagedItems, table } from "../ui/table.js";

export function driftReport(report) {
  const summary = h("p", sentence(report.summary));
  if (!report.enough_rows) return notice("info", "Too few rows to tell", summary);
  const verdict = (each) =>
    each.moved_forward ? badge("later dates") : each.drifted ? badge("drifted", "warning") : badge("stable", "good");
  const columns = [
    ["Column", (each) => each.name],
    ["State", verdict],
    ["PSI", (each) => ratio(each.psi), "number"],
    ["Missing", (each) => finePercent(each.missing_rate), "number"],
    ["Missing in training", (each) => finePercent(each.reference_missing_rate), "number"],
    ["Unknown", (each) => finePercent(each.unknown_rate), "number"],
  ];
  const scores = report.scores.map((each) => ({ ...each, name: `score: ${each.name}` }));
  const worstFirst = [...report.columns, ...scores].sort((one, other) => other.psi - one.psi);
  return [
    notice(
      report.drifted ? "warning" : "good",
      report.drifted ? "These rows differ from the training rows" : "These rows are like the training rows",
      summary,
    ),
    disclosure(
      "Column by column",
      pagedItems(worstFirst, { size: 12, render: (page) => table("Drift", columns, page) }),
    ),
  ];
}
