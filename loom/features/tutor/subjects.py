"""Work out what a subject's name stands for: a wiki cluster, a folder, a tag, a note, or what search finds."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from loom.core.errors import NotFound, UsageError
from loom.features.tutor import learner
from loom.features.wiki.clusters import public_clusters
from loom.privacy.gate import Gate
from loom.vault.names import fold, is_under, name_key, one_line, stem

LONGEST_NAME = 200
MOST_FOUND = 12


class Subject(NamedTuple):
    name: str  # of its learner note
    asked: str  # words that find it again
    paths: list[str]


def file_name(text: str) -> str:
    """Make a file name. Unlike `safe_name`, it tells C, C++ and C# apart."""
    text = re.sub(r"(?<=\w)#", "♯", unicodedata.normalize("NFC", text)).replace("/", " - ")
    name = one_line(re.sub(r'[\\:*?"<>|#^\[\]%`\x00-\x1f]', " ", text), 70).strip(". …")
    return name.encode(errors="replace")[:150].decode(errors="ignore").strip() or "Subject"


def name_of(notes: Gate, path: str) -> str:
    """Name a subject after a note. Its folders are added if another note has the same name."""
    twins = [each for each in notes.index.named(name_key(path)) if not is_under(each, notes.vault.layout["study"])]
    return file_name(posixpath.splitext(path)[0] if twins[1:] else stem(path))


def note_called(notes: Gate, asked: str) -> str:
    """Find the note that a name means, passing over the learner note that has the same name."""
    named = _shown(notes, notes.index.named(name_key(asked))) if "/" not in asked else []
    return _only_one(asked, named) if named else asked


def find_subject(notes: Gate, asked: str) -> Subject:
    asked = asked.strip().rstrip("/")
    if not re.search(r"\w", asked) or len(asked) > LONGEST_NAME:
        raise UsageError(f"Name a subject in up to {LONGEST_NAME} characters: a cluster, folder, tag, note or topic.")
    notes.require_open()
    name, paths = _named(notes, asked) or (file_name(asked), [])
    name = next((each for each in learner.subjects(notes.vault) if fold(each) == fold(name)), name)
    studied = [topic.source for topic in learner.topics_of(notes, name) if topic.source]
    if not paths:
        paths = [match.hit.path for match in notes.search(asked, MOST_FOUND) if match.is_to_the_point]
    if not (paths := _shown(notes, [*paths, *studied])):
        raise NotFound(
            f"No note that a model may read is about {asked!r}. Name a cluster, folder, tag or note, "
            "or add material with `loom ingest`."
        )
    return Subject(name, asked, paths)


def _named(notes: Gate, asked: str) -> tuple[str, list[str]] | None:
    every = notes.index.notes()
    clusters = [cluster.folder for cluster in public_clusters(notes)]
    folders = {path[: slash.start()] for path in every for slash in re.finditer("/", path)}
    for among in (clusters, sorted(folders)):
        called = [each for each in among if _same(asked, each) or _same(asked, posixpath.basename(each))]
        found = {each: paths for each in called if (paths := _shown(notes, _under(every, each)))}
        if found and not asked.startswith("#"):
            folder = _only_one(asked, list(found))
            name = posixpath.basename(folder)
            has_twin = any(_same(name, posixpath.basename(each)) for each in among if each != folder)
            return file_name(folder if has_twin else name), found[folder]
    tag = fold(asked.removeprefix("#"))
    if paths := _shown(notes, (path for path, value in notes.index.tags() if is_under(value, tag))):
        return file_name(asked), paths
    with suppress(NotFound):
        path = notes.find(note_called(notes, asked))
        return name_of(notes, path), [path, *notes.links(path).resolved]
    if partly := [each for each in clusters if f" {fold(asked)} " in f" {fold(posixpath.basename(each))} "]:
        folder = _only_one(asked, partly)
        return file_name(posixpath.basename(folder)), _under(every, folder)
    return None


def _under(paths: list[str], folder: str) -> list[str]:
    return [path for path in paths if path.startswith(f"{folder}/")]


def _same(one: str, other: str) -> bool:
    return fold(file_name(one)) == fold(file_name(other))


def _only_one(asked: str, folders: list[str]) -> str:
    meant = [each for each in folders if _same(asked, each)] or folders
    if meant[1:]:
        raise UsageError(f"{asked!r} could be {' or '.join(meant[:5])}. Say which.")
    return meant[0]


def _shown(notes: Gate, paths: Iterable[str]) -> list[str]:
    return [path for path in dict.fromkeys(paths) if notes.index.is_searched(path) and notes.shows_name(path)]
