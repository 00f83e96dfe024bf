"""Define the result of reading a calendar. This imports no parser, so that a query can use it."""

import re
from typing import NamedTuple


def rejoined(data: bytes) -> bytes:
    """Join the lines of a calendar that were folded inside a character."""
    return re.sub(rb"\r?\n[ \t](?=[\x80-\xbf])", b"", data)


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


class Guest(NamedTuple):
    name: str
    address: str
    answer: str  # as the calendar has it, in lower case: needs-action, accepted, declined or tentative

    def __str__(self) -> str:
        return f'"{self.name}" <{self.address}>' if self.name else self.address


class WrittenEvent(NamedTuple):
    """An event or a series as it was written. A time is ISO text in its own zone, or a bare date."""

    uid: str
    replaces: str  # the start of the occurrence that it changes
    start: str
    end: str
    rule: str
    title: str
    location: str
    description: str
    url: str
    status: str
    organizer: Guest | None
    guests: list[Guest]
