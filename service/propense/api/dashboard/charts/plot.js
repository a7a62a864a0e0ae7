// Lines and dots on two numeric axes.

import { h, svg } from "../core/dom.js";
import { brief } from "../core/format.js";
import { legend, responsive, tooltip } from "./responsive.js";

const MARGIN = { top: 26, right: 18, bottom: 42, left: 52 };

/**
 * A series is `{name, tone, points: [[x, y]], marks}`, where `marks` is line, dots or both.
 * An axis is `{label, format, include, whole}`: `include` lists values that its range must cover.
 */
export function plot({ label, series, x, y, height = 270 }) {
  const axes = [x, y].map((axis, at) => {
    const values = series.flatMap(({ points }) => points.map((point) => point[at]));
    return { format: brief, ...axis, values: [...values, ...(axis.include ?? [])] };
  });
  const draw = (width) => {
    const across = scale(axes[0], MARGIN.left, width - MARGIN.right, 85);
    const up = scale(axes[1], height - MARGIN.bottom, MARGIN.top, 45);
    return [grid(across, up, width, height), series.map((each) => marks(each, across, up))];
  };
  const named = new Map(series.filter(({ name }) => name).map(({ name, tone }) => [name, tone]));
  return h("div", responsive(label, height, draw), named.size > 1 && legend([...named]));
}

/** Widens the range to round ticks, about `spacing` pixels apart. */
function scale(axis, from, to, spacing) {
  let [low, high] = [Math.min(...axis.values), Math.max(...axis.values)];
  if (high - low <= Math.abs(high) * 1e-9) high = low + (Math.abs(low) / 10 || 1);
  const rough = Math.max((high - low) / Math.max(2, Math.abs(to - from) / spacing), axis.whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, axis.whole ? 5 : 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ...axis, ticks, at: (value) => from + ((value / step - first) / (last - first)) * (to - from) };
}

function grid(across, up, width, height) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  return [
    up.ticks.map((tick) => [
      svg("line.grid", { x1: left, x2: right, y1: up.at(tick), y2: up.at(tick) }),
      svg("text.end", { x: left - 8, y: up.at(tick) + 4 }, up.format(tick)),
    ]),
    across.ticks.map((tick) => svg("text.middle", { x: across.at(tick), y: height - 24 }, across.format(tick))),
    svg("text.middle.axis", { x: (left + right) / 2, y: height - 5 }, across.label),
    svg("text.axis", { x: 0, y: 11 }, up.label),
  ];
}

function marks({ tone, points, marks = "line" }, across, up) {
  const path = points.map(([x, y]) => `${across.at(x).toFixed(1)},${up.at(y).toFixed(1)}`).join(" ");
  const dot = ([x, y]) =>
    svg(
      "circle",
      { cx: across.at(x), cy: up.at(y), r: 3.2 },
      tooltip(`${across.label}: ${across.format(x)}\n${up.label}: ${up.format(y)}`),
    );
  return svg(
    `g.series.${tone}.${marks}-marks`,
    marks !== "dots" && svg("polyline", { points: path }),
    (marks !== "line" || points.length === 1) && points.map(dot),
  );
}
