"""Settle the copies of a queue item that sync and restored backups leave. Two files with one id are one item."""

from collections.abc import Sequence

from loom.bus.item import Item, with_plain_headings
from loom.bus.queue import Queue
from loom.vault import boxes, files
from loom.vault.layout import TRASH
from loom.vault.names import stem


def settle(queue: Queue, copies: Sequence[Item]) -> list[str]:
    """Keep the copy that has gone furthest, and put the others away. Returns what the owner should be told."""
    with queue.hold(copies[0]):
        first, *rest = sorted(copies, key=queue.progress_of, reverse=True)
        for other in rest:
            if _stage(other) == _stage(first) and _only_adds_to(other, first):
                first = other
        others = [each for each in copies if each is not first]
        told = [put_away(queue, each, has_own_words=not _lines(each) <= _lines(first)) for each in others]
    return list(filter(None, told))


def put_away(queue: Queue, copy: Item, *, has_own_words: bool) -> str:
    """Trash a copy, or leave one with words of its own in sight, under a name that no queue takes."""
    vault = queue.vault
    file = vault.root / copy.path
    if not has_own_words:
        files.move(file, files.free_name(vault.root / TRASH / copy.path))
        return ""
    name = stem(copy.path).encode(errors="replace")[:220].decode(errors="ignore")
    aside = files.free_name(file.with_name(f"{name} (conflicted copy).md"))
    files.move(file, aside)
    return (
        f"{vault.relative(aside)} is a copy of {copy.id} with other words in it, so Loom does not act on it. "
        "Move the words to the original, or to a new note."
    )


def _stage(item: Item) -> tuple[int, str]:
    return len(item.sections), item.state


def _only_adds_to(item: Item, other: Item) -> bool:
    """Tell whether a copy has all that the other has, and a line or a tick more."""
    return _lines(other) | _ticks(other) < _lines(item) | _ticks(item)


def _ticks(item: Item) -> set[str]:
    return {f"[x] {box.label}" for line in item.note.body.splitlines() if (box := boxes.box_in(line)) and box.mark}


def _lines(item: Item) -> set[str]:
    """Collect the body's lines, ignoring their spacing and their ticks."""
    lines = set()
    for line in with_plain_headings(item.note.body).splitlines():
        box = boxes.box_in(line)
        lines.add(box.label if box else boxes.plainly_spaced(line))
    return lines - {""}
