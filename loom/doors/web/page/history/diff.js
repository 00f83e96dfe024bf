// A diff, laid out for reading: what happened to each file in words, and then its lines.
import { el } from "../dom.js";
import { fileName, nameOf, noteLink } from "../notes/links.js";
import { literal } from "../text.js";
import { changedWords } from "./changed-words.js";
import { filesIn } from "./diff-files.js";

const NEW = "(new)", TRASHED = "(trash)", MOVED = "(moved)", TRASH = ".trash/";
const LINES_A_BLOCK = 200, BUSY_MS = 25;

/** The paths in `notes` become links. A long diff goes on filling in after this returns, so the page stays alive. */
export function diff(text, notes = []) {
  const files = filesIn(text), shown = el("div.diff");
  const moves = files.filter((file) => file.remark === MOVED), edits = files.filter((file) => file.remark !== MOVED);
  const named = (path) => el("strong", notes.includes(path) ? noteLink({ path }, literal(nameOf(path))) : literal(nameOf(path)));
  const steps = drawing(shown, [...moves, ...edits], named);
  function drawSome() {
    const until = performance.now() + BUSY_MS;
    while (!steps.next().done) {
      if (performance.now() > until) return setTimeout(drawSome);
    }
    shown.ariaBusy = null;
  }
  shown.ariaBusy = "true";
  drawSome();
  return shown;
}

function* drawing(shown, files, named) {
  for (const file of files) {
    const box = shown.appendChild(el("div.box", el("p.file", whatHappened(file, named))));
    for (const hunk of file.hunks) {
      const lines = box.appendChild(el("div.hunk"));
      if (file.before !== NEW && file.after !== TRASHED) lines.append(el("small", `From line ${Math.max(hunk.line, 1)}`));
      let block;
      for (const line of linesOf(hunk.lines)) {
        if (!block || block.childElementCount === LINES_A_BLOCK) block = lines.appendChild(el(block ? "pre.later" : "pre"));
        block.append(line);
        yield;
      }
    }
    yield;
  }
}

function whatHappened({ before, after, remark, hunks }, named) {
  if (!before) return literal(remark);
  if (remark === MOVED) return moved(before, after, named);
  const size = remark.match(/^\((a file of .*)\)$/)?.[1];
  let more = "";
  if (size) more = `, ${size}`;
  else if (remark) more = literal(` ${remark}`);
  if (before === NEW) return ["Created ", named(after), more || (!hunks.length && ", which is empty")];
  if (after === TRASHED) return ["Moved ", named(before), " to the trash", more];
  return [size ? "Replaced " : "Edited ", named(after), more || (!hunks.length && ": only its line ends or its encoding")];
}

function moved(from, to, named) {
  if (from.startsWith(TRASH)) return ["Restored ", named(to), " from the trash"];
  if (to.startsWith(TRASH)) return ["Moved ", named(from), " to the trash"];
  const keepsName = fileName(from) === fileName(to);
  return [keepsName ? "Moved " : "Renamed ", named(from), " to ", named(to)];
}

function* linesOf(lines) {
  for (let at = 0; at < lines.length; ) {
    const [gone, come] = [[], []];
    while (lines[at]?.startsWith("-")) gone.push(lines[at++].slice(1));
    while (lines[at]?.startsWith("+")) come.push(lines[at++].slice(1));
    if (gone.length || come.length) yield* replaced(gone, come);
    else yield el("span", literal(lines[at++] || " "));
  }
}

/** As many lines as went are compared one by one, and each new line stands under its old one. Others are compared whole. */
function* replaced(gone, come) {
  const pairs = gone.length === come.length ? gone.map((line, at) => [[line], [come[at]]]) : [[gone, come]];
  for (const pair of pairs) {
    const [before, after] = changedWords(...pair);
    for (const pieces of before) yield el("del", "-", pieces.map(piece));
    for (const pieces of after) yield el("ins", "+", pieces.map(piece));
  }
}

const piece = ({ text, isChanged }) => (isChanged ? el("mark", literal(text)) : literal(text));
