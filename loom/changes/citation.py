"""Describe a quote that code has found in a note, write it as Markdown and read it back.

Only `evidence` vouches for a model's quote.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from loom.core.patterns import compiled_on_use
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK, SOURCE_HASH, STALE_MARK
from loom.vault.links import find_links, wikilink
from loom.vault.names import stem

FOOTNOTE_MARK = compiled_on_use(r"\[\^([^\s\[\]\\]+)\]")
# A list item or a footnote. A rewrite adds Loom's mark to it, and Obsidian adds a block id when the owner links to it.
SUPPORT_LINE = compiled_on_use(
    r"^[> \t]*(?:-|\[\^(?P<label>[^\s\[\]]+)\]:) “(?P<quote>.*)” — (?P<link>\[.*?[\])])"
    rf"(?P<stale> {STALE_MARK})?(?: {LINE_MARK}| \^[\w-]+)*[ \t\r]*$",
    re.MULTILINE,
)
# Emphasis, a superscript or a formula that is closed, and holds nothing that could act in a note.
HARMLESS_MARKUP = compiled_on_use(
    r"(?<![\w*\\])(\*\*?|_)[^\W_](?:[^\\`*_\[\]<>|#%$~=]{0,300}[^\W_])?\1(?![\w*])"
    r"|(?<!\\)<(su[bp])>[^\\`*_\[\]<>|#%$~=]{1,30}</\2>"
    r"|(?<![\\$])\$(?! )(?:[^\\`\[\]<>|#%$~=]|\\(?=[a-zA-Z])|=(?!=)){1,300}(?<! )\$(?![\d$])"
)


class Citation(NamedTuple):
    path: str
    heading: str
    line: int
    quote: str  # the note's own characters
    by_loom: bool = False  # a model wrote the quoted words, so they prove nothing
    pdf_page: str = ""  # such as `attachments/Manual.pdf#page=3`, when the note is the text of a PDF


class StoredQuote(NamedTuple):
    """A line of a note that has a quote and the link to its source."""

    start: int
    end: int
    label: str  # of its footnote. It is empty for a list item
    quote: str
    target: str
    mark: tuple[int, int]  # where the stale mark is, or would go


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


def as_footnote(cited: Citation, label: str) -> str:
    return f"[^{label}]: “{_as_it_looks(cited.quote)}” — {_where(cited, to_heading=False)}"


def stored_quotes(text: str) -> Iterator[StoredQuote]:
    """Read back what `as_markdown` and `as_footnote` wrote."""
    for found in SUPPORT_LINE.finditer(text) if "” — [" in text else ():
        if link := next(find_links(found["link"]), None):
            mark = (found.end("link"), found.end("stale" if found["stale"] else "link"))
            words = re.sub(r"\\([\W_])", r"\1", found["quote"])
            yield StoredQuote(*found.span(), found["label"] or "", words, link.target, mark)


def _as_it_looks(words: str) -> str:
    """Escape a quote, but for the markup that only shows it as its source does."""
    words, parts, position = " ".join(words.split()), [], 0
    # A move rewrites the links in a quote, and looks for that as `literal` writes it.
    for found in () if "[" in words else HARMLESS_MARKUP.finditer(words):
        parts += [markdown.escaped(words[position : found.start()]), found[0]]
        position = found.end()
    return "".join([*parts, markdown.escaped(words[position:])])


def _where(cited: Citation, to_heading: bool) -> str:
    """Link to where a quote is from. The note comes before the PDF, since that is where the quote is checked."""
    page = f" ({page_link(cited.pdf_page, cited.heading.lower())})" if cited.pdf_page else ""
    link, anchor = wikilink(cited.path), " ".join(re.sub(r"[#|^:\\\[\]`]|%%", " ", cited.heading).split())
    if to_heading and anchor and link.startswith("[[") and "[" not in cited.heading:
        link = f"[[{cited.path.removesuffix('.md')}#{anchor}|{stem(cited.path)} › {anchor}]]"
    return link + page


def note_and_heading(cited: Citation) -> str:
    return wikilink(cited.path) + (f", {markdown.literal(cited.heading)}" if cited.heading else "")
