"""Tell which notes are entities, by the ways in which people already mark them. It reads and changes no note."""

import re
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache

from loom.features.memory.entity import KIND, KINDS, PERSON, name_at, plain_name
from loom.vault.names import fold, stem

WORDS = {
    word: kind
    for kind, words in {
        PERSON: "person persons people contact contacts",
        "company": "company companies organization organizations organisation organisations",
        "project": "project projects",
    }.items()
    for word in words.split()
}
CLASS_KEYS, TAGS = ("type", "categories", "category", "kind"), "#"
MARKING_KEYS = (KIND, *CLASS_KEYS, TAGS)
INDEX_WORDS = {"index", "moc", "readme", "overview", "list", "dashboard", "all", "my", "of", *WORDS}
PARTICLES = {"al", "bin", "da", "de", "del", "della", "der", "den", "di", "dos", "du", "la", "le", "van", "von", "y"}
STATES = {"active", "done", "paused", "archived", "someday", "planned", "ongoing", "completed"}
DATED = re.compile(r"\d{4}-?(?:\d\d-?\d\d|W\d\d)|\d\d?[.-]\d\d?[.-]\d{4}")
LONGEST_NAME = 5  # words


def kind_of(path: str, properties: Mapping[str, Sequence[str]], paths: Container[str]) -> str | None:
    """`properties` are as the index has them: folded, with the tags under `#`."""
    if declared := next((kind for kind in properties.get(KIND, ()) if kind), None):
        return declared if declared in KINDS else None  # so `entity: no` opts a note out
    classes = (_word(value) for key in CLASS_KEYS for value in properties.get(key, ()))
    classed = next((WORDS.get(word, word) for word in classes if word in WORDS or word in KINDS), None)
    hinted = classed or _by_tag(path, properties.get(TAGS, ())) or _by_place(path, paths)
    title = stem(path)
    if not hinted or _is_index(title):
        return None
    return classed or (None if DATED.search(title) else hinted)


def _by_tag(path: str, tags: Sequence[str]) -> str | None:
    """A tag such as people/anna or project/alpha is also put on notes that are only about them."""
    for tag in tags:
        first, *_ = parts = tag.split("/")
        kind = WORDS.get(parts[-1]) or WORDS.get(first)
        if kind == PERSON:
            if parts[-1] == PERSON or _is_a_name(name_at(path)) or _squeezed(parts[-1]) == _squeezed(stem(path)):
                return kind
        elif kind and (parts[-1] in WORDS or parts[-1] in STATES or _squeezed(parts[-1]) == _squeezed(stem(path))):
            return kind
    return None


def _by_place(path: str, paths: Container[str]) -> str | None:
    *folders, file = path.split("/")
    if folders and (kind := WORDS.get(_word(folders[-1]))):
        return kind
    if len(folders) > 1 and (kind := WORDS.get(_word(folders[-2]))):
        own_note = "/".join([*folders, f"{folders[-1]}.md"])  # the other notes beside it are its papers
        if path == own_note or (kind == PERSON and own_note not in paths and _is_a_name(name_at(path))):
            return kind
    return PERSON if file.startswith("@") and _is_a_name(name_at(path)) else None


@lru_cache(maxsize=4096)
def _word(label: str) -> str:
    """`[[Categories/People|x]]`, `03 - People` and `👥 People` are all `people`."""
    return re.sub(r"^[\W\d_]+|[\W\d_]+$", "", fold(label).partition("|")[0].rpartition("/")[2])


def _is_index(title: str) -> bool:
    words = re.findall(r"[^\W\d_]+", fold(title))
    return set(words) <= INDEX_WORDS or "template" in words


def _is_a_name(title: str) -> bool:
    """With no digit, which also keeps out citation keys such as @smith2020."""
    words = plain_name(title).split()
    is_cased = all(not word[0].islower() or word.split("-")[0] in PARTICLES for word in words)
    return 0 < len(words) <= LONGEST_NAME and is_cased and not re.search(r"\d", title)


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))
