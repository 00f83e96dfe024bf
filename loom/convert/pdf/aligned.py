"""Read tables that have no grid, from how their cells line up."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import median

from loom.convert.pdf.blocks import Cell, Code, Table
from loom.convert.pdf.words import Line, Rule

WIDEST_STEP = 3.2  # between two rows
MOST_LONE_LINES = 6  # in a row, of one cell each


@dataclass
class Column:
    left: float
    right: float
    cells: dict[int, Line] = field(default_factory=dict)  # by line, without those that span columns


def table_at(lines: Sequence[Line], start: int, rules: Sequence[Rule]) -> tuple[Table | Code | None, int]:
    """Read the table whose first line of several cells is at `start`, and say where to go on looking."""
    end = _end(lines, start)
    lines = lines[start:end]
    split = [line for line in lines if len(line.cells) > 1]
    columns = _columns(lines) if len(split) > 1 and not _are_justified(split) else []
    has_headed_figures = (
        len(columns) > 2 and all(0 in column.cells for column in columns[1:]) and _has_figures(split[-1])
    )
    if not has_headed_figures and not any(map(_is_lined_up, columns[1:])):
        return None, start + max(1, len(lines) // 4)
    lone = [line for line in lines if len(line.cells) == 1 and line.left < columns[0].right]
    if len(columns) == 2 and len(lone) * 2 >= len(split) and not any(line.cells[-1].is_figure for line in split):
        return None, start + max(1, len(lines) // 4)  # headings with a remark at the right, and text under them
    rows = [_placed(line, columns) for line in lines]
    crossing = sum(len(set(row) - {None}) < sum(map(bool, row)) for row in rows[1:])
    if crossing > max(1, 0.3 * len(rows)):
        return Code(list(lines)), end  # its columns are in doubt, so each word keeps its place
    _widen_headings(rows, columns, rules)
    return Table(_with_wrapped_lines_joined(lines, rows, rules), [column.left for column in columns]), end


def _are_justified(lines: Sequence[Line]) -> bool:
    """Tell lines of prose whose spaces were stretched, and so happen to be as wide as a table's gaps."""
    if all(line.is_one_text for line in lines):
        return True
    starts = [(line, cell) for line in lines for cell in line.cells[1:]]
    shared = sum(
        any(line is not other and abs(cell.left - each.left) < 1 for other, each in starts[:40])
        for line, cell in starts[:40]
    )
    is_flush = all(abs(line.right - lines[0].right) < 2 and len(line.words) > 4 for line in lines)
    return is_flush and shared * 2 < len(starts[:40]) and not any(line.cells[-1].is_figure for line in lines)


def _end(lines: Sequence[Line], start: int) -> int:
    last, fullest, widest = start, lines[start], 0.0
    for at in range(start + 1, len(lines)):
        line, step = lines[at], (lines[at].y - lines[at - 1].y) / lines[at].size
        if step > WIDEST_STEP or at - last > MOST_LONE_LINES:
            break
        spans = [sum(_overlap(cell, other) > 0 for other in fullest.cells) for cell in line.cells]
        if len(line.cells) == 1:
            if spans[0] > 1 and line.width > 0.6 * fullest.width:
                break
            is_indented = line.left > fullest.cells[0].right
            is_wrapped = step < 1.35 and (step < 0.85 * widest or line.text[0].islower())
            if last == at - 1 and spans[0] < 2 and (is_wrapped or (is_indented and step < 1.1 * max(1.4, widest))):
                last = at
        else:
            # After a wider gap, only a row of the same shape belongs to this table.
            is_apart = step > max(1.7, 1.4 * widest) or (at - last > 1 and step > 1.7)
            is_alike = max(spans) == 1 and (spans == [1] * len(fullest.cells) or _shares_edges(line, fullest))
            is_heading = _has_figures(lines[last]) and not _has_figures(line) and len(line.cells) > 2
            if is_apart and (is_heading or not is_alike) and at - start > 1:
                break
            last, fullest = at, max(fullest, line, key=lambda each: len(each.cells))
            widest = max(widest, step)
    return last + 1


def _has_figures(line: Line) -> bool:
    return any(cell.is_figure for cell in line.cells)


def _overlap(one: Line | Column, other: Line | Column) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _are_lined_up(one: Line, other: Line) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < 0.2 * one.size


def _shares_edges(line: Line, other: Line) -> bool:
    return sum(any(_are_lined_up(cell, each) for each in other.cells) for cell in line.cells) >= len(line.cells) - (
        len(line.cells) > 2
    )


def _is_lined_up(column: Column) -> bool:
    cells = [column.cells[at] for at in sorted(column.cells)]
    pairs = [_are_lined_up(one, other) or (one.is_figure and other.is_figure) for one, other in pairwise(cells)]
    return sum(pairs) * 2 >= len(pairs) > 0


def _columns(lines: Sequence[Line]) -> list[Column]:
    """Find the columns from the narrowest cells first, so that a cell that spans two does not join them."""
    columns: list[Column] = []
    cells = [(at, cell) for at, line in enumerate(lines) for cell in line.cells]
    for at, cell in sorted(cells, key=lambda each: each[1].width):
        met = [column for column in columns if _overlap(column, cell) > 0]
        are_distinct = any(not one.cells.keys().isdisjoint(other.cells) for one, other in combinations(met, 2))
        is_group_heading = at == 0 and sum(0 in column.cells or len(column.cells) > 2 for column in met) > 1
        if not are_distinct and not is_group_heading:
            columns = [column for column in columns if _overlap(column, cell) <= 0]
            columns.append(_union([*met, Column(cell.left, cell.right, {at: cell})]))
    return _with_headings_matched(sorted(columns, key=lambda column: column.left))


def _union(columns: Sequence[Column]) -> Column:
    whole = columns[0]
    for column in columns[1:]:
        whole.left, whole.right = min(whole.left, column.left), max(whole.right, column.right)
        whole.cells |= column.cells
    return whole


def _with_headings_matched(columns: list[Column]) -> list[Column]:
    """Join a column to its heading where they do not overlap, as with figures set right under a heading set left."""
    for at in range(len(columns) - 1, -1, -1):
        column = columns[at]
        bare = [near for near in columns[max(at - 1, 0) : at + 2] if near.cells.keys() == {0}]
        if bare and column.cells and 0 not in column.cells:
            are_figures = all(cell.is_figure for cell in column.cells.values())
            heading = bare[0] if are_figures else max(bare, key=lambda near: _overlap(near, column))
            _union([heading, column])
            column.cells = {}
    return [column for column in columns if column.cells]


def _placed(line: Line, columns: Sequence[Column]) -> list[Cell | None]:
    row: list[Cell | None] = [None] * len(columns)
    for part in line.cells:
        met = [at for at, column in enumerate(columns) if _overlap(column, part) > 0]
        if part.is_figure or not met:
            met = [max(range(len(columns)), key=lambda at: _overlap(columns[at], part))]
        cell = row[met[0]] or Cell([])
        cell.lines.append(part)
        for at in met:
            row[at] = cell
    return row


def _between(rules: Sequence[Rule], top: float, bottom: float) -> Sequence[Rule]:
    return rules[bisect_left(rules, (top,)) : bisect_left(rules, (bottom,))]


def _widen_headings(rows: list[list[Cell | None]], columns: Sequence[Column], rules: Sequence[Rule]) -> None:
    """Let a heading stand over all the columns that the short rule under it covers."""
    for cell in filter(None, dict.fromkeys(rows[0])):
        line = cell.lines[0]
        for rule in _between(rules, line.y, line.y + line.size):
            under = [
                at for at, column in enumerate(columns) if rule.start < (column.left + column.right) / 2 < rule.end
            ]
            if rule.start < line.left + 1 < rule.end and all(rows[0][at] in (None, cell) for at in under):
                for at in under:
                    rows[0][at] = cell


def _with_wrapped_lines_joined(
    lines: Sequence[Line], rows: list[list[Cell | None]], rules: Sequence[Rule]
) -> list[list[Cell | None]]:
    steps = [line.y - above.y for above, line in pairwise(lines)]
    # Where rows are set further apart than the lines of a cell, the gaps tell which is which.
    wide = [step for step in steps if step > 1.15 * max(min(steps), lines[0].size)]
    row_step = median(wide) if len(wide) > 1 else 0
    joined = rows[:1]
    for (above, line), (step, next_step), row in zip(
        pairwise(lines), pairwise([*steps, math.inf]), rows[1:], strict=True
    ):
        pairs = [(old, new) for old, new in zip(joined[-1], row, strict=True) if new]
        is_ruled_off = any(
            rule.start < line.left + 1 and rule.end - rule.start > 0.9 * lines[0].width
            for rule in _between(rules, above.y, line.y - 0.5 * line.size)
        )
        has_two_figures = any(old and old.lines[-1].is_figure and new.lines[0].is_figure for old, new in pairs)
        is_under_text = all(old and not new.lines[0].is_figure for old, new in pairs)
        is_partial = len(pairs) < sum(map(bool, joined[-1]))
        goes_on = all(new.lines[0].text[0].islower() for _, new in pairs) and all(
            old and len(old.lines[-1].words) > 1 for old, _ in pairs
        )
        is_wrapped = is_under_text and step < 1.5 * line.size and is_partial and (goes_on or step < 0.88 * row_step)
        is_hanging = is_under_text and step < 1.5 * line.size and len(pairs) == 1 and not row[0] and is_partial
        # Beside a cell of two lines, the others of its row are often set half a line lower.
        starts_row = next_step < 0.9 * line.size or (
            above.words[0].is_bold and len(joined) == 1 and not line.words[0].is_bold
        )
        is_same_row = step < 0.9 * line.size or ((is_wrapped or is_hanging) and not starts_row)
        if is_ruled_off or has_two_figures or not is_same_row:
            joined.append(row)
            continue
        for at, new in enumerate(row):
            old = joined[-1][at]
            if new and old and new.lines[0] not in old.lines:
                old.lines += new.lines
            joined[-1][at] = old or new
    return joined
