// Formulas, as MathML. Temml is large, so it is loaded for the first one.
import { el } from "../dom.js";

const LIMITS = { throwOnError: true, trust: false, maxSize: [20, 300], maxExpand: 1000 };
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
  const macros = {}; // a \newcommand holds for the rest of its note
  for (const formula of temml ? formulas : []) {
    const displayMode = formula.classList.contains("display");
    try {
      const tree = temml.__renderToMathMLTree(formula.textContent, { ...LIMITS, displayMode, macros, wrap: displayMode ? "none" : "tex" });
      formula.replaceChildren(tamed(tree).toNode());
    } catch (error) {
      formula.classList.add("unreadable");
      formula.title = `This formula could not be read. ${error.message}`;
    }
  }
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
