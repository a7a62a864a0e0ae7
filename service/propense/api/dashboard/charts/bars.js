// Horizontal bars with their labels, and small histograms.

import { h, svg } from "../core/dom.js";
import { counted, number } from "../core/format.js";
import { tooltip } from "./responsive.js";

/**
 * A bar is `{label, value, text, tone, interval: {low, high}}`. Negative values go left from zero.
 * `include` lists values that the scale must cover, so that it can stay the same from page to page.
 */
export function bars(label, rows, { include = [] } = {}) {
  const reached = rows.flatMap(({ value, interval }) => [value, interval?.low ?? 0, interval?.high ?? 0]);
  const [low, high] = [Math.min(0, ...include, ...reached), Math.max(0, ...include, ...reached)];
  const width = (span) => `${(100 * span) / (high - low || 1)}%`;
  const at = (value) => width(value - low);
  const whisker = ({ low: from, high: to }) => [
    svg("line.whisker", { x1: at(from), x2: at(to), y1: 8, y2: 8 }),
    [from, to].map((end) => svg("line.whisker", { x1: at(end), x2: at(end), y1: 4, y2: 12 })),
  ];
  const row = ({ label: name, value, text, tone = "accent", interval }) =>
    h(
      "li",
      h("span.label", { title: typeof name === "string" && name }, name),
      svg(
        `svg.${tone}`,
        { height: 16, width: "100%", "aria-hidden": "true" },
        svg("rect.track", { y: 2, width: "100%", height: 12, rx: 3 }),
        svg("rect.bar", { x: at(Math.min(0, value)), y: 2, width: width(Math.abs(value)), height: 12, rx: 3 }),
        low < 0 && svg("line.zero", { x1: at(0), x2: at(0), y1: 0, y2: 16 }),
        typeof interval?.low === "number" && whisker(interval),
      ),
      h("span.value", text),
    );
  return h("ul.bars", { "aria-label": label }, rows.map(row));
}

export function histogram(label, { edges, counts }) {
  const [most, step] = [Math.max(...counts), 100 / counts.length];
  const edge = (index) => (typeof edges[index] === "number" ? number(edges[index]) : edges[index]);
  const bar = (count, index) => {
    const height = count && Math.max(2, (100 * count) / most);
    return svg(
      "rect.bar",
      {
        x: `${step * (index + 0.07)}%`,
        width: `${step * 0.86}%`,
        y: `${100 - height}%`,
        height: `${height}%`,
        rx: 1.5,
      },
      tooltip(`${edge(index)} to ${edge(index + 1)}: ${counted(count, "row")}`),
    );
  };
  return svg("svg.histogram.accent", { width: "100%", height: 60, role: "img", "aria-label": label }, counts.map(bar));
}
