// The result of a query or of a base, as a small table.
import { post } from "../api.js";
import { el, notice } from "../dom.js";
import { asText } from "../text.js";
import { figureText } from "./chart.js";
import { noteLink } from "./links.js";

const MOST_OF_A_BASE = 100, NOTE_PATH = /^[^\n[\]]+\.md$/;

export const counted = (count) => `${count.toLocaleString()} ${count === 1 ? "row" : "rows"}`;

function cell(value, isFigures) {
  if (value instanceof Node) return el("td", value);
  if (value === null) return el(isFigures ? "td.soft.number" : "td.soft", "—");
  if (typeof value === "number") {
    const mayBeYear = Number.isInteger(value) && Math.abs(value) < 10_000;
    return el("td.number", mayBeYear ? String(value) : figureText(value));
  }
  const text = asText(value);
  if (NOTE_PATH.test(text)) return el("td", noteLink({ path: text }));
  return el(text.length > 12 ? "td" : "td.brief", text);
}

export function table({ columns, rows }) {
  const isFigures = columns.map((_, at) => rows.some((row) => typeof row[at] === "number"));
  const heads = columns.map((name, at) => el(isFigures[at] ? "th.number" : "th", { scope: "col" }, name));
  return el("div.result", { tabindex: 0, role: "group", "aria-label": "The result" },
    el("table", el("thead", el("tr", heads)), el("tbody", rows.map((row) => el("tr", row.map((value, at) => cell(value, isFigures[at])))))));
}

/** Run a base. `within` is the path of the note that embeds it. Each row's name opens its note. */
export async function baseTable(file, view, within = "") {
  const base = await post("tools/base", { file, view, this: within, limit: MOST_OF_A_BASE });
  const nameAt = Math.max(base.properties.indexOf("file.name"), 0);
  const rows = base.rows.map(({ path, values }) => values.map((value, at) => (at === nameAt ? noteLink({ path }, asText(value) || path) : value)));
  const extent = rows.length < base.total ? `The first ${rows.length} of ${counted(base.total)}` : counted(base.total);
  return el("div.base", el("small", extent), base.problems.map((problem) => notice(problem, "warn")),
    rows.length > 0 && table({ columns: base.columns, rows }));
}
