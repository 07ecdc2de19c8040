// Shows the view that the address names, such as #streams/quakes. A hidden page asks the server nothing.
import {openCluster} from "./cluster.js";
import {byId} from "./dom.js";
import {openFilter} from "./filter.js";
import {restartable} from "./pace.js";
import {openPolicy} from "./policy.js";
import {followStatus} from "./status.js";
import {openStreams} from "./streams.js";
import {onNewToken} from "./token.js";

const VIEWS = new Map([
  ["cluster", openCluster],
  ["streams", openStreams],
  ["filter", openFilter],
  ["policy", openPolicy],
]);

function openView(signal) {
  const [asked, stream] = location.hash.slice(1).split("/");
  const name = VIEWS.has(asked) ? asked : "cluster";
  for (const link of document.querySelectorAll("nav a")) {
    const isOpen = link.hash === `#${name}`;
    link.ariaCurrent = isOpen ? "page" : null;
    const view = byId(`${link.hash.slice(1)}-view`);
    if (isOpen && view.hidden) scrollTo(0, 0);
    view.hidden = !isOpen;
    if (isOpen) document.title = `${link.textContent} · Seula`;
  }
  VIEWS.get(name)(signal, stream);
}

const restart = restartable(new AbortController().signal, (signal) => {
  if (document.hidden) return;
  followStatus(signal);
  addEventListener("hashchange", restartable(signal, openView), {signal});
});
document.addEventListener("visibilitychange", restart);
onNewToken(restart);
