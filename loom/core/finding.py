"""One line of the doctor's report."""

from collections.abc import Callable
from typing import NamedTuple

OK, OFF, WARN, FAIL = "ok", "off", "warn", "fail"
PROBE_SECONDS = 8  # how long a check waits for a service


class Finding(NamedTuple):
    level: str
    message: str
    fix: Callable[[], object] | None = None  # may only create folders, tighten modes or install units
