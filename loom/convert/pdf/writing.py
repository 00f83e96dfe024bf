"""Write the pages' blocks as Markdown, with each sentence whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from loom.convert import markup, tables
from loom.convert.pdf import bidi
from loom.convert.pdf.blocks import Block, Cell, CellTable, Equation, Prose, SpacedLines
from loom.convert.pdf.layout import HYPHEN_END, SENTENCE_END, starts_item
from loom.convert.pdf.words import BULLETS, DECIMAL, UNKNOWN, UNSPACED, TextLine

UNREAD_EQUATION = "[Not read: an equation]"
WORD = re.compile(r"[^\W\d_]+")
COMPOUND = re.compile(r"([^\W\d_]++)[-‐](?=([^\W\d_]+))")
CONJUNCTIONS = {"and", "or", "und", "oder", "bis", "och", "og", "eller"}  # as in "pre- and post-war"
SENTENCE_BREAK = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|No|al|vs))(?<!\b(?:Mrs|Fig|e\.g|i\.e))"
    r"[.!?؟][\"'”’)\]]*(?:<sup>[^<]*</sup>)? (?![a-z\d])|[。！？]"
)
SIGN = re.compile(r"^(?=[-+] +[$£€¥₹]? ?\d)")  # Markdown would make a bullet of it
CAPTION = re.compile(r"(?:Figure|Fig\.|Table|Abbildung|Abb\.|Tabelle|Figura) ?\d+[.:]")


class Spelling:
    """Tells a hyphen that only breaks a word from one that belongs to it, by the document's other words."""

    def __init__(self, lines: Iterable[TextLine]) -> None:
        text = "\n".join(line.text for line in lines).lower()
        breaks = re.findall(r"(?<![^\W\d_])([^\W\d_]++)[-‐]\n([^\W\d_]+)", text)
        self._words = Counter(WORD.findall(text))
        self._words.subtract(half for halves in breaks for half in halves)
        self._compounds = set(COMPOUND.findall(text))
        self._prefixes = {head for head, _ in self._compounds}
        proven = sum(self._words[head + tail] > 0 for head, tail in breaks)
        self._breaks_words = proven >= max(2, 0.15 * len(breaks))

    def joined(self, texts: Iterable[str]) -> str:
        parts: list[str] = []
        for text in texts:
            if not parts:
                parts.append(text)
            elif HYPHEN_END.search(parts[-1][-2:]) and text.partition(" ")[0] not in CONJUNCTIONS:
                parts[-1:] = [parts[-1][:-1] if self._is_soft(parts[-1], text) else parts[-1], text]
            elif (UNSPACED.match(parts[-1][-1]) and UNSPACED.match(text)) or re.search(r"\w[–—]$", parts[-1][-2:]):
                parts.append(text)
            else:
                parts.append(text if re.search(r"(?:://|www\.)\S*[/_=?]$|https?:$", parts[-1]) else f" {text}")
        return "".join(parts)

    def _is_soft(self, before: str, after: str) -> bool:
        last = before.rpartition(" ")[2]
        start, end = WORD.match(last[-2::-1]), WORD.match(after)
        if not start or not end or "/" in last or "@" in last:
            return False
        head, tail = start[0][::-1].lower(), end[0].lower()
        if (head, tail) in self._compounds or (end[0][0].isupper() and not last.isupper()):
            return False
        if self._words[head + tail] > 0:
            return True
        is_compound = (len(tail) > 3 and self._words[tail] > 0) or (len(head) > 3 and head in self._prefixes)
        is_compound |= len(head) > 3 and len(tail) > 4 and self._words[head] > 0
        return self._breaks_words and end[0].islower() and not is_compound and not last[:-1].isupper()


def written(pages: Sequence[Sequence[Block]], spelling: Spelling, body_size: float) -> list[list[str]]:
    """Write each page's blocks. The end of a sentence moves to the column or page where the sentence starts."""
    texts: list[list[str]] = []
    unfinished: tuple[Prose, int, int] | None = None  # with its page, and its place there
    last_table: CellTable | None = None
    for page, blocks in enumerate(pages):
        texts.append([])
        for block in blocks:
            if isinstance(block, Prose):
                text, first = _passage(block, spelling, body_size), block.runs[0][0]
                if unfinished and _is_aside(first, unfinished[0]):
                    texts[page].append(text)
                    continue
                if unfinished and _goes_on(unfinished[0], first, page - unfinished[1], is_first=not texts[page]):
                    _, start, at = unfinished
                    end = len(text) if start == page else _sentence_end(text)
                    texts[start][at] = spelling.joined([texts[start][at], text[:end].rstrip()])
                    if not (text := text[end:].strip()):
                        unfinished = (block, start, at) if _is_unfinished(block) else None
                        continue
                if _is_unfinished(block) and not text.startswith("**"):
                    unfinished = block, page, len(texts[page])
                else:
                    unfinished = None
            elif isinstance(block, CellTable):
                if last_table and block is blocks[0]:
                    _repeat_heading(last_table, block)
                text = _table(block, spelling)
            else:
                text, unfinished = _code(block) if isinstance(block, SpacedLines) else _equation(block), None
            if text != UNREAD_EQUATION or texts[page][-1:] != [text]:
                texts[page].append(text)
        last_table = _closing_table(blocks)
    return texts


def _closing_table(blocks: Sequence[Block]) -> CellTable | None:
    """Find the table that ends a page. Small print or a word such as "Continued" may follow it, but no sentence."""
    match blocks[-2:]:
        case [*_, CellTable() as table]:
            return table
        case [CellTable() as table, Prose(runs=runs)]:
            last, size = runs[-1][-1], max(line.size for cell in table.rows[-1] if cell for line in cell.lines)
            return None if last.is_wordy and SENTENCE_END.search(last.text) and last.size > 0.93 * size else table
    return None


def _is_unfinished(passage: Prose) -> bool:
    return passage.is_open and not SENTENCE_END.search(passage.runs[-1][-1].text)


def _is_aside(line: TextLine, passage: Prose) -> bool:
    """Tell a footnote or a caption, which may stand between the halves of a sentence."""
    return line.size < 0.93 * passage.runs[-1][-1].size or bool(CAPTION.match(line.text))


def _goes_on(passage: Prose, line: TextLine, pages_on: int, is_first: bool) -> bool:
    last = passage.runs[-1][-1]
    if pages_on > 1 or (pages_on == 0 and line.y > last.y) or line.size > 1.07 * last.size or starts_item(line):
        return False
    if line.text[0].islower() or HYPHEN_END.search(last.text):
        return True
    is_prose = len(passage.runs[-1]) > 1 or last.words[-1].text.islower()
    is_heading = line.words[0].is_bold and not last.words[-1].is_bold
    return is_prose and not is_heading and (is_first or not pages_on) and (line.is_wordy or line.text.endswith("."))


def _sentence_end(text: str) -> int:
    first_line = text.partition("\n")[0]
    found = SENTENCE_BREAK.search(first_line)
    return found.end() if found else len(first_line)


def _passage(passage: Prose, spelling: Spelling, body_size: float) -> str:
    texts = []
    for run in passage.runs:
        text = escaped(spelling.joined(line.text for line in run))
        is_heading = run[0].size > 1.15 * body_size and len(text) < 200 and "*" not in text
        texts.append(f"- {text[1:].lstrip()}" if text[0] in BULLETS else f"**{text}**" if is_heading else text)
    return "\n".join(texts)


def escaped(text: str) -> str:
    return SIGN.sub(r"\\", markup.as_prose(markup.escaped(_shortened(text))))


def _shortened(text: str) -> str:
    """Shorten a row of dots that leads the eye, and a run of unknown glyphs."""
    text = re.sub(f"{UNKNOWN}[{UNKNOWN} ]{{8,}}{UNKNOWN}", f"{UNKNOWN}…{UNKNOWN}", text)
    return re.sub(r" ?(?:\. ?){6,}", " … ", text).strip()


def _equation(equation: Equation) -> str:
    return f"{UNREAD_EQUATION} {equation.number}".rstrip()


def _code(code: SpacedLines) -> str:
    pitch = median((word.right - word.left) / len(word.text) for line in code.lines for word in line.words) or 1
    margin, texts = min(line.left for line in code.lines), []
    for above, line in pairwise([code.lines[0], *code.lines]):
        text, edge = "", margin
        for word in line.words:
            if (word.left - edge) / pitch > 0.4:
                text = f"{text} ".ljust(min(round((word.left - margin) / pitch), 200))
            text, edge = text + word.text, word.right
        texts += [""] * (line.y - above.y > 1.9 * line.size)
        texts.append(bidi.logical(text))
    return markup.code_block("\n".join(texts)).strip("\n")


def _has_figures(row: Sequence[Cell | None]) -> bool:
    return any(
        cell and cell.lines[0].is_figure and not re.fullmatch(r"(?:19|20)\d\d", cell.lines[0].text) for cell in row
    )


def _repeat_heading(before: CellTable, table: CellTable) -> None:
    """Give a table that goes on from the page before its heading, with each column under its own."""
    if min(len(before.rows), len(table.rows)) < 2 or not _is_heading(*before.rows[:2]) or _is_heading(*table.rows[:2]):
        return
    places = [min(range(len(before.lefts)), key=lambda at: abs(before.lefts[at] - left)) for left in table.lefts]
    is_in_place = all(abs(before.lefts[at] - left) < 30 for at, left in zip(places, table.lefts, strict=True))
    if is_in_place and len(set(places)) == len(places):
        rows = [dict(zip(places, row, strict=True)) for row in table.rows]
        table.rows = [before.rows[0], *([row.get(at) for at in range(len(before.lefts))] for row in rows)]
        table.lefts = before.lefts


def _table(table: CellTable, spelling: Spelling) -> str:
    is_leftward = bidi.runs_leftward("".join(cell.lines[0].text for row in table.rows for cell in row if cell))
    rows = [row[::-1] if is_leftward else row for row in table.rows]
    top = next((at for at, row in enumerate(rows) if len(set(row) - {None}) > 1), 0)
    is_grouped = any(one and one is other for one, other in pairwise(rows[top]))
    if is_grouped and len(rows) > top + 2 and not _has_figures(rows[top + 1]):  # Fare, over Adult and Child
        pairs = (dict.fromkeys(filter(None, pair)) for pair in zip(rows[top], rows[top + 1], strict=True))
        rows[top : top + 2] = [
            [Cell([line for cell in pair for line in cell.lines]) if pair else None for pair in pairs]
        ]
    places: dict[Cell, list[tuple[int, int]]] = defaultdict(list)
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell:
                places[cell].append((at, column))
    texts, merges = [[""] * len(row) for row in rows], []
    for cell, each in places.items():
        (at, first), (bottom, last) = each[0], each[-1]
        texts[at][first] = markup.escaped(_shortened(spelling.joined(line.text for line in cell.lines)))
        has_amount = at > top and last > first and DECIMAL.search(texts[at][first])  # no sum may have it twice
        if len(each) > 1 and not has_amount and len(each) == (bottom - at + 1) * (last - first + 1):
            merges.append(tables.MergedCells(at, first, bottom - at + 1, last - first + 1))
    tables.unmerge(texts, merges)
    lines = tables.table(texts).split("\n")
    if top == 0 and len(lines) > 2 and not _is_heading(rows[0], rows[1]):
        lines[:2] = [lines[1].replace("---", ""), lines[1], lines[0]]
    return "\n".join(lines)


def _is_heading(row: Sequence[Cell | None], below: Sequence[Cell | None]) -> bool:
    """Tell a heading from a first row of values. Whole numbers over fractions are a heading, such as sizes."""
    if not _has_figures(row) or all(cell.lines[0].words[0].is_bold for cell in row if cell):
        return True
    here, under = (
        sum(bool(cell and re.search(r"\d[.,]\d", cell.lines[0].text)) for cell in each) for each in (row, below)
    )
    return here == 0 and under > 1
