"""Read a page's lines into blocks, in the order of reading."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from loom.convert.pdf import aligned, bidi, columns, grids, notation
from loom.convert.pdf.blocks import Block, CellTable, Equation, Prose, SpacedLines
from loom.convert.pdf.words import (
    BULLETS,
    MARKER,
    SECTION,
    UNSPACED,
    PlacedWord,
    Rules,
    TextLine,
    is_narrow_prose,
    lines_of,
    words_of,
)

SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]]*(?:<sup>[^<]*</sup>)?$")
HYPHEN_END = re.compile(r"\w[-‐]$")
LEADER = re.compile(r"(?:\. ?){5}|_{4}")
AMOUNT_END = re.compile(r"\d[.,]\d\d\W?$")
LABEL = re.compile(r"[A-Z][\w .-]{0,24}: ")
LONG_LINE = 24  # a line of this width that fills its block was wrapped, whatever comes next


def blocks_of(lines: list[TextLine], rules: Rules, is_typewritten: bool) -> list[Block]:
    """Lay out lines. In a typewritten document, a font of fixed width does not mean code."""
    words = words_of(lines)
    tables: dict[PlacedWord, CellTable] = {}
    for table, taken in grids.ruled_tables(words, rules):
        # One empty word holds the table's place while the rest is put in order.
        box, gone = TextLine(taken), set(taken)
        place = PlacedWord(
            "\0", box.left, box.right, min(word.y for word in taken), box.size, min(w.order for w in taken)
        )
        words, tables[place] = [place, *(word for word in words if word not in gone)], table
    blocks: list[Block] = []
    for part in columns.parts_of(lines_of(words) if tables else lines):
        waiting: list[TextLine] = []
        for line in part:
            places = [word for word in line.words if word in tables] if tables else []
            waiting += lines_of(word for word in line.words if word not in tables) if places else [line]
            if places:
                blocks += [*_flow(waiting, rules, is_typewritten), *(tables[place] for place in places)]
                waiting = []
        blocks += _flow(waiting, rules, is_typewritten)
    return blocks


def _flow(lines: Sequence[TextLine], rules: Rules, is_typewritten: bool) -> Iterator[Block]:
    finder, at, plain = aligned.Finder(lines, rules.level), 0, 0
    tried = len(lines) if is_narrow_prose(lines) else 0  # no table is looked for before this line
    while at < len(lines):
        block: Block | None = None
        if not is_typewritten and (end := _code_end(lines, at)) > at:
            block = SpacedLines(list(lines[at:end]))
        elif (end := notation.equation_end(lines, at)) > at:
            last_words = (line.words[-1].text for line in lines[at:end])
            block = Equation(" ".join(text for text in last_words if re.fullmatch(r"\([A-Z]?[\d.]+[a-z]?\)", text)))
        elif at >= tried:
            block, tried = finder.table_at(at)
            end = tried
        if block:
            yield from _passages(lines[plain:at])
            yield block
            at = plain = end
        else:
            at += 1
    yield from _passages(lines[plain:])


def _code_end(lines: Sequence[TextLine], start: int) -> int:
    end = start
    while end < len(lines) and _is_mono(lines[end]):
        end += 1
    if end == start + 1 and start and lines[start].y - lines[start - 1].y < 1.4 * lines[start].size:
        return start  # a name or an address that ends a paragraph
    return end


def _is_mono(line: TextLine) -> bool:
    return sum(len(word.text) for word in line.words if word.is_mono) > 0.9 * sum(len(word.text) for word in line.words)


def _passages(lines: Sequence[TextLine]) -> Iterator[Prose]:
    if not lines:
        return
    steps = sorted(step for above, line in pairwise(lines) if (step := (line.y - above.y) / line.size) > 0.95)
    usual = min(steps[len(steps) // 4], 2.4) if steps else 1.2
    groups = [[lines[0]]]
    for above, line in pairwise(lines):
        step = (line.y - above.y) / line.size
        is_close = step < 1.2 * usual and (step < 1.7 or (above.is_wordy and len(steps) > 2) or line.text[0].islower())
        # Line spacing may differ within a page, and a superscript pushes lines apart.
        is_cut_off = above.is_wordy and not SENTENCE_END.search(above.text) and above.width > 0.8 * line.width
        is_close |= is_cut_off and step < min(1.8, 1.5 * usual)
        if not is_close or abs(line.size - above.size) > 0.15 * line.size:
            groups.append([])
        groups[-1].append(line)
    margin = max(_end_of(line) for line in lines)
    for group in groups:
        ends = [_end_of(line) for line in group]
        edge = max(ends)
        if len(ends) > 3 and sum(end > sorted(ends)[-2] - 1 for end in ends) > 2:
            edge = sorted(ends)[-2]  # one line sticks out of justified text
        runs, is_narrow = [[group[0]]], is_narrow_prose(group)
        for above, line in pairwise(group):
            if not ((is_narrow and not SENTENCE_END.search(above.text)) or _is_wrapped(above, line, edge)):
                if len(runs[-1]) > 1 and not starts_item(line) and SENTENCE_END.search(above.text):
                    yield Prose(runs, is_open=False)
                    runs = []
                runs.append([])
            runs[-1].append(line)
        last = group[-1]
        is_full = last.is_wordy and ends[-1] > (edge if len(group) > 1 else margin) - 7 * last.size
        yield Prose(runs, is_open=(is_full or is_narrow) and not LEADER.search(last.text))


def _end_of(line: TextLine) -> float:
    return -line.left if bidi.runs_leftward(line.text) else line.right


def starts_item(line: TextLine) -> bool:
    first, _, rest = line.text.partition(" ")
    is_clause = "." in first and first[0].isdigit() and SECTION.fullmatch(first) and rest[:1].isupper()
    return first[0] in BULLETS or bool(rest and (is_clause or MARKER.fullmatch(first)))


def _is_wrapped(above: TextLine, line: TextLine, edge: float) -> bool:
    """Tell whether a line goes on from the one above only because that one was full."""
    if line.text[0] in BULLETS or LEADER.search(above.text) or line.text[0] in "☐☑☒":
        return False
    if line.right < above.left - 3 * line.size or line.left > above.right:
        return False  # they stand side by side
    if HYPHEN_END.search(above.text) and line.text[0].isalnum():
        return True
    first = line.words[-1 if bidi.runs_leftward(line.text) else 0]
    needed = line.size if UNSPACED.match(first.text) else first.right - first.left
    room = edge - _end_of(above)
    is_ragged = above.is_wordy and room < 0.5 * above.width and line.text[0].islower()
    if room > needed + 1.5 * line.size and not is_ragged:
        return False
    is_finished = SENTENCE_END.search(above.text)
    if starts_item(line) and (is_finished or starts_item(above) or abs(line.left - above.left) > 2):
        return False
    if AMOUNT_END.search(above.text) and AMOUNT_END.search(line.text):
        return False
    if any(later.left - cell.right > 3 * line.size for each in (above, line) for cell, later in pairwise(each.cells)):
        return False
    if line.text[0].islower():
        return len(above.words) > 2 or above.width > 14 * above.size
    is_heading = all(word.is_bold for word in above.words) and not first.is_bold
    is_indented = is_finished and line.left > above.left + 0.8 * line.size and not starts_item(above)
    if is_heading or is_indented or (LABEL.match(line.text) and LABEL.match(above.text)):
        return False
    is_sentence = above.is_wordy and sum(word.text[0].islower() for word in above.words) > max(3, len(above.words) / 2)
    has_no_case = above.is_wordy and above.text.upper() == above.text.lower()
    return is_sentence or has_no_case or (above.width > LONG_LINE * above.size and above.is_wordy)
