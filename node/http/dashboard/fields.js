// A group of settings that the user edits while the server's values keep arriving. A field follows the server until
// it is edited, and is then left alone until it is applied or discarded.
import {html} from "./dom.js";

export class Fields {
  #container;
  #fields = new Map(); // By name: {control, served}.
  #owner;

  constructor(container) {
    this.#container = container;
    container.addEventListener("input", () => this.#mark());
  }

  // `settings` are [{name, value, help, choices, isFixed}]. Those of another `owner` than the last start afresh.
  serve(settings, owner = "") {
    if (owner !== this.#owner) {
      this.#owner = owner;
      this.#fields.clear();
      this.#container.replaceChildren(...settings.map((setting) => this.#build(setting)));
      if (settings.length === 0) this.#container.append(html("p", {class: "faint"}, "It has none."));
    }
    for (const {name, value} of settings) {
      const field = this.#fields.get(name);
      if (field.control.value === field.served && value !== field.served) field.control.value = value;
      field.served = value;
    }
    this.#mark();
  }

  // [[name, text]] of those that differ from the server's.
  get edits() {
    return [...this.#fields]
      .filter(([, {control, served}]) => control.value !== served)
      .map(([name, {control}]) => [name, control.value.trim()]);
  }

  // Gives up every edit, or only those that are still as in `edits`.
  discard(edits = this.edits) {
    for (const [name, text] of edits) {
      const field = this.#fields.get(name);
      if (field?.control.value.trim() === text) field.control.value = field.served;
    }
    this.#mark();
  }

  #mark() {
    for (const {control, served} of this.#fields.values()) control.classList.toggle("edited", control.value !== served);
  }

  #build({name, value, help, choices, isFixed}) {
    const id = `${this.#container.id}-${name}`;
    const attributes = {id, disabled: isFixed, "aria-describedby": `${id}-help`};
    const control = choices
      ? html(
          "select",
          attributes,
          choices.split("|").map((choice) => html("option", {}, choice)),
        )
      : html("input", {...attributes, spellcheck: "false", autocapitalize: "off"});
    control.value = value;
    this.#fields.set(name, {control, served: value});
    return html(
      "div",
      {class: "field"},
      html("label", {for: id}, name),
      control,
      html("p", {id: `${id}-help`, class: "faint"}, help),
    );
  }
}
