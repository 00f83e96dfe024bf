"""Write rows of cells as a Markdown table, in which every value stands under its own heading."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

FIGURE = re.compile(r"\W*\w{0,3}\W*\d[\d\W]*\w*\W*")  # with its currency or unit
AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*\d[\d\W]*")  # and no year, which may be a heading
LONGEST_REPEAT = 80
MOST_MERGED_CELLS = 100_000  # a sheet may merge whole columns


class MergedCells(NamedTuple):
    row: int
    column: int
    height: int
    width: int


def unmerge(rows: list[list[str]], merges: Iterable[MergedCells]) -> None:
    """Fill the places that merged cells cover. Words are repeated, but not a figure, which would be summed twice."""
    widest = max(map(len, rows), default=0)
    filled = [sum(map(bool, row)) for row in rows]
    header = next((at for at, count in enumerate(filled) if count > 1), 0)
    leftmost = min((next(at for at, cell in enumerate(row) if cell) for row in rows if any(row)), default=0)
    left = MOST_MERGED_CELLS
    for top, first, height, width in merges:
        text = rows[top][first] if top < len(rows) and first < len(rows[top]) else ""
        is_across = width > 1 and (first <= leftmost or first + width >= widest)
        if not text.strip() or (filled[top] == 1 and is_across):  # a title, or a remark across the table
            continue
        is_repeated = len(text) <= LONGEST_REPEAT and (top <= header or not FIGURE.fullmatch(text))
        for at in range(top, min(top + height, len(rows))):
            if not filled[at] or (left := left - width) < 0:
                continue
            rows[at] += [""] * (widest - len(rows[at]))
            for column in range(first + (at == top), min(first + width, widest)):
                pointer = "(merged with the cell above)" if at > top else "(merged with the cell to the left)"
                rows[at][column] = text if is_repeated else pointer


def table(rows: Iterable[Sequence[str]]) -> str:
    """Write a Markdown table without empty rows and columns. Lone cells above the header become a title."""
    tidied = ([_in_one_cell(cell) if cell else "" for cell in row] for row in rows)
    filled = [{at: cell for at, cell in enumerate(row) if cell} for row in tidied if any(row)]
    header = next((at for at, row in enumerate(filled) if len(row) > 1), 0)
    columns = sorted({at for row in filled[header:] for at in row})
    if header and min(filled[header - 1]) in columns[1:]:  # perhaps a header whose corner is empty
        is_data = any(_is_figure(filled[header].get(at, "")) for at in filled[header - 1])
        if is_data or len(columns) == 2:
            header -= 1
    titles = [f"{cell}\n" for row in filled[:header] for cell in row.values()]
    lines = [f"| {' | '.join([row.get(at, '') for at in columns])} |" for row in filled[header:]]
    return "\n".join([*titles, lines[0], f"|{' --- |' * len(columns)}", *lines[1:]]) if lines else ""


def _is_figure(text: str) -> bool:
    return len(text) <= LONGEST_REPEAT and bool(AMOUNT.fullmatch(text.strip()))


def _in_one_cell(text: str) -> str:
    return "<br>".join([" ".join(line.split()) for line in text.splitlines() if line.strip()]).replace("|", r"\|")


def laid_out(rows: list[list[str]], merges: Iterable[MergedCells], *, holds_tables: bool) -> str:
    """Write a document's table. One that only frames text or other tables gives its contents, one after another."""
    if not _has_columns(rows, holds_tables):
        return "\n\n".join(filter(None, map(_side_by_side, rows)))
    inner = []
    for row in rows if holds_tables else ():
        for at, cell in enumerate(row):
            if "| --- |" in cell:
                inner.append(cell)
                row[at] = "(see below)"
    unmerge(rows, merges)
    return "\n\n".join([table(rows), *inner])


def _has_columns(rows: list[list[str]], holds_tables: bool) -> bool:
    """Whether a cell's column says something about it, as Paid in and Paid out do."""
    filled = [found for row in rows if (found := {at: cell for at, cell in enumerate(row) if cell.strip()})]
    if holds_tables:
        plain = sum(len(row) > 1 and not any("\n" in cell.strip() for cell in row.values()) for row in filled)
        return plain > max(1, len(filled) / 2)
    has_figures = any(_is_figure(cell) for row in filled for cell in row.values())
    return any(len(row) > 1 for row in filled) or (has_figures and len({at for row in filled for at in row}) > 1)


def _side_by_side(row: Sequence[str]) -> str:
    cells = [cell.strip() for cell in row if cell.strip()]
    return ("\n\n" if any("\n" in cell for cell in cells) else " · ").join(cells)
