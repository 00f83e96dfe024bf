"""Read an e-book, chapter by chapter."""

import mimetypes
import posixpath
import re
from functools import partial
from urllib.parse import unquote

from loom.convert import looks
from loom.convert.bibliography import DOI
from loom.convert.formats import Extracted, Facts, Figure, Unreadable
from loom.convert.html import marked_markdown
from loom.convert.office.package import Element, Package, attribute
from loom.convert.text import decoded

LOCKS = ("META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl")
EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:]++)((?:\s[^<>]*?)?)/>")  # HTML would read it as an opening tag


def read_epub(data: bytes) -> Extracted:
    package = Package(data)
    if any(name in package.names for name in LOCKS):
        raise Unreadable("It is encrypted with DRM. Ingest a copy that has none.")
    contents = attribute(package.xml("META-INF/container.xml").find(".//{*}rootfile"), "full-path")
    book = package.xml(contents)
    files = {item.get("id"): _beside(contents, item.get("href", "")) for item in book.iter("{*}item")}
    css = "".join(package.read(name).decode(errors="replace") for name in package.names if name.endswith(".css"))
    figures: list[Figure] = []
    chapters = []
    for entry in book.iter("{*}itemref"):
        name = files.get(entry.get("idref"), "")
        if page := package.read(name):
            text = EMPTY_ELEMENT.sub(r"<\1\2></\1>", decoded(page))
            chapters.append(marked_markdown(text, figures, css, partial(_picture, package, name)))
        else:
            chapters.append(looks.unread(f"the chapter {name or entry.get('idref')}"))
    return looks.finished("\n\n".join(chapters), figures, _facts(book))


def _picture(package: Package, chapter: str, address: str) -> tuple[str, bytes] | None:
    data = package.read(name := _beside(chapter, address))
    return (mimetypes.guess_type(name)[0] or "", data) if data else None


def _beside(part: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(address)))


def _facts(book: Element) -> Facts:
    def values(name: str) -> list[str]:
        return [each.text.strip() for each in book.iterfind(f"{{*}}metadata//{{*}}{name}") if each.text]

    dois = DOI.findall(" ".join(values("identifier")))
    return Facts("".join(values("title")[:1]), values("creator"), "".join(values("date")[:1]), doi="".join(dois[:1]))
