// Which words differ between the lines that went and the lines that came.
import { diffArrays } from "../vendor/diff.js";

// In a script with no spaces, each character counts as a word. Whatever is drawn as one character stays whole.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const WORD = new RegExp(
  `(?:(?![${UNSPACED}])[\\p{L}\\p{N}]\\p{M}*)+|[ \\t]+|\\p{RI}{2}|[^](?:[\\p{M}\\p{Emoji_Modifier}]|\\u200d\\p{Extended_Pictographic})*`, "gu");
const MOST_EDITS = 500, MOST_MS = 40; // past these it is a rewrite, and marks would not help
const LEAST_SHARED = 0.3;

/** For each side, a list of `{text, isChanged}` for each line. */
export function changedWords(oldLines, newLines) {
  const [before, after] = [oldLines.join("\n"), newLines.join("\n")];
  const limits = { maxEditLength: MOST_EDITS, timeout: MOST_MS };
  const runs = before && after && diffArrays(before.match(WORD), after.match(WORD), limits);
  const parts = (runs || []).map((run) => ({ ...run, text: run.value.join("") }));
  const shared = parts.filter((part) => !part.added && !part.removed).reduce((sum, part) => sum + part.text.trim().length, 0);
  if (!runs || shared < LEAST_SHARED * Math.min(before.trim().length, after.trim().length)) return [unmarked(oldLines), unmarked(newLines)];
  return [byLine(parts.filter((part) => !part.added)), byLine(parts.filter((part) => !part.removed))];
}

const unmarked = (lines) => lines.map((text) => [{ text, isChanged: false }]);

function byLine(parts) {
  const lines = [[]], isEdit = (part) => Boolean(part?.added || part?.removed);
  parts.forEach((part, at) => {
    const isChanged = isEdit(part) || (part.text === " " && isEdit(parts[at - 1]) && isEdit(parts[at + 1]));
    part.text.split("\n").forEach((text, number) => {
      if (number > 0) lines.push([]);
      const last = lines.at(-1).at(-1);
      if (last?.isChanged === isChanged) last.text += text;
      else if (text) lines.at(-1).push({ text, isChanged });
    });
  });
  return lines;
}
