// A computed answer: its figure, table and chart, and the view of the rows that it rests on.
import { addressOf, carried, goBack } from "../address.js";
import { get, part } from "../api.js";
import { button, chip, el, fill, find, icon, loader, toast } from "../dom.js";
import { chart } from "./chart.js";
import { nameOf, noteLink } from "./links.js";
import { renderedQuote } from "./markdown.js";
import { ScrollMemory } from "./scroll.js";
import { isDrawable, seriesIn } from "./series.js";
import { counted, table } from "./table.js";

const AT_A_TIME = 200;
const root = find("#rows-view"), content = el("div.reading"), scroll = new ScrollMemory(root);
const listed = new Map(); // how many rows were open, for Back
let shownId;

const loomsMark = () => el("p.meta", chip("Written by Loom", "accent"), "These rows are no evidence.");

/** One of an answer's queries, in the conversation. */
export function figure({ id, summary, columns = [], rows = [], rests_on, by_loom }) {
  const link = el("a.button", { href: addressOf("rows", id) }, rests_on === 1 ? "Show the row" : "Show the rows");
  link.carried = { summary };
  const series = seriesIn({ columns, rows }), charts = series.filter(isDrawable).map(chart);
  const figures = rows.length > 1 && table({ columns, rows });
  const folded = charts.length > 0 && charts.length === series.length && el("details", el("summary", "The figures"), figures);
  return el("div.figure", el("p", summary), by_loom && loomsMark(), charts, folded || figures, rests_on > 0 && link);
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

const fetchRows = (id, offset, limit) => get(`rows/${part(id)}?offset=${offset}&limit=${limit}`);

function draw(first) {
  const id = shownId, { total } = first, list = el("ol.source-rows");
  const more = button("", "Show more", async () => {
    more.disabled = true;
    await fetchRows(id, list.children.length, AT_A_TIME).then(add, (error) => toast(error.message));
    more.disabled = false;
  });
  function add(next) {
    for (const row of next.rows) list.append(item(row));
    listed.set(id, list.children.length);
    fill(more, `Show more (${(total - list.children.length).toLocaleString()} left)`).hidden = list.children.length >= total;
  }
  add(first);
  const summary = carried()?.summary;
  const extent = el("p.soft", `${counted(total)}, as they were when Loom answered.`);
  fill(content, el("header", el("h1", "Rows"), summary && el("p", summary), extent, first.by_loom && loomsMark()), list, more);
  scroll.settle();
}

const close = () => goBack(addressOf("ask"));
const load = loader(content, () => fetchRows(shownId, 0, listed.get(shownId) || AT_A_TIME), draw);

fill(root, el("div.reading-bar", button(".quiet", [icon("back"), "Back"], close)), content);

export const rows = {
  show({ id }) {
    shownId = id;
    scroll.begin();
    load({ afresh: true });
  },
  close,
};
