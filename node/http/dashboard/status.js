// Keeps the cluster's status fresh for every view, with rates, and says when the server is away.
import {ask} from "./api.js";
import {byId, show} from "./dom.js";
import {timeOfDay} from "./format.js";
import {repeat} from "./pace.js";
import {askForToken} from "./token.js";

const RATE_ROUNDS = 3;

const news = new EventTarget();
let recent = [];

export const latestStatus = () => recent.at(-1);

// Calls back with the status now, if there is one, and with each later one.
export function onStatus(signal, callback) {
  news.addEventListener("status", () => callback(latestStatus()), {signal});
  if (latestStatus()) callback(latestStatus());
}

export function nameOfNode(address) {
  return latestStatus()?.nodes.find((node) => node.address === address)?.name ?? (address || "a node that has gone");
}

// Undefined if the counter is new, or has begun again.
function rateOf(now, earlier, key, seconds) {
  const growth = Number(now[key]) - Number(earlier?.[key]);
  return growth >= 0 ? growth / seconds : undefined;
}

function addRates(status, earlier) {
  const seconds = (status.asked_ms - earlier.asked_ms) / 1000;
  const nodes = new Map(earlier.nodes.filter((node) => node.state !== "unreachable").map((node) => [node.id, node]));
  for (const node of status.nodes) {
    node.rate = rateOf(node, nodes.get(node.id), "events", seconds);
    node.cpu = rateOf(node, nodes.get(node.id), "cpu_seconds", seconds);
  }
  const streams = new Map(earlier.streams.map((stream) => [stream.incarnation, stream]));
  for (const stream of status.streams) {
    stream.rate = rateOf(stream, streams.get(stream.incarnation), "published", seconds);
  }
}

function showConnection(text, tone, notice) {
  show(byId("connection"), text);
  byId("connection").className = `pill ${tone}`;
  show(byId("notice"), notice);
  document.body.classList.toggle("away", tone === "bad");
}

function take(status) {
  Object.assign(status, {asked_ms: performance.now(), unix_ms: Date.now()});
  if (recent.length > 0) addRates(status, recent[0]);
  recent = [...recent, status].slice(-RATE_ROUNDS);
  show(byId("version"), `Version ${status.version}`);
  showConnection(
    "Live",
    "good",
    status.etcd === "unreachable" &&
      "This node cannot reach etcd. Streams go on, but nothing can move or scale until it is back.",
  );
  news.dispatchEvent(new Event("status"));
}

function fail(error) {
  if (error.code === 401) {
    showConnection("No token", "warn");
    askForToken(error);
    return;
  }
  const age = latestStatus() ? `What you see is from ${timeOfDay(latestStatus().unix_ms)}.` : "";
  showConnection("Away", "bad", [error.message, " Trying again. ", age]);
}

export function followStatus(signal) {
  repeat(1000, signal, async () => take(await ask("v1/status", {signal})), fail);
}
