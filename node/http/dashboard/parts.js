// The small parts that panels are made of.
import {html} from "./dom.js";

const TONES = {
  serving: "good",
  starting: "busy",
  loading: "busy",
  moving: "busy",
  quarantined: "warn",
  draining: "warn",
  leaving: "warn",
  stopping: "quiet",
  drained: "quiet",
};

export const toneOf = (state) => TONES[state] ?? "bad";

export const pill = (text, tone = toneOf(text)) => html("span", {class: `pill ${tone}`}, text);

export const faint = (text) => html("span", {class: "faint"}, text);

export const note = (text) => html("p", {class: "note"}, text);

export const problem = (error) => html("p", {class: "problem"}, error.message);

export const bar = (share, tone = "busy") =>
  html("span", {class: `bar ${tone}`}, html("span", {style: {width: `${(100 * Math.min(share, 1)).toFixed(1)}%`}}));

export const empty = (title, advice, command) =>
  html("div", {class: "empty"}, html("strong", {}, title), advice, command && html("pre", {}, command));

export function noStreams() {
  const url = new URL("v1/streams/quakes/events", location.href);
  const event = `'{"mag": 6.1, "place": "Honshu"}'`;
  return empty(
    "There is no stream yet",
    "Publish an event, with seula or with curl, and its stream is made.",
    `echo ${event} | seula pub quakes\ncurl --json ${event} ${url}`,
  );
}

// A column is {title, cell(row), isNumber}.
export function table(label, columns, rows, isChosen = () => false) {
  const classOf = (column) => column.isNumber && "number";
  return html(
    "div",
    {class: "table", tabindex: 0, role: "group", "aria-label": label},
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          columns.map((column) => html("th", {scope: "col", class: classOf(column)}, column.title)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((row) =>
          html(
            "tr",
            {class: isChosen(row) && "chosen"},
            columns.map((column) => html("td", {class: classOf(column)}, column.cell(row))),
          ),
        ),
      ),
    ),
  );
}
