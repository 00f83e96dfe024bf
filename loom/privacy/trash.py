"""Judge what lies in .trash/. Obsidian drops a file's folder when it deletes it, and that may have been private."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from loom.privacy import attachments
from loom.privacy.standing import IN_DOUBT, PRIVATE, Standing, strictest
from loom.vault import files
from loom.vault.canvas import readable_note
from loom.vault.layout import TRASH
from loom.vault.names import digest, has_text
from loom.vault.private_folders import PRIVATE_FOLDER

if TYPE_CHECKING:
    from loom.privacy.judge import Judge


def standing(judge: "Judge", path: str, versions: Collection[str], *, by_loom: bool = False) -> Standing:
    """Judge a file that has gone. It is public only if it lies there with its folder, as Loom puts it, and is so."""
    trash, name = judge.vault.root / TRASH, path.rpartition("/")[2]
    if files.numbered_like(trash / PRIVATE_FOLDER / path):
        return PRIVATE
    if any(of_file(judge, file, name) is PRIVATE for file in files.numbered_like(trash / name)):
        return PRIVATE
    kept = files.numbered_like(trash / path) if by_loom or name != path else []
    if versions and has_text(path):
        kept = [file for file in kept if digest(files.read_start(file)) in versions]
    return strictest(of_file(judge, file, path) for file in kept) if kept else IN_DOUBT


def of_file(judge: "Judge", file: Path, path: str) -> Standing:
    """Judge a trashed file as if it were back at that path."""

    def answer() -> Standing:
        if not has_text(path):
            return max(judge.place(path), attachments.by_private_use(judge, path))
        try:
            return judge.note(readable_note(path, files.read_note(file)))
        except (OSError, ValueError):
            return IN_DOUBT

    return judge.once("trashed", str(file), answer)
