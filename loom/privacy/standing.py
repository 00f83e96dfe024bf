"""Define the three answers to "is this private?"."""

from collections.abc import Iterable
from enum import IntEnum


class Standing(IntEnum):
    PUBLIC = 0
    IN_DOUBT = 1  # withheld as well, but no note is moved for it
    PRIVATE = 2


PUBLIC, IN_DOUBT, PRIVATE = Standing


def strictest(standings: Iterable[Standing]) -> Standing:
    """Pick the strictest standing. It stops at the first private one, so put the cheap questions first."""
    found = PUBLIC
    for standing in standings:
        if standing is PRIVATE:
            return standing
        found = max(found, standing)
    return found
