"""Say when the message or event behind a card is."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

from loom.bus.item import moment

FIELDS = ("start", "date", "ts", "updated_at")


def time_in(facts: Mapping[str, object]) -> str:
    """Give the time that a signal names as ISO text, or nothing. A day stays a day, and a time gains no zone."""
    return next(filter(None, (_as_iso(str(facts.get(field, "")).strip()) for field in FIELDS)), "")


def seconds_of(time: str) -> float:
    """Turn ISO text into a number to sort by. With no zone it counts as this machine's."""
    found = moment(time)
    return found.timestamp() if found else 0


def _as_iso(text: str) -> str:
    if re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?", text):
        return datetime.fromtimestamp(float(text), UTC).isoformat(timespec="seconds")
    with suppress(ValueError):
        return date.fromisoformat(text).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(text).isoformat(timespec="seconds")
    with suppress(ValueError, OverflowError):
        # In mail, -0000 is UTC too. Python would read it as no zone.
        return parsedate_to_datetime(text.replace(" -0000", " +0000")).isoformat(timespec="seconds")
    return ""
