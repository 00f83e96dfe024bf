"""Cut a note's body into paragraphs, list items and table rows, each with the day that holds there."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from loom.vault import markdown
from loom.vault.note import Note
from loom.vault.sentences import has_closing_mark
from loom.vault.tables import split_row, tables_in
from loom.when.dates import YEAR, day_under, opening_day

LEAD = r"(?P<lead>[ \t>]*+(?P<marker>(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)++(?:\[.\][ \t]++)?|\[![\w-]+\][+-]?[ \t]*)?)"
LINE = re.compile(rf"^{LEAD}(?P<text>\S.*)", re.MULTILINE)
WRAPPED_LINE = 60  # a shorter line was ended on purpose


class TextBlock(NamedTuple):
    start: int  # after a list's marker
    end: int
    lead: str  # the indent and the marker
    is_row: bool
    heading: str = ""
    day: date | None = None

    @property
    def is_item(self) -> bool:
        return bool(self.lead.strip(" \t>"))


def blocks_in(note: Note, day: date | None, day_first: bool | None, body: str = "") -> Iterator[TextBlock]:
    """Yield the blocks of a note of that `day`. A dated heading or entry holds for what stands under it.

    Give a `body` in which more than comments is blanked out, to leave that out too.
    """
    body = body or _body_of(note)
    headings = markdown.headings(note.text, note.front.body_start)
    to_come, above, section_day = headings[::-1], list[markdown.Heading](), day
    dated: list[tuple[int, date]] = []  # the entries that the block is nested in, each with its indent
    for block in _undated(body, {heading.start for heading in headings}):
        while to_come and to_come[-1].start <= block.start:
            heading, dated = to_come.pop(), []
            above = [*(each for each in above if each.level < heading.level), heading]
            section_day = day_under(note.title, [each.text for each in above], day_first) or day
        lead = block.lead.expandtabs(4)
        indent = len(lead) - len(lead.lstrip(" >"))
        dated = [each for each in dated if each[0] < indent]
        if own_day := _own_day(body, block, day_first):
            dated.append((indent, own_day))
        yield TextBlock(*block[:4], above[-1].text if above else "", dated[-1][1] if dated else section_day)


def entry_days(note: Note, day_first: bool | None) -> Iterator[tuple[int, date, bool]]:
    """Find each paragraph, item and row with a date of its own: its start, the day, and whether that may be a link."""
    if re.search(YEAR, note.body):
        body = _body_of(note)
        for block in _undated(body, set()):
            if day := _own_day(body, block, day_first):
                yield block.start, day, "[" in body[block.start : block.end if block.is_row else block.start + 4]


def _body_of(note: Note) -> str:
    return markdown.blank(markdown.blanked(note.text, [(0, note.front.body_start)]), "comment")


def _own_day(body: str, block: TextBlock, day_first: bool | None) -> date | None:
    text = body[block.start : block.end]
    cells = split_row(text) if block.is_row and re.search(YEAR, text) else [text]
    return next(filter(None, (opening_day(cell, day_first) for cell in cells)), None)


def _undated(body: str, heading_starts: set[int]) -> list[TextBlock]:
    tables = tables_in(markdown.without_quote_marks(body)) if "|" in body else []
    rows = {row.start for table in tables for row in table.rows} | {table.start for table in tables}
    passed_over = heading_starts | {body.rfind("\n", 0, table.rule_end) + 1 for table in tables}
    blocks: list[TextBlock] = []
    runs_on_at = -1
    for line in LINE.finditer(body):
        if line.start() in passed_over:
            continue
        is_row, text = line.start() in rows, line["text"].rstrip()
        if line.start() == runs_on_at and not (line["marker"] or is_row or "::" in text or text[0].isdecimal()):
            blocks[-1] = blocks[-1]._replace(end=line.end())
        else:
            blocks.append(TextBlock(line.start("text"), line.end(), line["lead"], is_row))
        could_be_wrapped = WRAPPED_LINE <= len(line[0]) <= 2 * WRAPPED_LINE + 10
        is_wrapped = could_be_wrapped and not (is_row or "::" in text or has_closing_mark(text))
        runs_on_at = line.end() + 1 if is_wrapped else -1
    return blocks
