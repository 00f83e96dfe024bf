// A note, at full size.
import { get, part } from "../api.js";
import { el, fill, find, loader } from "../dom.js";
import { rendered } from "./markdown.js";

const root = find("#note-view");
let path;

const load = loader(root, () => get(`source?path=${part(path)}`), (note) => fill(root, el("h1", note.title), rendered(note.body)));

export const note = { show: ({ id }) => ((path = id), load({ afresh: true })) };
