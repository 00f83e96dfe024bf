"""Take running headers, footers and page numbers out of the pages' text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loom.convert.pdf.words import DECIMAL, TextLine

MARGIN = 0.16  # of the page's height
MOST_LINES = 4
PAGE_NUMBER = re.compile(
    r"[-–—\[(]? ?(?:(?P<word>page|p\.|seite|página|pagina|side|sida|strona|стр\.?) ?)?(?P<number>\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:/|of|von|de|di|sur|van|av|af|z|из) ?(?P<total>\d{1,4}))? ?[-–—\])]?",
    re.I,
)
NUMBER_IN_WORDS = re.compile(
    r"[,–—-]? ?\b(?:page|seite|página|pagina) (?P<number>\d{1,4})(?P<total> ?(?:/|of|von|de|di|sur) ?\d{1,4})?$", re.I
)
MONEY = re.compile(rf"(?<![\d.]){DECIMAL.pattern}(?![./-]?\d)|[$£€¥₹] ?\d|\d ?€")


class Sheet(NamedTuple):
    lines: list[TextLine]
    top: float
    bottom: float


class Trimmed(NamedTuple):
    header: list[str]  # without what goes on from the page before
    body: list[TextLine]
    footer: list[str]


def trimmed(sheets: Sequence[Sheet], body_size: float) -> list[Trimmed]:
    margins = [(_outermost(sheet, body_size, True), _outermost(sheet, body_size, False)) for sheet in sheets]
    lines = [(page, line) for page, (top, bottom) in enumerate(margins) for line in (*top, *bottom)]
    offsets = Counter(offset for page, line in lines for offset in {_offset(cell, page) for cell in line.cells})
    said: dict[TextLine, str] = {}
    numbered = set()
    for page, line in lines:
        rest = [cell for cell in line.cells if not _is_page_number(cell, line, page, offsets, len(sheets))]
        said[line] = _without_own_number(" ".join(cell.text for cell in rest), page).strip("|· ")
        if len(rest) < len(line.cells):
            numbered.add(line)
    pages_with: dict[tuple[str, int], set[int]] = defaultdict(set)
    for page, line in lines:
        for off in (-1, 0, 1):
            pages_with[_shape(said[line]), round(line.y / 2) + off].add(page)
    running = numbered | {line for _, line in lines if len(pages_with[_shape(said[line]), round(line.y / 2)]) > 1}
    pages_saying: dict[str, set[int]] = defaultdict(set)
    seen: dict[str, set[int]] = defaultdict(set)
    for page, line in lines:
        pages_saying[said[line]].add(page)

    def new(lines: Sequence[TextLine], page: int) -> Iterator[str]:
        """Leave out what goes on from the page before. An amount, such as a payslip's total, is its own page's."""
        for text in filter(None, map(said.__getitem__, lines)):
            step = 2 if _alternate(pages_saying[text]) else 1
            if MONEY.search(text) or seen[text].isdisjoint((page, page - step)):
                yield text
            seen[text].add(page)

    result = []
    for page, (sheet, (top, bottom)) in enumerate(zip(sheets, margins, strict=True)):
        header, footer = _set_off(top, running, sheet.lines), _set_off(bottom, running, sheet.lines[::-1])[::-1]
        body = [line for line in sheet.lines if line not in header and line not in footer]
        result.append(Trimmed(list(new(header, page)), body, list(new(footer, page))))
    return result


def _alternate(pages: set[int]) -> bool:
    """Tell whether these are a book's left pages, or its right ones."""
    return len(pages) > 2 and len({page % 2 for page in pages}) == 1


def _without_own_number(text: str, page: int) -> str:
    """Take "page 2 of 3" off a line's end, but leave "see page 12"."""
    found = NUMBER_IN_WORDS.search(text)
    return text[: found.start()] if found and (found["total"] or int(found["number"]) == page + 1) else text


def _outermost(sheet: Sheet, body_size: float, is_top: bool) -> list[TextLine]:
    """List the lines in a margin, from the page's edge inward."""
    edge, reach = sheet.top if is_top else sheet.bottom, MARGIN * (sheet.bottom - sheet.top)
    lines = sheet.lines[:MOST_LINES] if is_top else sheet.lines[::-1][:MOST_LINES]
    return [line for line in lines if abs(line.y - edge) < reach and line.size < 1.35 * body_size]


def _set_off(margin: Sequence[TextLine], running: set[TextLine], inward: Sequence[TextLine]) -> list[TextLine]:
    """Keep the running lines that a gap parts from the text. A table's repeated heading belongs to the text."""
    count = 0
    for at, line in enumerate(margin[: len(inward) - 1]):
        if line not in running or line is not inward[at]:
            break
        after = inward[at + 1]
        step = abs(after.y - line.y) / line.size
        is_row = step < 3.2 and any(_is_in_step(line.cells, other.cells) for other in inward[at + 1 : at + 4])
        is_row |= step < 3.2 and len(line.cells) > 2 and all(word.is_bold for word in line.words)
        if step > 1.7 and not is_row:
            count = at + 1
    return list(margin[:count])


def _is_in_step(first: Sequence[TextLine], second: Sequence[TextLine]) -> bool:
    """Tell whether one line's cells stand over another's, as in a table."""
    if len(first) < 2 or len(second) < 2:
        return False
    over = [sum(cell.left < other.right and other.left < cell.right for other in second) for cell in first]
    return len(first) > 3 or (over.count(1) > 1 and not any(cell.is_wordy for cell in second[1:]))


def _offset(cell: TextLine, page: int) -> int | None:
    found = PAGE_NUMBER.fullmatch(cell.text)
    return int(found["number"]) - page if found and found["number"].isdigit() else None


def _is_page_number(cell: TextLine, line: TextLine, page: int, offsets: Counter[int | None], count: int) -> bool:
    found = PAGE_NUMBER.fullmatch(cell.text)
    if not found or (not found["word"] and cell not in (line.cells[0], line.cells[-1]) and len(line.cells) != 3):
        return False
    offset = _offset(cell, page)
    if offset is None:
        return len(line.cells) == 1 and cell.text.islower()
    # A figure that only happens to rise from page to page, such as an invoice's number, has a label beside it.
    is_labelled = len(line.cells) > 1 and line.cells[-2].text.lower().endswith((":", "no.", "no", "number", "#"))
    if found["word"] or is_labelled:
        return bool(found["word"])
    total = int(found["total"] or count)
    if found["total"] and (total < int(found["number"]) or total >= max(1000, count + 1)):
        return False  # a date, such as 01/2026
    if offset == 1:
        return offsets[offset] > 1 or (cell is line and total == count)
    return offsets[offset] > (1 if abs(offset) < 30 and (cell is line or found["total"]) else 2)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def outermost_lines(sheet: Sheet) -> list[TextLine]:
    """Give the first and the last line, where each stands alone in its margin."""
    reach = MARGIN * (sheet.bottom - sheet.top)
    ends = [(sheet.lines[:2], sheet.top), (sheet.lines[:-3:-1], sheet.bottom)] if len(sheet.lines) > 1 else []
    return [
        line for (line, after), edge in ends if abs(line.y - edge) < reach and abs(after.y - line.y) > 1.7 * line.size
    ]
