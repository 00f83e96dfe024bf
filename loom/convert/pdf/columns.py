"""Split a page into the parts that are read one after another, such as its columns of prose."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from loom.convert.pdf import bidi, tiers
from loom.convert.pdf.words import PlacedWord, TextLine, is_narrow_prose, lines_of, words_of

NARROWEST_GUTTER = 0.75
MOST_TRIED = 40  # gutters in one part; a large table has one for each column
DEEPEST = 12


class Gutter(NamedTuple):
    """An empty strip that runs down through the lines from `start` to before `end`."""

    left: float
    right: float
    start: int
    end: int


def parts_of(lines: list[TextLine], depth: int = 0) -> list[list[TextLine]]:
    gutters = sorted(_gutters(lines), key=lambda gutter: gutter.start - gutter.end) if depth < DEEPEST else []
    for gutter in gutters[:MOST_TRIED]:
        for start, end in _stretches(lines, gutter):
            left, right = _sides(lines[start:end], gutter)
            if _are_columns(left, right):
                sides = (
                    (right, left)
                    if bidi.runs_leftward("".join(line.text for line in (*left, *right)))
                    else (left, right)
                )
                return [part for each in (lines[:start], *sides, lines[end:]) for part in parts_of(each, depth + 1)]
    return [lines] if lines else []


def _gutters(lines: Sequence[TextLine]) -> Iterator[Gutter]:
    gaps = [_gaps(line) for line in lines]
    running: list[Gutter] = []
    for at, line in enumerate(lines):
        narrowest, going_on = NARROWEST_GUTTER * min(line.size, 10), []
        for gutter in running:
            if free := _free(gaps[at], gutter.left, gutter.right, narrowest):
                going_on.append(Gutter(*free, gutter.start, at + 1))
            elif gutter.end - gutter.start > 1:
                yield gutter
        edges = sorted(gutter.left for gutter in going_on)
        for gap in gaps[at][1:]:
            if bisect_left(edges, gap[0]) < bisect_left(edges, gap[1]):
                continue
            # A column may start above the first line that has text on both sides.
            if gap[1] == math.inf:
                if at + 1 == len(lines) or lines[at + 1].left < gap[0] + narrowest:
                    continue
                gap = (gap[0], lines[at + 1].left)
            start = at
            while start and (free := _free(gaps[start - 1], *gap, narrowest)):
                start, gap = start - 1, free
            going_on.append(Gutter(*gap, start, at + 1))
        running = going_on
    yield from (gutter for gutter in running if gutter.end - gutter.start > 1)


def _gaps(line: TextLine) -> list[tuple[float, float]]:
    between = ((before.right, word.left) for before, word in pairwise(line.words))
    wide = [(left, right) for left, right in between if right - left > NARROWEST_GUTTER * min(line.size, 10)]
    return [(-math.inf, line.left), *wide, (line.right, math.inf)]


def _free(gaps: Sequence[tuple[float, float]], left: float, right: float, least: float) -> tuple[float, float] | None:
    shared = ((max(left, start), min(right, end)) for start, end in gaps)
    widest = max(shared, key=lambda gap: gap[1] - gap[0])
    return widest if widest[1] - widest[0] > least else None


def _stretches(lines: Sequence[TextLine], gutter: Gutter) -> Iterator[tuple[int, int]]:
    """Give the stretches along a gutter that may be columns. A file holds a table by rows, and prose by columns."""
    along = lines[gutter.start : gutter.end]
    bands = [(start, end) for start, end in tiers.bands(along) if end - start > 1]
    for start, end in bands:
        is_first = start == bands[0][0]
        # The first column may start higher, and the second end lower.
        while start and along[start - 1].right < gutter.right and _are_close(along[start - 1], along[start]):
            start -= 1
        while end < len(along) and along[end].left > gutter.left and _are_close(along[end - 1], along[end]):
            end += 1
        band = along[start:end]
        if not _is_written_by_side(words_of(band), gutter.left):
            continue
        left, right = _sides(band, gutter)
        near = [*along[max(start - 2, 0) : start], *along[end : end + 2]]
        if len(band) < 8 and right and any(abs(cell.left - right[0].left) < 1 for line in near for cell in line.cells):
            continue  # one row of a table whose cells hold sentences
        is_one_of_few = len(band) > 8 or len(bands) == 1 or len(band) * 2 > len(along)
        are_blocks = all(len(side) > 2 and all(len(line.cells) == 1 for line in side) for side in (left, right))
        is_letterhead = is_first and are_blocks and not _are_level(left, right)
        if is_one_of_few or is_letterhead or (_is_prose(left) and _is_prose(right)):
            yield gutter.start + start, gutter.start + end
    if not bands and len(along) > 3 and all(map(_is_prose, _sides(along, gutter))):
        yield gutter.start, gutter.end


def _are_close(above: TextLine, line: TextLine) -> bool:
    return line.y - above.y < 2 * line.size


def _sides(lines: Sequence[TextLine], gutter: Gutter) -> tuple[list[TextLine], list[TextLine]]:
    words = words_of(lines)
    left, right = ([word for word in words if (word.left < gutter.left) == is_left] for is_left in (True, False))
    return lines_of(left), lines_of(right)


def _is_written_by_side(words: Sequence[PlacedWord], x: float) -> bool:
    sides = [word.left < x for word in sorted(words, key=lambda word: word.order)]
    return sum(before != after for before, after in pairwise(sides)) <= 1 + len(words) // 60


def _are_columns(left: Sequence[TextLine], right: Sequence[TextLine]) -> bool:
    fewer, more = sorted((left, right), key=len)
    if len(fewer) < 2:
        return bool(fewer) and _is_prose(more) and fewer[0].is_wordy and len(fewer[0].cells) == 1
    if _is_prose(left) and _is_prose(right):
        return True
    if is_narrow_prose(left) or is_narrow_prose(right):
        return True
    is_level = _are_level(left, right)
    has_figures = any(
        sum(all(cell.is_figure for cell in line.cells) for line in side) * 2 > len(side) for side in (left, right)
    )
    if has_figures:
        return not is_level and len(fewer) > 8
    if is_level:  # labels and their values, unless it is as long as an index
        widths = [max(line.right for line in side) - min(line.left for line in side) for side in (left, right)]
        return _is_prose(more) if len(more) > 2 * len(fewer) else len(fewer) > 20 and min(widths) > 0.4 * max(widths)
    return len(fewer) > 2 or _is_prose(more)


def _are_level(*sides: Sequence[TextLine]) -> bool:
    fewer, more = sorted(sides, key=len)
    heights = {round(line.y) + off for line in more for off in (-1, 0, 1)}
    return sum(round(line.y) in heights for line in fewer) >= 0.8 * len(fewer)


def _is_prose(lines: Sequence[TextLine]) -> bool:
    """Tell whether most lines fill the column, and sentences go on from one to the next."""
    widest = max((line.width for line in lines), default=0)
    full = [line for line in lines if line.is_wordy and line.width > 0.75 * widest and line.is_one_text]
    going_on = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in lines)
    return len(full) * 2 >= len(lines) > 1 and going_on * 3 >= len(lines)
