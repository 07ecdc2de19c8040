// What scaling has decided, and why.
import {html} from "./dom.js";
import {count, duration, figure, timeOfDay} from "./format.js";
import {empty, pill} from "./parts.js";

// These carry a decision out, or balance a stream.
const STEPS = ["start", "serving", "quarantine", "restore", "drain", "stop", "adopt", "note"];
const TONES = {failure: "bad", missing: "bad", warning: "warn", limit: "warn", tune: "busy", pin: "busy"};

function heading({action, layer, from, to, node}) {
  if (action === "scale") return [pill(layer, layer), html("b", {}, `${from} → ${to}`)];
  return [pill(action, TONES[action] ?? "quiet"), html("b", {}, node || layer)];
}

function figures({arrival_rate, service_rate, backlog, waiting_seconds}) {
  return (
    `${figure(arrival_rate)}/s in · ${figure(service_rate)}/s a node · ` +
    `backlog\u00a0${count(backlog)} · wait\u00a0${duration(waiting_seconds)}`
  );
}

function entry(decision) {
  return html(
    "li",
    {},
    html(
      "header",
      {},
      heading(decision),
      html("time", {class: "faint", datetime: decision.time, title: decision.time}, timeOfDay(decision.unix_ms)),
    ),
    html("p", {}, decision.reason),
    decision.action === "scale" && html("p", {class: "faint"}, figures(decision.inputs)),
  );
}

export function decisionList(decisions, hasSteps, driver) {
  const shown = decisions.filter(({action}) => hasSteps || !STEPS.includes(action));
  if (shown.length > 0) return html("ol", {class: "entries"}, shown.reverse().map(entry));
  if (driver === "none") {
    return empty(
      "Nothing here starts nodes",
      "Give the server a driver, and it sizes itself.",
      "seulad --driver process",
    );
  }
  return empty(
    "No decision yet",
    "To watch one on a small machine, cap each node and publish faster than that.",
    'seulad --driver process \\\n  --max-rate 1000 &\nseula sub load "n % 9000 = 0" &\n' +
      "seq 90000 | sed 's/.*/{\"n\": &}/' |\n  seula pub load --rate 3000",
  );
}
