// Draws a stream's cubes over two axes. The hue is the owner's, and the deeper the colour, the greater the load.
//
// A cube here also has `load`, its share of the events, and `holders`: [{name, colour, share}].
import {svg} from "./dom.js";
import {counted, percent, shorten} from "./format.js";
import {cutsAlong, isSameAxis, project} from "./projection.js";
import {scaleOf} from "./scales.js";

const MARGIN = {left: 40, right: 14, top: 8, bottom: 46}; // The left one also gets room for its labels.
const CHARACTER_WIDTH = 6.4;
const GUTTER = 6; // Events with no value lie this far outside the low edge.
const STRIPE = 5;
const TILE = 1000;

const widthOf = (labels) => CHARACTER_WIDTH * Math.max(0, ...labels.map(([, text]) => text.length));

const titleOf = (axis, scale) => (scale.ofValue ? axis.path : `hash of ${axis.path}`);

// Slanted stripes are the owners of one cube, and level ones are cubes behind each other.
function paintOf({cubes}, id, heaviest) {
  const isPlain = cubes.length === 1 && cubes[0].holders.length === 1;
  let height = 0;
  const stripes = cubes.flatMap(({holders, load}) =>
    holders.map(({colour, share}) => {
      const y = height;
      height += isPlain ? TILE : STRIPE * share * holders.length;
      const opacity = 0.15 + 0.4 * (heaviest > 0 ? load / heaviest : 0.5);
      return svg("rect", {y, width: TILE, height: height - y, fill: colour, opacity: opacity.toFixed(2)});
    }),
  );
  const patternTransform = !isPlain && cubes.length === 1 && "rotate(-45)";
  return svg("pattern", {id, width: TILE, height, patternUnits: "userSpaceOnUse", patternTransform}, stripes);
}

function captionOf({cubes}) {
  if (cubes.length > 1) return [`${cubes.length} deep`];
  const [{holders, load}] = cubes;
  return [holders.length > 1 ? `shared by ${holders.length}` : holders[0].name, percent(load)];
}

function tipOf({cubes}) {
  return cubes
    .map(
      ({bounds, holders, load}) =>
        `${bounds}\n    ${holders.map(({name}) => name).join(", ")}: ${percent(load)} of the events`,
    )
    .join("\n");
}

function drawCaption(cell, {x, y, width, height}) {
  const lines = width < 40 ? [] : captionOf(cell).slice(0, Math.floor((height - 6) / 14));
  const room = Math.floor((width - 10) / CHARACTER_WIDTH);
  const fit = (line) => (line.length > room ? `…${line.slice(1 - room)}` : line); // Nodes' names differ at the end.
  return lines.map((line, i) => svg("text", {class: "cell-label", x: x + 7, y: y + 16 + 14 * i}, fit(line)));
}

function drawDots(events, axes, scales, xOf, yOf) {
  const paths = {dots: "", "dots placeless": ""};
  for (const event of events) {
    const [across, up] = scales.map((scale, way) => scale.ofValue(event.get(axes[way].path)));
    const x = across === undefined ? xOf(0) - GUTTER : xOf(across);
    const y = up === undefined ? yOf(0) + GUTTER : yOf(up);
    paths[across === undefined || up === undefined ? "dots placeless" : "dots"] += `M${x.toFixed(1)},${y.toFixed(1)}h0`;
  }
  return Object.entries(paths)
    .map(([kind, d]) => d && svg("path", {class: kind, d}))
    .filter(Boolean);
}

function drawAxes(axes, [across, up], xOf, yOf) {
  const middle = {"text-anchor": "middle"};
  const every = Math.ceil((across.labels.length * (widthOf(across.labels) + 8)) / (xOf(1) - xOf(0)));
  return svg(
    "g",
    {},
    svg("path", {class: "open-edge", d: `M${xOf(0)},${yOf(0)}H${xOf(1)}V${yOf(1)}H${xOf(0)}Z`}),
    across.labels.map(
      ([place, text], i) => i % every === 0 && svg("text", {x: xOf(place), y: yOf(0) + 22, ...middle}, text),
    ),
    up.labels.map(([place, text]) => svg("text", {x: xOf(0) - 12, y: yOf(place) + 4, "text-anchor": "end"}, text)),
    svg("text", {class: "axis-title", x: xOf(0.5), y: yOf(0) + 41, ...middle}, shorten(titleOf(axes[0], across), 50)),
    svg(
      "text",
      {class: "axis-title", transform: `translate(12,${yOf(0.5)}) rotate(-90)`, ...middle},
      shorten(titleOf(axes[1], up), 40),
    ),
  );
}

function notesOn(cubes, cells, axes, events, dots) {
  const unseen = cubes.flatMap((cube) => cube.sides).filter((side) => !axes.some((axis) => isSameAxis(axis, side)));
  return [
    cubes.some((cube) => cube.load > 0) ? "Deeper colour is more load." : "No event has come since the last cut.",
    "Cubes at the dashed edge go on without end.",
    cubes.some((cube) => cube.holders.length > 1) && "Slanted stripes: several matchers take a cube's events in turn.",
    cells.some((cell) => cell.cubes.length > 1) &&
      `Level stripes: cubes overlap here, and differ in ${[...new Set(unseen.map(({path}) => path))].join(", ")}.`,
    events.length > 0 &&
      dots.length === 0 &&
      "Text is cut by its hash, so values that are alike are not near each other, and events are not drawn.",
    dots.length > 0 && `Dots are ${counted(events.length, "recent event")}.`,
    dots.some((path) => path.matches(".placeless")) &&
      "Those with no value lie outside the low edge, and go to the cubes there.",
  ].filter(Boolean);
}

// `events` are Maps from path to value. Gives the picture, and the sentences that it needs.
export function cubeMap(cubes, axes, events, width) {
  const height = Math.min(420, Math.max(280, 0.66 * width));
  const scales = axes.map((axis, way) =>
    scaleOf(
      axis,
      cutsAlong(cubes, axis),
      events.map((event) => event.get(axis.path)),
      way === 0 ? Math.max(2, width / 100) : 7,
    ),
  );
  const left = MARGIN.left + widthOf(scales[1].labels);
  const xOf = (place) => left + place * (width - left - MARGIN.right);
  const yOf = (place) => height - MARGIN.bottom - place * (height - MARGIN.top - MARGIN.bottom);
  const boxOf = ({spans}) => {
    const [[start, end], [bottom, top]] = spans.map((span, way) => span.map(scales[way].ofCut));
    return {x: xOf(start), y: yOf(top), width: xOf(end) - xOf(start), height: yOf(bottom) - yOf(top)};
  };
  const cells = project(cubes, axes);
  const heaviest = Math.max(...cubes.map((cube) => cube.load));
  const dots = scales.every((scale) => scale.ofValue) ? drawDots(events, axes, scales, xOf, yOf) : [];
  const picture = svg(
    "svg",
    {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The cubes, which the table lists too"},
    svg(
      "defs",
      {},
      cells.map((cell, i) => paintOf(cell, `paint-${i}`, heaviest)),
    ),
    svg(
      "g",
      {},
      cells.map((cell, i) =>
        svg("rect", {class: "cell", ...boxOf(cell), fill: `url(#paint-${i})`}, svg("title", {}, tipOf(cell))),
      ),
    ),
    svg("g", {}, dots),
    svg(
      "g",
      {},
      cells.map((cell) => drawCaption(cell, boxOf(cell))),
    ),
    drawAxes(axes, scales, xOf, yOf),
  );
  return {picture, notes: notesOn(cubes, cells, axes, events, dots)};
}
