// Building and updating elements. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function setAttributes(node, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value === false || value == null) node.removeAttribute(key);
    else if (node.getAttribute(key) !== String(value)) node.setAttribute(key, value === true ? "" : value);
  }
  return node;
}

function build(make, tagAndClasses, parts) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = make(tag);
  if (classes.length) node.classList.add(...classes);
  if (parts[0]?.constructor === Object) setAttributes(node, parts.shift());
  return fill(node, ...parts);
}

/** `el("p.hint", {optional: "attributes"}, ...children)` */
export const el = (tag, ...parts) => build((name) => document.createElement(name), tag, parts);
export const svg = (tag, ...parts) =>
  build((name) => document.createElementNS("http://www.w3.org/2000/svg", name), tag, parts);

/** Replaces the children. Lists are flattened, and what is false, empty or null is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives the style sheet a number to draw with, as `var(--level)`. */
export const setLevel = (node, level) => node.style.setProperty("--level", level.toFixed(2));

export const title = (text, ...rest) => el("div.title", el("h2", text), rest);

/** A button that acts once: not on the second click of a double click, nor while the promise of `action` is pending.
 * With `repeats` every click counts, as for turning pages. */
export function button(text, action, kind, { repeats = false } = {}) {
  async function onclick(event) {
    if (repeats) return action(event);
    if (event.detail > 1 || node.closest("[aria-disabled=true]")) return;
    const pending = action(event);
    if (!(pending instanceof Promise)) return;
    node.ariaDisabled = "true";
    await pending.finally(() => (node.ariaDisabled = null));
  }
  const node = el(kind ? `button.${kind}` : "button", { type: "button", onclick }, text);
  return node;
}

const REACTION = 600; // milliseconds in which a click may still be meant for what was there before
const resting = new WeakMap(); // a node to its timer

/** Makes the buttons in `node` ignore clicks for a moment, because they have just taken the place of others. */
export function rest(node) {
  node.ariaDisabled = "true";
  clearTimeout(resting.get(node));
  const wake = () => (node.ariaDisabled = null);
  resting.set(node, setTimeout(wake, REACTION));
}

/** Like `fill`, for rows with buttons. A click that was aimed at an old row does not act on a new one. */
export function fillList(node, ...rows) {
  if (node.querySelector("button")) rest(node);
  return fill(node, ...rows);
}

/** A select of [value, text] pairs. */
export function choice(label, options, onchange) {
  const entries = options.map(([value, text]) => el("option", { value }, text));
  return el("select", { "aria-label": label, ...(onchange && { onchange }) }, entries);
}

/** Returns a function that tells whether the node is on the screen, or near it. */
export function watchVisibility(node) {
  let visible = false;
  new IntersectionObserver((entries) => (visible = entries.at(-1).isIntersecting), { rootMargin: "100%" }).observe(
    node,
  );
  return () => visible;
}
