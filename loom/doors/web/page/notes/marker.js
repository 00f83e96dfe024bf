// Carries stretches of a note's source, such as a quote or Loom's lines, over into its HTML.
// The parser keeps only line numbers. So each piece of text is looked up in its block's source as it is written out.

const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const PAGE_BREAK = String.raw`## Page \d+\n\[.*#page=\d+.*\s+`; // a quote from a PDF runs on across it
const LONGEST_PATTERN = 300; // words; the browser refuses a very long pattern

export const escaped = (text) => text.replace(/[&<>"]/g, (character) => ESCAPES[character]);

export class Marker {
  #spansByLine = []; // each is {start, end, kind}
  #isNear = false; // whether one touches the present block
  #named = new Set();
  #at = 0;
  #end = 0;

  constructor(source) {
    this.source = source;
    this.starts = [0, ...Array.from(source.matchAll(/\n/g), (found) => found.index + 1)];
  }

  /** The line that holds an offset. The parser counts lines from 0. */
  lineAt(offset) {
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Mark whole lines, which count from 1. */
  markLines(first, last, kind) {
    this.#add({ start: this.#startOf(first - 1), end: this.#startOf(last), kind });
  }

  /** Mark a quote where it stands nearest to a line. Gives the line on which it starts, or nothing if it is not there. */
  markQuote(quote, line = 1) {
    const [from, to] = [this.#startOf(line - 1), this.#startOf(line)];
    const distance = ({ start }) => Math.max(from - start, start + 1 - to, 0);
    const [nearest] = placesOf(quote, this.source).sort((one, other) => distance(one) - distance(other));
    if (!nearest) return undefined;
    this.#add({ ...nearest, kind: "quoted" });
    return this.lineAt(nearest.start) + 1;
  }

  /** Begin a block, given as the parser's range of lines. `content` is its text without the marks that lead it. */
  enter([first, end], content = "") {
    [this.#at, this.#end] = [this.#startOf(first), this.#startOf(end)];
    this.#isNear = this.#touching(this.#at, this.#end).length > 0;
    if (!this.#isNear || !content) return;
    const line = this.source.slice(this.#at, this.#startOf(first + 1));
    this.#at += Math.max(line.lastIndexOf(content.split("\n", 1)[0]), 0);
  }

  /** Write text that is shown as it is typed. */
  text(text) {
    if (!this.#isNear) return escaped(text);
    const start = this.#pass(text);
    if (start < 0 && wordsOf(text).length > 1) return wordsOf(text).map((word) => this.#word(word)).join("");
    if (start < 0) return this.whole("", escaped(text));
    const spans = this.#touching(start, start + text.length);
    const edges = spans.flatMap((span) => [span.start - start, span.end - start]).filter((edge) => edge > 0 && edge < text.length);
    const cuts = [...new Set([0, ...edges, text.length])].sort((one, other) => one - other);
    return cuts.slice(1).map((to, at) => this.#wrapped(escaped(text.slice(cuts[at], to)), start + cuts[at], start + to)).join("");
  }

  /** Write something that is marked whole or not at all, such as a formula. */
  whole(written, html) {
    if (!this.#isNear) return html;
    const [start = this.#at] = wordsOf(written).filter((word) => word.trim()).map((word) => this.#pass(word)).filter((at) => at >= 0);
    return html && this.#wrapped(html, start, Math.max(this.#at, start + 1));
  }

  /** Pass over source that is not shown, such as a link's address. The pattern is sticky. */
  skip(pattern) {
    pattern.lastIndex = this.#at;
    if (this.#isNear && pattern.test(this.source)) this.#at = Math.min(pattern.lastIndex, this.#end);
  }

  #add(span) {
    for (let line = this.lineAt(span.start); this.#startOf(line) < span.end; line++) (this.#spansByLine[line] ??= []).push(span);
  }

  /** The spans that touch a stretch of the present block. */
  #touching(start, end) {
    const spans = new Set(this.#spansByLine.slice(this.lineAt(start), this.lineAt(end) + 1).flat());
    return [...spans].filter((span) => span.start < Math.min(end, this.#end) && span.end > start);
  }

  #word(word) {
    return word.trim() ? this.text(word) : this.#wrapped(word, this.#at, this.#at + 1);
  }

  #startOf(index) {
    return this.starts[index] ?? this.source.length;
  }

  #pass(text) {
    const found = this.source.slice(this.#at, this.#end).indexOf(text);
    if (found < 0) return -1;
    this.#at += found + text.length;
    return this.#at - text.length;
  }

  #wrapped(html, start, end) {
    for (const span of this.#touching(start, end)) {
      if (span.kind === "quoted") html = `<mark class="quoted">${html}</mark>`;
      else html = `${this.#named.has(span) ? "" : '<span class="looms-name">Loom</span>'}<span class="looms">${html}</span>`;
      this.#named.add(span);
    }
    return html;
  }
}

// The parser drops the backslash before a bar in a table, and changes indents.
const wordsOf = (text) => text.split(/(\s+|\|)/).filter(Boolean);

function placesOf(quote, source) {
  const words = quote.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const [first, ...rest] = Array.from({ length: Math.ceil(words.length / LONGEST_PATTERN) }, (_, at) =>
    words.slice(at * LONGEST_PATTERN, (at + 1) * LONGEST_PATTERN));
  const gap = String.raw`\s+(?:${PAGE_BREAK})*`;
  const following = rest.map((some) => new RegExp(gap + some.join(gap), "y"));
  return [...source.matchAll(new RegExp(first.join(gap), "g"))].flatMap((found) => {
    let end = found.index + found[0].length;
    for (const pattern of following) {
      pattern.lastIndex = end;
      if (!pattern.test(source)) return [];
      end = pattern.lastIndex;
    }
    return { start: found.index, end };
  });
}
