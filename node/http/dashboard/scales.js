// Where values lie along one axis of the cube map, from 0 to 1.
//
// A scale is {ofCut(at), ofValue(value), labels: [[place, text]]}. ofValue is undefined for a value that is missing
// or of another kind. A scale with no ofValue cannot place events at all.
import {percent, shorten, ticks} from "./format.js";

const OPEN_END = 0.05; // The room beyond the last label, which stands for all the way to infinity.
const NAMES_MAX = 12;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

const isNumber = (value) => typeof value === "number" || typeof value === "bigint";

function numberScale(cuts, values, labelCount) {
  const known = [...cuts, ...values.filter(isNumber)].map((value) => clamp(Number(value), -1e300, 1e300));
  const [least, most] = known.length > 0 ? [Math.min(...known), Math.max(...known)] : [0, 1];
  // A cut at the very end would leave its outer cube no room.
  const least_room = Math.max(Math.abs(most) * 1e-9, least === most ? 1 : 1e-300);
  const room = Math.max((most - least) / 10, least_room);
  const padding = (end) => (cuts.includes(end) || most - least <= least_room ? room : 0);
  const levels = ticks(least - padding(least), most + padding(most), labelCount);
  const [low, high] = [levels[0], levels.at(-1)];
  const place = (value) => clamp(OPEN_END + ((1 - 2 * OPEN_END) * (Number(value) - low)) / (high - low), 0, 1);
  const isLong = levels.some(
    (level) => String(level).length > 8 && level.toExponential().length < String(level).length,
  );
  const write = (level) => (isLong && level !== 0 ? level.toExponential().replace("+", "") : String(level));
  return {
    ofCut: place,
    ofValue: (value) => (isNumber(value) ? place(value) : undefined),
    labels: known.length > 0 ? levels.map((level) => [place(level), write(level)]) : [],
  };
}

// Text is cut by a hash that only the server computes.
const hashScale = () => ({
  ofCut: (at) => clamp(at, 0, 1),
  labels: [0, 0.25, 0.5, 0.75, 1].map((share) => [share, percent(share)]),
});

// With no cut along it, any order will do.
function nameScale(values, labelCount) {
  const isName = (value) => typeof value === "string" || typeof value === "boolean";
  const names = [...new Set(values.filter(isName).map(String))].sort();
  const places = new Map(names.map((name, i) => [name, (i + 0.5) / names.length]));
  const every = Math.ceil(names.length / Math.min(NAMES_MAX, 1.5 * labelCount));
  return {
    ofCut: (at) => clamp(at, 0, 1),
    ofValue: (value) => (isName(value) ? places.get(String(value)) : undefined),
    labels: names.filter((_, i) => i % every === 0).map((name) => [places.get(name), shorten(name, 10)]),
  };
}

export function scaleOf(axis, cuts, values, labelCount) {
  if (axis.by === "number") return numberScale(cuts, values, labelCount);
  if (axis.by === "none") return {ofCut: (at) => clamp(at, 0, 1), ofValue: () => 0.5, labels: []};
  return cuts.length > 0 ? hashScale() : nameScale(values, labelCount);
}
