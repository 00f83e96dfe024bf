"""Describe a quote that code has found in a note, and write it as Markdown. Only `evidence` vouches for a model's."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from loom.vault import markdown
from loom.vault.authorship import SOURCE_HASH
from loom.vault.links import find_links, wikilink
from loom.vault.names import stem


class Citation(NamedTuple):
    path: str
    heading: str
    line: int
    quote: str  # the note's own characters
    by_loom: bool = False  # a model wrote the quoted words, so they prove nothing
    pdf_page: str = ""  # such as `attachments/Manual.pdf#page=3`, when the note is the text of a PDF


def pdf_page_under(text: str, heading: str) -> str:
    """Where the link under a raw note's `Page N` heading leads. Empty for any other note or heading."""
    number = heading.removeprefix("Page ")
    if number == heading or not number.isdecimal() or f"\n{SOURCE_HASH}:" not in text:
        return ""
    below = re.search(rf"^## {heading}\r?\n(\[.*#page={number}\b.*)", text, re.MULTILINE)
    link = next(find_links(below[1]), None) if below else None
    return f"{link.target}#page={number}" if link else ""


def page_link(pdf_page: str, label: str) -> str:
    pdf, _, page = pdf_page.rpartition("#")
    if wikilink(pdf, pdf) == f"[[{pdf}]]":
        return f"[[{pdf_page}|{label}]]"
    return f"[{label}]({quote(pdf)}#{page})"


def as_markdown(citations: Iterable[Citation], *, to_heading: bool = False) -> str:
    return "".join(f"- “{markdown.literal(cited.quote)}” — {_where(cited, to_heading)}\n" for cited in citations)


def _where(cited: Citation, to_heading: bool) -> str:
    """Link to where a quote is from. The note comes before the PDF, since that is where the quote is checked."""
    page = f" ({page_link(cited.pdf_page, cited.heading.lower())})" if cited.pdf_page else ""
    link, anchor = wikilink(cited.path), " ".join(re.sub(r"[#|^:\\\[\]`]|%%", " ", cited.heading).split())
    if to_heading and anchor and link.startswith("[[") and "[" not in cited.heading:
        link = f"[[{cited.path.removesuffix('.md')}#{anchor}|{stem(cited.path)} › {anchor}]]"
    return link + page


def note_and_heading(cited: Citation) -> str:
    return wikilink(cited.path) + (f", {markdown.literal(cited.heading)}" if cited.heading else "")
