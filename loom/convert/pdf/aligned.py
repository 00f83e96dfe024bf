"""Read tables that have no grid, from how their cells line up."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import median

from loom.convert.pdf.blocks import Cell, CellTable, SpacedLines
from loom.convert.pdf.tiers import Stack, Tier, tier_ends
from loom.convert.pdf.words import DECIMAL, FIGURE, Rule, TextLine

WIDEST_STEP = 4.2  # between two rows
MOST_LONE_LINES = 6  # in a row, of one cell each


@dataclass
class TableColumn:
    left: float
    right: float
    cells: dict[int, TextLine] = field(default_factory=dict)  # by line, without those that span columns


class Finder:
    """Looks for tables in one part of a page."""

    def __init__(self, lines: Sequence[TextLine], rules: Sequence[Rule]) -> None:
        self._lines, self._rules = lines, rules
        # The file's order shows which lines are one row, unless it holds the table column by column.
        self._groupings = [tier_ends(lines, by_file_order=choice) for choice in (True, False)]

    def table_at(self, start: int) -> tuple[CellTable | SpacedLines | None, int]:
        """Read the table that starts at this line, and say where to go on looking."""
        count = 0
        for ends in self._groupings:
            if start in ends and (ends[start] > start + 1 or len(self._lines[start].cells) > 1):
                tiers = _rows_from(self._tiers(ends, start))
                count = sum(len(tier.lines) for tier in tiers)
                if block := _table(tiers, self._rules):
                    return block, start + count
        return None, start + max(1, count // 4)

    def _tiers(self, ends: dict[int, int], at: int) -> Iterator[Tier]:
        while at in ends:
            yield Tier(self._lines[at : ends[at]])
            at = ends[at]


def _table(tiers: Sequence[Tier], rules: Sequence[Rule]) -> CellTable | SpacedLines | None:
    split = [tier for tier in tiers if len(tier.cells) > 1]
    if len(split) < 2 or _are_justified([line for tier in split for line in tier.lines]):
        return None
    columns = _columns(tiers)
    is_headed = all(0 in column.cells for column in columns[1:])
    is_plainly_one = is_headed and (_is_bold(tiers[0]) or (len(columns) > 2 and _has_figures(split[-1])))
    if len(columns) < 2 or not (is_plainly_one or any(map(_is_lined_up, columns[1:]))):
        return None
    lone = [tier for tier in tiers if len(tier.cells) == 1 and tier.left < columns[0].right]
    if len(columns) == 2 and len(lone) * 2 >= len(split) and not any(tier.cells[-1].is_figure for tier in split):
        return None  # headings with a remark at the right, and text under them
    rows = [_placed(tier, columns) for tier in tiers]
    crossing = sum(len(set(row) - {None}) < sum(map(bool, row)) for row in rows[1:])
    if crossing > max(1, 0.3 * len(rows)):
        return SpacedLines([line for tier in tiers for line in tier.lines])  # in doubt, each word keeps its place
    _widen_headings(rows, columns, rules)
    return CellTable(_with_wrapped_lines_joined(tiers, rows, rules), [column.left for column in columns])


def _are_justified(lines: Sequence[TextLine]) -> bool:
    """Tell lines of prose whose spaces were stretched, and so happen to be as wide as a table's gaps."""
    if all(line.is_one_text for line in lines) and all(len(line.cells) > 1 for line in lines):
        return True
    starts = [(line, cell) for line in lines for cell in line.cells[1:]]
    shared = sum(
        any(line is not other and abs(cell.left - each.left) < 1 for other, each in starts[:40])
        for line, cell in starts[:40]
    )
    is_flush = all(abs(line.right - lines[0].right) < 2 and len(line.words) > 4 for line in lines)
    return is_flush and shared * 2 < len(starts[:40]) and not any(line.cells[-1].is_figure for line in lines)


def _rows_from(tiers: Iterator[Tier]) -> list[Tier]:
    """Take tiers for as long as they go on with the table that the first one starts."""
    taken = [fullest := next(tiers)]
    last, widest = 0, 0.0
    for at, tier in enumerate(tiers if len(fullest.cells) > 1 else (), 1):
        step = (tier.y - taken[-1].bottom) / tier.size
        if step > WIDEST_STEP or at - last > MOST_LONE_LINES:
            break
        spans = [sum(_overlap(cell, other) > 0 for other in fullest.cells) for cell in tier.cells]
        if len(tier.cells) == 1:
            if spans[0] > 1 and tier.width > 0.6 * fullest.width:
                break
            is_indented = tier.left > fullest.cells[0].right
            is_wrapped = step < 1.35 and (step < 0.85 * widest or tier.text[0].islower())
            if last == at - 1 and spans[0] < 2 and (is_wrapped or (is_indented and step < 1.1 * max(1.4, widest))):
                last = at
        else:
            # After a wider gap, only a row of the same shape belongs to this table.
            is_apart = step > max(1.7, 1.4 * widest) or (at - last > 1 and step > 1.7)
            is_alike = max(spans) == 1 and (spans == [1] * len(fullest.cells) or _shares_edges(tier, fullest))
            is_heading = _has_figures(taken[last]) and not _has_figures(tier) and len(tier.cells) > 2
            is_heading |= _is_bold(tier) and not _is_bold(taken[last]) and not _has_figures(tier)
            is_under_heading = last == 0 and ((at == 1 and step < 3.2) or (_is_bold(fullest) and max(spans) == 1))
            if is_apart and (is_heading or not is_alike) and not is_under_heading:
                break
            last, fullest, widest = at, max(tier, fullest, key=lambda each: len(each.cells)), max(widest, step)
        taken.append(tier)
    return taken[: last + 1]


def _is_bold(line: TextLine) -> bool:
    return all(word.is_bold for word in line.words)


def _has_figures(line: TextLine) -> bool:
    return any(cell.is_figure for cell in line.cells)


def _overlap(one: TextLine | TableColumn, other: TextLine | TableColumn) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _are_lined_up(one: TextLine, other: TextLine) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < 0.2 * one.size


def _shares_edges(line: TextLine, other: TextLine) -> bool:
    return sum(any(_are_lined_up(cell, each) for each in other.cells) for cell in line.cells) >= len(line.cells) - (
        len(line.cells) > 2
    )


def _is_lined_up(column: TableColumn) -> bool:
    cells = [column.cells[at] for at in sorted(column.cells)]
    pairs = [_are_lined_up(one, other) or (one.is_figure and other.is_figure) for one, other in pairwise(cells)]
    return sum(pairs) * 2 >= len(pairs) > 0


def _columns(lines: Sequence[TextLine]) -> list[TableColumn]:
    """Find the columns from the narrowest cells first, so that a cell that spans two does not join them."""
    columns: list[TableColumn] = []
    cells = [(at, cell) for at, line in enumerate(lines) for cell in line.cells]
    for at, cell in sorted(cells, key=lambda each: each[1].width):
        met = [column for column in columns if _overlap(column, cell) > 0]
        are_distinct = any(not one.cells.keys().isdisjoint(other.cells) for one, other in combinations(met, 2))
        is_group_heading = at == 0 and sum(0 in column.cells or len(column.cells) > 2 for column in met) > 1
        if not are_distinct and not is_group_heading:
            columns = [column for column in columns if _overlap(column, cell) <= 0]
            columns.append(_union([*met, TableColumn(cell.left, cell.right, {at: cell})]))
    return _with_headings_matched(sorted(columns, key=lambda column: column.left))


def _union(columns: Sequence[TableColumn]) -> TableColumn:
    whole = columns[0]
    for column in columns[1:]:
        whole.left, whole.right = min(whole.left, column.left), max(whole.right, column.right)
        whole.cells |= column.cells
    return whole


def _with_headings_matched(columns: list[TableColumn]) -> list[TableColumn]:
    """Join a column to its heading where they do not overlap, as with figures set right under a heading set left."""
    to_the_right = _headed_to_the_right(columns)
    for at in range(len(columns) - 1, -1, -1):
        column = columns[at]
        bare = [near for near in columns[max(at - 1, 0) : at + 2] if _is_bare_heading(near)]
        if bare and column.cells and 0 not in column.cells:
            are_figures = all(cell.is_figure for cell in column.cells.values())
            if at in to_the_right or (are_figures and _side_of(column) == "left"):
                heading = bare[-1]
            else:
                heading = bare[0] if are_figures else max(bare, key=lambda near: _overlap(near, column))
            _union([heading, column])
            column.cells = {}
    return [column for column in columns if column.cells]


def _is_bare_heading(column: TableColumn) -> bool:
    """Tell a heading with no cell under it. An amount is none: the table may go on from another page."""
    return column.cells.keys() == {0} and not (column.cells[0].is_figure and DECIMAL.search(column.cells[0].text))


def _headed_to_the_right(columns: Sequence[TableColumn]) -> set[int]:
    """Find the columns that each come before their heading, as cells set left do under headings set midway."""
    kinds = ""
    for column in columns:
        if 0 in column.cells:
            kinds += "h" if _is_bare_heading(column) else " "
        else:
            kinds += "r" if _side_of(column) == "right" else "c"
    if kinds.startswith("c") and not (kinds.startswith("chc") and _is_midway(*columns[:3])):
        kinds = f" {kinds[1:]}"  # the rows' names have no heading
    return {at for run in re.finditer(r"(?<!\S)(?:ch+)+(?!\S)", kinds) for at in range(*run.span())}


def _is_midway(column: TableColumn, heading: TableColumn, after: TableColumn) -> bool:
    return abs(heading.left + heading.right - column.left - after.left) < 2.5 * heading.cells[0].size


def _side_of(column: TableColumn) -> str:
    """Tell on which side the cells are flush. With cells of one width, that does not show."""
    is_left = all(cell.left - column.left < 1 for cell in column.cells.values())
    is_right = all(column.right - cell.right < 1 for cell in column.cells.values())
    return "" if is_left == is_right else "left" if is_left else "right"


def _parted(stack: Stack, columns: Sequence[TableColumn]) -> list[Stack]:
    """Take off an amount that stands in its own column, but only a space away from the cell before it."""
    line = max(stack.lines, key=lambda line: line.right)
    if len(line.words) < 2 or not (DECIMAL.search(line.words[-1].text) and FIGURE.fullmatch(line.words[-1].text)):
        return [stack]
    rest, amount = TextLine(line.words[:-1]), TextLine(line.words[-1:])
    own = max(columns, key=lambda column: _overlap(column, amount))
    runs_in = any(_overlap(column, rest) > 0 for column in columns if column.left < own.left)
    is_one_figure = line.is_figure and not DECIMAL.search(rest.text)  # 1 250,00 or EUR 5.00
    is_in_line = any(cell.is_figure and _are_lined_up(cell, amount) for cell in own.cells.values() if cell is not stack)
    if not runs_in or is_one_figure or not is_in_line or not rest.words[-1].text[-1].isalnum():
        return [stack]
    if rest.words[-1].text.isdigit() and re.match(r"\d{3}\D", amount.text):
        return [stack]  # the number before it may be its thousands
    return [*_parted(Stack([rest, *(each for each in stack.lines if each is not line)]), columns), Stack([amount])]


def _placed(tier: Tier, columns: Sequence[TableColumn]) -> list[Cell | None]:
    row: list[Cell | None] = [None] * len(columns)
    for part in (part for stack in tier.stacks for part in _parted(stack, columns)):
        met = [at for at, column in enumerate(columns) if _overlap(column, part) > 0]
        if part.is_figure or not met:
            met = [max(range(len(columns)), key=lambda at: _overlap(columns[at], part))]
        cell = row[met[0]] or Cell([])
        cell.lines += part.lines
        for at in met:
            row[at] = cell
    return row


def _between(rules: Sequence[Rule], top: float, bottom: float) -> Sequence[Rule]:
    return rules[bisect_left(rules, (top,)) : bisect_left(rules, (bottom,))]


def _widen_headings(rows: list[list[Cell | None]], columns: Sequence[TableColumn], rules: Sequence[Rule]) -> None:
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
    tiers: Sequence[Tier], rows: list[list[Cell | None]], rules: Sequence[Rule]
) -> list[list[Cell | None]]:
    steps = [tier.y - above.bottom for above, tier in pairwise(tiers)]
    # Where rows are set further apart than the lines of a cell, the gaps tell which is which.
    wide = [step for step in steps if step > 1.15 * max(min(steps), tiers[0].size)]
    row_step = median(wide) if len(wide) > 1 else 0
    joined = rows[:1]
    for (above, tier), step, row in zip(pairwise(tiers), steps, rows[1:], strict=True):
        pairs = [(old, new) for old, new in zip(joined[-1], row, strict=True) if new]
        is_ruled_off = any(
            rule.start < tier.left + 1 and rule.end - rule.start > 0.9 * tiers[0].width
            for rule in _between(rules, above.bottom, tier.y - 0.5 * tier.size)
        )
        is_first_row = len(joined) == 1 and _is_bold(above) and not _is_bold(tier)
        is_close = step < 1.5 * tier.size and not is_ruled_off and not is_first_row
        is_under_text = all(old and not new.lines[0].is_figure for old, new in pairs)
        is_partial = len(pairs) < sum(map(bool, joined[-1]))
        goes_on = all(old and len(old.lines[-1].words) > 1 and new.lines[0].text[0].islower() for old, new in pairs)
        is_hanging = len(pairs) == 1 and not row[0]
        if is_close and is_under_text and is_partial and (goes_on or is_hanging or step < 0.88 * row_step):
            for old, new in dict.fromkeys(pairs):
                if old:
                    old.lines += new.lines
        else:
            joined.append(row)
    return joined
