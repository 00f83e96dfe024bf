"""Join a page's glyphs into words."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median_low

from loom.convert.pdf import bidi
from loom.convert.pdf.glyphs import Direction, Glyph
from loom.convert.pdf.words import UNKNOWN, UNSPACED, PlacedWord

MOST_LARGE_WORDS = 20
ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
ACCENTS |= {"\u0338": "\u0338", "\u20d7": "\u20d7", "\u20dd": "\u20dd"}  # a stroke, an arrow and a circle


def words_by_turn(glyphs: Sequence[Glyph]) -> dict[Direction, list[PlacedWord]]:
    """Join glyphs into words. The direction that most text runs in comes first."""
    turned: dict[Direction, list[Glyph]] = defaultdict(list)
    has_signs = UNSPACED.search("".join(glyph.text for glyph in glyphs))
    for glyph in _with_downward_text_turned(glyphs) if has_signs else glyphs:
        turned[glyph.style.turn].append(glyph)
    return {turn: _words(turned[turn]) for turn in sorted(turned, key=lambda turn: -len(turned[turn]))}


def without_watermark(words: list[PlacedWord]) -> tuple[list[PlacedWord], list[PlacedWord]]:
    """Set apart the large words that lie across the text, such as DRAFT, so that they split no sentence or row."""
    usual = median_low(word.size for word in words) if words else 0
    large = [word for word in words if word.size > 3 * usual][:MOST_LARGE_WORDS]
    sizes = {mark.size for mark in large if any(_covers(mark, word) for word in words)}
    return [word for word in words if word.size not in sizes], [word for word in words if word.size in sizes]


def _covers(mark: PlacedWord, word: PlacedWord) -> bool:
    is_inside = mark.left < word.left and word.right < mark.right and mark.y - 0.6 * mark.size < word.y < mark.y
    return is_inside and word.size * 3 < mark.size


def _words(glyphs: list[Glyph]) -> list[PlacedWord]:
    letters = "".join(glyph.text for glyph in glyphs)
    if not ACCENTS.keys().isdisjoint(letters):
        glyphs = _with_accents_placed(glyphs)
    if bidi.RIGHT_TO_LEFT.search(letters):
        glyphs = list(_as_drawn(glyphs))
    words: list[PlacedWord] = []
    gaps = [0, 0, *(abs(glyph.left - before.right) for before, glyph in pairwise(glyphs)), 0]
    for at, (text, left, right, _, y, (font, size, _, _), is_spaced, _) in enumerate(glyphs, 1):
        # PDFium misses some spaces. Between widely set letters, the gaps on both sides are as wide.
        if gaps[at] > 0.2 * size and gaps[at] - min(gaps[at - 1], gaps[at + 1]) > 0.18 * size and text.isascii():
            is_spaced = is_spaced or left > glyphs[at - 2].right
        if font.is_extension:
            y += 0.78 * size  # these hang from their origin
        word = words[-1] if words and not is_spaced else None
        is_level = word and abs(y - word.y) < 0.06 * size and abs(size - word.size) < 0.06 * size
        if word and is_level and word.left - 0.3 * size < left < word.right + 0.5 * size and word.text != "√":
            word.text += text
            word.right = max(word.right, right)
            word.ends.append(right)
            word.is_math |= font.is_math
            word.is_mono |= font.is_mono
        elif text.strip():
            word = PlacedWord(
                text, left, right, y, size, len(words), is_spaced, font.is_mono, font.is_bold, font.is_math
            )
            word.ends.append(right)
            words.append(word)
        if word and font.is_extension and text == UNKNOWN:
            word.is_tall = True
    for word in words:
        if not word.text.isascii():  # PDFium gives a letter outside the basic plane in two halves
            word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    # Some programs draw a word twice to make it bold.
    return list({(word.text, round(word.left / 2), round(word.y / 2)): word for word in words}.values())


def _with_accents_placed(glyphs: list[Glyph]) -> list[Glyph]:
    """Join an accent that is drawn by itself, as TeX does, to the letter under it."""
    placed = list(glyphs)
    for at, accent in enumerate(glyphs):
        if accent.text not in ACCENTS:
            continue
        middle, slack = (accent.left + accent.right) / 2, 0.3 * accent.style.size * (accent.text >= "\u0338")
        for near in (at + 1, at - 1, *range(at - 2, at - 60, -1)):  # PDFium may have moved it past a line's rest
            base = placed[near] if 0 <= near < len(placed) else None
            is_under = base and base.text and abs(base.y - accent.y) < 0.6 * accent.style.size
            if base and is_under and base.left - slack < middle < base.right + slack:
                text = unicodedata.normalize("NFC", base.text.replace("ı", "i") + ACCENTS[accent.text])
                text = text.replace("c\u20dd", "©").replace("R\u20dd", "®")
                placed[near] = base._replace(text=text, is_spaced=accent.is_spaced if near > at else base.is_spaced)
                placed[at] = accent._replace(text="")
                break
    return [glyph for glyph in placed if glyph.text]


def _as_drawn(glyphs: Sequence[Glyph]) -> Iterator[Glyph]:
    """Put right-to-left lines back as they stand on the page, since PDFium turns only some of their parts round."""
    lines: list[list[Glyph]] = []
    for glyph in glyphs:
        if not lines or abs(glyph.y - lines[-1][0].y) > (0.7 if _is_leftward(glyph) else 0.2) * glyph.style.size:
            lines.append([])
        lines[-1].append(glyph)
    for line in lines:
        if not any(map(_is_leftward, line)):
            yield from line
            continue
        baseline, edge = median_low(glyph.y for glyph in line), -math.inf
        # The letters of a ligature and their vowel signs share an origin. A sign that has its own joins a neighbour.
        clusters = [list(parts) for _, parts in groupby(line, lambda glyph: glyph.x)]
        bases = [parts for parts in clusters if not all(map(_is_vowel_sign, parts))] or clusters
        for parts in clusters:
            if bases is not clusters and all(map(_is_vowel_sign, parts)):
                base = min(bases, key=lambda base: abs(base[0].left + base[0].right - parts[0].left - parts[0].right))
                base += [part._replace(left=base[0].left, right=base[0].right) for part in parts]
        for parts in sorted(bases, key=lambda parts: min(part.left for part in parts)):
            parts.sort(key=lambda part: (_is_leftward(part) and not _is_vowel_sign(part), part.left))
            text = re.sub("ل([اأإآ])$", r"\1ل", "".join(part.text for part in parts))
            left, right = min(part.left for part in parts), max(part.right for part in parts)
            is_spaced = left - edge > 0.15 * parts[0].style.size
            yield parts[0]._replace(text=text, left=left, right=right, y=baseline, is_spaced=is_spaced)
            edge = max(edge, right)


def _is_leftward(glyph: Glyph) -> bool:
    return bool(bidi.RIGHT_TO_LEFT.match(glyph.text))


def _is_vowel_sign(glyph: Glyph) -> bool:
    return _is_leftward(glyph) and unicodedata.category(glyph.text[0]) == "Mn"


def _with_downward_text_turned(glyphs: Sequence[Glyph]) -> Iterator[Glyph]:
    """Treat upright Chinese or Japanese signs that stand one under another as a line that runs down the page."""
    stacks: list[list[Glyph]] = []
    for above, glyph in pairwise([glyphs[0], *glyphs]):
        step, drift = (glyph.y - above.y) / glyph.style.size, abs(glyph.x - above.x) / glyph.style.size
        if not (0.9 < step < 1.12 and drift < 0.2 and UNSPACED.match(glyph.text)):
            stacks.append([])
        stacks[-1].append(glyph)
    for stack in stacks:
        for glyph in stack:
            if len(stack) > 2 and glyph.style.turn == Direction():
                style = glyph.style._replace(turn=Direction(0, -1))
                glyph = glyph._replace(
                    left=glyph.y - style.size, right=glyph.y, y=-glyph.x, style=style, is_spaced=False
                )
            yield glyph
