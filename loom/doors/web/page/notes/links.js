// Links that open a note in the page, and what the links in rendered Markdown may lead to.
import { addressOf } from "../address.js";
import { el } from "../dom.js";

const ELSEWHERE = /^(?:[a-z][a-z0-9+.-]*:|\/\/)/i, MAY_LEAVE = /^(?:https?:\/\/|mailto:)/i;

export const fileName = (path) => path.split("/").at(-1);
export const nameOf = (path) => path.replace(/\.md$/i, "");

/** What a wikilink with no alias shows. */
export const labelOf = (target) => target.split("#").map((part) => part.trim()).filter(Boolean).join(" › ");

/** A link to a note, a citation or a row. The quote travels beside the address, which the browser would remember.
 * A citation's `pdf_page` is opened by `noteLink({pdf_page})` or `noteLink({path: pdf_page})`. */
export function noteLink({ pdf_page, path = pdf_page, line, quote }, ...label) {
  const [, pdf, anchor] = path.match(/^(.+\.pdf)#(page=\d+)$/is) ?? [];
  const href = pdf ? addressAt(pdf, anchor) : addressOf("note", path, { line });
  const link = el("a", { href }, label.length ? label : nameOf(path));
  link.carried = { quote };
  return link;
}

export const pageIn = (anchor) => anchor.match(/(?:^|&)page=(\d+)/)?.[1];

/** `anchor` is what follows the # of a link: a heading, a ^block or page=3. */
export function addressAt(path, anchor) {
  return addressOf("note", path, pageIn(anchor) ? { page: pageIn(anchor) } : { heading: anchor });
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A function that reads where a rendered link leads: to `{web}`, or to `{target, path, anchor}`.
 * `path` is null if the server found no such file, and undefined if it was not asked. */
export function destinations(note) {
  const paths = new Map(note?.links.map(({ target, path }) => [target, path])).set("", note?.path ?? null);
  return ({ dataset: { wiki, href } }) => {
    if (wiki === undefined && ELSEWHERE.test(href.trim())) return { web: href.trim() };
    const [file, ...rest] = (wiki ?? href).split("#").map((part) => (wiki === undefined ? decoded(part) : part).trim());
    return { target: file, path: paths.get(file), anchor: rest.join("#") };
  };
}

/** Make links live. An embed that is still there becomes a plain link. */
export function connectLinks(root, destinationOf = destinations()) {
  for (const link of root.querySelectorAll("a:is([data-wiki], [data-href])")) {
    const { web, target, path, anchor } = destinationOf(link);
    if ("embed" in link.dataset) nameEmbed(link, web ?? labelOf(`${target}#${anchor}`));
    if (web && MAY_LEAVE.test(web)) Object.assign(link, { href: web, title: web, target: "_blank", rel: "noopener noreferrer" });
    else if (web) link.replaceWith(...link.childNodes);
    else if (path === null) Object.assign(link, { className: "unresolved", title: "There is no such note" });
    else link.href = addressAt(path ?? target, anchor);
    for (const used of ["wiki", "href", "embed"]) delete link.dataset[used];
  }
}

/** An embed's label may end in a size, as in `A cat|200x100`. */
export function sizedLabel(embed) {
  const [, label, width, height] = embed.textContent.match(/^(.*?)(?:(?:^|\|)\s*(\d{1,4})(?:x(\d{1,4}))?\s*)?$/s);
  return { label, width, height };
}

function nameEmbed(link, otherwise) {
  link.textContent = sizedLabel(link).label || (otherwise.startsWith("data:") ? "A picture" : otherwise);
  link.classList.add("unembedded");
}

export function unfold(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

export function reveal(node, block = "center") {
  unfold(node);
  node.scrollIntoView({ block, inline: "nearest" });
}

/** A footnote has no address, since the fragment is the page's own. */
export function connectFootnotes(root) {
  const landings = new Map(Array.from(root.querySelectorAll("[data-landing]"), (node) => [node.dataset.landing, node]));
  for (const link of root.querySelectorAll("a[data-jump]")) {
    const landing = landings.get(link.dataset.jump);
    if (!landing) continue;
    Object.assign(link, { role: "link", tabIndex: 0 });
    link.onclick = () => {
      if (!landing.role) landing.tabIndex = -1;
      reveal(landing);
      landing.focus({ preventScroll: true });
    };
    link.onkeydown = (event) => {
      if (event.key === "Enter") link.click();
    };
  }
}
