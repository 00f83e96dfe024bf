"""Find the one thing that a person means by an id, by the start of an id, or by a name."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from loom.core.errors import NotFound, UsageError
from loom.vault.names import SHORTEST_ID_PREFIX

T = TypeVar("T")
LONGEST_ECHO, MOST_LISTED = 80, 10
BY_ID = attrgetter("id")


def typed_id(text: str) -> str:
    """An id as Loom stores it, from one that was typed or copied out of a file name."""
    return text.strip().lstrip("~").lower()


def with_id(things: Iterable[T], id: str, id_of: Callable[[T], str] = BY_ID) -> list[T]:
    """The things whose id starts with `id`. A start that is too short fits nothing."""
    start = typed_id(id)
    return [each for each in things if id_of(each).startswith(start)] if len(start) >= SHORTEST_ID_PREFIX else []


def only(found: Sequence[T], wanted: str, noun: str, advice: str, *, label: Callable[[T], str] | None = None) -> T:
    """Return the one match, or raise `NotFound` with the `advice` for none and `UsageError` for several.

    The error lists the matches only if it is given a `label`. Give one only when the caller may see all of them.
    """
    echo = repr(wanted.strip()[:LONGEST_ECHO])
    if not found:
        raise NotFound(f"There is no {noun} {echo}. {advice}")
    if len(found) > 1:
        choice = f"one of: {', '.join(map(label, found[:MOST_LISTED]))}" if label else "the whole id"
        raise UsageError(f"More than one {noun} fits {echo}. Give {choice}.")
    return found[0]


def pick(
    things: Iterable[T],
    id: str,
    noun: str,
    advice: str,
    *,
    id_of: Callable[[T], str] = BY_ID,
    label: Callable[[T], str] | None = None,
) -> T:
    """Return the one thing whose id starts with `id`, or raise as `only` does."""
    return only(with_id(things, id, id_of), id, noun, advice, label=label)
