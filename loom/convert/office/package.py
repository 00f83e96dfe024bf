"""Open a document that is a zip of XML parts, let a reader edit those, and pack it again."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from loom.convert import looks
from loom.convert.archives import DAMAGE, MAX_UNPACKED_BYTES
from loom.convert.formats import OLD_OFFICE, Facts, Unreadable

Element = Any  # lxml's, which has no annotations
# What programs fill in when nobody has.
PLACEHOLDER = re.compile(
    r"(microsoft |windows |office )*(user|owner|admin(istrator)?|author|unknown|untitled|default|title|slide 1)"
    r"|powerpoint.(presentation|präsentation)|presentation|openpyxl|python-\w+|apache poi",
    re.IGNORECASE,
)


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLD_OFFICE):
            raise Unreadable("It is encrypted with a password, or in an old Office format. Save a new copy with none.")
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"It unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Split it.")
        self.names = dict.fromkeys(self._archive.namelist())
        self._parsed: dict[str, Element | None] = {}
        self._damaged: dict[str, None] = {}

    def read(self, name: str) -> bytes:
        """Give a part's bytes, or none if it is missing or damaged."""
        try:
            return self._archive.read(name) if name in self.names else b""
        except DAMAGE:
            self._damaged[name] = None
            return b""

    def xml(self, name: str) -> Element:
        """Parse a part, for reading or editing. One that is missing or damaged is empty."""
        if name not in self._parsed:
            self._parsed[name] = None
            try:
                if data := self.read(name):
                    self._parsed[name] = parsed_xml(data)
            except etree.XMLSyntaxError:
                self._damaged[name] = None
        return etree.Element("none") if self._parsed[name] is None else self._parsed[name]

    def related(self, name: str, kind: str) -> dict[str, str]:
        """Give the parts or addresses of one kind that a part refers to, by their ids."""
        folder, file = posixpath.split(name)
        found = {}
        for link in self.xml(posixpath.join(folder, "_rels", f"{file}.rels")):
            if link.get("Type", "").endswith(f"/{kind}"):
                target = link.get("Target", "")
                inside = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
                found[link.get("Id")] = target if link.get("TargetMode") == "External" else inside
        return found

    def parts(self, name: str, *kinds: str) -> Iterator[Element]:
        return (self.xml(part) for kind in kinds for part in self.related(name, kind).values())

    def main_part(self, usual: str) -> str:
        return next(iter(self.related("", "officeDocument").values()), usual)

    def packed(self) -> bytes:
        edited = {name: etree.tostring(root) for name, root in self._parsed.items() if root is not None}
        return zipped({name: edited.get(name) or self.read(name) for name in self.names})

    def losses(self) -> str:
        return "".join(f"\n\n{looks.unread(f'the damaged part {name}')}" for name in self._damaged)

    def facts(self) -> Facts:
        """Read the title, author and date. The date is that of the last save, since a template lends its own."""
        root = self.xml("meta.xml" if "meta.xml" in self.names else "docProps/core.xml")

        def first(*names: str) -> str:
            values = ((root.findtext(f".//{{*}}{name}") or "").strip() for name in names)
            return next((value for value in values if value and not PLACEHOLDER.fullmatch(value)), "")

        authors = [name.strip() for name in first("initial-creator", "creator").split(";") if name.strip()]
        return Facts(first("title"), authors, first("modified", "date", "created", "creation-date"))


def parsed_xml(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True))


def zipped(parts: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return stream.getvalue()


def name_of(element: Element) -> str:
    """Give a tag without its namespace, of which Office has two sets."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    pairs = element.items() if element is not None else ()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def relation_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("relationships}id")), "")


def words_in(element: Element) -> str:
    """Give the text of Office paragraphs, a line for each."""
    return "".join(_pieces(element)).strip("\n")


def _pieces(element: Element) -> Iterator[str]:
    for child in element:
        name = name_of(child)
        if name == "t":
            yield child.text or ""
        elif name in ("tab", "ptab"):
            yield " "
        elif name in ("p", "br", "cr"):
            yield from ("\n", *_pieces(child), "\n" if name_of(element) == "txbxContent" else "")
        elif name not in ("pPr", "del", "Fallback"):  # the last repeats a text box, for older programs
            yield from _pieces(child)
