// Building elements. A string always becomes a text node, so nothing that comes from the server is ever markup.

export const find = (selector) => document.querySelector(selector);

/** `el("p.notice", {role: "alert"}, "text")`. Children that are empty, false or null are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [key, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (typeof value === "function") node[key] = value;
    else node.setAttribute(key, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  return fill(svg, use);
}

/** The second click of a double click is dropped, since another button may have come under the pointer. */
export const button = (name, label, act) =>
  el(`button.button${name}`, { type: "button", onclick: (event) => event.detail < 2 && act() }, label);

export const tile = (name, tone) => el("span.tile", { "data-tone": tone }, icon(name));
export const chip = (text, tone = "plain") => el("span.chip", { "data-tone": tone }, text);
export const withCommands = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
export const notice = (text, tone) => el("p.notice", { "data-tone": tone, role: tone === "bad" ? "alert" : "status" }, withCommands(text));
export const busy = (text) => el("p.busy", { role: "status" }, el("span.spinner"), text);
export const section = (heading, ...content) => el("section", el("h3", heading), content);
export const blank = (name, title, text) => el("div.blank", tile(name, "accent"), el("strong", title), el("p", withCommands(text)));
export const loading = () => el("div.blank", busy("Loading…"));

export const failure = (error, retry) =>
  el("div.blank", { role: "alert" }, tile("alert", "bad"), el("strong", "This could not be loaded"), el("p", withCommands(error.message)), button("", "Try again", retry));

const TOAST_MS = 8000;

/** Say what has just happened. `undo` adds a button. A `lasting` toast stays until it is closed, whatever follows,
 * and then calls `closed`. Returns the toast. */
export function toast(text, { undo, lasting = false, closed } = {}) {
  const shown = el(lasting ? "div.lasting" : "div", el("span", text));
  function close() {
    shown.remove();
    closed?.();
  }
  if (undo) shown.append(button(".quiet", "Undo", () => (shown.remove(), undo())));
  if (lasting) shown.append(button(".quiet", "Close", close));
  else setTimeout(() => shown.remove(), TOAST_MS);
  for (const each of [...find("#toast").children]) {
    if (!each.matches(".lasting") || each.textContent === shown.textContent) each.remove();
  }
  find("#toast").append(shown);
  return shown;
}

/** A function that fills `node` with `draw(await load())`, and leaves it alone if nothing is new. */
export function loader(node, load, draw) {
  let drawn, turns = 0;
  return async function refresh({ afresh = false } = {}) {
    const turn = ++turns;
    if (afresh) drawn = undefined;
    if (!drawn) fill(node, loading());
    try {
      const data = await load(), version = new Date().toDateString() + JSON.stringify(data);
      if (turn !== turns || version === drawn) return;
      draw(data);
      drawn = version;
    } catch (error) {
      if (turn !== turns || (drawn && !error.code)) return; // the banner says that the server is gone
      drawn = undefined;
      fill(node, failure(error, refresh));
    }
  };
}
