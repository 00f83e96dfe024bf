"""Read what a PDF says of itself, and the files inside it."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Any

from loom.convert.formats import Facts, Member

DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>*|]+")
DOI_ALONE = re.compile(
    r"\W*(?:(?:doi|digital object identifier)\W*)?(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/)?10\.", re.I
)
OWN_DOI = re.compile(
    r"©|\b(?:cite (?:this|as)|to cite|citation:|(?:to|of) this (?:article|paper)|published online)", re.I
)
CITATION = re.compile(r"[A-Z]\w+,? [A-Z]\b.*\b(?:19|20)\d\d\b|\bet al\b|:$")  # the DOI under it is that work's
REFERENCES = re.compile(
    r"\W*(?:\d+\.? )?(?:references|bibliography|works cited|literatur\w*|sources|further reading)\W*", re.I
)
JUNK_TITLE = re.compile(
    r"microsoft (?:word|powerpoint|excel) - .*"
    r"|.*\.(?:docx?|odt|rtf|txt|pdf|dvi|tex|e?ps|indd|qx[dp]|pptx?|xlsx?|html?|md|jpe?g|png|tiff?)"
    r"|(?:untitled|unknown|unbenannt|sans titre|no title|title|none|(?:scanned |untitled )?do[ck]ument"
    r"|(?:powerpoint )?presentation|slide|book|sheet|layout|print|scan)[ _-]*\d*"
    r"|[\W\d_]*|\S*[_\\]\S*|(?:[a-z]:\\|/|about:|file:|https?:|doi:|pii:).*",
    re.I,
)
JUNK_AUTHOR = re.compile(
    r"unknown|anonymous|admin\w*|owner|author|(?:microsoft office |windows )?user\d*|[\W\d]*", re.I
)
PRISM = re.compile(r"http://prismstandard\.org/namespaces/basic/")


def facts_of(document: Any, data: bytes, first_page: Sequence[str], margins: Sequence[str]) -> Facts:
    """Gather the facts. `first_page` is its blocks of text, and `margins` its outermost lines."""
    from pypdfium2 import PdfiumError

    def info(key: str) -> str:
        with suppress(PdfiumError, UnicodeError):
            return " ".join(document.get_metadata_value(key).replace("\0", "").split())
        return ""

    xmp = _xmp(data)
    title = next((each for each in (xmp.title, info("Title")) if not JUNK_TITLE.fullmatch(each)), "")
    names = xmp.authors if len(xmp.authors) > 1 else _names(info("Author") or "".join(xmp.authors))
    doi = _doi(xmp.doi) or _doi(info("doi")) or _own_doi([info("Subject")], []) or _own_doi(first_page, margins)
    # A published paper's file is often made on the day it is downloaded.
    made = "" if doi else _day(info("CreationDate"))
    url = xmp.url if xmp.url.startswith(("http://", "https://")) else ""
    return Facts(title, [name for name in names if not JUNK_AUTHOR.fullmatch(name)], xmp.date or made, url, doi)


def _xmp(data: bytes) -> Facts:
    if b"/Metadata" not in data:
        return Facts()
    from pypdf import PdfReader  # PDFium does not give XMP

    with suppress(Exception):  # pypdf's errors have no root class, and the text does not depend on it
        if xmp := PdfReader(io.BytesIO(data)).xmp_metadata:
            prism: dict[str, str] = {}
            for node in xmp.rdf_root.getElementsByTagName("*"):
                prism |= {name: value for (space, name), value in node.attributes.itemsNS() if PRISM.match(space or "")}
                if PRISM.match(node.namespaceURI or "") and node.firstChild:
                    prism[node.localName] = (node.firstChild.nodeValue or "").strip()
            titles = xmp.dc_title or {}
            title = " ".join(titles.get("x-default", next(iter(titles.values()), "")).split())
            published = re.match(r"\d{4}(?:-\d\d){0,2}", prism.get("publicationDate") or prism.get("coverDate", ""))
            doi = prism.get("doi") or xmp.dc_identifier or ""
            return Facts(title, xmp.dc_creator or (), published[0] if published else "", prism.get("url", ""), doi)
    return Facts()


def _names(text: str) -> list[str]:
    """Split a list of authors. "Lovelace, Ada" and "Marks and Spencer" are one name each."""
    if ";" in text:
        return [name.strip() for name in text.split(";")]
    parts = re.split(r",? (?:and|&) |, ", text)
    return parts if all(" " in part for part in parts) else [text]


def _day(stamp: str) -> str:
    found = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", stamp)
    with suppress(ValueError):
        if found and int(found[1]) > 1980:  # earlier ones come from a clock that was never set
            return date(*map(int, found.groups())).isoformat()
    return ""


def _doi(text: str) -> str:
    doi = found[0].rstrip(".,;:]") if (found := DOI.search(text)) else ""
    return doi[:-1].rstrip(".") if doi.count(")") > doi.count("(") and doi.endswith(")") else doi


def _own_doi(blocks: Sequence[str], margins: Sequence[str]) -> str:
    """Find the DOI that stands by itself, in a margin or in the publisher's line. One in a sentence is cited."""
    found = set()
    for block in blocks:
        if REFERENCES.fullmatch(block.partition("\n")[0]):
            margins = []
            break
        for above, line in pairwise(["", *block.split("\n")]):
            if OWN_DOI.search(line) or (DOI_ALONE.match(line) and not CITATION.search(above)):
                found.add(_doi(line))
    if not found - {""}:
        found = {_doi(line) for line in margins if not re.match(r"<sup>|\[\d|\d+\. |[*†]", line)}
    found.discard("")
    return found.pop() if len(found) == 1 else ""


def member(attachment: Any) -> Member:
    from pypdfium2 import PdfiumError

    name = attachment.get_name() or "attachment"
    try:
        return Member(name, bytes(attachment.get_data()))
    except PdfiumError:
        return Member(name, b"", "It could not be taken out of the PDF.")
