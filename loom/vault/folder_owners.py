"""Tell Loom's folders from the owner's by what they hold. A name is judged here only until Vault.md settles it."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loom.vault import files
from loom.vault.names import fold, has_text, is_canvas, is_note, name_key

HEAD_BYTES = 8000
JUST_PUT_SECONDS = 24 * 3600
DAY = r"\d{4}-\d\d-\d\d"
WITH_ID = r".* ~[a-z][0-9a-z]{9}\b.*"
PAGE = r"""^loom:[ \t]*["']?page\b"""
STATES = "todo|working|waiting|done|failed"
PART_OF_A_VAULT = r"\[\[|^(tags|aliases|cssclasses):"


class FolderShape(NamedTuple):
    """What one of Loom's folders holds, as patterns for the paths in it."""

    signs: dict[str, str]  # what shows the folder to be in Loom's use, with a pattern for the file's start, if any
    invited: str = ""  # what the docs tell people to put there, though it could be anyone's
    beside: str = ""  # what is Loom's only next to a sign


SHAPES = {
    "inbox": FolderShape({rf"{DAY} \d{{4}} [^/]*\.md": ""}),
    "attachments": FolderShape({}, invited=r"(?i)(?!.*\.(md|canvas)$).*"),
    "builder_inbox": FolderShape({rf"({STATES})/.*": ""}),
    "wiki": FolderShape(
        {r".+/raw/.*|Vault (glossary|overview)\.md": "", r".+\.md": r"^(written-by: loom|kind: checkpoint)"},
        beside=r"checkpoints/.*|.+/(sources|concepts)/.*|([^/]+)/\2\.(md|canvas)",
    ),
    "memory": FolderShape(
        {r"(insights|entities|notes|episodes|said|schemas)/.*|(Profile|Projects|Active schema)\.md": ""}
    ),
    "study": FolderShape({rf"(learners|readiness|anki)/.*|lessons/{DAY} \d{{4}} .*": ""}),
    "life": FolderShape({rf"Budgets\.md|plans/{DAY}\.md|fitness/(log/|training/|Fitness overview).*": ""}),
    "proposals": FolderShape({WITH_ID: r"^id:"}),  # the owner's own note got an id in its name too, if a worker took it
    "queues": FolderShape({r"(questions|tasks|chat-in|to-[a-z]+)/.*": ""}),
    "tasks": FolderShape({WITH_ID: "", r"(todo|working|done)/.*": ""}),
    "schedules": FolderShape({WITH_ID: "", r".*\.md": r"^\W*when\W*:"}, beside=".*"),
    "chats": FolderShape(
        {WITH_ID: "", rf".+/{DAY}[^/]*\.md": r"^\*\*(You|Loom|Forwarded)\*\* \d\d:\d\d", r"[^/]+/voice/.*": ""},
        beside=rf".+/{DAY}[^/]*\.md",
    ),
    "events": FolderShape({r"\d{8}T\d+[^/]*\.jsonl": ""}),
    "history": FolderShape({WITH_ID: ""}),
    "skills": FolderShape({r"[^/]+\.md": r"^(tools|writes):", r"[^/]+/SKILL\.md": ""}, invited=".*"),
    "signals": FolderShape({r"(kept|failed)/.*": ""}, invited="[^/]+"),
}


def paths_in(folder: Path) -> Iterator[str]:
    """The files that Obsidian shows in a folder, however deep."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        prefix = f"{parent}/".removeprefix(f"{folder}/")
        yield from (prefix + name for name in names if name[0] != ".")


def is_empty(place: Path) -> bool:
    return place.is_dir() and not any(paths_in(place))


def is_in_use(name: str, folder: Path) -> bool:
    return any(_is_sign(name, folder, path) for path in paths_in(folder))


def holds_only_expected(name: str, folder: Path) -> bool:
    """Whether all that is in a folder was made by Loom, or put there as the docs say."""
    return folder.is_dir() and not split(name, folder, is_spelt_right=True)[1]


def split(name: str, folder: Path, *, is_spelt_right: bool) -> tuple[list[str], list[str]]:
    """The files in a folder that are for Loom, and those that are the owner's."""
    paths, shape = list(paths_in(folder)), SHAPES[name]
    looms = {path for path in paths if _is_sign(name, folder, path)}
    if is_spelt_right:
        patterns = [shape.invited, shape.beside] if looms else [shape.invited]
        looms.update(path for path in paths if any(re.fullmatch(pattern, path) for pattern in patterns))
    return sorted(looms), [path for path in paths if path not in looms]


def has_looms_records(ops: Path) -> bool:
    """Whether Loom has worked in this folder, for a vault whose Vault.md is lost or not yet synced."""
    names = (name for name in files.names_in(ops) if fold(name).removeprefix("loom-") == "history")
    return starts_like(ops / "Logbook.md", PAGE) or any(is_in_use("history", ops / name) for name in names)


def is_page(file: Path) -> bool:
    """Whether a file is a page of Loom's. One that cannot be read just now, as when iCloud has offloaded it, counts."""
    return _is_blank(file) or (file.is_file() and not _can_be_read(file)) or starts_like(file, PAGE)


def is_event_log(file: Path) -> bool:
    return _is_blank(file) or starts_like(file, r'^\{(?=.*"ts":)(?=.*"actor":)(?=.*"type":)')


def holds_only_dropped(root: Path, name: str) -> bool:
    """Whether each file in a folder has just been put there to be ingested, and is no part of the owner's notes."""
    folder = root / name
    paths = list(paths_in(folder))
    if not folder.is_dir() or any(_is_kept(folder / path) for path in paths):
        return False
    return not (paths and _is_any_linked(root, name, paths))


def starts_like(file: Path, pattern: str) -> bool:
    return bool(re.search(pattern, _head(file), re.MULTILINE | re.IGNORECASE))


def _is_sign(name: str, folder: Path, path: str) -> bool:
    return any(
        re.fullmatch(pattern, path) and (not start or starts_like(folder / path, start))
        for pattern, start in SHAPES[name].signs.items()
    )


def _head(file: Path) -> str:
    """The start of a file as ASCII, without the NUL that UTF-16 has beside each letter."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return stream.read(HEAD_BYTES).decode("ascii", errors="ignore").replace("\0", "")
    return ""


def _can_be_read(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        stream.read(1)
        return True
    return False


def _is_blank(file: Path) -> bool:
    with suppress(OSError):
        return file.is_file() and file.stat().st_size < HEAD_BYTES and not file.read_bytes().strip()
    return False


def _is_kept(file: Path) -> bool:
    if is_canvas(file.name) or file.suffix == ".base" or (is_note(file.name) and starts_like(file, PART_OF_A_VAULT)):
        return True
    try:
        facts = file.lstat()
        # A document that is moved here keeps its old date, but then its folder has a new one.
        put = facts.st_mtime if is_note(file.name) else max(facts.st_mtime, file.parent.stat().st_mtime)
    except FileNotFoundError:
        return False
    return time.time() - min(put, facts.st_ctime) > JUST_PUT_SECONDS


def _is_any_linked(root: Path, folder: str, paths: list[str]) -> bool:
    from loom.vault.links import resolve  # slow to import, and seldom needed here
    from loom.vault.note import readable_note, targets_in

    everything, named = list(paths_in(root)), defaultdict(list)
    for path in everything:
        named[name_key(path)].append(path)
    dropped = {f"{folder}/{path}" for path in paths}
    for source in filter(has_text, everything):
        with suppress(OSError, ValueError):
            targets = targets_in(readable_note(source, files.read_start(root / source)))
            if any(resolve(target, source, named.__getitem__) in dropped for target in targets):
                return True
    return False
