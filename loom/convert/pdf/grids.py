"""Read tables whose cells have rules drawn round them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from loom.convert.pdf.blocks import Cell, CellTable
from loom.convert.pdf.words import PlacedWord, Rule, Rules, TextLine, lines_of

SLACK = 3  # points by which rules may miss one another, or be doubled
MOST_RULES = 600  # in one direction; a page with more holds a drawing
Place = tuple[int, int]  # a row and a column


def ruled_tables(words: list[PlacedWord], rules: Rules) -> list[tuple[CellTable, list[PlacedWord]]]:
    """Give each table with the words that it takes."""
    found = []
    for level, upright in _networks(rules):
        xs = _edges([*(rule.at for rule in upright), min(r.start for r in level), max(r.end for r in level)])
        ys = _edges([*(rule.at for rule in level), min(r.start for r in upright), max(r.end for r in upright)])
        if len(xs) < 3 or len(ys) < 3:
            continue
        inside = [word for word in words if xs[0] < _middle(word)[0] < xs[-1] and ys[0] < _middle(word)[1] < ys[-1]]
        if inside and (table := _table(inside, xs, ys, _merged(xs, ys, level, upright))):
            found.append((table, inside))
            taken = set(inside)
            words = [word for word in words if word not in taken]
    return found


def _middle(word: PlacedWord) -> tuple[float, float]:
    return (word.left + word.right) / 2, word.y - 0.3 * word.size


def _networks(rules: Rules) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Group the rules that touch one another, the smallest group first, so that a frame does not take its table."""
    if max(len(rules.level), len(rules.upright)) > MOST_RULES:
        return
    heights = [rule.at for rule in rules.level]
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for upright in rules.upright:
        passed = rules.level[bisect_left(heights, upright.start - SLACK) : bisect_right(heights, upright.end + SLACK)]
        met = {rule for rule in passed if rule.start - SLACK <= upright.at <= rule.end + SLACK}
        joined = [group for group in groups if not met.isdisjoint(group[0])]
        if met:
            groups = [group for group in groups if met.isdisjoint(group[0])]
            groups.append((met.union(*(level for level, _ in joined)), [upright, *(r for _, rs in joined for r in rs)]))
    for level, uprights in sorted(groups, key=lambda group: max(rule.end - rule.start for rule in group[0])):
        yield list(level), uprights


def _edges(places: Iterable[float]) -> list[float]:
    edges: list[float] = []
    for place in sorted(places):
        if not edges or place - edges[-1] > SLACK + 1:
            edges.append(place)
    return edges


def _drawn(rules: Iterable[Rule], edges: Sequence[float], across: Sequence[float]) -> set[tuple[int, int]]:
    """List the sides of cells that are drawn, each as its edge and its place along that edge."""
    middles = [(start + end) / 2 for start, end in pairwise(across)]
    return {
        (bisect_right(edges, rule.at) - 1, at)
        for rule in rules
        for at in range(bisect_left(middles, rule.start), bisect_right(middles, rule.end))
    }


def _merged(xs: list[float], ys: list[float], level: list[Rule], upright: list[Rule]) -> dict[Place, Place]:
    """Give for each place in the grid the place where its cell starts."""
    walls, floors = _drawn(upright, xs, ys), _drawn(level, ys, xs)
    starts: dict[Place, Place] = {}
    for row in range(len(ys) - 1):
        for column in range(len(xs) - 1):
            if column and (column, row) not in walls:
                starts[row, column] = starts[row, column - 1]
            elif row and (row, column) not in floors:
                starts[row, column] = starts[row - 1, column]
            else:
                starts[row, column] = row, column
    return starts


def _table(
    words: Sequence[PlacedWord], xs: list[float], ys: list[float], starts: dict[Place, Place]
) -> CellTable | None:
    held: dict[Place, list[PlacedWord]] = defaultdict(list)
    for word in words:
        x, y = _middle(word)
        held[starts[bisect_left(ys, y) - 1, bisect_left(xs, x) - 1]].append(word)
    texts = {place: lines_of(each) for place, each in held.items()}
    if len({row for row, _ in texts}) < 2 or len({column for _, column in texts}) < 2:
        return None
    if any(_holds_columns(lines) for lines in texts.values()):
        return None  # the rules are only some of the table's, or a frame
    cells = {place: Cell(lines) for place, lines in texts.items()}
    columns = sorted({column for _, column in cells})  # the ticks of a chart's axis start no cell
    rows = [[cells.get(starts[row, column]) for column in columns] for row in sorted({row for row, _ in cells})]
    return CellTable([each for row in rows for each in _unstacked(row)], [xs[column] for column in columns])


def _holds_columns(lines: Sequence[TextLine]) -> bool:
    split = [line for line in lines if not line.is_one_text]
    return len(split) > 2 or any(sum(cell.is_figure for cell in line.cells) > 1 for line in split)


def _are_figures(lines: Sequence[TextLine]) -> bool:
    """Tell separate figures from one that was wrapped, such as a date or a range."""
    are_alike = len({any(map(str.isalpha, line.text)) for line in lines}) == 1
    return are_alike and all(line.is_figure for line in lines) and not lines[0].text.endswith((",", "-", "–", "/"))


def _unstacked(row: list[Cell | None]) -> list[list[Cell | None]]:
    """Split a row that is really several, as in a statement that has rules only between its columns."""
    stacks = [cell.lines for cell in dict.fromkeys(row) if cell]
    figures = [lines for lines in stacks if _are_figures(lines)]
    tops = _edges(line.y for lines in figures for line in lines)
    is_list = sum(len(lines) > 1 for lines in stacks) > 1 and any(len(lines) > 1 for lines in figures)
    if not is_list and not (
        len(tops) > 1 and any(len(lines) >= len(tops) and lines not in figures for lines in stacks)
    ):
        heights = [[round(line.y) for line in lines] for lines in stacks]
        are_entries = all(not line.text[0].islower() for lines in stacks for line in lines)
        if len(stacks) < 2 or len(heights[0]) < 3 or not are_entries or any(each != heights[0] for each in heights):
            return [row]
        tops = [line.y for line in stacks[0]]
    rows: list[list[Cell | None]] = [[None] * len(row) for _ in tops]
    for column, cell in enumerate(row):
        for line in cell.lines if cell else ():
            into = rows[max(bisect_right(tops, line.y + 0.7 * line.size) - 1, 0)]
            into[column] = Cell([*(above.lines if (above := into[column]) else ()), line])
    return rows
