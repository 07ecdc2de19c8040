// Follows a stream's events at a bounded cost, however fast they come.
//
// Each round reads until it has had its share of events or bytes, and hangs up. The next begins no sooner than a
// period later, near the stream's end. So a slow stream is seen whole, and a fast one as samples.
import {Refusal, ask, parse, request, streamPath} from "./api.js";
import {repeat} from "./pace.js";

const PERIOD_MS = 2000;
const ROUND_BYTES_MAX = 1 << 20;
const SILENCE_MS_MAX = 40000; // The server says something every 15 s.

// Yields the server-sent messages of each read, and ends once it has yielded enough.
async function* messagesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let size = 0; size < ROUND_BYTES_MAX;) {
    const {done, value} = await reader.read();
    if (done) return;
    const messages = (rest + value).split("\n\n");
    rest = messages.pop();
    size += messages.reduce((sum, message) => sum + (message.startsWith(":") ? 0 : message.length), 0);
    yield messages;
  }
}

// A keepalive has no data, and a notice, such as of a gap, has a type.
function eventsIn(messages, most) {
  const events = [];
  for (const message of messages) {
    const data = /(?:^|\n)data: ?([^\n]*)/.exec(message)?.[1];
    const type = /(?:^|\n)event: ?([^\n]*)/.exec(message)?.[1];
    if (type === "failure") throw new Refusal(500, parse(data).error);
    if (data && !type && events.push(parse(data)) === most) break;
  }
  return events;
}

async function readRound(stream, query, share, outer, take) {
  const round = new AbortController();
  const signal = AbortSignal.any([outer, round.signal]);
  const watch = () => setTimeout(() => round.abort(), SILENCE_MS_MAX);
  let watchdog = watch();
  try {
    const response = await request(`${streamPath(stream)}/events`, {query: {...query, limit: share}, signal});
    take([]);
    for await (const messages of messagesOf(response)) {
      clearTimeout(watchdog);
      watchdog = watch();
      const events = eventsIn(messages, share);
      if (events.length > 0) take(events);
      if ((share -= events.length) === 0) return;
    }
  } finally {
    clearTimeout(watchdog);
    round.abort();
  }
}

// Calls take(events, hasSkipped) with [{position, event}, ...], oldest first, and with none as each round begins.
// The first round looks back over `reach` positions, so that a quiet stream has something to show.
export function tap({stream, query = {}, share, reach = share, signal, take, fail}) {
  let next = 0;
  let incarnation;
  repeat(
    PERIOD_MS,
    signal,
    async () => {
      // To subscribe would make the stream again if it has been deleted. This fails instead.
      const info = await ask(streamPath(stream), {signal});
      if (info.incarnation !== incarnation) [next, incarnation] = [0, info.incarnation];
      const from = Math.max(next, info.first, info.events_end - (next === 0 ? reach : share));
      const hasSkipped = next > 0 && from > next;
      await readRound(stream, {...query, from, meta: true}, share, signal, (events) => {
        if (events.length > 0) next = events.at(-1).position + 1;
        take(events, hasSkipped);
      });
    },
    (error) => fail(error instanceof Refusal ? error : new Error("The server does not answer.")),
  );
}
