// The rows that a computed answer rests on.
import { addressOf } from "../address.js";
import { get, part } from "../api.js";
import { el, fill, find, loader } from "../dom.js";
import { noteLink } from "./links.js";

const root = find("#rows-view");
let shownId;

/** One of an answer's queries, in the conversation. */
export const figure = ({ id, summary, rests_on }) =>
  el("div.figure", el("p", summary), rests_on > 0 && el("a", { href: addressOf("rows", id) }, "Show the rows"));

const load = loader(root, () => get(`rows/${part(shownId)}`), (cited) =>
  fill(root, el("h1", "Rows"), cited.rows.map(([path, line, text]) => el("p", text, " ", noteLink({ path, line, quote: text })))));

export const rows = { show: ({ id }) => ((shownId = id), load({ afresh: true })) };
