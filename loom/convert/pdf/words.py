"""Define what the layout is made of: words and rules, in points, with y growing down the page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from loom.convert.pdf import bidi

UNKNOWN = "\ufffd"  # stands for a glyph whose font does not say which letter it is
CELL_GAP = 0.8  # in font sizes, as are all distances that are multiplied by one
BULLETS = "•◦▪▫■●○‣⁃∙·►➢➤❖◆⚫⬛🞍"
MARKER = re.compile(
    rf"[{BULLETS}*–-]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,5}})\)|(?:\d{{1,3}}|[a-z]|[ivx]{{2,5}})\.|\[\d+\]"
)
# The scripts that put no space between words.
UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
CONTENTS_LINE = re.compile(r"(?:\. ?){4}\w{1,4}$")
SECTION = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})*\.?")
DECIMAL = re.compile(r"\d+[.,]\d\d")
FIGURE = re.compile(
    r"[^\w\s]{0,3} ?(?:[A-Z]{1,2}[$£¥] ?|[A-Z]{3} )?\d[\d.,'’ ]*(?:[eE][-+−]?\d+)? ?(?:[^\w\s]{1,3}|[A-Za-z]{1,3})?"
)


@dataclass(slots=True, eq=False)
class PlacedWord:
    text: str
    left: float
    right: float
    y: float  # of the baseline
    size: float
    order: int  # its place in the file, which is mostly the order of reading
    is_spaced: bool = True  # a space comes before it
    is_mono: bool = False
    is_bold: bool = False
    is_math: bool = False
    is_tall: bool = False  # a bracket or operator that spans several lines of an equation
    ends: list[float] = field(default_factory=list)  # where each letter ends


class Rule(NamedTuple):
    """A straight line. A level one lies at a y and runs along x, and an upright one the other way round."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    level: Sequence[Rule] = ()  # both are sorted
    upright: Sequence[Rule] = ()


class TextLine:
    """Words on one baseline, from left to right."""

    def __init__(self, words: Iterable[PlacedWord]) -> None:
        self.words = sorted(words, key=lambda word: word.left)
        longest = max(
            self.words, key=lambda word: (not word.is_mono, word.right - word.left)
        )  # code is often set smaller
        self.y, self.size = longest.y, longest.size
        self.left, self.right = self.words[0].left, max(word.right for word in self.words)

    @cached_property
    def text(self) -> str:
        parts = [self.words[0].text]
        for before, word in pairwise(self.words):
            gap = (word.left - before.right) / max(word.size, before.size)
            follows_formula = before.is_math and not word.is_math and word.text[:2].isalpha()
            is_apart = gap > 0.15 or (word.is_spaced and (abs(gap) > 0.11 or follows_formula))
            is_apart |= word.left - before.right > 0.25 * min(word.size, before.size)  # a space beside large type
            parts.append(f" {word.text}" if is_apart else word.text)
        return bidi.logical("".join(parts))

    @cached_property
    def cells(self) -> list["TextLine"]:
        """Split the line at gaps that are wider than a space. A list's marker stays with its item."""
        starts = [at for at, gap in enumerate(self._gaps, 1) if gap > CELL_GAP * self.size]
        if starts and CONTENTS_LINE.search(self.text[-40:]):
            return [self]
        first = self.words[0]
        is_led = starts and starts[0] == 1 and self._gaps[0] < 3.5 * self.size
        if is_led and (first.text in BULLETS or not FIGURE.fullmatch(self.words[1].text)):
            is_section = len(starts) == 1 and SECTION.fullmatch(first.text) and ("." in first.text or first.is_bold)
            starts = starts[1:] if is_section or MARKER.fullmatch(first.text) else starts
        return [TextLine(self.words[start:end]) for start, end in pairwise([0, *starts, None])] if starts else [self]

    @property
    def is_one_text(self) -> bool:
        """Tell whether the line has no wide gaps, or has them only because it was justified."""
        if len(self.cells) == 1:
            return True
        usual = median(self._gaps)
        is_even = sum(abs(gap - usual) < 0.08 * self.size for gap in self._gaps) >= max(2, 0.7 * len(self._gaps))
        is_sentence = sum(word.text[0].islower() for word in self.words) * 2 > len(self.words)
        return is_even and is_sentence and max(self._gaps) < min(2.5 * self.size, 3 * usual)

    @cached_property
    def _gaps(self) -> list[float]:
        return [word.left - before.right for before, word in pairwise(self.words)]

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def is_figure(self) -> bool:
        return bool(FIGURE.fullmatch(self.text))

    @property
    def is_wordy(self) -> bool:
        return self.width > 9 * self.size and (len(self.words) >= 4 or len(self.text) > 12 * len(self.words))


def lines_of(words: Iterable[PlacedWord]) -> list[TextLine]:
    groups: list[list[PlacedWord]] = []
    for word in sorted(words, key=lambda word: word.y):
        if not groups or word.y - groups[-1][0].y > 0.35 * min(word.size, groups[-1][0].size):
            groups.append([])
        groups[-1].append(word)
    return [TextLine(group) for group in groups]


def words_of(lines: Iterable[TextLine]) -> list[PlacedWord]:
    return [word for line in lines for word in line.words]


def is_narrow_prose(lines: Sequence[TextLine]) -> bool:
    """Tell a newspaper's justified column, whose few words to a line may stand as far apart as a table's cells."""
    if len(lines) < 4:
        return False
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    full = [line for line in lines if len(line.words) > 1 and line.left < left + 1 and line.right > right - 1]
    if (
        right - left > 18 * lines[0].size
        or len(full) * 2 < len(lines)
        or any(line.words[-1].text[0].isdigit() for line in full[:3])
    ):
        return False
    return (
        sum(line.text[0].islower() for line in lines) >= 0.5 * len(lines)
        and len({len(line.words) for line in lines}) > 1
    )
