// A computed answer: its figure, table and chart, and the view of the rows that it rests on.
import { addressOf, carried, goBack } from "../address.js";
import { get, part } from "../api.js";
import { button, el, fill, find, icon, loader } from "../dom.js";
import { chart, figureText } from "./chart.js";
import { nameOf, noteLink } from "./links.js";
import { renderedQuote } from "./markdown.js";
import { ScrollMemory } from "./scroll.js";
import { seriesIn } from "./series.js";

const AT_A_TIME = 200;
const root = find("#rows-view"), content = el("div.reading"), scroll = new ScrollMemory(root);
const listed = new Map(); // how many rows were open, for Back
let shownId;

const counted = (count) => `${count.toLocaleString()} ${count === 1 ? "row" : "rows"}`;

function cell(value) {
  if (value === null) return el("td.soft", "—");
  if (typeof value === "number") return el("td.number", Math.abs(value) < 10_000 && Number.isInteger(value) ? String(value) : figureText(value)); // a year has no comma
  if (/^[^\n[\]]+\.md$/.test(value)) return el("td", noteLink({ path: value }));
  return el(value.length > 12 ? "td" : "td.brief", value);
}

function table({ columns, rows }) {
  const heads = columns.map((name, at) => el(rows.some((row) => typeof row[at] === "number") ? "th.number" : "th", { scope: "col" }, name));
  return el("div.result", { tabindex: 0, role: "group", "aria-label": "The result" },
    el("table", el("thead", el("tr", heads)), el("tbody", rows.map((row) => el("tr", row.map(cell))))));
}

/** One of an answer's queries, in the conversation. */
export function figure({ id, summary, columns = [], rows = [], rests_on }) {
  const link = el("a.button", { href: addressOf("rows", id) }, rests_on === 1 ? "Show the row" : "Show the rows");
  link.carried = { summary };
  return el("div.figure", el("p", summary), seriesIn({ columns, rows }).map(chart), rows.length > 1 && table({ columns, rows }), rests_on > 0 && link);
}

/** A row of a table comes as JSON, by the names of its columns. */
function wordsOf(text) {
  try {
    const cells = text.startsWith('{"') && Object.entries(JSON.parse(text));
    return cells ? cells.map(([name, value]) => el("span.cell", el("small", name), " ", renderedQuote(String(value ?? "")), " ")) : renderedQuote(text);
  } catch {
    return renderedQuote(text);
  }
}

function item([path, line, text]) {
  const link = noteLink({ path, line }, el("span.text", el("span", wordsOf(text)), el("small", `${nameOf(path)} · line ${line}`)));
  link.className = "row";
  return el("li", link);
}

function draw({ rows: all }) {
  const list = el("ol.source-rows"), more = button("", "Show more", () => extend(list.children.length + AT_A_TIME));
  function extend(count) {
    list.append(...all.slice(list.children.length, count).map(item));
    listed.set(shownId, count);
    more.hidden = count >= all.length;
    fill(more, `Show more (${(all.length - count).toLocaleString()} left)`);
  }
  extend(listed.get(shownId) ?? AT_A_TIME);
  const header = el("header", el("h1", "Rows"), carried()?.summary && el("p", carried().summary), el("p.soft", `${counted(all.length)}, as they were when Loom answered.`));
  fill(content, header, list, more);
  scroll.settle();
}

const close = () => goBack(addressOf("ask"));
const load = loader(content, () => get(`rows/${part(shownId)}`), draw);

fill(root, el("div.reading-bar", button(".quiet", [icon("back"), "Back"], close)), content);

export const rows = {
  show({ id }) {
    shownId = id;
    scroll.begin();
    load({ afresh: true });
  },
  close,
};
