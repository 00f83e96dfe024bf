"""Write a time in a format of Moment.js, which Obsidian uses for daily notes, templates and bases."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta

from loom.when import MONTHS, WEEKDAYS


def _weekday(wall: datetime) -> int:
    return wall.isoweekday() % 7


def _week_from_sunday(wall: datetime) -> tuple[int, int]:
    """Give the year and the week as in the United States, where week 1 holds 1 January."""
    saturday = wall + timedelta(days=6 - _weekday(wall))
    return saturday.year, (saturday.timetuple().tm_yday + 6) // 7


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


# A token's length is the width that its figures are padded to, and an `o` after it makes an ordinal.
FIGURES: dict[str, Callable[[datetime], int]] = {
    "YYYY Y y": lambda wall: wall.year,
    "YY": lambda wall: wall.year % 100,
    "Q Qo": lambda wall: (wall.month + 2) // 3,
    "M MM Mo": lambda wall: wall.month,
    "D DD Do": lambda wall: wall.day,
    "d e do": _weekday,
    "E": datetime.isoweekday,
    "w ww wo": lambda wall: _week_from_sunday(wall)[1],
    "gggg": lambda wall: _week_from_sunday(wall)[0],
    "gg": lambda wall: _week_from_sunday(wall)[0] % 100,
    "W WW Wo": lambda wall: wall.isocalendar().week,
    "GGGG": lambda wall: wall.isocalendar().year,
    "GG": lambda wall: wall.isocalendar().year % 100,
    "H HH": lambda wall: wall.hour,
    "h hh": lambda wall: wall.hour % 12 or 12,
    "k kk": lambda wall: wall.hour or 24,
    "m mm": lambda wall: wall.minute,
    "s ss": lambda wall: wall.second,
    "S": lambda wall: wall.microsecond // 100_000,
    "SS": lambda wall: wall.microsecond // 10_000,
    "SSS": lambda wall: wall.microsecond // 1000,
    "X": lambda wall: math.floor(wall.timestamp()),
    "x": lambda wall: round(wall.timestamp() * 1000),
}
FIGURE_OF = {token: figure for tokens, figure in FIGURES.items() for token in tokens.split()}
WORDS: dict[str, Callable[[datetime], str]] = {
    "MMMM": lambda wall: MONTHS[wall.month - 1].title(),
    "MMM": lambda wall: MONTHS[wall.month - 1].title()[:3],
    "dddd": lambda wall: WEEKDAYS[wall.weekday()].title(),
    "ddd": lambda wall: WEEKDAYS[wall.weekday()].title()[:3],
    "dd": lambda wall: WEEKDAYS[wall.weekday()].title()[:2],
    "DDDD": lambda wall: f"{wall:%j}",
    "DDD": lambda wall: f"{wall:%j}".lstrip("0"),
    "DDDo": lambda wall: _ordinal(wall.timetuple().tm_yday),
    "A": lambda wall: "AM" if wall.hour < 12 else "PM",
    "a": lambda wall: "am" if wall.hour < 12 else "pm",
    "ZZ": lambda wall: f"{wall.astimezone():%z}"[:5],
    "Z": lambda wall: re.sub(r"(...)(..).*", r"\1:\2", f"{wall.astimezone():%z}"),
}
PRESETS = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "l": "M/D/YYYY",
    "LL": "MMMM D, YYYY",
    "ll": "MMM D, YYYY",
    "LLL": "MMMM D, YYYY h:mm A",
    "lll": "MMM D, YYYY h:mm A",
    "LLLL": "dddd, MMMM D, YYYY h:mm A",
    "llll": "ddd, MMM D, YYYY h:mm A",
}
TOKEN = r"\[([^\[\]]*+)\]|\\(.)|" + "|".join(sorted([*FIGURE_OF, *WORDS, *PRESETS], key=len, reverse=True))


def formatted(wall: datetime, pattern: str) -> str:
    def filled(found: re.Match[str]) -> str:
        token = found[0]
        if found.lastindex:
            return found[found.lastindex]
        if token in PRESETS:
            return formatted(wall, PRESETS[token])
        if token in WORDS:
            return WORDS[token](wall)
        figure = FIGURE_OF[token](wall)
        return _ordinal(figure) if token.endswith("o") else f"{figure:0{len(token)}}"

    return re.sub(TOKEN, filled, pattern)
