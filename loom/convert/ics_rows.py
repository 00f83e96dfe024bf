"""Define the result of reading a calendar. This imports no parser, so that a query can use it."""

from typing import NamedTuple


class Occurrence(NamedTuple):
    """One occurrence. A time is ISO text: in UTC, with no zone if it floats, or a bare date. The end is left out."""

    start: str
    end: str
    uid: str
    title: str
    is_busy: bool
    is_private: bool
    is_looms: bool = False


class Reading(NamedTuple):
    rows: list[Occurrence]
    problems: list[str]
    name: str = ""
    events: int = 0  # a series is one
    recurring: str = ""  # a calendar of the series alone, from which other years can be worked out
    series_problems: tuple[str, ...] = ()  # these hold only for the years that were asked for
