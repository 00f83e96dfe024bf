// Links that open a note in the page.
import { addressOf } from "../address.js";
import { el } from "../dom.js";

export const nameOf = (path) => path.replace(/\.md$/i, "");

/** A link to a note, a citation or a row. The quote travels beside the address, which the browser would remember. */
export function noteLink({ path, line, quote }, ...label) {
  const link = el("a", { href: addressOf("note", path, { line }) }, label.length ? label : nameOf(path));
  link.carried = { quote };
  return link;
}
