// A network's diagram: every weight where there are few, and otherwise its layers.

import { h, svg } from "../core/dom.js";
import { number, whole } from "../core/format.js";
import { icon } from "../ui/icons.js";
import { scroller } from "../ui/table.js";
import { legend, tooltip } from "./responsive.js";

const WIDTH = 900;
const LABEL_ROOM = 190;
const LABEL_LETTERS = 26;
const MOST_WEIGHTS_WRITTEN = 24;

/** The units of each layer, the inputs first, and the connections between them. */
export function wiring({ features, outputs, layers }) {
  const units = (names, biases = []) => names.map((name, index) => ({ name, bias: biases[index] }));
  const columns = [units(features)];
  const connections = [];
  layers.forEach((layer, depth) => {
    // A binary target has one output unit, for its last label.
    const names =
      depth === layers.length - 1
        ? outputs.slice(-layer.length)
        : layer.map((_, index) => `hidden ${depth + 1}.${index + 1}`);
    columns.push(
      units(
        names,
        layer.map(([bias]) => bias),
      ),
    );
    // An output unit's skip weights, which read the inputs, follow those that read the layer before.
    const sources = [...columns[depth], ...columns[0]];
    layer.forEach(([, ...weights], index) => {
      connections.push(...weights.map((weight, at) => ({ from: sources[at], to: columns[depth + 1][index], weight })));
    });
  });
  return { columns, connections };
}

export function networkDiagram({ columns, connections }) {
  const [inputs, outputs] = [columns[0], columns.at(-1)];
  const longest = Math.max(...columns.map((column) => column.length));
  const height = Math.max(260, 20 * Math.max(inputs.length, outputs.length), Math.min(700, 9 * longest));
  const places = new Map(
    columns.flatMap((column, depth) =>
      column.map((unit, index) => [
        unit,
        {
          x: LABEL_ROOM + (depth * (WIDTH - 2 * LABEL_ROOM)) / (columns.length - 1),
          y: ((index + 0.5) * height) / column.length,
        },
      ]),
    ),
  );
  const heaviest = Math.max(...connections.map(({ weight }) => Math.abs(weight))) || 1;
  const wire = ({ from, to, weight }) => {
    const [start, end, strength] = [places.get(from), places.get(to), Math.abs(weight) / heaviest];
    const isWritten = connections.length <= MOST_WEIGHTS_WRITTEN;
    const look = {
      "stroke-width": 0.4 + 2.6 * strength,
      "stroke-opacity": isWritten ? 0.8 : 0.04 + 0.8 * strength ** 2,
    };
    const along = (axis) => start[axis] + 0.3 * (end[axis] - start[axis]);
    return [
      svg(
        `line.wire.${weight < 0 ? "second" : "accent"}`,
        { x1: start.x, y1: start.y, x2: end.x, y2: end.y, ...look },
        tooltip(`${from.name} → ${to.name}: ${number(weight)}`),
      ),
      isWritten && svg("text.middle.weight", { x: along("x"), y: along("y") + 4 }, number(weight)),
    ];
  };
  const node = (unit, _, column) => {
    const { x, y } = places.get(unit);
    const name = unit.name.length > LABEL_LETTERS ? `${unit.name.slice(0, LABEL_LETTERS - 1)}…` : unit.name;
    return svg(
      "g",
      tooltip(unit.bias === undefined ? unit.name : `${unit.name}, bias ${number(unit.bias)}`),
      svg("circle.unit", { cx: x, cy: y, r: Math.min(8, (0.38 * height) / column.length) }),
      column === inputs && svg("text.end", { x: x - 14, y: y + 4 }, name),
      column === outputs && svg("text", { x: x + 14, y: y + 4 }, name),
    );
  };
  const label = "The network's units and weights";
  const picture = svg(
    "svg.network",
    { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": label },
    connections.map(wire),
    columns.map((column) => column.map(node)),
  );
  return h(
    "div.chart",
    scroller(label, picture),
    legend([
      ["Positive weight", "accent"],
      ["Negative weight", "second"],
    ]),
  );
}

/** Each layer is `[size, what it holds]`. */
export function layerDiagram(layers) {
  const box = ([size, text], index) => [index > 0 && icon("next"), h("div", h("b", whole(size)), h("small", text))];
  return h("div.layers", layers.map(box));
}
