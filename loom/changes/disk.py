"""Make one edit on the disk, and tell whether it can be made or has been."""

import os
from collections.abc import Sequence
from pathlib import Path

from loom.changes.scope import require_inside
from loom.core.errors import Conflict
from loom.vault import files
from loom.vault.edit import Edit, stand_in_for
from loom.vault.layout import TRASH
from loom.vault.names import fold, has_text
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault

PRIVATE_TRASH = f"{TRASH}/{PRIVATE_FOLDER}"


def require_all_inside(edits: Sequence[Edit]) -> None:
    for edit in edits:
        require_inside(edit.path)
        if edit.origin:
            require_inside(edit.origin.removeprefix(f"{TRASH}/"))


def contents(vault: Vault, edit: Edit) -> bytes | None:
    """Read the file as it is now, in the form in which the edit has it."""
    return _read(vault.root / edit.path, edit)


def _read(file: Path, edit: Edit) -> bytes | None:
    return stand_in_for(file) if edit.stands_in else files.read(file)


def can_be_made(vault: Vault, edit: Edit) -> bool:
    return _is_only_at(vault, edit.origin, edit.path) if edit.origin else contents(vault, edit) == edit.before


def was_made(vault: Vault, edit: Edit) -> bool:
    from loom.changes.merge import shows_in  # it loads difflib, which a capture does not need

    return _is_only_at(vault, edit.path, edit.origin) if edit.origin else shows_in(edit, contents(vault, edit))


def _is_only_at(vault: Vault, path: str, other: str) -> bool:
    here, there = vault.root / path, vault.root / other
    if fold(path) == fold(other) and here.parent == there.parent:  # where case is ignored, both seem to exist
        return {here.name, there.name}.intersection(files.names_in(here.parent)) == {here.name}
    return here.is_file() and not os.path.lexists(there)


def located(vault: Vault, edit: Edit, among: Sequence[Edit]) -> Edit:
    """Give an edit the name that its file has now, if the same change renames that file."""
    renamed = (each.path for each in among if each.origin == edit.path and was_made(vault, each))
    return edit if edit.origin else edit._replace(path=next(renamed, edit.path))


def opposite(vault: Vault, edit: Edit) -> Edit:
    if edit.is_restore:
        file = vault.root / edit.path
        return Edit(edit.path, files.read(file) if has_text(edit.path) else stand_in_for(file), None)
    return Edit.rename(edit.path, edit.origin) if edit.origin else Edit(edit.path, edit.after, edit.before)


def from_now(vault: Vault, edit: Edit) -> Edit:
    """Redo an edit from the file as it is now. Raises `Conflict` if the two collide."""
    from loom.changes.merge import carried_over

    if not edit.origin:
        return carried_over(edit, contents(vault, edit))
    if not can_be_made(vault, edit):
        what = f"{edit.path} exists now" if (vault.root / edit.origin).exists() else f"{edit.origin} has gone"
        raise Conflict(f"{what}, so Loom changed nothing. Move the file with `loom move`.")
    return edit


def changed_meanwhile(edit: Edit) -> Conflict:
    return Conflict(f"{edit.paths[0]} changed while Loom was working on it, so Loom left it alone. Try again.")


def make(vault: Vault, edit: Edit) -> None:
    file = vault.root / edit.path
    if edit.origin:
        _rename(vault, edit)
    elif edit.before == edit.after and (edit.stands_in or edit.after is None):
        return
    elif edit.after is None:
        if not can_be_made(vault, edit):
            raise changed_meanwhile(edit)
        trash(vault, edit.path)
    elif edit.before is None and (kept := _in_trash(vault, edit)):
        files.move(kept, file)
    elif edit.stands_in:
        raise Conflict(f"{edit.path} is no longer in {TRASH}/, so Loom changed nothing. Fetch it from a backup.")
    elif edit.before is None:
        files.create(file, edit.after)
    elif edit.before != edit.after:
        files.edit(file, edit.after, edit.before)


def _rename(vault: Vault, edit: Edit) -> None:
    if not can_be_made(vault, edit):
        raise changed_meanwhile(edit)
    source, target = vault.root / edit.origin, vault.root / edit.path
    if fold(edit.origin) == fold(edit.path) and target.exists():
        os.rename(source, target)  # the same file, under another case
    else:
        files.move(source, target)


def trash(vault: Vault, path: str) -> None:
    files.move(vault.root / path, files.free_name(vault.root / TRASH / path))


def trashed_as(vault: Vault, path: str) -> list[Path]:
    """The files that `trash` may have made of this path."""
    return [file for folder in (TRASH, PRIVATE_TRASH) for file in files.numbered_like(vault.root / folder / path)]


def seclude_dropped(vault: Vault, edits: Sequence[Edit]) -> None:
    """Move the trash's copy of a file that was taken from drop/ to its private folder, where undo finds it too."""
    for edit in edits:
        if edit.after is None and not edit.origin and vault.layout.holds("drop", edit.path):
            for file in files.numbered_like(vault.root / TRASH / edit.path):
                if _read(file, edit) == edit.before:
                    files.move(file, files.free_name(vault.root / PRIVATE_TRASH / edit.path))


def _in_trash(vault: Vault, edit: Edit) -> Path | None:
    """Find the trashed file that an edit would recreate. Bringing it back keeps its dates, and leaves no twin."""
    return next((file for file in trashed_as(vault, edit.path) if _read(file, edit) == edit.after), None)
