"""Judge a file that has no mark to go by, from its traces: the notes that use it, the trash, its name and its words."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing, strictest
from loom.vault import files
from loom.vault.layout import TRASH
from loom.vault.likeness import is_like, pair_keys
from loom.vault.names import SYNC_CONFLICT, digest, has_text, name_key
from loom.vault.note import Note, readable_note
from loom.vault.private_folders import PRIVATE_FOLDER, outside_shelter
from loom.vault.uses import key_of, names_file, uses_in

if TYPE_CHECKING:
    from loom.index.index import Use
    from loom.privacy.judge import Judge


# Where the original's name may end: "Diary 2", "Diary (1)", "Diary copy", "Diary - Copy", "Diary-PHONE".
COPY_SUFFIX = re.compile(
    r"(?= \d{1,3}$| ?\([^()]+\)$|(?: -)? (?:copy|kopie|copie|copia)\b|-\w*[^\W\d][\w’' -]*$)", re.I
)
COPY_PREFIX = re.compile(r"copy of ", re.IGNORECASE)
MAY_BE_COPY = re.compile(r" \d|[(-]|cop[yi]|kopie", re.IGNORECASE)  # a quick test that every such name passes


class TrashedUse(NamedTuple):
    text: str
    file: Path
    is_marked: bool
    at: float  # when it was trashed


def attachment_standing(judge: "Judge", path: str) -> Standing:
    """Judge a file that is no note. It is private if a private note uses it in any way, or once did.

    A deleted note may have been made private just before, so its files are in doubt until another uses them.
    """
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
    return PRIVATE if attachment_standing(judge, path) is PRIVATE else PUBLIC


def is_only_remembered(judge: "Judge", path: str) -> bool:
    """Whether it is private only through a note that has gone, which the vault itself may soon not show."""
    uses = _uses(judge, path)
    is_used_now = any(judge.own(use.note) is PRIVATE for use in uses if use.ended is None)
    return not is_used_now and strictest(found for found, _ in _former_users(judge, path, uses)) is PRIVATE


def _uses(judge: "Judge", path: str) -> list["Use"]:
    return [
        use
        for name in _present_and_former_paths(judge, path)
        for use in judge.index.uses_of(name)
        if _means(judge, use, name, path)
    ]


def _present_and_former_paths(judge: "Judge", path: str) -> list[str]:
    """Its path, and those that it had: a rename outside Obsidian leaves the notes with the old one."""
    names = [path]
    for name in names:
        names += {each.path for each in judge.index.departures_to(name)} - set(names)
    return names


def _means(judge: "Judge", use: "Use", name: str, path: str) -> bool:
    """Whether a use means this file: it has the name, and is not plainly a link to another whose name ends the same."""
    target = re.split(r"""[\[("'<=|]""", use.text)[-1].strip()
    return names_file(use.text, name) and (target and judge.index.resolve(target, use.note)) in (None, "", name, path)


def _as_user(judge: "Judge", note: str) -> Standing:
    return judge.file(note) if note in judge.stand_ins else judge.own(note)


def _former_users(judge: "Judge", path: str, uses: list["Use"]) -> Iterator[tuple[Standing, float]]:
    """The standing of each note that used it and is no longer there, and since when."""
    for use in uses:
        if use.ended is not None:
            yield PRIVATE if use.is_private else judge.former(use.note, use.ended), use.ended
    names, folder = _present_and_former_paths(judge, path), judge.vault.root / TRASH
    for name in names:
        for trashed in judge.trashed_uses.get(key_of(name), ()):
            if names_file(trashed.text, name):
                is_private = trashed.is_marked or judge.place(trashed.file.relative_to(folder).as_posix()) is PRIVATE
                yield PRIVATE if is_private else IN_DOUBT if trashed.file.parent == folder else PUBLIC, trashed.at


def uses_in_trash(root: Path) -> dict[str, list[TrashedUse]]:
    """The uses of files by the notes in the trash, by their `key_of`."""
    found: dict[str, list[TrashedUse]] = {}
    for folder, _, names in os.walk(root / TRASH):
        for file in (Path(folder, name) for name in names if has_text(name)):
            with suppress(OSError, ValueError):
                facts = file.stat()
                for use in _trashed_uses_in(file, facts.st_ctime, facts.st_size):
                    found.setdefault(key_of(use.text), []).append(use)
    return found


@lru_cache(maxsize=10_000)
def _trashed_uses_in(file: Path, changed: float, size: int) -> list[TrashedUse]:
    note = readable_note(file.name, files.read_start(file))
    return [TrashedUse(text, file, note.marked_private, changed) for text in uses_in(note.text)]


def _modified(judge: "Judge", note: str) -> float:
    try:
        return (judge.vault.root / note).stat().st_mtime
    except OSError:
        return 0


def trash_standing(judge: "Judge", path: str, versions: Collection[str], *, by_loom: bool = False) -> Standing:
    """Judge a file that has gone, by the trash. Obsidian drops a file's folder there, and that may have been private.

    It is public only if it lies there with its folder, as Loom puts it, and is so.
    """
    name = path.rpartition("/")[2]
    if judge.trashed_as(f"{PRIVATE_FOLDER}/{path}"):
        return PRIVATE
    if any(trashed_file_standing(judge, file, name) is PRIVATE for file in judge.trashed_as(name)):
        return PRIVATE
    kept = judge.trashed_as(path) if by_loom or name != path else []
    if versions and has_text(path):
        kept = [file for file in kept if digest(files.read_start(file)) in versions]
    return strictest(trashed_file_standing(judge, file, path) for file in kept) if kept else IN_DOUBT


def trashed_file_standing(judge: "Judge", file: Path, path: str) -> Standing:
    """Judge a trashed file as if it were back at that path."""

    def answer() -> Standing:
        if not has_text(path):
            return max(judge.place(path), by_private_use(judge, path))
        try:
            return judge.note(readable_note(path, judge.read_trashed(file)))
        except (OSError, ValueError):
            return IN_DOUBT

    return judge.once("trashed", str(file), answer)


def may_be_copy(path: str) -> bool:
    return bool(SYNC_CONFLICT.search(path)) or any(_originals(path))


def names_of_originals(path: str) -> list[str]:
    """Give the `name_key` of each file that this one may be a copy of, judging by its name."""
    return [*map(name_key, _originals(path))] if MAY_BE_COPY.search(path.rpartition("/")[2]) else []


def copy_standing(judge: "Judge", path: str) -> Standing:
    """Judge a copy that a sync tool may have made before its original was marked private.

    A name that says "conflict" is enough. Any other name counts only with the contents.
    """
    if SYNC_CONFLICT.search(path):
        original = re.sub(r" *\0[^/.]*", "", SYNC_CONFLICT.sub("\0", path))
        return min(judge.file(original), IN_DOUBT)
    for original in _originals(path):
        left = judge.departures_from(original)
        if any(each.was_private and not each.went_to and judge.index.may_be_copy_of(path, each) for each in left):
            return IN_DOUBT
        for other in {*judge.index.named(name_key(original)), *(each.went_to for each in left if each.went_to)}:
            if (
                other != path
                and judge.exists(other)
                and judge.own(other) is PRIVATE
                and _is_copy_of(judge, path, other)
            ):
                return IN_DOUBT
    return PUBLIC


def _originals(path: str) -> Iterator[str]:
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    stems = [stem[: found.start()] for found in COPY_SUFFIX.finditer(stem) if found.start()]
    if COPY_PREFIX.match(stem):
        stems.append(COPY_PREFIX.sub("", stem, count=1))
    return (posixpath.join(folder, each + ending) for each in stems)


def _is_copy_of(judge: "Judge", path: str, other: str) -> bool:
    """Whether a file is like another: a note by its words, and any other file by its size."""
    try:
        if not has_text(path):
            return len({(judge.vault.root / each).stat().st_size for each in (path, other)}) == 1
        copy, original = judge.read(path), judge.read(other)
    except (OSError, ValueError):
        return True
    if not copy or not original:
        return False
    if len(copy.body.split(maxsplit=1)) < 2:
        return copy.body.strip() in original.text.split()
    return is_like(copy.body, pair_keys(original.text))


class WordFinder:
    """Finds where some words stand now, since a new note can take an old one's name unseen."""

    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._of: dict[str, str] = {}
        self._lines = cache(lambda path: frozenset(self._text(path).splitlines()))

    def stand_in(self, path: str, words: str) -> bool:
        if path not in self._of:
            self._of[path] = _spaced(self._text(path))
        return _spaced(words) in self._of[path]

    def are_private(self, words: str) -> bool:
        return _spaced(words) in self._private

    def went_private(self, path: str, version: bytes) -> bool:
        """Whether most of an earlier version has left a note, and its longest lines lead to a private one."""
        lines = set(Note(path, version).body.splitlines())
        lost = sorted(filter(str.strip, lines - self._lines(path)), key=lambda line: (-len(line), line))
        return sum(map(len, lost)) * 2 > sum(map(len, lines)) and any(map(self.are_private, lost[:3]))

    def _text(self, path: str) -> str:
        with suppress(OSError, ValueError):
            if has_text(path) and (note := self._judge.read(path)):
                return note.text
        return ""

    @cached_property
    def _private(self) -> str:
        """What the owner wrote in private notes. Loom's own text is left out, since it quotes public ones."""
        vault, index = self._judge.vault, self._judge.index
        paths = {*index.marked_private(), *filter(vault.in_private_folder, index.notes())}
        return _spaced(" ".join(index.owners_text(path) for path in paths if outside_shelter(vault, path) == path))


def _spaced(text: str) -> str:
    return " ".join(text.split())
