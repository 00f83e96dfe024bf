// Reading Loom's unified diff.

const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Give `{before, after, remark, hunks: [{line, lines}]}` for each file.
 * A hunk says how many lines it has, so a removed "-- x" or an added "++ y" is not taken for a header. */
export function filesIn(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/), files = [];
  let file, hunk, oldLeft = 0, newLeft = 0;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at], counts = line.match(HUNK), isInHunk = oldLeft > 0 || newLeft > 0;
    if (!isInHunk && line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      file = { before: line.slice(4), after: lines[at + 1].slice(4), remark: "", hunks: [] };
      files.push(file);
      hunk = undefined;
      at++;
      continue;
    }
    if (!file) {
      file = { before: "", after: "", remark: "", hunks: [] };
      files.push(file);
    }
    if (counts) {
      hunk = { line: Number(counts[2]), lines: [] };
      file.hunks.push(hunk);
      [oldLeft, newLeft] = [Number(counts[1] ?? 1), Number(counts[3] ?? 1)];
    } else if (hunk) {
      hunk.lines.push(line);
      if (line[0] !== "+") oldLeft--;
      if (line[0] !== "-") newLeft--;
    } else {
      file.remark += file.remark ? `\n${line}` : line;
    }
  }
  return files;
}
