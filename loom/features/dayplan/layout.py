"""Fit what is wanted around what is fixed. Times are minutes after midnight, by the clock on the wall."""

from collections.abc import Iterable, Sequence

from loom.work.day_sources import Span, Wish

STEP, BREAK = 5, 10
LONG = 45  # a block of this length gets a break on both sides, if the day has room for it


def lay_out(wishes: Sequence[Wish], busy: Iterable[Span], hours: Span, now: int) -> dict[str, Span]:
    """Place the wishes that have a time, and then each other in the earliest gap. What does not fit is left out."""
    fixed = [span for span in busy if span[0] < span[1]]
    roomy, tight = (_fitted(wishes, fixed, hours, now, pause) for pause in (BREAK, 0))
    return max(roomy, tight, key=lambda placed: [wish.key in placed for wish in wishes])


def overlap(one: Span, other: Span) -> bool:
    return max(one[0], other[0]) < min(one[1], other[1])


def _fitted(wishes: Sequence[Wish], busy: list[Span], hours: Span, now: int, pause: int) -> dict[str, Span]:
    placed: dict[str, Span] = {}
    for wish in sorted(wishes, key=lambda wish: wish.at is None):
        taken = [*busy, *placed.values()]
        if wish.at is None:
            taken = [_padded(span, pause) if max(wish.minutes, span[1] - span[0]) >= LONG else span for span in taken]
            first = max(hours[0], now, wish.not_before)
            edges = sorted({first, *(end for _, end in taken if end > first)})
            starts = [start for edge in edges if (start := edge + -edge % STEP) + wish.minutes <= hours[1]]
        else:
            starts = [wish.at] if wish.at >= now else []
        spans = ((start, start + wish.minutes) for start in starts)
        if free := next((span for span in spans if not any(overlap(span, other) for other in taken)), None):
            placed[wish.key] = free
    return placed


def _padded(span: Span, minutes: int) -> Span:
    return span[0] - minutes, span[1] + minutes
