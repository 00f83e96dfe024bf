"""What a feature gives to the day plan. Times are minutes after midnight, by the clock on the wall."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from loom.privacy.gate import Gate
from loom.vault.links import find_links, wikilink
from loom.vault.names import id_for, one_line

Span = tuple[int, int]
USUAL_MINUTES = 30
EVENT = "e"  # starts the key of a line that is gone with its time, and is not moved to a later one


class Wish(NamedTuple):
    """Something to find time for."""

    key: str  # the same on each run, which is how its line in the note is known
    text: str  # Markdown
    minutes: int
    at: int | None = None  # it is then or not at all
    not_before: int = 0


class Fixture(NamedTuple):
    """Something that the plan lists as it is. With no span, it holds for the whole day."""

    key: str
    text: str  # Markdown
    span: Span | None = None
    is_busy: bool = False


@dataclass
class DayDraft:
    """The day that is being planned, to which each source adds."""

    notes: Gate  # the plan goes to a chat, so this shows no private note
    day: date
    may_fetch: bool  # whether a source may ask a service
    most_tasks: int
    fixtures: list[Fixture] = field(default_factory=list)
    wishes: list[Wish] = field(default_factory=list)


class DaySource(NamedTuple):
    """One source of the plan. `add_to` raises `NotFound` if it lacks its input, and what it added before that stays."""

    name: str
    rank: int  # the lowest gets the day's time first
    add_to: Callable[[DayDraft], None]
    has_events: bool = False  # while it fails, the events that the plan already lists are kept


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def key_for(kind: str, *identity: object) -> str:
    """Make the key of a line. `kind` is one letter that no other source uses."""
    return f"{kind}-{id_for(*identity)[:6]}"


def labelled(path: str, label: str) -> str:
    return wikilink(path, one_line(label, 200).replace("<", "‹"))


def linked_notes(notes: Gate, text: str, source: str) -> str:
    """Repeat a text's links for a line that has only its words, so that the line turns private with those notes."""
    paths = (notes.index.resolve(link.target, source) for link in find_links(text))
    return "".join(f" ({wikilink(path, 'note')})" for path in dict.fromkeys(paths) if path)
