// The cluster view: the figures of the moment, the charts, the decisions and the nodes.
import {ask} from "./api.js";
import {chart} from "./chart.js";
import {decisionList} from "./decisions.js";
import {byId, html, show} from "./dom.js";
import {count, counted, duration, figure} from "./format.js";
import {allNodes, nodeTable, roleSummary} from "./nodes.js";
import {repeat} from "./pace.js";
import {noStreams, problem} from "./parts.js";
import {latestStatus, onStatus} from "./status.js";
import {LAYERS, Timeline} from "./timeline.js";

const ofLayers = (key, traits) =>
  LAYERS.map((layer) => ({name: layer, tone: layer, read: (point) => point[layer][key], ...traits}));

const CHARTS = [
  {
    title: "Events a second",
    write: figure,
    least: 4,
    series: [
      {name: "arriving", tone: "busy", isFilled: true, read: (point) => point.arrival_rate},
      {name: "matchers could serve", tone: "matchers", isGuide: true, read: (point) => point.matchers.capacity || null},
    ],
  },
  {title: "Waiting time", write: duration, least: 0.02, series: ofLayers("waiting_seconds", {isFilled: true})},
  {title: "Nodes at work", write: count, least: 2, isWhole: true, series: ofLayers("working", {isStepped: true})},
];

const timeline = new Timeline();
let scaling;
let refusal;
let pointer_x;

function showCharts() {
  const end_ms = timeline.points.at(-1)?.unix_ms ?? Date.now();
  const start_ms = end_ms - 1000 * byId("span").value;
  const isShown = ({unix_ms}) => unix_ms >= start_ms && unix_ms <= end_ms;
  const frame = {
    width: byId("charts").clientWidth,
    start_ms,
    end_ms,
    pointer_x,
    points: timeline.points.filter(isShown),
    marks: timeline.decisions.filter((decision) => decision.action === "scale" && isShown(decision)),
  };
  show(
    byId("charts"),
    CHARTS.map((plan) => chart(frame, plan)),
  );
}

function showDecisions() {
  const list = scaling && decisionList(timeline.decisions, byId("all-steps").checked, scaling.driver);
  show(byId("decisions"), refusal ? problem(refusal) : list);
}

const tile = (title, value, remark, tone = "") =>
  html(
    "section",
    {class: "card tile"},
    html("h2", {}, title),
    html("p", {class: `figure ${tone}`}, value),
    html("p", {class: "faint"}, remark),
  );

function waitingTile() {
  if (!timeline.isMeasured) return tile("Waiting time", "–", "not measured");
  const longest = Math.max(...scaling.layers.map((layer) => layer.waiting_seconds));
  const backlog = Math.max(...scaling.layers.map((layer) => layer.backlog));
  const trouble = scaling.layers.find(({finding}) => finding !== "idle" && finding !== "keeping up");
  const remark = trouble ? `${trouble.layer}: ${trouble.finding}` : `backlog of ${counted(backlog, "event")}`;
  return tile("Waiting time", duration(longest), remark, trouble && "warn");
}

function showTiles(status, nodes) {
  const filters = status.streams.reduce((sum, stream) => sum + (stream.subscriptions ?? 0), 0);
  show(
    byId("tiles"),
    tile(
      "Events a second",
      figure(timeline.points.at(-1)?.arrival_rate),
      `${counted(status.streams.length, "stream")}, ${counted(filters, "filter")}`,
    ),
    waitingTile(),
    tile("Brokers", ...roleSummary(nodes, "broker")),
    tile("Matchers", ...roleSummary(nodes, "matcher")),
    tile("Sequencers", ...roleSummary(nodes, "sequencer")),
    scaling && tile("Policy", scaling.policy, `costs ${figure(scaling.hour_cost)} an hour`),
  );
}

function showAll() {
  const status = latestStatus();
  if (!status) return;
  // A server that is alone and has no driver takes no samples.
  timeline.isMeasured = scaling !== undefined && (scaling.driver !== "none" || status.nodes.length > 1);
  const nodes = allNodes(status, scaling);
  show(byId("welcome"), status.streams.length === 0 && html("div", {class: "card"}, noStreams()));
  show(
    byId("timeline-note"),
    !timeline.isMeasured &&
      (scaling || refusal) &&
      "Scaling's measurements are not to be had, so these figures are counted by this page while it is open.",
  );
  showTiles(status, nodes);
  showCharts();
  showDecisions();
  show(byId("nodes"), nodeTable(nodes));
}

function followScaling(signal) {
  repeat(
    1000,
    signal,
    async () => {
      [scaling] = await Promise.all([ask("v1/scaling", {signal}), timeline.refresh(signal)]);
      refusal = undefined;
      showAll();
    },
    (error) => {
      // While there is no controller the request waits, and its last figures must not pass for the present ones.
      const isLate = error.cause?.name === "TimeoutError";
      if (isLate || error.code) [scaling, refusal] = [undefined, isLate ? new Error("No controller answers.") : error];
    },
  );
}

export function openCluster(signal) {
  const point = (x) => {
    pointer_x = x;
    showCharts();
  };
  const charts = byId("charts");
  charts.addEventListener("pointermove", (event) => point(event.x - charts.getBoundingClientRect().x), {signal});
  charts.addEventListener("pointerleave", () => point(undefined), {signal});
  addEventListener("resize", showCharts, {signal});
  byId("span").addEventListener("change", showCharts, {signal});
  byId("all-steps").addEventListener("change", showDecisions, {signal});
  followScaling(signal);
  onStatus(signal, (status) => {
    timeline.count(status);
    showAll();
  });
}
