"""Work out how strong a connection is, and what an insight is worth. Nothing here reads a file or a clock."""

import math
from datetime import datetime
from typing import NamedTuple

DAY = 86_400
TOGETHER_SECONDS = 300
FIRST_STRENGTH, MOST_STRENGTH, STRENGTH_GROWTH, STABILITY_GROWTH = 0.1, 10.0, 1.2, 1.1
MOST_REPEATS = 1000  # a float would overflow in the end, and by now nothing fades within a lifetime
FADING_DAYS = 30
LEVELS = {"low": 0.0, "medium": 0.5, "high": 1.0}
RISING, FALLING, STABLE = "rising", "falling", "stable"
ARCHIVE_DAYS, TRASH_DAYS, LOW_VALUE = 30, 90, 30


class Uses(NamedTuple):
    total: int = 0
    week: int = 0
    month: int = 0
    month_before: int = 0
    last: float | None = None


def days_since(moment: float, now: datetime) -> float:
    """Count spans of 24 hours, whatever the clocks did. A moment in the future gives 0."""
    return max(0.0, now.timestamp() - moment) / DAY


def stability(repeats: int) -> float:
    return STABILITY_GROWTH ** min(repeats, MOST_REPEATS)


def strength(repeats: int, last_met: float, now: datetime) -> float:
    unfaded = min(MOST_STRENGTH, FIRST_STRENGTH * STRENGTH_GROWTH ** min(repeats, MOST_REPEATS))
    return unfaded * math.exp(-days_since(last_met, now) / (FADING_DAYS * math.sqrt(stability(repeats))))


def value(uses: int, most_uses: int, idle_days: float, importance: str, urgency: str, favourite: bool) -> float:
    frequency = math.log1p(uses) / math.log1p(most_uses) if uses else 0.0
    freshness = math.exp(-idle_days / FADING_DAYS)
    relevance = 0.7 * LEVELS[importance] + 0.3 * LEVELS[urgency]
    return 45 * frequency + 25 * freshness + 20 * relevance + (10 if favourite else 0)


def trend(uses: Uses) -> str:
    """Compare this month's uses with last month's. A trend takes two more or fewer, and half as many again."""
    fewer, more = sorted((uses.month, uses.month_before))
    if more - fewer < 2 or more < 1.5 * fewer:
        return STABLE
    return RISING if uses.month == more else FALLING


def is_due_for_archive(idle_days: float, value: float, trend: str) -> bool:
    return idle_days >= ARCHIVE_DAYS and (value < LOW_VALUE or trend == FALLING)
