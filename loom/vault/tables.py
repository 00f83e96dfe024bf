"""Read and write Markdown tables. A column is known by its heading, in any order and with any padding."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from loom.vault import markdown
from loom.vault.links import WIKILINK

LINE = re.compile(r"^.*$", re.MULTILINE)
# A pipe that is escaped, or that comes before a link's label, does not end a cell.
CELL = re.compile(rf"((?:[^|\\\[]++|\\.?|{WIKILINK.pattern}|\[)*+)(?:\||$)")
RULE = re.compile(r"[\s|:]*-[\s|:-]*")
ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")


class Row(NamedTuple):
    start: int
    line: str
    keys: Sequence[str]
    cells: dict[str, str]  # as they read, without escapes

    @property
    def end(self) -> int:
        return self.start + len(self.line)

    def spans(self) -> dict[str, tuple[int, int]]:
        """Where each cell is in the whole text, with its padding."""
        spans = ((self.start + start, self.start + end) for start, end in _cell_spans(self.line))
        return dict(zip(self.keys, spans, strict=False))

    def by_heading(self, headings: Sequence[str]) -> dict[str, str]:
        """Give every cell. A column with no heading, or with that of an earlier one, gets its number as well."""
        cells: dict[str, str] = {}
        typed = [*split_row(self.line.lstrip(" \t>")), *[""] * len(headings)]
        for number, (heading, cell) in enumerate(zip(headings, typed, strict=False), 1):
            cells[heading if heading and heading not in cells else f"{heading} {number}".strip()] = _plain(cell)
        return cells

    def with_cells(self, changed: Mapping[str, str]) -> str:
        """The line with these cells set to plain text, and every other cell as it was typed."""
        raw = split_row(self.line)
        raw += [" "] * (len(self.keys) - len(raw))
        for key in changed.keys() & set(self.keys):
            at = self.keys.index(key)
            raw[at] = f" {markdown.literal(changed[key])} ".ljust(len(raw[at]))
        return f"|{'|'.join(raw)}|"


class Table(NamedTuple):
    start: int
    keys: Sequence[str]  # the headings in lower case, with `_` between their words
    rows: list[Row]
    rule_end: int
    headings: Sequence[str] = ()  # as they read

    @property
    def end(self) -> int:
        return self.rows[-1].end if self.rows else self.rule_end


def tables_in(text: str, *, skip: Sequence[str] = (), across_gaps: bool = False) -> list[Table]:
    """The tables of a text, outside the kinds of `markdown.spans` in `skip`.

    A blank line ends a table. With `across_gaps`, a row that starts with a pipe still counts below one.
    """
    shown = markdown.blank(text, *skip) if skip else text
    lines = [(line.start(), line[0].rstrip("\r")) for line in LINE.finditer(shown)]
    tables: list[Table] = []
    table, follows_gap = None, False
    for (start, line), (next_start, below) in zip(lines, [*lines[1:], (0, "")], strict=True):
        if table and start < table.rule_end:
            continue
        is_blank = not line.strip()
        if is_blank:
            table = table if across_gaps else None
        elif "|" in line and "|" in below and RULE.fullmatch(below):
            heads = split_row(line)
            table = Table(start, [*map(_key_of, heads)], [], next_start + len(below), [*map(_heading_of, heads)])
            tables.append(table)
        elif table and (line.lstrip()[0] == "|" or (not follows_gap and len(split_row(line)) > 1)):
            cells = dict(zip(table.keys, map(_plain if "\\" in line else str.strip, split_row(line)), strict=False))
            table.rows.append(Row(start, text[start : start + len(line)], table.keys, cells))
        else:
            table = None
        follows_gap = is_blank
    return tables


def split_row(line: str) -> list[str]:
    """The cells of a line as they are typed, with their padding and escapes."""
    if "\\" in line or "[[" in line:
        return [line[start:end] for start, end in _cell_spans(line)]
    cells = line.strip().removeprefix("|").split("|")  # several times faster
    return cells if cells[-1] else cells[:-1]


def join_row(cells: Iterable[str]) -> str:
    """The line for cells that are Markdown already."""
    return f"| {' | '.join(cells)} |"


def line_of(keys: Sequence[str], cells: Mapping[str, str]) -> str:
    """The line for cells of plain text, in the order of `keys`."""
    return join_row(markdown.literal(cells.get(key, "")) for key in keys)


def _cell_spans(line: str) -> list[tuple[int, int]]:
    start = len(line) - len(line.lstrip().removeprefix("|"))
    return [cell.span(1) for cell in CELL.finditer(line, start, len(line.rstrip()))][:-1]  # the last match is empty


def _key_of(heading: str) -> str:
    return "_".join(heading.lower().replace("*", "").split())


def _heading_of(cell: str) -> str:
    return _plain(cell).strip("*_ ")


def _plain(cell: str) -> str:
    return ESCAPED.sub(r"\1", cell.strip())
