"""Judge a file that is no note. It is private if a private note uses it in any way, or once did."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing, strictest
from loom.vault import files
from loom.vault.canvas import readable_note
from loom.vault.layout import TRASH
from loom.vault.names import has_text
from loom.vault.uses import key_of, names_file, uses_in

if TYPE_CHECKING:
    from loom.index.index import Use
    from loom.privacy.judge import Judge


class TrashedUse(NamedTuple):
    text: str
    file: Path
    is_marked: bool
    at: float  # when it was trashed


def standing(judge: "Judge", path: str) -> Standing:
    """A deleted note may have been made private just before, so its files are in doubt until another uses them."""
    uses = _uses(judge, path)
    users = {use.note: _as_user(judge, use.note) for use in uses if use.ended is None}
    former = list(_former_users(judge, path, uses))
    if PRIVATE in users.values() or any(found is PRIVATE for found, _ in former):
        return PRIVATE
    doubted_since = max((ended for found, ended in former if found is IN_DOUBT), default=0)
    if not doubted_since and IN_DOUBT not in users.values():
        return PUBLIC
    public = (note for note, found in users.items() if found is PUBLIC)
    # A raw note speaks for its original only if the owner had it read since.
    is_vouched = any(note not in judge.stand_ins or _modified(judge, note) > doubted_since > 0 for note in public)
    return PUBLIC if is_vouched else IN_DOUBT


def by_private_use(judge: "Judge", path: str) -> Standing:
    return PRIVATE if standing(judge, path) is PRIVATE else PUBLIC


def is_only_remembered(judge: "Judge", path: str) -> bool:
    """Whether it is private only through a note that has gone, which the vault itself may soon not show."""
    uses = _uses(judge, path)
    is_used_now = any(judge.own(use.note) is PRIVATE for use in uses if use.ended is None)
    return not is_used_now and strictest(found for found, _ in _former_users(judge, path, uses)) is PRIVATE


def _uses(judge: "Judge", path: str) -> list["Use"]:
    return [use for name in _names(judge, path) for use in judge.index.uses_of(name) if _means(judge, use, name, path)]


def _names(judge: "Judge", path: str) -> list[str]:
    """Its path, and those that it had: a rename outside Obsidian leaves the notes with the old one."""
    names = [path]
    for name in names:
        names += {each.path for each in judge.index.departures_to(name)} - set(names)
    return names


def _means(judge: "Judge", use: "Use", name: str, path: str) -> bool:
    """It has the name, and is not plainly a link to another file whose name ends the same."""
    target = re.split(r"""[\[("'<=|]""", use.text)[-1].strip()
    return names_file(use.text, name) and (target and judge.index.resolve(target, use.note)) in (None, "", name, path)


def _as_user(judge: "Judge", note: str) -> Standing:
    return judge.file(note) if note in judge.stand_ins else judge.own(note)


def _former_users(judge: "Judge", path: str, uses: list["Use"]) -> Iterator[tuple[Standing, float]]:
    """The standing of each note that used it and is no longer there, and since when."""
    for use in uses:
        if use.ended is not None:
            yield PRIVATE if use.is_private else judge.former(use.note, use.ended), use.ended
    names, folder = _names(judge, path), judge.vault.root / TRASH
    for name in names:
        for trashed in judge.trashed_uses.get(key_of(name), ()):
            if names_file(trashed.text, name):
                is_private = trashed.is_marked or judge.place(trashed.file.relative_to(folder).as_posix()) is PRIVATE
                yield PRIVATE if is_private else IN_DOUBT if trashed.file.parent == folder else PUBLIC, trashed.at


def uses_in_trash(root: Path) -> dict[str, list[TrashedUse]]:
    """They are filed by `key_of`."""
    found: dict[str, list[TrashedUse]] = {}
    for folder, _, names in os.walk(root / TRASH):
        for file in (Path(folder, name) for name in names if has_text(name)):
            with suppress(OSError, ValueError):
                facts = file.stat()
                for use in _read(file, facts.st_ctime, facts.st_size):
                    found.setdefault(key_of(use.text), []).append(use)
    return found


@lru_cache(maxsize=10_000)
def _read(file: Path, changed: float, size: int) -> list[TrashedUse]:
    note = readable_note(file.name, files.read_start(file))
    return [TrashedUse(text, file, note.marked_private, changed) for text in uses_in(note.text)]


def _modified(judge: "Judge", note: str) -> float:
    try:
        return (judge.vault.root / note).stat().st_mtime
    except OSError:
        return 0
