// Formulas, as MathML. Temml is large, so it is loaded for the first one.
import { el } from "../dom.js";

const LIMITS = { throwOnError: true, trust: false, maxSize: [20, 300], maxExpand: 1000 };
const MOST_MS = 1000, BUSY_MS = 200;
const DEFINING = /\\(?:re)?newcommand\s*(\{\\[a-z]+\}|\\[a-z]+)/gi;
let loading;

async function load() {
  const styles = el("link", { rel: "stylesheet", href: "vendor/temml.css" });
  const styled = new Promise((resolve) => (styles.onload = styles.onerror = resolve));
  document.head.append(styles);
  const [module] = await Promise.all([import("../vendor/temml.js"), styled]);
  return module.default;
}

/** Set each formula under `root`. One that cannot be read stays as it was typed. */
export async function typeset(root) {
  const formulas = root.querySelectorAll(".math");
  const temml = formulas.length && (await (loading ??= load()).catch(() => undefined));
  const defined = {}; // a \newcommand holds for the rest of its note
  let wasted = 0, rested = performance.now();
  for (const formula of temml ? formulas : []) {
    if (performance.now() - rested > BUSY_MS) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
    const displayMode = formula.classList.contains("display"), started = performance.now();
    const macros = readableUntil(started + MOST_MS - wasted, defined);
    try {
      const tex = withFreeDefinitions(formula.textContent), options = { ...LIMITS, displayMode, macros, wrap: displayMode ? "none" : "tex" };
      formula.replaceChildren(tamed(temml.__renderToMathMLTree(tex, options)).toNode());
      if (/\\(?:renewcommand|def)/.test(tex)) Object.assign(defined, temml.definePreamble(tex, options));
    } catch (error) {
      wasted += performance.now() - started;
      formula.classList.add("unreadable");
      formula.title = `This formula could not be read. ${error.message}`;
    }
  }
}

/** Obsidian lets a note define a command whether or not there is one, such as \R, and Temml does not. */
const withFreeDefinitions = (tex) => tex.replace(DEFINING, "\\providecommand$1{}\\renewcommand$1");

/** Temml counts expansions but not their size, which a macro can double each time. It asks for the macros at each step. */
function readableUntil(deadline, macros) {
  return new Proxy(macros, {
    getOwnPropertyDescriptor(target, name) {
      if (performance.now() > deadline) throw new Error("The formulas here take too long.");
      return Reflect.getOwnPropertyDescriptor(target, name);
    },
  });
}

/** \label and \ref make ids and links, and a few commands make a style attribute, which the page's policy refuses. */
function tamed(node) {
  const { style = "", ...attributes } = node.attributes ?? {};
  for (const [name, value] of style.split(";").filter(Boolean).map((rule) => rule.split(":"))) node.style[name.trim()] = value;
  delete attributes.id;
  if (node.attributes) node.attributes = attributes;
  if (node.label) node.label = "";
  if (node.href) throw new Error("A reference to an equation is not supported.");
  node.children?.forEach(tamed);
  return node;
}
