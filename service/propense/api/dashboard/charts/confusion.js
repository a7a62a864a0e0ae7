// The confusion matrix, as a real table whose cells are shaded by their share of the row.

import { h } from "../core/dom.js";
import { percent, whole } from "../core/format.js";
import { scroller } from "../ui/table.js";

const SHADES = 5;

export function confusionMatrix({ labels, counts, pooled }) {
  const names = pooled ? [...labels, `${whole(pooled)} others`] : labels;
  const row = (cells, actual) => {
    const total = cells.reduce((sum, count) => sum + count, 0) || 1;
    const cell = (count, predicted) =>
      h(
        `td.${actual === predicted ? "right" : "wrong"}.shade-${Math.ceil((SHADES * count) / total)}`,
        { title: `${percent(count / total)} of ${names[actual]} were taken for ${names[predicted]}` },
        whole(count),
      );
    return h("tr", h("th", { scope: "row" }, names[actual]), cells.map(cell));
  };
  const head = h(
    "tr",
    h("td.muted", "Actual ↓ Predicted →"),
    names.map((name) => h("th", { scope: "col" }, h("span", name))),
  );
  const isCrowded = names.length > 5 && names.some((name) => name.length > 4);
  return scroller(
    "Confusion matrix",
    h("table.matrix", { class: isCrowded && "crowded" }, h("thead", head), h("tbody", counts.map(row))),
  );
}
