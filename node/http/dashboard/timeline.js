// The last minutes of load, size and decisions. They come from the controller, which is asked only for what is new.
import {ask} from "./api.js";

const POINTS_MAX = 900;
const DECISIONS_MAX = 400;

export const LAYERS = ["matchers", "sequencers"];

export const roleOf = (layer) => layer.slice(0, -1);

export class Timeline {
  decisions = [];
  #measured = [];
  #counted = [];
  #since_ms = 0;

  // False if the controller measures nothing, or may not be asked. Points are then worked out from the status.
  isMeasured = false;

  get points() {
    return this.isMeasured ? this.#measured : this.#counted;
  }

  async refresh(signal) {
    const since_ms = this.#since_ms;
    const answer = await ask("v1/scaling/timeline", {query: {since: since_ms}, signal});
    const merge = (old, fresh, most) =>
      [
        ...old.filter((item) => item.unix_ms < since_ms),
        ...fresh.map((item) => ({...item, unix_ms: Date.parse(item.time)})),
      ].slice(-most);
    this.#measured = merge(this.#measured, answer.points, POINTS_MAX);
    this.decisions = merge(this.decisions, answer.decisions, DECISIONS_MAX);
    this.#since_ms = answer.next_since < since_ms ? 0 : answer.next_since; // The clock was set back.
  }

  count(status) {
    const rates = status.streams.map((stream) => stream.rate);
    const isKnown = rates.length === 0 || rates.some((rate) => rate !== undefined);
    const point = {unix_ms: status.unix_ms};
    if (isKnown) point.arrival_rate = rates.reduce((sum, rate) => sum + (rate ?? 0), 0);
    for (const layer of LAYERS) {
      const isAtWork = (node) => node.state === "serving" && node.roles.includes(roleOf(layer));
      point[layer] = {working: status.nodes.filter(isAtWork).length};
    }
    this.#counted = [...this.#counted, point].slice(-POINTS_MAX);
  }
}
