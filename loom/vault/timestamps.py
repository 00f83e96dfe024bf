"""Read a property's timestamp, such as an importer's 2026-03-13T22:20:00Z, on this machine's clock."""

import re
import time
from contextlib import suppress
from datetime import datetime

from loom.core.patterns import compiled_on_use

ZONED = compiled_on_use(r"(\d{4}-?\d\d-?\d\d[T ]\d[\d:.,]+) ?(?:Z|UTC|GMT|(?:UTC|GMT)?([-+]\d\d(?::?\d\d)?))", re.I)
MAY_BE_ZONED = "[0-9][0-9][0-9][0-9]*[0-9][t ][0-9][0-9]*"  # for SQLite's GLOB, in lower case
WINTER, SUMMER = 1_736_899_200, 1_752_537_600


def as_local(value: str) -> str:
    """Give the local day of a timestamp that has a zone, and any other value as it is.

    Midnight sharp keeps its day, since that is how programs write a date that has no time.
    """
    if len(value) > 10 and (found := ZONED.fullmatch(value)):
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.fromisoformat(found[1].upper() + (found[2] or "Z"))
            is_midnight = moment.time() == datetime.min.time()
            return (moment if is_midnight else moment.astimezone()).date().isoformat()
    return value


def local_zone() -> str:
    """Name this machine's zone well enough for a cache to tell that it has changed."""
    return " ".join(f"{clock.tm_zone}{clock.tm_gmtoff}" for clock in map(time.localtime, (WINTER, SUMMER)))
