// The nodes, by role and state.
import {html} from "./dom.js";
import {count, duration, figure, percent} from "./format.js";
import {bar, faint, pill, table, toneOf} from "./parts.js";
import {roleOf} from "./timeline.js";

const ROLE_TONES = {broker: "busy", matcher: "matchers", sequencer: "sequencers"};

// The status has the nodes that are up. Scaling also knows which of the driver's are starting, or surplus.
export function allNodes(status, scaling) {
  const driven = new Map(scaling?.nodes.map((node) => [node.name, node]));
  const nodes = status.nodes.map((node) => {
    const {state = node.state, age_seconds} = driven.get(node.name) ?? {};
    driven.delete(node.name);
    return {...node, age_seconds, state: node.state === "serving" ? state : node.state};
  });
  nodes.push(...[...driven.values()].map((node) => ({...node, roles: [roleOf(node.layer)]})));
  const keyOf = (node) => `${node.roles[0]} ${node.name ?? node.address}`;
  return nodes.sort((one, other) => keyOf(one).localeCompare(keyOf(other), "en", {numeric: true}));
}

// For a tile: how many have the role, a pip for each, and their states in words.
export function roleSummary(nodes, role) {
  const members = nodes.filter((node) => node.roles.includes(role));
  const states = [...Map.groupBy(members, (node) => node.state)];
  const pips = states.flatMap(([state, some]) => some.map(() => html("span", {class: toneOf(state)})));
  return [
    [count(members.length), html("span", {class: "pips"}, pips)],
    states.map(([state, some]) => `${some.length} ${state}`).join(", ") || "none",
  ];
}

const ofRole = (role, cell) => (node) => (node.roles.includes(role) ? cell(node) : "");

const COLUMNS = [
  {title: "Node", cell: (node) => [node.name ?? node.address, " ", node.controller && faint("controller")]},
  {title: "State", cell: (node) => pill(node.state)},
  {title: "Roles", cell: (node) => node.roles.map((role) => [pill(role, ROLE_TONES[role]), " "])},
  {title: "Address", cell: (node) => faint(node.address)},
  {title: "Streams led", isNumber: true, cell: ofRole("broker", (node) => count(node.leads))},
  {title: "Filters", isNumber: true, cell: ofRole("matcher", (node) => count(node.filters))},
  {title: "Examined/s", isNumber: true, cell: ofRole("matcher", (node) => figure(node.rate))},
  {title: "Subscribers", isNumber: true, cell: ofRole("sequencer", (node) => count(node.units))},
  {title: "CPU", isNumber: true, cell: (node) => [percent(node.cpu), bar(node.cpu ?? 0)]},
  {title: "Age", isNumber: true, cell: (node) => duration(node.age_seconds)},
];

export const nodeTable = (nodes) => table("Nodes", COLUMNS, nodes);
