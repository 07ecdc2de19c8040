// Events as coloured JSON, newest first.
import {html} from "./dom.js";
import {count, shorten} from "./format.js";

const CHARACTERS_MAX = 600;

const token = (kind, text) => ({kind, text});

// JSON.stringify refuses a BigInt, and would write all of a large event.
function* tokensOf(value) {
  if (value === null || typeof value !== "object") {
    yield typeof value === "string"
      ? token("text", JSON.stringify(value.slice(0, CHARACTERS_MAX)))
      : token("plain", String(value));
    return;
  }
  const isList = Array.isArray(value);
  yield token("key", isList ? "[" : "{");
  let comma = "";
  for (const [key, inner] of Object.entries(value)) {
    yield token("key", isList ? comma : `${comma}${JSON.stringify(key)}: `);
    yield* tokensOf(inner);
    comma = ", ";
  }
  yield token("key", isList ? "]" : "}");
}

function json(event) {
  const spans = [];
  let room = CHARACTERS_MAX;
  for (const {kind, text} of tokensOf(event)) {
    spans.push(html("span", {class: kind}, shorten(text, room)));
    if (text.length > room) break;
    room = Math.max(room - text.length, 1);
  }
  return html("code", {}, spans);
}

const row = ({position, event, why}) =>
  html(
    "li",
    {class: "event"},
    html("span", {class: "faint", title: "Position"}, count(position)),
    json(event),
    why && html("p", {class: "why"}, why.replace(/^no match: /, "")),
  );

export const eventList = (events) => html("ol", {class: "entries"}, events.toReversed().map(row));
