"""Bound the time and memory that a base may take, since anyone may have written the note that holds it."""

from time import monotonic

from loom.core.errors import Refused, UsageError

SECONDS, FILES_A_SECOND = 10, 5000  # a large vault gets longer
LARGEST_VALUE = 1_000_000  # characters and list items
LARGE_VALUE, MOST_IN_LARGE_VALUES = 1000, 200_000_000


class Mismatch(UsageError):
    """A value of the wrong type. Other notes may have the right one, so it fails only its own row."""


class Effort:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, monotonic() + seconds
        self._in_large_values = 0

    def seconds_left(self) -> float:
        """Raise once the time is up."""
        left = self._deadline - monotonic()
        if left <= 0:
            raise self.too_slow()
        return left

    def too_slow(self) -> Refused:
        return Refused(f"The base ran for more than {self._seconds:g} seconds, and was stopped. Narrow its filters.")

    def allow(self, size: float) -> None:
        """Account for a value that is about to be made, or has just been."""
        if size > LARGE_VALUE:
            require_room(size)
            self._in_large_values += int(size)
            if self._in_large_values > MOST_IN_LARGE_VALUES:
                raise Refused(f"The base makes more than {MOST_IN_LARGE_VALUES // 10**6} MB, and was stopped.")
            self.seconds_left()


def seconds_for(files: int, least: float | None = None) -> float:
    return (least or SECONDS) + files // FILES_A_SECOND


def require_room(size: float) -> None:
    if size > LARGEST_VALUE:
        raise Refused(f"The base makes a text or a list of more than {LARGEST_VALUE:,} characters, and was stopped.")
