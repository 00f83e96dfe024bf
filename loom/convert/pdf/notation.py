"""Write out what only position says: superscripts, subscripts, fractions, roots and words that are struck out."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from loom.convert.looks import without_ornaments
from loom.convert.pdf.words import UNKNOWN, PlacedWord, Rule, Rules, TextLine, lines_of

SQUARE = 12  # points; the side of the squares by which neighbours are looked up
LONGEST_BAR = 250
UNDERLINED = {"<": "≤", ">": "≥", "+": "±"}  # as people type them
OPERATORS = re.compile("[∑∏∫√⎛-⎭]")
PLAIN_WORD = re.compile(r"(?!(?:sin|cos|tan|log|exp|lim|max|min|arg|det|sup|inf|var|cov)\b)[^\W\d_]{3,}", re.I)


def with_notation(words: list[PlacedWord], rules: Rules) -> list[PlacedWord]:
    words = sorted(words, key=lambda word: word.y)
    heights = [word.y for word in words]
    bars = (rule for rule in rules.level if not _is_border(rule, rules.upright))
    for bar in sorted(bars, key=lambda rule: rule.end - rule.start):  # an inner fraction comes before the outer one
        near = words[bisect_left(heights, bar.at - 16) : bisect_left(heights, bar.at + 20)]
        near = [word for word in near if word.text and bar.start - 12 < word.right and word.left < bar.end + 12]
        if near and (bar.end - bar.start > LONGEST_BAR or not (_read_root(bar, near) or _read_fraction(bar, near))):
            _read_stroke(bar, near)
    return _with_scripts([word for word in words if word.text])


def _is_border(rule: Rule, upright: Sequence[Rule]) -> bool:
    near = upright[bisect_left(upright, (rule.start - 2,)) : bisect_left(upright, (rule.start + 2,))]
    return any(side.start - 2 < rule.at < side.end + 2 for side in near)


def _along(bar: Rule, words: Iterable[PlacedWord], highest: float, lowest: float) -> list[PlacedWord]:
    """List the words within a bar's length whose baseline is this far below it."""
    inside = (word for word in words if bar.start - 1.5 < word.left and word.right < bar.end + 0.2 * word.size + 1)
    return [word for word in inside if highest * word.size < word.y - bar.at < lowest * word.size]


def _read_root(bar: Rule, near: Sequence[PlacedWord]) -> bool:
    sign = next((word for word in near if word.text == "√" and abs(word.right - bar.start) < 2), None)
    under = _along(bar, near, 0.3, 1.7) if sign else []
    if not sign or not under:
        return False
    sign.y, sign.right = max(under, key=lambda word: word.size).y, bar.end
    sign.text = f"√({_taken(under)})"
    return True


def _read_fraction(bar: Rule, near: Sequence[PlacedWord]) -> bool:
    over, under = _along(bar, near, -1.4, -0.1), _along(bar, near, 0.4, 1.7)
    if not over or not under:
        return False
    top, bottom, orders = TextLine(over), TextLine(under), [word.order for word in (*over, *under)]
    # An underlined sum has the same shape, but no text goes on from the height of its line.
    beside = [word for word in near if word.order not in orders and 0.1 < (word.y - bar.at) / word.size < 0.45]
    beside = [word for word in beside if max(bar.start - word.right, word.left - bar.end) < 0.6 * word.size]
    if len(top.cells) + len(bottom.cells) > 2 or max(orders) - min(orders) > 3 * len(orders):
        return False
    is_centred = all(abs(part.left + part.right - bar.start - bar.end) < part.size for part in (top, bottom))
    is_filled = max(top.width, bottom.width) > bar.end - bar.start - 0.7 * top.size
    if not (beside and is_centred and is_filled):
        return False
    whole, parts = over[0], [_taken(over), _taken(under)]
    text = "/".join(part if re.fullmatch(r"[\d.]+|\w", part) else f"({part})" for part in parts)
    whole.text = text if re.fullmatch(r"\d+/\d+", text) else f"({text})"
    # The narrower box leaves a space on each side, so that 3 and a half is not 31/2.
    whole.left, whole.right, whole.y, whole.size = bar.start + 1, bar.end - 1, beside[0].y, beside[0].size
    whole.is_spaced = whole.is_math = True
    return True


def _taken(words: Sequence[PlacedWord]) -> str:
    """Give the text of these words, and empty them."""
    lines = lines_of(_with_scripts([replace(word) for word in words]))
    for word in words:
        word.text = ""
    return lines[0].text if len(lines) == 1 else UNKNOWN


def _read_stroke(bar: Rule, near: Sequence[PlacedWord]) -> None:
    """Read a line that follows a word, runs through words, or lies over or under a symbol."""
    for before in near:  # TeX draws an underscore as a rule
        is_short = bar.end - bar.start < 0.7 * before.size
        if (
            is_short
            and abs(bar.at - before.y) < 0.15 * before.size
            and 0 <= bar.start - before.right < 0.15 * before.size
        ):
            before.text, before.right = f"{before.text}_", bar.end + 0.1 * before.size
            return
    for word in near:
        is_under = word.text[0] in UNDERLINED and -0.25 * word.size < word.y - bar.at < 0
        if is_under and abs(word.left - bar.start) < 1 and abs(word.ends[0] - bar.end) < 1:
            word.text = UNDERLINED[word.text[0]] + word.text[1:]
    _strike(bar, [word for word in near if 0.18 * word.size < word.y - bar.at < 0.45 * word.size])
    if (words := _along(bar, near, 0.5, 0.95)) and words[0].is_math:
        line = TextLine(words)
        if len(line.text) == 1 and line.width >= bar.end - bar.start - 0.7 * line.size:
            words[0].text += "\u0304"


def _strike(bar: Rule, level: Sequence[PlacedWord]) -> None:
    """Mark what a line runs through. It may start or end inside a word, as in an old price that touches the new one."""
    struck = sorted(((word, *part) for word in level if (part := _struck_part(bar, word))), key=lambda s: s[0].left)
    if not struck:
        return
    (first, start, _), (last, _, end) = struck[0], struck[-1]
    left = first.ends[start - 1] if start else first.left
    right = last.ends[end - 1] if end < len(last.text) else last.right
    if right - left >= bar.end - bar.start - 0.7 * first.size:
        for word, at, x in ((last, end, right), (first, start, left)):
            word.text, word.ends = f"{word.text[:at]}~~{word.text[at:]}", [*word.ends[:at], x, x, *word.ends[at:]]


def _struck_part(bar: Rule, word: PlacedWord) -> tuple[int, int] | None:
    if bar.start - 1.5 < word.left and word.right < bar.end + 0.2 * word.size + 1:
        return 0, len(word.text)
    if len(word.ends) != len(word.text) or word.right < bar.start or word.left > bar.end:
        return None
    edges = [word.left, *word.ends]
    start, end = (min(range(len(edges)), key=lambda at: abs(edges[at] - x)) for x in (bar.start, bar.end))
    fits = (start == 0 or abs(edges[start] - bar.start) < 1) and (
        end == len(word.text) or abs(edges[end] - bar.end) < 1
    )
    return (start, end) if fits and end - start > 1 else None


class _Host:
    """A word, and the scripts that were found for it."""

    def __init__(self, word: PlacedWord) -> None:
        self.word = word
        self.ends = {"sub": word.right, "sup": word.right}
        self.scripts: dict[str, list[PlacedWord]] = {}

    def finish(self) -> None:
        self.word.text += "".join(
            f"<{tag}>{TextLine(words).text}</{tag}>" for tag, words in sorted(self.scripts.items())
        )
        if self.scripts:
            self.word.text = without_ornaments(self.word.text)
        self.word.right, self.scripts = max(self.ends.values()), {}


def _with_scripts(words: list[PlacedWord]) -> list[PlacedWord]:
    """Join each raised or lowered word to the one that it touches. The file may hold them far apart."""
    hosts = {word: _Host(word) for word in words}
    ending: dict[tuple[int, int], list[_Host]] = defaultdict(list)
    starting: dict[tuple[int, int], list[_Host]] = defaultdict(list)
    for word, host in hosts.items():
        ending[_square(word.right, word.y)].append(host)
        starting[_square(word.left, word.y)].append(host)
    for word in sorted(words, key=lambda word: (round(word.size, 1), word.left)):  # a script's own scripts first
        hosts[word].finish()
        fits = [
            (abs(gap), tag, host)
            for host in _around(ending, word.left, word.y)
            if host.word.y != word.y and host.word in hosts and (tag := _script(word, host.word))
            if -0.3
            < (gap := (word.left - host.ends[tag]) / host.word.size)
            < (0.35 if _is_small(word, host.word) else 0.1)
        ]
        gap, tag, before = min(fits, key=lambda fit: fit[0], default=(1, "", None))
        after = _led_by(word, (host.word for host in _around(starting, word.right, word.y) if host.word in hosts))
        if after and (not before or gap > max(0.18, (after.left - word.right) / after.size)):
            tag = _script(word, after) or ""
            word.text, word.y, word.size = f"<{tag}>{word.text}</{tag}>", after.y, after.size
        elif before:
            before.scripts.setdefault(tag, []).append(hosts.pop(word).word)
            before.ends[tag] = word.right
            ending[_square(word.right, before.word.y)].append(before)
    for host in hosts.values():
        host.finish()
    return list(hosts)


def _led_by(word: PlacedWord, near: Iterable[PlacedWord]) -> PlacedWord | None:
    """Find the word that this one stands before, as a footnote's number or an isotope's mass does."""
    for after in near if len(word.text) < 5 else ():
        if _is_small(word, after) and -0.2 < (after.left - word.right) / after.size < 0.6 and _script(word, after):
            return after
    return None


def _is_small(word: PlacedWord, base: PlacedWord) -> bool:
    return word.size < 0.92 * base.size


def _script(word: PlacedWord, base: PlacedWord) -> str | None:
    rise = (base.y - word.y) / base.size
    if not 0.4 * base.size < word.size < 1.02 * base.size or base.is_tall or word.is_tall:
        return None
    if _is_small(word, base):
        return "sup" if 0.15 < rise < 0.8 else "sub" if -0.5 < rise < -0.07 else None
    if word.text.lstrip("-−").isdigit() and len(word.text) < 4:
        return "sup" if 0.25 < rise < 0.6 else "sub" if -0.4 < rise < -0.15 and base.text[-1].isalpha() else None
    return None


def _square(x: float, y: float) -> tuple[int, int]:
    return int(x // SQUARE), int(y // SQUARE)


def _around(squares: dict[tuple[int, int], list[_Host]], x: float, y: float) -> Iterator[_Host]:
    column, row = _square(x - SQUARE / 2, y)
    for across in (column, column + 1):
        for down in (row - 1, row, row + 1):
            yield from squares.get((across, down), ())


def equation_end(lines: Sequence[TextLine], start: int) -> int:
    """Find where an equation ends that starts at this line and has parts above one another. With none, give `start`."""
    end, is_stacked, is_math = start, False, False
    while end < len(lines) and _may_be_formula(line := lines[end]):
        step = (line.y - lines[end - 1].y) / max(line.size, lines[end - 1].size)
        is_tall = any(word.is_tall for word in line.words)
        if end > start and step > (1.7 if is_stacked or is_tall else 0.95):
            break
        is_stacked |= is_tall or end > start
        is_math |= any(word.is_math or OPERATORS.search(word.text) for word in line.words)
        end += 1
    return end if is_stacked and is_math else start


def _may_be_formula(line: TextLine) -> bool:
    plain = sum(bool(not word.is_math and PLAIN_WORD.match(word.text)) for word in line.words)
    return plain == 0 or (plain < 4 and sum(word.is_math for word in line.words) > plain)
