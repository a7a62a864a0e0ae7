// Builds elements. Strings only ever become text nodes, so no name in the data can turn into markup.

const PROPERTIES = new Set(["value", "checked", "selected"]);

/** `h("a.button", {href}, "Open")`. The attributes are optional, and children may be nested lists. */
export function h(selector, ...content) {
  return build((tag) => document.createElement(tag), selector, content);
}

export function svg(selector, ...content) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, content);
}

export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) fragment.append(child);
  }
  parent.replaceChildren(fragment);
  return parent;
}

let lastId = 0;
export const newId = () => `field-${++lastId}`;

function build(create, selector, content) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  fill(element, content);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return element;
}
