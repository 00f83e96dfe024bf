"""Find the lines that two versions of a text share, in time that grows in step with their length."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

# What difflib may spend, counted in the lines that it looks at.
STEPS_FOR_ANY_TEXT, STEPS_FOR_EACH_LINE = 1_000_000, 10
MOST_ROUNDS = 8

Pair = tuple[int, int]  # the numbers of two equal lines, in the old text and in the new


class _TooSlow(Exception):
    pass


class LineMatcher(SequenceMatcher[str]):
    """difflib's matcher, which is quadratic when there are many edits. Those texts are paired by their rare lines."""

    b2j: dict[str, list[int]]

    def __init__(self, old: Sequence[str], new: Sequence[str], *, skip_common_lines: bool) -> None:
        super().__init__(None, old, new, autojunk=skip_common_lines)
        self._old, self._new = old, new
        self._steps_up_to = [0, *accumulate(1 + len(self.b2j.get(line, ())) for line in old)]
        self._steps_left = STEPS_FOR_ANY_TEXT + STEPS_FOR_EACH_LINE * len(old)

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        self._steps_left -= self._steps_up_to[-1 if ahi is None else ahi] - self._steps_up_to[alo]
        if self._steps_left < 0:
            raise _TooSlow
        return super().find_longest_match(alo, ahi, blo, bhi)

    def get_matching_blocks(self) -> list[Match]:
        try:
            return super().get_matching_blocks()
        except _TooSlow:
            pairs = self._pairs(range(len(self._old)), range(len(self._new)), MOST_ROUNDS)
            return [*_blocks(pairs), Match(len(self._old), len(self._new), 0)]

    def _pairs(self, old: range, new: range, rounds: int) -> Iterator[Pair]:
        """Pair the equal ends and the anchors between them, then do the same between each two anchors."""
        shortest = min(len(old), len(new))
        head = next((at for at in range(shortest) if self._old[old[at]] != self._new[new[at]]), shortest)
        rest = shortest - head
        tail = next((at for at in range(rest) if self._old[old[~at]] != self._new[new[~at]]), rest)
        yield from zip(old[:head], new[:head], strict=True)
        old_at, new_at, old_end, new_end = old.start + head, new.start + head, old.stop - tail, new.stop - tail
        if rounds and tail < rest and (anchors := self._anchors(range(old_at, old_end), range(new_at, new_end))):
            for here, there in anchors:
                if old_at < here and new_at < there:
                    yield from self._pairs(range(old_at, here), range(new_at, there), rounds - 1)
                yield here, there
                old_at, new_at = here + 1, there + 1
            yield from self._pairs(range(old_at, old_end), range(new_at, new_end), rounds - 1)
        yield from zip(range(old_end, old.stop), range(new_end, new.stop), strict=True)

    def _anchors(self, old: range, new: range) -> list[Pair]:
        """Pair the lines that each side has once or, failing that, those that both have equally often."""
        here, there = _places(self._old, old), _places(self._new, new)
        even = [line for line, places in here.items() if len(places) == len(there.get(line, ()))]
        chosen = [line for line in even if len(here[line]) == 1] or even
        return _longest_in_order(sorted(pair for line in chosen for pair in zip(here[line], there[line], strict=True)))


def _places(lines: Sequence[str], among: range) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at in among:
        places[lines[at]].append(at)
    return places


def _longest_in_order(pairs: list[Pair]) -> list[Pair]:
    """Keep as many of the sorted pairs as can be kept with none crossing another."""
    lowest_ends: list[int] = []  # for each length, the lowest new line at which a run of that length ends
    lengths = []
    for _, there in pairs:
        length = bisect_left(lowest_ends, there)
        lowest_ends[length : length + 1] = [there]
        lengths.append(length + 1)
    kept: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(kept):
            kept.append(pair)
    return kept[::-1]


def _blocks(pairs: Iterator[Pair]) -> Iterator[Match]:
    old = new = size = 0
    for here, there in pairs:
        if (here, there) != (old + size, new + size):
            if size:
                yield Match(old, new, size)
            old, new, size = here, there, 0
        size += 1
    if size:
        yield Match(old, new, size)
