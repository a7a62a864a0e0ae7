// Line icons on a 20 by 20 grid.

import { svg } from "../core/dom.js";

const RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15";
const PATHS = {
  upload: "M10 13V3M6 7l4-4l4 4M3.5 13v4h13v-4",
  download: "M10 3v10M6 9l4 4l4-4M3.5 13v4h13v-4",
  next: "M4 10h12M11 5l5 5l-5 5",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  check: "M4 10.5l4 4l8-9",
  key: "M7 9.5a3.5 3.5 0 1 0 0 7a3.5 3.5 0 0 0 0-7M9.5 10.5L17 3M14 6l2.5 2.5",
  theme: `${RING}M10 2.5v15M10 6.5l4-2.5M10 10.5l6.5-4M10 14.5l7.3-4.5`,
  good: `${RING}M6.5 10.3l2.5 2.5l4.5-5`,
  info: `${RING}M10 9.5V14M10 6.3v.1`,
  warning: "M10 3L2 17h16zM10 8.5V12M10 14.5v.1",
  error: `${RING}M10 6v4.5M10 13.7v.1`,
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
