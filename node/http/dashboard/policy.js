// The policy view: the policy, its settings, the limits and the pins, changed while the cluster runs.
import {ask} from "./api.js";
import {byId, html, show} from "./dom.js";
import {Fields} from "./fields.js";
import {counted} from "./format.js";
import {repeat, restartable} from "./pace.js";
import {faint} from "./parts.js";

const form = byId("policy-form");
const own = new Fields(byId("policy-settings"));
const general = new Fields(byId("general-settings"));
const pins = new Fields(byId("pins"));

let scaling;
let picked; // A policy that the user has chosen, and not yet applied.
let outcome = "";

const generalSettings = () =>
  scaling.settings
    .filter(({name, of_policy}) => !of_policy && name !== "policy" && name !== "policy-settings")
    .map((setting) => ({...setting, isFixed: setting.name === "node-prefix"}));

const pinSettings = () =>
  scaling.layers.map(({layer, pinned, wanted}) => ({
    name: layer,
    value: pinned ? String(wanted) : "auto",
    help: "A number of nodes, or auto to leave it to the policy",
  }));

function showPolicies(chosen) {
  show(
    byId("policies"),
    scaling.policies.map(({name, help}) =>
      html(
        "label",
        {class: "choice"},
        html("input", {type: "radio", name: "policy", value: name}),
        html("b", {}, name),
        faint(name === scaling.policy ? [html("b", {}, "In use. "), help] : help),
      ),
    ),
  );
  form.elements.policy.value = chosen;
  show(byId("policy-name"), chosen);
}

function showState() {
  const edits = own.edits.length + general.edits.length + pins.edits.length + (picked ? 1 : 0);
  const overruled =
    scaling.changes.length > 0
      ? `Overruling the flags: ${scaling.changes.join(" ")}`
      : "Every setting is as the flags have it.";
  byId("apply").disabled = byId("discard").disabled = edits === 0;
  byId("reset-policy").disabled = scaling.changes.length === 0;
  show(byId("policy-state"), edits > 0 ? `${counted(edits, "change")} to apply.` : outcome + overruled);
}

function showAll() {
  if (picked === scaling.policy) picked = undefined;
  const chosen = picked ?? scaling.policy;
  showPolicies(chosen);
  own.serve(
    picked
      ? scaling.policies.find(({name}) => name === picked).settings
      : scaling.settings.filter(({of_policy}) => of_policy),
    chosen,
  );
  general.serve(generalSettings());
  pins.serve(pinSettings());
  showState();
  form.hidden = false;
}

function discard() {
  picked = undefined;
  for (const fields of [own, general, pins]) fields.discard();
  show(byId("policy-refusal"));
  showAll();
}

// Settings go first, since a pin may need the limit that they raise. A refusal leaves the rest as the user typed it.
async function apply() {
  const change = (body) => ask("v1/scaling", {method: "PATCH", body});
  const [ownEdits, generalEdits] = [own.edits, general.edits];
  const settings = [...(picked ? [["policy", picked]] : []), ...ownEdits, ...generalEdits];
  if (settings.length > 0) scaling = await change({settings: Object.fromEntries(settings)});
  own.discard(ownEdits);
  general.discard(generalEdits);
  for (const [layer, text] of pins.edits) {
    scaling = await change({[layer]: /^\d+$/.test(text) ? Number(text) : text});
    pins.discard([[layer, text]]);
  }
}

async function reset() {
  scaling = await ask("v1/scaling", {method: "DELETE"});
}

export function openPolicy(outer) {
  const refresh = restartable(outer, (signal) =>
    repeat(
      2000,
      signal,
      async () => {
        scaling = await ask("v1/scaling", {signal});
        show(byId("policy-problem"));
        showAll();
      },
      (error) => error.code && show(byId("policy-problem"), error.message),
    ),
  );

  const attempt = (action) => async (event) => {
    event.preventDefault();
    try {
      await action();
      outcome = "Applied. ";
      show(byId("policy-refusal"));
    } catch (error) {
      show(byId("policy-refusal"), error.message);
    }
    refresh(); // An answer that is on its way may be from before the change.
    showAll();
  };
  const listen = (element, type, listener) => element.addEventListener(type, listener, {signal: outer});
  listen(form, "submit", attempt(apply));
  listen(byId("reset-policy"), "click", attempt(reset));
  listen(byId("discard"), "click", discard);
  listen(form, "input", ({target}) => {
    if (target.name === "policy") picked = target.value;
    outcome = "";
    showAll();
  });
}
