"""Gather the lines that make one row of a table, where its cells are wrapped."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from loom.convert.pdf.words import TextLine, words_of

MOST_LINES = 24


class Stack(TextLine):
    """The lines of one cell."""

    def __init__(self, lines: list[TextLine]) -> None:
        super().__init__(words_of(lines))
        self.lines = sorted(lines, key=lambda line: (round(line.y), line.left))
        self.text = " ".join(line.text for line in self.lines)


class Tier(TextLine):
    """Lines that are taken as one, whose cells are stacks."""

    def __init__(self, lines: Sequence[TextLine]) -> None:
        super().__init__(words_of(lines))
        self.lines, self.y, self.bottom = lines, lines[0].y, lines[-1].y
        groups: list[list[TextLine]] = []
        for cell in sorted((cell for line in lines for cell in line.cells), key=lambda cell: cell.left):
            if not groups or cell.left > max(each.right for each in groups[-1]):
                groups.append([])
            groups[-1].append(cell)
        self.stacks = [Stack(group) for group in groups]
        self.cells = list(self.stacks)


def bands(lines: Sequence[TextLine]) -> Iterator[tuple[int, int]]:
    """Give the stretches of lines within which the file goes back up, as it does to start a cell or a column."""
    latest = list(accumulate((max(word.order for word in line.words) for line in lines), max))
    earliest = list(accumulate((min(word.order for word in line.words) for line in reversed(lines)), min))[::-1]
    return pairwise([0, *(at for at in range(1, len(lines)) if latest[at - 1] < earliest[at]), len(lines)])


def tier_ends(lines: Sequence[TextLine], *, by_file_order: bool) -> dict[int, int]:
    """Give the end of each tier by its start. Lines that overlap are one, as beside a cell that is set midway."""
    steps = [(line.y - above.y) / line.size for above, line in pairwise(lines)]
    starts = {0, len(lines), *(at for at, step in enumerate(steps, 1) if step >= 0.9)}
    breaks = [0, *(at for at, step in enumerate(steps, 1) if step >= 1.6), len(lines)]
    for first, last in pairwise(breaks) if by_file_order else ():
        for start, end in bands(lines[first:last]):
            if 1 < end - start <= MOST_LINES and _may_be_one_row(lines[first + start : first + end]):
                starts -= set(range(first + start + 1, first + end))
    for start, end in pairwise(sorted(starts)):
        tier = lines[start:end]
        if len(tier) > 1 and (len(tier) > MOST_LINES or not (_may_be_one_row(tier) or _is_set_midway(tier))):
            starts |= set(range(start, end))
    return dict(pairwise(sorted(starts)))


def _may_be_one_row(lines: Sequence[TextLine]) -> bool:
    return sum(any(cell.is_figure for cell in line.cells) for line in lines) < 2


def _is_set_midway(lines: Sequence[TextLine]) -> bool:
    """Tell a row whose amount stands midway beside a taller cell, such as a payee with a number under it."""
    stacks, ends = Tier(lines).stacks, {*lines[0].cells, *lines[-1].cells}
    reached = [len({line.y > lines[0].y + 1 for line in ends.intersection(stack.lines)}) for stack in stacks]
    return 1 not in reached and all(sum(line.is_figure for line in stack.lines) < 2 for stack in stacks)
