"""The files that a base runs over, with their properties and links.

Only those that the caller may see are here, and links resolve among them alone. So a private note is a missing one.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import orjson

from loom.features.bases.limits import LARGE_VALUE
from loom.features.bases.times import BaseDate, date_at, read_date
from loom.index.update import Progress
from loom.query.store import with_tables
from loom.vault.links import ESCAPE, LINK, resolve
from loom.vault.names import SYNC_CONFLICT, fold, is_note, name_key

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

WHOLE_WIKILINK = re.compile(r"\[\[((?:(?!\]\]).)+)\]\]+")
# JavaScript's decodeURI leaves these as they are, so Obsidian does not follow a link that has one.
KEPT_ESCAPE = re.compile(r"%(?=2[346BCF]|3[ABDF]|40)", re.IGNORECASE)
NOTE_ROWS = "SELECT path, size, modified, properties, tags, links FROM loom_files"


class BaseTag(str):
    """A tag, with no `#`. It equals a text whatever the case, and with or without the `#`."""

    def is_within(self, tag: str) -> bool:
        return f"{fold(self)}/".startswith(f"{fold(tag).lstrip('#').rstrip('/')}/")


class BaseLink:
    __slots__ = ("_files", "_source", "file", "identity", "is_embed", "label", "target")

    def __init__(self, files: "VaultFiles", source: str, target: str, label: str = "", is_embed: bool = False) -> None:
        self._files, self._source = files, source
        self.target, self.label, self.is_embed = target, label, is_embed  # the target may name a heading too
        self.file = files.resolve(target, source)
        self.identity: object = self.file or target.partition("#")[0]  # what two equal links share

    def labelled(self, label: str) -> "BaseLink":
        return BaseLink(self._files, self._source, self.target, label)

    def is_named(self, text: str) -> bool:
        """Tell whether a text is this link: its target, or a [[wikilink]] to the same place."""
        if text.startswith("[["):
            return self._files.link(text, self._source).identity == self.identity
        return text == self.target

    def __str__(self) -> str:
        return f"[[{self.target}|{self.label}]]" if self.label else f"[[{self.target}]]"


class BaseFile:
    """A note or an attachment. Its stored JSON is read only as far as a base asks for it."""

    __slots__ = ("_files", "_json", "_linked", "_links", "_modified", "_properties", "_tags", "path", "size")

    def __init__(self, files: "VaultFiles", path: str, size: int, modified_ns: int, *json: bytes) -> None:
        self._files, self.path, self.size, self._modified = files, path, size, modified_ns
        self._json = json or (b"{}", b"[]", b"[]")
        self._properties: dict[str, Any] | None = None
        self._tags: list[BaseTag] | None = None
        self._links: list[BaseLink] | None = None
        self._linked: set[object] | None = None

    def __str__(self) -> str:
        return self.path

    @property
    def full_name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def name(self) -> str:
        return self.full_name[:-3] if is_note(self.path) else self.full_name

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def modified(self) -> BaseDate:
        return date_at(self._modified / 1e9)

    @property
    def created(self) -> BaseDate:
        from loom.features.bases.birth import birth_time  # ctypes is slow to import

        return date_at(birth_time(f"{self._files.root}/{self.path}") or self._modified / 1e9)

    @property
    def tags(self) -> list[BaseTag]:
        if self._tags is None:
            self._tags = [*map(BaseTag, orjson.loads(self._json[1]))]
        return self._tags

    @property
    def links(self) -> list[BaseLink]:
        """Those of the properties, then those of the text, then the embeds."""
        if self._links is None:
            links = [self._files.written_link(each, self.path) for each in orjson.loads(self._json[2])]
            self._links = sorted(links, key=lambda link: link.is_embed) if b'"!' in self._json[2] else links
        return self._links

    @property
    def linked(self) -> set[object]:
        """The `identity` of each of its links."""
        if self._linked is None:
            self._linked = {link.identity for link in self.links}
        return self._linked

    @property
    def backlinks(self) -> list["BaseFile"]:
        return self._files.linking_to(self)

    def as_link(self, label: str = "") -> BaseLink:
        return BaseLink(self._files, "", self.path, label)

    def key_of(self, name: str) -> str | None:
        """Find how the note spells a property, since Obsidian ignores case in their names."""
        if self._properties is None:
            self._properties = orjson.loads(self._json[0])
        if name in self._properties:
            return name
        name = name.lower()
        for key in self._properties:
            if key.lower() == name:
                return key
        return None

    def get(self, name: str) -> Any:
        if (key := self.key_of(name)) is None or not self._properties:
            return None
        stored, kind = self._properties[key], self._files.types.get(key.lower())
        if kind == "tags" and stored is not None:
            entries = (each for each in (stored if isinstance(stored, list) else [stored]) if each is not None)
            return [self._typed(each, kind) for each in entries]
        return self._typed(stored, kind)

    @property
    def properties(self) -> dict[str, Any]:
        return {key: self.get(key) for key in orjson.loads(self._json[0])}

    def _typed(self, stored: Any, kind: str | None) -> Any:
        if isinstance(stored, str):
            if stored.startswith("[[") and WHOLE_WIKILINK.fullmatch(stored):
                return self._files.link(stored, self.path)
            if kind == "tags":
                return BaseTag(stored.removeprefix("#"))
            date = read_date(stored) if stored[4:5] == "-" and kind not in ("text", "aliases") else None
            return BaseDate(date.wall) if date and kind == "datetime" else date or stored
        if isinstance(stored, list):
            return [self._typed(each, kind) for each in stored]
        if isinstance(stored, dict):
            return {key: self._typed(each, None) for key, each in stored.items()}
        return stored


class VaultFiles:
    def __init__(self, notes: "Gate", progress: Progress | None = None) -> None:
        rows = with_tables(notes, lambda database: database.execute(NOTE_ROWS).fetchall(), progress)
        rows += _attachments(notes)
        self.root = notes.vault.root
        self.by_path = {row[0]: BaseFile(self, *row) for row in rows}
        self.no_file = BaseFile(self, "", 0, 0)  # for an expression that is about no note
        types = notes.vault.obsidian().read("types").get("types")
        self.types = {name.lower(): kind for name, kind in types.items()} if isinstance(types, dict) else {}
        self.types |= {"tags": "tags", "aliases": "aliases"}
        self._named: dict[str, list[str]] = defaultdict(list)
        for path in self.by_path:
            self._named[name_key(path)].append(path)
        self._resolved: dict[tuple[str, str], BaseFile | None] = {}
        self._links: dict[str, BaseLink] = {}
        self._written_links: dict[str, BaseLink] = {}
        self._backlinks: dict[object, list[BaseFile]] | None = None

    def resolve(self, target: str, source: str = "") -> BaseFile | None:
        target = target.partition("#")[0].strip()
        paths = self._named.get(name_key(target), ())
        if len(paths) == 1 and "/" not in target and "." in paths[0].rpartition("/")[2]:
            return self.by_path[paths[0]]
        key = (target, source.rpartition("/")[0])
        if paths and key not in self._resolved:
            self._resolved[key] = self.by_path.get(resolve(target, source, lambda _: paths) or "")
        return self._resolved.get(key)

    def find(self, name: str) -> BaseFile | None:
        """Find a file that was typed as a path, a name or a [[link]]."""
        name = name.strip().removeprefix(f"{self.root}/")
        return self.by_path.get(name) or self.by_path.get(f"{name}.md") or self.link(name.lstrip("!"), "").file

    def link(self, text: str, source: str) -> BaseLink:
        """Make a link from a path or a [[wikilink]]."""
        if link := self._links.get(text):
            return link
        wiki = WHOLE_WIKILINK.fullmatch(text)
        return self._kept(self._links, text, BaseLink(self, source, *(_parts(wiki[1]) if wiki else (text, ""))))

    def written_link(self, text: str, source: str) -> BaseLink:
        """Read a link as it stands in a note. With no label of its own, it gets the one that Obsidian shows."""
        if link := self._written_links.get(text):
            return link
        target, label = _written_parts(text.removeprefix("!"))
        link = BaseLink(self, source, target, label or target.replace("#", " > "), text[0] == "!")
        return self._kept(self._written_links, text, link)

    def _kept(self, links: dict[str, BaseLink], text: str, link: BaseLink) -> BaseLink:
        """Remember a link that leads to the same place from every note."""
        name = link.target.partition("#")[0].strip()
        if "/" not in name and len(self._named.get(name_key(name), ())) < 2 and len(text) < LARGE_VALUE:
            links[text] = link
        return link

    def linking_to(self, file: BaseFile) -> list[BaseFile]:
        if self._backlinks is None:
            self._backlinks = defaultdict(list)
            for source in map(self.by_path.__getitem__, sorted(self.by_path)):
                for target in source.linked:
                    self._backlinks[target].append(source)
        return self._backlinks.get(file, [])

    def __iter__(self) -> Iterator[BaseFile]:
        return iter(self.by_path.values())


def _attachments(notes: "Gate") -> Iterator[tuple[str, int, int]]:
    obsidian = notes.vault.obsidian()
    others = (path for path in notes.index.files() if not is_note(path))
    for path in notes.shown_among(
        path for path in others if not (obsidian.excludes(path) or SYNC_CONFLICT.search(path))
    ):
        with suppress(OSError):
            facts = os.stat(f"{notes.vault.root}/{path}")
            yield path, facts.st_size, facts.st_mtime_ns


def _parts(wiki: str) -> tuple[str, str]:
    target, _, label = wiki.partition("|")
    return target.removesuffix("\\").strip(), label.strip()


def _written_parts(text: str) -> tuple[str, str]:
    found = None if text.endswith("]]") else LINK.fullmatch(text)
    if not found or found["wiki"]:
        return _parts(text[2:].partition("]]")[0])
    return unquote(KEPT_ESCAPE.sub("%25", ESCAPE.sub("", found["angled"] or found["plain"]))), found["label"]
