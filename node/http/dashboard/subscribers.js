// A stream's subscribers, worst lag first. The server ranks and searches them, and sends a bounded number.
import {ask, streamPath} from "./api.js";
import {byId, show} from "./dom.js";
import {count, counted, duration} from "./format.js";
import {afterTyping, repeat, restartable} from "./pace.js";
import {bar, empty, note, pill, problem, table} from "./parts.js";

function kindOf({kind, key, lockstep}) {
  if (lockstep) return `in lockstep set ${lockstep}`;
  return key ? `${kind}, by ${key}` : kind;
}

function presenceOf({connected}) {
  if (connected === 0) return pill("away", "quiet");
  return pill(connected === 1 ? "connected" : `${count(connected)} connected`, "good");
}

const columns = (worst) => [
  {title: "Name", cell: (row) => row.name},
  {title: "Kind", cell: kindOf},
  {title: "State", cell: presenceOf},
  {title: "Filters", isNumber: true, cell: (row) => count(row.filters)},
  {title: "Cursor", isNumber: true, cell: (row) => count(row.cursor)},
  {title: "Lag in time", isNumber: true, cell: (row) => duration(row.lag_seconds)},
  {
    title: "Lag in events",
    isNumber: true,
    cell: (row) => [count(row.lag_events), bar(Number(row.lag_events) / worst, row.lag_seconds > 10 ? "warn" : "good")],
  },
];

function ranking(stream, part, {subscribers, named, unnamed}) {
  const others =
    unnamed > 0 &&
    note(`${counted(unnamed, "subscriber")} with no name, and so no known lag. Live events on this page count as one.`);
  if (subscribers.length === 0 && part) return [empty("No subscriber has that in its name"), others];
  if (subscribers.length === 0) {
    return [
      empty(
        "No named subscriber",
        "The server keeps the cursor of one that has a name.",
        `seula sub ${stream} --name alerts`,
      ),
      others,
    ];
  }
  return [
    table("Subscribers", columns(Math.max(1, Number(subscribers[0].lag_events))), subscribers),
    named > subscribers.length &&
      note(`The ${subscribers.length} that lag most, of ${count(named)}. Search for the others.`),
    others,
  ];
}

export function followSubscribers(stream, outer) {
  const panel = byId("subscribers");
  const search = byId("subscriber-search");
  show(panel);
  afterTyping(
    search,
    outer,
    restartable(outer, (signal) =>
      repeat(
        2000,
        signal,
        async () => {
          const part = search.value.trim();
          show(
            panel,
            ranking(stream, part, await ask(`${streamPath(stream)}/lag`, {query: part && {name: part}, signal})),
          );
        },
        (error) => error.code && show(panel, problem(error)),
      ),
    ),
  );
}
