// Builds and updates the page. Strings only ever become text nodes and attribute values, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function furnish(element, {style = {}, ...attributes}, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  // The content security policy refuses a style attribute, but not this.
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes, ...children) => furnish(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else old.setAttribute(name, value);
  }
}

function morph(parent, children) {
  children.forEach((fresh, place) => {
    const old = parent.childNodes[place];
    if (!old) {
      parent.append(fresh);
    } else if (old.nodeName !== fresh.nodeName) {
      old.replaceWith(fresh);
    } else if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else {
      copyAttributes(old, fresh);
      morph(old, [...fresh.childNodes]);
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

// Gives `parent` these children by changing only what differs, so that focus, scrolling and selected text last.
export function show(parent, ...children) {
  morph(
    parent,
    present(children).map((child) => (child instanceof Node ? child : new Text(child))),
  );
}

// `choices` are [value, text]. The user's choice stands while it is among them.
export function showOptions(select, choices, preferred) {
  const chosen = [preferred, select.value].find((wanted) => choices.some(([value]) => value === wanted));
  show(
    select,
    choices.map(([value, text]) => html("option", {value}, text)),
  );
  if (chosen !== undefined && select.value !== chosen) select.value = chosen;
}
