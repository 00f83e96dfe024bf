"""Read the tick boxes that are only drawn, as on a form that was printed to a PDF."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from loom.convert.pdf.glyphs import Box, Direction, PagePicture
from loom.convert.pdf.words import PlacedWord

MOST_SQUARES = 400  # a page with more holds a drawing
EMPTY, TICKED = "☐", "☒"


def tick_boxes(page: Any, squares: Sequence[Box], words: Sequence[PlacedWord], turn: Direction) -> list[PlacedWord]:
    """Make a word of each box. Only an empty one, by a label or in a column, shows that its like are no icons."""
    places = {square: turn.box(square) for square in squares} if len(squares) <= MOST_SQUARES else {}
    labels = {
        square: label
        for square, place in places.items()
        if _stands_alone(place, list(places.values())) and (label := _label(place, words))
    }
    columns = Counter(round(places[square][0]) for square in labels)
    in_a_form = [
        square
        for square, label in labels.items()
        if _distance(places[square], label) < 2 * label.size or columns[round(places[square][0])] > 2
    ]
    if not in_a_form:
        return []
    picture = PagePicture(page, scale=3)
    signs = {square: _sign(picture, square) for square in labels}
    sides = [square[2] - square[0] for square in in_a_form if signs[square] == EMPTY]
    boxes = []
    for square, label in labels.items():
        if signs[square] and any(abs(square[2] - square[0] - side) < 1.5 for side in sides):
            left, _, right, _ = places[square]
            boxes.append(PlacedWord(signs[square], left + 2, right - 2, label.y, label.size, label.order))
    return boxes


def _stands_alone(place: Box, places: Sequence[Box]) -> bool:
    """Tell a box from what is drawn inside one, and from a row of boxes for the letters of a name."""
    left, top, right, bottom = place
    near = (
        each for each in places if each[0] < right + 2 and left - 2 < each[2] and each[1] < bottom and top < each[3]
    )
    for other in near:
        is_inside = left <= (other[0] + other[2]) / 2 <= right
        if not is_inside or (other[2] - other[0], other) > (right - left, place):
            return False
    return True


def _label(place: Box, words: Sequence[PlacedWord]) -> PlacedWord | None:
    """Find the nearest word on a box's line. A box with a word in it is read already, and a bullet is smaller."""
    left, top, right, bottom = place
    level = (word for word in words if word.text and top < word.y - 0.3 * word.size < bottom)
    label = min(level, key=lambda word: _distance(place, word), default=None)
    return label if label and _distance(place, label) > -1 and right - left > 0.65 * label.size else None


def _distance(place: Box, word: PlacedWord) -> float:
    return max(place[0] - word.right, word.left - place[2])


def _sign(picture: PagePicture, square: Box) -> str:
    left, bottom, right, top = square
    inset = 0.24 * (right - left)
    darkest, lightest = picture.shades((left + inset, bottom + inset, right - inset, top - inset))
    if lightest - darkest > 60:
        return TICKED
    has_outline = picture.shades((left - 1, bottom - 1, right + 1, top + 1))[0] < darkest - 30
    return EMPTY if darkest > 225 and has_outline else ""
