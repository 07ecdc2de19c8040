// A chart of figures over time, with a mark at each scaling decision.
//
// `frame` is what the charts of one panel share: {width, start_ms, end_ms, points, marks, pointer_x}.
// A series is {name, tone, read(point)}, and may be `isFilled`, `isStepped` or `isGuide`. A guide is dashed, and
// may leave the chart rather than flatten the others.
import {html, svg} from "./dom.js";
import {ticks, timeOfDay} from "./format.js";

const MARGIN = {left: 48, right: 8, top: 10, bottom: 20};
const HEIGHT = 128;
const FLOOR = HEIGHT - MARGIN.bottom;
const GAP_MS = 4000;

const xOf = (frame, unix_ms) =>
  MARGIN.left +
  ((frame.width - MARGIN.left - MARGIN.right) * (unix_ms - frame.start_ms)) / (frame.end_ms - frame.start_ms);

function levelsOf({series, least, isWhole}, points) {
  const peak = (some) => Math.max(0, ...some.flatMap(({read}) => points.map((point) => read(point) ?? 0)));
  const main = Math.max(least, peak(series.filter(({isGuide}) => !isGuide)));
  const all = peak(series);
  const top = all > main && all < 2 * main ? all : main;
  return ticks(0, top, isWhole ? Math.min(top, 4) : 4);
}

// A line is broken where nothing was measured.
function runsOf(points, read) {
  const runs = [];
  let last_ms = -Infinity;
  for (const point of points.filter((each) => read(each) != null)) {
    if (point.unix_ms - last_ms > GAP_MS) runs.push([]);
    runs.at(-1).push(point);
    last_ms = point.unix_ms;
  }
  return runs;
}

function drawSeries(frame, series, yOf) {
  return svg(
    "g",
    {class: series.tone},
    runsOf(frame.points, series.read).map((run) => {
      const places = run.map((point) =>
        [xOf(frame, point.unix_ms), yOf(series.read(point))].map((at) => at.toFixed(1)),
      );
      const line = `M${places[0]}${places.map(([x, y]) => (series.isStepped ? `H${x}V${y}` : `L${x},${y}`)).join("")}`;
      return [
        series.isFilled && svg("path", {class: "area", d: `${line}V${FLOOR}H${places[0][0]}Z`}),
        svg("path", {class: series.isGuide ? "line guide" : "line", d: line}),
      ];
    }),
  );
}

function drawMark(frame, mark) {
  const x = xOf(frame, mark.unix_ms);
  return svg(
    "g",
    {class: `mark ${mark.layer}`},
    svg("title", {}, `${timeOfDay(mark.unix_ms)} ${mark.layer} ${mark.from} → ${mark.to}: ${mark.reason}`),
    svg("line", {x1: x, x2: x, y1: MARGIN.top, y2: FLOOR}),
    svg("path", {d: mark.to > mark.from ? `M${x},1l4,7h-8z` : `M${x},8l4,-7h-8z`}),
    svg("rect", {x: x - 4, y: 0, width: 8, height: FLOOR}),
  );
}

function drawTimes(frame) {
  const rough_ms = ((frame.end_ms - frame.start_ms) * 100) / frame.width;
  const step_ms = 1000 * ([10, 15, 30, 60, 120, 300].find((seconds) => 1000 * seconds >= rough_ms) ?? 600);
  const labels = [];
  for (let at_ms = Math.ceil(frame.start_ms / step_ms) * step_ms; at_ms <= frame.end_ms; at_ms += step_ms) {
    const x = xOf(frame, at_ms);
    if (x < frame.width - 26) labels.push(svg("text", {x, y: HEIGHT - 5, "text-anchor": "middle"}, timeOfDay(at_ms)));
  }
  return svg("g", {}, labels);
}

function pointedAt(frame) {
  if (frame.pointer_x === undefined || frame.points.length === 0) return undefined;
  const distance = (point) => Math.abs(xOf(frame, point.unix_ms) - frame.pointer_x);
  return frame.points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}

// `plan` is {title, series, write(value), least, isWhole}, where `least` is the lowest that the top may be.
export function chart(frame, plan) {
  const levels = levelsOf(plan, frame.points);
  const yOf = (value) => FLOOR - (FLOOR - MARGIN.top) * Math.min(value / levels.at(-1), 2);
  const pointed = pointedAt(frame);
  const shown = pointed ?? frame.points.at(-1);
  const pointed_x = pointed && xOf(frame, pointed.unix_ms);
  return html(
    "div",
    {class: "chart"},
    html(
      "header",
      {},
      html("h3", {}, plan.title),
      html("span", {}, pointed && timeOfDay(pointed.unix_ms)),
      plan.series.map(({name, tone, read}) =>
        html(
          "span",
          {class: tone},
          html("span", {class: "swatch"}),
          `${name} `,
          html("b", {}, plan.write(shown && read(shown))),
        ),
      ),
    ),
    svg(
      "svg",
      {viewBox: `0 0 ${frame.width} ${HEIGHT}`, role: "img", "aria-label": `${plan.title}, over time`},
      svg(
        "g",
        {},
        levels.map((level) => [
          svg("line", {class: "grid", x1: MARGIN.left, x2: frame.width - MARGIN.right, y1: yOf(level), y2: yOf(level)}),
          svg("text", {x: MARGIN.left - 7, y: yOf(level) + 4, "text-anchor": "end"}, plan.write(level)),
        ]),
      ),
      drawTimes(frame),
      plan.series.map((series) => drawSeries(frame, series, yOf)),
      svg(
        "g",
        {},
        frame.marks.map((mark) => drawMark(frame, mark)),
      ),
      pointed && svg("line", {class: "pointer", x1: pointed_x, x2: pointed_x, y1: MARGIN.top, y2: FLOOR}),
    ),
  );
}
