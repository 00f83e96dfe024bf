"""Find the straight lines and the small squares that are drawn on a page."""

import ctypes
from itertools import pairwise
from typing import Any, NamedTuple

from loom.convert.pdf.glyphs import Box, Direction
from loom.convert.pdf.words import Rule, Rules

THICKEST_RULE = 3
MOST_SEGMENTS = 2000  # a path with more is a drawing
MOST_SEGMENTS_OF_A_BOX = 120  # a browser draws a circle with about a hundred
SMALLEST_SQUARE, LARGEST_SQUARE = 6, 20


class Drawing(NamedTuple):
    strokes: list[Box]
    squares: list[Box]  # round any small shape that is as wide as it is high


def rules_of(drawing: Drawing, turn: Direction) -> Rules:
    """Find the level and upright lines, be they strokes or thin filled boxes."""
    level, upright = [], []
    for stroke in drawing.strokes:
        left, top, right, bottom = turn.box(stroke)
        if bottom - top <= THICKEST_RULE and right - left > max(2, 2 * (bottom - top)):
            level.append(Rule((top + bottom) / 2, left, right))
        elif right - left <= THICKEST_RULE < bottom - top:
            upright.append(Rule((left + right) / 2, top, bottom))
    return Rules(_joined(level), _joined(upright))


def drawing_of(page: Any) -> Drawing:
    from pypdfium2 import raw

    strokes: list[Box] = []
    squares = []
    x, y, is_filled, is_stroked = ctypes.c_float(), ctypes.c_float(), ctypes.c_int(), ctypes.c_int()
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        if (count := raw.FPDFPath_CountSegments(path)) > MOST_SEGMENTS:
            continue
        raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
        matrix, outer = path.get_matrix(), path
        while outer := outer.container:
            matrix = matrix.multiply(outer.get_matrix())
        shapes: list[list[tuple[float, float]]] = []
        for at in range(count):
            segment = raw.FPDFPath_GetPathSegment(path, at)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if not shapes or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
                shapes.append([])
            shapes[-1].append(matrix.on_point(x.value, y.value))
        for points in shapes:
            if is_stroked:
                strokes += ((*start, *end) for start, end in pairwise(points))
            elif is_filled and len(points) > 3:
                strokes.append(_around(points))
        if 3 < count <= MOST_SEGMENTS_OF_A_BOX:
            left, bottom, right, top = whole = _around([point for points in shapes for point in points])
            if SMALLEST_SQUARE <= right - left <= LARGEST_SQUARE and abs(right - left - top + bottom) < 1:
                squares.append(whole)
    return Drawing(strokes, squares)


def _around(points: list[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Join rules that go on from one another, since a table's are often drawn cell by cell."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules):
        if not tracks or rule.at - tracks[-1][0].at > 1:
            tracks.append([])
        tracks[-1].append(rule)
    joined: list[Rule] = []
    for track in tracks:
        for at, rule in enumerate(sorted(track, key=lambda rule: rule.start)):
            if at and rule.start <= joined[-1].end + 1.5:
                joined[-1] = joined[-1]._replace(end=max(joined[-1].end, rule.end))
            else:
                joined.append(rule._replace(at=track[0].at))
    return joined
