"""List what is in .trash/, and bring it back."""

import os
import posixpath
import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from loom.changes import disk
from loom.changes import record as records
from loom.changes.record import Change, Record
from loom.core.errors import NotFound, Refused, UsageError
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.edit import Edit, stand_in_for
from loom.vault.layout import TRASH
from loom.vault.names import fold
from loom.vault.vault import Vault


class Trashed(NamedTuple):
    path: str  # where it goes back to
    file: str  # where it is, in .trash/
    since: str
    record: Record | None  # of the change that put it there; none for the owner's own deletions

    def described(self) -> dict[str, str]:
        return {"path": self.path, "file": self.file, "since": self.since}


def in_trash(vault: Vault) -> list[Trashed]:
    """List the files in the trash, newest first."""
    found = {}
    for folder, subfolders, names in os.walk(vault.root / TRASH):
        subfolders[:] = [name for name in subfolders if name[0] != "."]
        for file in (vault.root / folder / name for name in names if name[0] != "."):
            if file.is_file() and not file.is_symlink():
                found[vault.relative(file)] = file.stat().st_ctime  # a rename sets it
    known = _trashed_by_loom(vault, set(found))
    listed = []
    for name in sorted(found, key=found.__getitem__, reverse=True):
        path, record = known.get(name, (name.removeprefix(f"{TRASH}/"), None))
        since = datetime.fromtimestamp(found[name]).astimezone().isoformat(timespec="seconds")
        listed.append(Trashed(path, name, since, record))
    return listed


def _trashed_by_loom(vault: Vault, wanted: set[str]) -> dict[str, tuple[str, Record]]:
    known: dict[str, tuple[str, Record]] = {}
    for record in records.newest_first(vault):
        if len(known) == len(wanted):
            break
        with suppress(Refused, OSError):
            for edit in record.edits if "+++ (trash)" in record.note.text else ():
                for file in disk.trashed_as(vault, edit.path) if edit.after is None and not edit.origin else ():
                    holds = stand_in_for(file) if edit.stands_in else files.read(file)
                    if holds == edit.before and vault.relative(file) in wanted:
                        known.setdefault(vault.relative(file), (edit.path, record))
    return known


def public_in_trash(notes: Gate) -> list[Trashed]:
    """List the public files that Loom put there. Obsidian forgets a file's folder, which may have been private."""
    return [each for each in in_trash(notes.vault) if each.record and _is_public(notes, each, each.record)]


def _is_public(notes: Gate, trashed: Trashed, record: Record) -> bool:
    return not notes.vault.layout.is_bookkeeping(trashed.path) and notes.shows_item(record.note)


def find_trashed(among: list[Trashed], given: str) -> Trashed:
    """Find a file by its place in .trash/, its old path or its name. Of several versions, take the newest."""
    wanted = fold(given.strip().removeprefix("./"))
    for spelling in (
        lambda each: each.file,
        lambda each: each.path,
        lambda each: re.sub(r"\.md$", "", each.path),
        lambda each: posixpath.basename(each.path),
        lambda each: re.sub(r"\.md$", "", posixpath.basename(each.path)),
    ):
        if matches := [each for each in among if fold(spelling(each)) == wanted]:
            if len(paths := sorted({each.path for each in matches})) > 1:
                raise UsageError(f"Several files in the trash have that name: {', '.join(paths[:5])}. Give the path.")
            return matches[0]
    raise NotFound(f"There is no {given!r} in {TRASH}/. `loom restore` lists what there is.")


def restoring(vault: Vault, trashed: Trashed, actor: str, path: str = "") -> Change:
    """Plan the change that brings a file back. If its name has been taken since, it gets another."""
    free = vault.relative(files.free_name(vault.root / vault.layout.existing_case(path or trashed.path)))
    return Change(actor, f"Restore {free}", [Edit.rename(trashed.file, free)])
