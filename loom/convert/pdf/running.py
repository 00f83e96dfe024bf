"""Take running headers, footers and page numbers out of the pages' text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loom.convert.pdf.words import TextLine

MARGIN = 0.16  # of the page's height
MOST_LINES = 4
PAGE_NUMBER = re.compile(
    r"[-–—\[(]? ?(?:(?P<word>page|p\.|seite|página|pagina|side|sida|strona|стр\.?) ?)?(?P<number>\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:/|of|von|de|di|sur|van|av|af|z|из) ?\d{1,4})? ?[-–—\])]?",
    re.I,
)
NUMBER_IN_WORDS = re.compile(
    r"[,–—-]? ?\b(?:page|seite|página|pagina) \d{1,4}(?: ?(?:/|of|von|de|di|sur) ?\d{1,4})?$", re.I
)


class Sheet(NamedTuple):
    lines: list[TextLine]
    top: float
    bottom: float


class Trimmed(NamedTuple):
    header: list[str]  # only what no earlier page has said
    body: list[TextLine]
    footer: list[str]


def trimmed(sheets: Sequence[Sheet], body_size: float) -> list[Trimmed]:
    margins = [(_outermost(sheet, body_size, True), _outermost(sheet, body_size, False)) for sheet in sheets]
    lines = [(page, line) for page, (top, bottom) in enumerate(margins) for line in (*top, *bottom)]
    offsets = Counter(offset for page, line in lines for offset in {_offset(cell, page) for cell in line.cells})
    said: dict[TextLine, str] = {}
    numbered = set()
    for page, line in lines:
        rest = [cell for cell in line.cells if not _is_page_number(cell, line, page, offsets)]
        said[line] = " ".join(cell.text for cell in rest)
        said[line] = NUMBER_IN_WORDS.sub("", said[line]).strip("|· ")
        if len(rest) < len(line.cells):
            numbered.add(line)
    pages_with: dict[tuple[str, int], set[int]] = defaultdict(set)
    for page, line in lines:
        for off in (-1, 0, 1):
            pages_with[_shape(said[line]), round(line.y / 2) + off].add(page)
    running = numbered | {line for _, line in lines if len(pages_with[_shape(said[line]), round(line.y / 2)]) > 1}
    seen = {""}

    def new(lines: Sequence[TextLine]) -> Iterator[str]:
        for line in lines:
            if said[line] not in seen:
                seen.add(said[line])
                yield said[line]

    result = []
    for sheet, (top, bottom) in zip(sheets, margins, strict=True):
        header, footer = _set_off(top, running, sheet.lines), _set_off(bottom, running, sheet.lines[::-1])[::-1]
        body = [line for line in sheet.lines if line not in header and line not in footer]
        result.append(Trimmed(list(new(header)), body, list(new(footer))))
    return result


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


def _is_page_number(cell: TextLine, line: TextLine, page: int, offsets: Counter[int | None]) -> bool:
    found = PAGE_NUMBER.fullmatch(cell.text)
    if not found or (not found["word"] and cell not in (line.cells[0], line.cells[-1]) and len(line.cells) != 3):
        return False
    offset = _offset(cell, page)
    if offset is None:
        return len(line.cells) == 1 and cell.text.islower()
    # A figure that only happens to rise from page to page, such as an invoice's number, has a label beside it.
    is_labelled = len(line.cells) > 1 and line.cells[-2].text.lower().endswith((":", "no.", "no", "number", "#"))
    return bool(found["word"]) or (
        not is_labelled and offsets[offset] > (0 if offset == 1 and cell is line else 1 if abs(offset) < 30 else 2)
    )


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def outermost_lines(sheet: Sheet) -> list[TextLine]:
    """Give the first and the last line, where each stands alone in its margin."""
    reach = MARGIN * (sheet.bottom - sheet.top)
    ends = [(sheet.lines[:2], sheet.top), (sheet.lines[:-3:-1], sheet.bottom)] if len(sheet.lines) > 1 else []
    return [
        line for (line, after), edge in ends if abs(line.y - edge) < reach and abs(after.y - line.y) > 1.7 * line.size
    ]
