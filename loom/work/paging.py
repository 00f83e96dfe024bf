"""Take the first part of a long list, of which some entries may be private."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class ShownPart(Generic[T]):
    shown: list[T] = field(default_factory=list)
    more: bool = False  # there is an entry after these that may be shown
    withheld: bool = False  # one was passed over

    def facts(self) -> dict[str, bool]:
        return {"more": self.more, "withheld": self.withheld}


def first_shown(entries: Iterable[T], shows: Callable[[T], bool], limit: int) -> ShownPart[T]:
    """Judge only as many as it takes, since that is the slow part."""
    part = ShownPart[T]()
    for entry in entries:
        if not shows(entry):
            part.withheld = True
        elif len(part.shown) < limit:
            part.shown.append(entry)
        else:
            part.more = True
            break
    return part
