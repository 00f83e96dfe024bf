// A diff, laid out for reading.
import { el } from "../dom.js";
import { literal } from "../text.js";

export function diff(text) {
  const lines = text.trimEnd().split("\n");
  const isHeader = (at) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && !/^[-+ ]/.test(lines[at + 2] ?? "");
  const tagOf = (line, at) =>
    isHeader(at) || isHeader(at - 1) ? "span.place" : ({ "+": "ins", "-": "del", " ": "span" })[line[0]] ?? "span.place";
  const shown = el("pre.diff");
  lines.forEach((line, at) => shown.append(el(tagOf(line, at), literal(line || " "))));
  return el("div.box", shown);
}
