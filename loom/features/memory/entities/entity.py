"""A person, group, concept, project or company: which notes are one, and how its names and addresses compare."""

import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

from loom.core.errors import UsageError
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import fold, stem
from loom.vault.note import Note

Kind = Literal["person", "group", "concept", "project", "company"]
PERSON, KINDS = "person", get_args(Kind)
KIND, ADDRESSES = "entity", "addresses"
ALIAS_KEYS = ("aliases", "alias")
ADDRESS_KEYS = (ADDRESSES, "email", "emails", "e-mail", "mail", "phone", "phones", "mobile", "tel", "telephone")
PHONE = re.compile(r"\+?[\d\s()./-]{6,30}")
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


class Entity(NamedTuple):
    path: str
    kind: str
    name: str
    aliases: tuple[str, ...]
    addresses: tuple[str, ...]
    by_loom: bool

    @classmethod
    def of(cls, note: Note, kind: str) -> "Entity":
        addresses = (each for key in ADDRESS_KEYS for value in note.get_list(key) for each in addresses_in(value))
        aliases = tuple(dict.fromkeys(note.aliases))
        return cls(note.path, kind, name_at(note.path), aliases, tuple(dict.fromkeys(addresses)), wholly_by_loom(note))

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "aliases": list(self.aliases), "addresses": list(self.addresses)}


def checked_kind(kind: str) -> str:
    if kind.lower() not in KINDS:
        raise UsageError(f"{kind[:40]!r} is not a kind of entity. Use one of: {', '.join(KINDS)}.")
    return kind.lower()


def name_at(path: str) -> str:
    return stem(path).removeprefix("@").strip()


def plain_name(name: str) -> str:
    """Take off the bracket that tells two notes of one name apart."""
    return re.sub(r" \([^()]*\)$", "", name)


def name_form(name: str) -> str:
    return " ".join(fold(name).replace("’", "'").split()).removeprefix("@")


def name_words(name: str) -> list[str]:
    """Split a name into words without accents or punctuation, as it is typed in a hurry."""
    letters = unicodedata.normalize("NFKD", name_form(name).replace("'", ""))
    return re.findall(r"[^\s.,()_]+", re.sub("[\u0300-\u036f]", "", letters))


def addresses_in(value: str) -> list[str]:
    """Split a value into addresses, since people list several on one line."""
    parts = [part.strip() for part in re.split(r"[,;]", value) if part.strip()]
    return parts if all("@" in part or PHONE.fullmatch(part) for part in parts) else [value]


def address_form(address: str) -> str:
    address = re.sub(r"^(mailto|tel):", "", fold(address).strip())
    if PHONE.fullmatch(address):
        return re.sub(r"\(0\)|\D", "", address).removeprefix("00")
    bracketed = re.search(r"<([^<>]+@[^<>]+)>|\(mailto:([^()]+)\)", address)
    return bracketed[1] or bracketed[2] if bracketed else address


def kind_of(path: str, properties: Mapping[str, Sequence[str]], paths: Container[str]) -> str | None:
    """Tell what kind of entity a note is, if any, by the ways in which people already mark them.

    `properties` are as the index has them: folded, with the tags under `#`.
    """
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
    """Read the kind from a tag.

    One such as people/anna or project/alpha is also put on notes that are only about them.
    """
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
    """Reduce a label to its word: `[[Categories/People|x]]`, `03 - People` and `👥 People` are all `people`."""
    return re.sub(r"^[\W\d_]+|[\W\d_]+$", "", fold(label).partition("|")[0].rpartition("/")[2])


def _is_index(title: str) -> bool:
    words = re.findall(r"[^\W\d_]+", fold(title))
    return set(words) <= INDEX_WORDS or "template" in words


def _is_a_name(title: str) -> bool:
    """Tell whether a title looks like a person's name. A digit rules out citation keys such as @smith2020."""
    words = plain_name(title).split()
    is_cased = all(not word[0].islower() or word.split("-")[0] in PARTICLES for word in words)
    return 0 < len(words) <= LONGEST_NAME and is_cased and not re.search(r"\d", title)


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))
