// The streams view: the list, and the chosen stream's hypercubes and subscribers.
import {followCubes} from "./cubes.js";
import {byId, html, show} from "./dom.js";
import {bytes, count, figure} from "./format.js";
import {empty, faint, noStreams, note, pill, table} from "./parts.js";
import {latestStatus, onStatus} from "./status.js";
import {followSubscribers} from "./subscribers.js";

const ROWS_MAX = 100;

const link = (view, stream, text) => html("a", {href: `#${view}/${stream.name}`}, text);

const stateOf = (stream) => (stream.state === "serving" && stream.moving ? "moving" : stream.state);

const COLUMNS = [
  {title: "Stream", cell: (stream) => link("streams", stream, stream.name)},
  {title: "State", cell: (stream) => [pill(stateOf(stream)), " ", faint(stream.problem)]},
  {
    title: "Storage",
    cell: (stream) => [stream.storage, stream.replicas && `, ${stream.in_sync} of ${stream.replicas} in sync`],
  },
  {title: "Events/s", isNumber: true, cell: (stream) => figure(stream.rate)},
  {title: "Events held", isNumber: true, cell: (stream) => count(stream.events)},
  {title: "Size", isNumber: true, cell: (stream) => bytes(stream.bytes)},
  {title: "Publishers", isNumber: true, cell: (stream) => count(stream.publishers)},
  {title: "Subscribers", isNumber: true, cell: (stream) => count(stream.subscribers)},
  {title: "Filters", isNumber: true, cell: (stream) => count(stream.subscriptions)},
  {title: "Live events", cell: (stream) => link("filter", stream, "Try a filter")},
];

// The one to show when the address names none.
export const largestOf = (streams) =>
  streams.reduce((best, stream) => ((stream.published ?? 0) > (best.published ?? 0) ? stream : best), streams[0])?.name;

function list(streams, chosen) {
  if (streams.length === 0) return noStreams();
  const part = byId("stream-search").value.trim().toLowerCase();
  const found = streams.filter((stream) => stream.name.toLowerCase().includes(part));
  if (found.length === 0) return empty("No stream has that in its name");
  const isWell = (stream) => stream.state === "serving";
  found.sort((one, other) => isWell(one) - isWell(other) || one.name.localeCompare(other.name, "en", {numeric: true}));
  return [
    table("Streams", COLUMNS, found.slice(0, ROWS_MAX), (stream) => stream.name === chosen),
    found.length > ROWS_MAX &&
      note(`${ROWS_MAX} of ${count(found.length)}, those in trouble first. Search for the others.`),
  ];
}

function openStream(name, signal) {
  byId("stream").hidden = false;
  for (const heading of document.querySelectorAll(".stream-name")) show(heading, name);
  followCubes(name, signal);
  followSubscribers(name, signal);
}

export function openStreams(signal, named) {
  let chosen;
  const showList = () => latestStatus() && show(byId("streams"), list(latestStatus().streams, chosen));
  byId("stream").hidden = true;
  byId("stream-search").addEventListener("input", showList, {signal});
  onStatus(signal, (status) => {
    if (!chosen && (chosen = named || largestOf(status.streams))) openStream(chosen, signal);
    showList();
  });
}
