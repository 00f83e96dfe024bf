"""The settings of the calendar."""

import re

from loom.core.settings.values import Field, Given, names, switch, within_a_day

FEED = re.compile(r"(?:https?|webcals?)://(.+)", re.IGNORECASE)


def places(value: str) -> tuple[str, ...]:
    """Addresses and paths, with commas. One that holds a comma stands in double quotes."""
    found = (quoted or plain.strip() for quoted, plain in re.findall(r'\s*"([^"]*)"|([^,\n]+)', value))
    return tuple(dict.fromkeys(filter(None, found)))


def feed_secrets(value: str) -> list[str]:
    """Whoever has a feed's address can read it, under any scheme. So can whoever has the token in it."""
    feeds = [found for place in places(value) if (found := FEED.fullmatch(place))]
    tokens = [token for feed in feeds for token in re.findall(r"(?<=[/=])(?=[\w-]*\d)[\w-]{20,}", feed[1])]
    return [*(feed[0] for feed in feeds), *(feed[1] for feed in feeds), *tokens]


class CalendarSettings(Given):
    calendar = Field(switch, "0", "Switch the calendar on.")
    calendar_ics = Field(
        places, "", "ICS feeds (`webcal://` or `https://`) and files, with commas.", secret_parts=feed_secrets
    )
    calendar_write = Field(switch, "0", "Let Loom propose study blocks, for a Google calendar of its own.")
    calendar_hours = Field(within_a_day, "08:00-20:00", "The part of the day in which free time is looked for.")
    calendar_exam_words = Field(
        names, "exam,exams,midterm,finals,quiz,examen,klausur,prüfung", "The words in a title that make it an exam."
    )
