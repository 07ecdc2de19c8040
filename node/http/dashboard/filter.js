// The view that tries a filter on live events. Matches come from a real subscription, so a rare one is not missed.
// Misses come from a sample of all events, which the server explains.
import {ask, streamPath} from "./api.js";
import {byId, html, show, showOptions} from "./dom.js";
import {eventList} from "./event_list.js";
import {count, counted, shorten} from "./format.js";
import {afterTyping, repeat, restartable} from "./pace.js";
import {empty, noStreams, problem} from "./parts.js";
import {spell, withItems} from "./paths.js";
import {onStatus} from "./status.js";
import {largestOf} from "./streams.js";
import {tap} from "./tap.js";

const ROWS_MAX = 20;
const SAMPLE_EVENTS = 100;
const MATCH_REACH = 10000;
const CHIPS_MAX = 40;

const box = byId("filter");
const select = byId("filter-stream");
let isPaused = false;

// However many reads there are, the page is drawn a few times a second.
function throttled(draw, signal) {
  let timer;
  signal.addEventListener("abort", () => clearTimeout(timer));
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      draw();
    }, 200);
  };
}

function followMatches(stream, filter, signal) {
  let matches = [];
  let isSampled = false;
  const draw = throttled(() => {
    show(
      byId("matches"),
      matches.length > 0 ? eventList(matches) : empty("No match yet", "New events show here as they come."),
    );
    show(byId("matches-note"), isSampled ? "too many to show all, so these are samples" : "newest first");
  }, signal);
  const take = (events, hasSkipped) => {
    matches = [...matches, ...events].slice(-ROWS_MAX);
    isSampled = hasSkipped;
    draw();
  };
  const fail = (error) => error.code && show(byId("matches"), problem(error));
  tap({
    stream,
    query: filter ? {filter} : {},
    share: SAMPLE_EVENTS,
    reach: filter ? MATCH_REACH : SAMPLE_EVENTS,
    signal,
    take,
    fail,
  });
}

function followMisses(stream, filter, signal) {
  let misses = [];
  let [seen, missed] = [0, 0];
  const draw = throttled(() => {
    show(byId("misses"), misses.length > 0 ? eventList(misses) : empty("No miss yet"));
    show(byId("misses-note"), seen > 0 && `${count(missed)} of ${counted(seen, "sampled event")}`);
  }, signal);
  const take = (events) => {
    const fresh = events.filter(({match}) => !match);
    misses = [...misses, ...fresh].slice(-ROWS_MAX);
    seen += events.length;
    missed += fresh.length;
    draw();
  };
  const fail = (error) => error.code && show(byId("misses"), problem(error));
  tap({stream, query: {explain: filter}, share: SAMPLE_EVENTS, signal, take, fail});
}

function showVerdict(refusal, warning) {
  show(byId("filter-problem"), refusal?.message);
  show(byId("filter-warning"), warning);
  box.ariaInvalid = String(refusal?.code === 400);
}

// Resolves once the server has taken the filter, or the signal has aborted.
async function check(filter, signal) {
  const taken = new AbortController();
  await repeat(
    2000,
    AbortSignal.any([signal, taken.signal]),
    async () => {
      const {warning} = await ask("v1/explain", {method: "POST", body: {filter, events: []}, signal});
      showVerdict(undefined, warning);
      taken.abort();
    },
    (error) => showVerdict(error),
  );
}

async function run(signal) {
  const [stream, filter] = [select.value, box.value.trim() && box.value];
  if (!isPaused) for (const id of ["matches", "misses", "matches-note", "misses-note"]) show(byId(id));
  if (filter) await check(filter, signal);
  else showVerdict();
  if (!stream || isPaused || signal.aborted) return;
  followMatches(stream, filter, signal);
  if (filter) followMisses(stream, filter, signal);
  else
    show(
      byId("misses"),
      empty("An empty filter matches everything", "Write one above, and each event that it misses is explained here."),
    );
}

function followAttributes(signal) {
  show(byId("attributes"));
  if (!select.value) return;
  repeat(
    5000,
    signal,
    async () => {
      const {attributes} = await ask(streamPath(select.value), {signal});
      show(
        byId("attributes"),
        withItems(attributes, 1)
          .slice(0, CHIPS_MAX)
          .map(({path, kinds}) =>
            html("button", {type: "button", value: path, title: kinds.join(", ")}, shorten(path, 60)),
          ),
      );
    },
    () => show(byId("attributes")),
  );
}

function insertName(path) {
  box.setRangeText(`${spell(path)} `, box.selectionStart, box.selectionEnd, "end");
  box.focus();
}

export function openFilter(signal, named) {
  const rerun = restartable(signal, run);
  const relist = restartable(signal, followAttributes);
  const listen = (element, type, listener) => element.addEventListener(type, listener, {signal});
  const pause = (wanted) => {
    isPaused = wanted;
    show(byId("filter-pause"), isPaused ? "Resume" : "Pause");
    rerun();
  };
  afterTyping(box, signal, () => pause(false));
  listen(byId("filter-pause"), "click", () => pause(!isPaused));
  listen(byId("attributes"), "click", ({target}) => target.matches("button") && insertName(target.value));
  listen(select, "change", () => {
    location.hash = `#filter/${select.value}`;
    isPaused = false;
  });
  show(byId("filter-pause"), isPaused ? "Resume" : "Pause");
  onStatus(signal, ({streams}) => {
    const before = select.value;
    showOptions(
      select,
      streams.map(({name}) => [name, name]),
      named || before || largestOf(streams),
    );
    show(byId("filter-empty"), streams.length === 0 && html("div", {class: "card"}, noStreams()));
    if (select.value !== before) {
      rerun();
      relist();
    }
  });
}
