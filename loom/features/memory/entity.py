"""A person, group, concept, project or company: one note, and the forms in which its names and addresses compare."""

import re
import unicodedata
from typing import Any, NamedTuple

from loom.core.errors import UsageError
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import fold, stem
from loom.vault.note import Note

PERSON = "person"
KINDS = (PERSON, "group", "concept", "project", "company")
KIND, ADDRESSES = "entity", "addresses"
ALIAS_KEYS = ("aliases", "alias")
ADDRESS_KEYS = (ADDRESSES, "email", "emails", "e-mail", "mail", "phone", "phones", "mobile", "tel", "telephone")
PHONE = re.compile(r"\+?[\d\s()./-]{6,30}")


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
    """Without the bracket that tells two notes of one name apart."""
    return re.sub(r" \([^()]*\)$", "", name)


def name_form(name: str) -> str:
    return " ".join(fold(name).replace("’", "'").split()).removeprefix("@")


def name_words(name: str) -> list[str]:
    """Without accents or punctuation, as a name is typed in a hurry."""
    letters = unicodedata.normalize("NFKD", name_form(name).replace("'", ""))
    return re.findall(r"[^\s.,()_]+", re.sub("[\u0300-\u036f]", "", letters))


def addresses_in(value: str) -> list[str]:
    """People list several on one line."""
    parts = [part.strip() for part in re.split(r"[,;]", value) if part.strip()]
    return parts if all("@" in part or PHONE.fullmatch(part) for part in parts) else [value]


def address_form(address: str) -> str:
    address = re.sub(r"^(mailto|tel):", "", fold(address).strip())
    if PHONE.fullmatch(address):
        return re.sub(r"\(0\)|\D", "", address).removeprefix("00")
    bracketed = re.search(r"<([^<>]+@[^<>]+)>|\(mailto:([^()]+)\)", address)
    return bracketed[1] or bracketed[2] if bracketed else address
