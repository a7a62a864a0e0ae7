import { fill, h, svg } from "../core/dom.js";

/** Draws at the container's real width, and again when that changes, so that text keeps its size on a phone. */
export function responsive(label, height, draw) {
  const canvas = svg("svg", { width: "100%", height, role: "img", "aria-label": label });
  const holder = h("div.chart", canvas);
  new ResizeObserver(([{ contentRect }]) => contentRect.width && fill(canvas, draw(contentRect.width))).observe(holder);
  return holder;
}

export const tooltip = (text) => svg("title", text);

/** Each entry is `[name, tone]`. */
export const legend = (entries) =>
  h(
    "div.legend",
    entries.map(([name, tone]) => h(`span.${tone}`, name)),
  );
