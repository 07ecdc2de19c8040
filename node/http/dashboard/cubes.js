// The panel of a stream's hypercubes: the choice of axes, the loads, the map and the table.
import {ask, streamPath} from "./api.js";
import {cubeMap} from "./cube_map.js";
import {byId, html, show, showOptions} from "./dom.js";
import {percent, shorten} from "./format.js";
import {repeat, restartable} from "./pace.js";
import {bar, empty, faint, note, table} from "./parts.js";
import {valuesOf, withItems} from "./paths.js";
import {nameOfNode} from "./status.js";
import {tap} from "./tap.js";

const DOTS_MAX = 600;
const LOAD_ROUNDS = 5;
const LIST_ITEMS = 3;
const NO_AXIS = {path: "", by: "none"};

const selects = [byId("axis-x"), byId("axis-y")];
const hues = new Map();

// A node keeps its colour. The golden angle keeps those that come after each other far apart.
function colourOf(address) {
  if (!hues.has(address)) hues.set(address, (258 + 137.5 * hues.size) % 360);
  return `oklch(0.68 0.15 ${hues.get(address)})`;
}

// The axes that most cubes are bounded on come first, and then numbers.
function axesOf({cubes = [], attributes}) {
  const keyOf = ({path, by}) => JSON.stringify({path, by});
  const cut = [
    ...Map.groupBy(
      cubes.flatMap((cube) => cube.sides),
      keyOf,
    ),
  ].sort((a, b) => b[1].length - a[1].length);
  const having = (kinds, by) =>
    withItems(attributes, LIST_ITEMS)
      .filter((each) => each.kinds.some((kind) => kinds.includes(kind)))
      .map(({path}) => keyOf({path, by}));
  const keys = new Set([
    ...cut.map(([key]) => key),
    ...having(["number"], "number"),
    ...having(["text", "boolean"], "hash"),
  ]);
  return [...keys].map((key, place) => {
    const {path, by} = JSON.parse(key);
    const remarks = [by === "hash" && "text", place < cut.length && "cut"].filter(Boolean).join(", ");
    return [key, shorten(path, 60) + (remarks && ` (${remarks})`)];
  });
}

// Until the user chooses, the axes follow the cuts. The two are never the same.
function chooseAxes(info, chosen) {
  let choices = [...axesOf(info), [JSON.stringify(NO_AXIS), "nothing"]];
  return selects.map((select, way) => {
    showOptions(
      select,
      choices,
      chosen[way] && choices.some(([key]) => key === chosen[way]) ? chosen[way] : choices[0][0],
    );
    if (choices.length > 1) choices = choices.filter(([key]) => key !== select.value);
    return JSON.parse(select.value);
  });
}

// The load is of the last seconds if events flow, and else of all since the cubes were cut.
function weigh(cubes, earlier) {
  const total = (counts) => counts.reduce((sum, events) => sum + events, 0);
  const ever = cubes.map((cube) => Number(cube.events));
  const lately = ever.map((events, i) => events - Number(earlier[i].events));
  const counts = total(lately) > 0 ? lately : ever;
  return cubes.map((cube, i) => ({
    ...cube,
    load: counts[i] / (total(counts) || 1),
    holders: cube.owners.map((owner, j) => ({name: nameOfNode(owner), colour: colourOf(owner), share: cube.shares[j]})),
  }));
}

const COLUMNS = [
  {
    title: "Cube",
    cell: (cube) =>
      html(
        "code",
        {},
        cube.bounds.split(/ (?=AND )/).map((clause) => html("div", {}, `${clause} `)),
      ),
  },
  {
    title: "Owner",
    cell: (cube) =>
      cube.holders.map(({name, colour, share}) =>
        html(
          "div",
          {},
          html("span", {class: "swatch", style: {"--tone": colour}}),
          name,
          " ",
          share < 1 && faint(percent(share)),
        ),
      ),
  },
  {title: "Load", isNumber: true, cell: (cube) => [percent(cube.load), bar(cube.load)]},
];

function showCubes(info, cubes, axes, events) {
  if (cubes.length === 0) {
    show(byId("cube-map"), empty("No matcher has this stream now", info.problem));
    show(byId("cube-notes"));
    show(byId("cubes"));
    return;
  }
  const {picture, notes} = cubeMap(cubes, axes, events, byId("cube-map").clientWidth);
  show(byId("cube-map"), picture);
  show(byId("cube-notes"), note(notes.join(" ")));
  show(
    byId("cubes"),
    table("Cubes", COLUMNS, cubes),
    cubes.length === 1 &&
      cubes[0].holders.length === 1 &&
      empty(
        "One matcher has it all",
        "The space is cut when the load needs more matchers, or when you ask for them.",
        `seula scale matchers 2\nseula scale matchers 2 --stream ${info.name}`,
      ),
  );
}

const isSameMap = (earlier, cubes) =>
  earlier.length === cubes.length &&
  cubes.every((cube, i) => cube.bounds === earlier[i].bounds && cube.events >= earlier[i].events);

const choicesByStream = new Map();

export function followCubes(stream, signal) {
  if (!choicesByStream.has(stream)) choicesByStream.set(stream, []);
  const chosen = choicesByStream.get(stream);
  let info;
  let rounds = [];
  let events = [];
  let denial; // Of the live events alone.
  const redraw = () => info && showCubes(info, weigh(rounds.at(-1), rounds[0]), chooseAxes(info, chosen), events);
  const fail = (error) => error.code && show(byId("cubes-problem"), error.message);
  for (const id of ["cube-map", "cube-notes", "cubes", "cubes-problem"]) show(byId(id));
  for (const select of selects) show(select);

  const followEvents = restartable(signal, (inner) => {
    events = [];
    denial = undefined;
    redraw();
    if (!info || !byId("show-dots").checked) return;
    const take = (taken) => {
      const wanted = new Set([...selects[0].options].map((option) => JSON.parse(option.value).path));
      const isFirst = events.length === 0;
      events = [...events, ...taken.map(({event}) => valuesOf(event, wanted))].slice(-DOTS_MAX);
      if (isFirst) redraw();
    };
    tap({
      stream,
      share: DOTS_MAX / 2,
      signal: inner,
      take,
      fail: (error) => (denial = error.code === 403 && error.message),
    });
  });

  repeat(
    1000,
    signal,
    async () => {
      const isFirst = !info;
      info = await ask(streamPath(stream), {signal});
      const cubes = info.cubes ?? [];
      rounds = [...(rounds.length > 0 && isSameMap(rounds.at(-1), cubes) ? rounds : []), cubes].slice(-LOAD_ROUNDS);
      show(byId("cubes-problem"), denial);
      (isFirst ? followEvents : redraw)();
    },
    fail,
  );

  byId("show-dots").addEventListener("change", followEvents, {signal});
  addEventListener("resize", redraw, {signal});
  for (const select of selects) {
    select.addEventListener(
      "change",
      () => {
        chosen.splice(0, 2, ...selects.map(({value}) => value));
        redraw();
      },
      {signal},
    );
  }
}
