"""Read enough of Obsidian's Markdown to tell prose from code and comments, and keep foreign text inert."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from loom.core.patterns import compiled_on_use
from loom.core.wording import fence_for

CODE_OR_COMMENT = compiled_on_use(
    r"(?:^|(?=[`%]))(?:"  # this passes quickly over the places where none can start
    r"(?P<fence>^[ \t]*+(?P<quote>>[ \t>]*+)?(?:[-*+] |\d+[.)] )?(?P<rule>`{3,}+(?=[^`\n]*$)|~{3,}+).*+"
    # A fence in a quote ends with the quote; any other runs on until it is closed.
    r"(?(quote)(?:\n[ \t]*>.*+)*?(?:\n[ \t]*>[ \t>]*(?P=rule)[`~]*[ \t\r]*$|(?!\n[ \t]*>))"
    r"|(?s:.*?)(?:\n[ \t]*(?P=rule)[`~]*[ \t\r]*$|\Z)))"
    r"|(?P<span>(?<!`)(?P<ticks>`+)(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`))"
    r"|(?P<comment>%%(?s:.*?)%%))",
    re.MULTILINE,
)
# A longer line is read as text, since a heading is repeated with each passage under it.
HEADING = compiled_on_use(r"\n {0,3}(#{1,6})[ \t]+(\S[^\n]{0,1000})$", re.MULTILINE)  # `^` would be far slower
MATH = compiled_on_use(r"(?<!\\)\$\$(?s:.{1,10000}?)\$\$|(?<![\\$])\$(?![\s$])[^$\n]{1,1000}(?<![\s\\])\$(?!\d)")
PARAGRAPH = compiled_on_use(r"(?:^[ \t]*+\S.*+\n?)++", re.MULTILINE)
LIST_ITEM = compiled_on_use(r"^[ \t]*(?:[-*+][ \t]|\d+[.)][ \t]|\[\^)", re.MULTILINE)
HTML_COMMENT = compiled_on_use(r"<!--(?s:(?!<!--).)*?-->")
INDENTED = compiled_on_use(r"(?:(?: {4}|\t).*+\n?)++")


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    text: str


def spans(text: str, *kinds: str) -> Iterator[tuple[int, int]]:
    """Where the text has a `fence`, an inline code `span` or a `comment`."""
    if "`" in text or "%%" in text or "~~~" in text:
        yield from (span for kind, span in _code_and_comments(text) if kind in kinds)


@lru_cache(maxsize=2)  # one note is asked about several times in a row
def _code_and_comments(text: str) -> tuple[tuple[str | None, tuple[int, int]], ...]:
    return tuple((found.lastgroup, found.span()) for found in CODE_OR_COMMENT.finditer(text))


def blank(text: str, *kinds: str) -> str:
    """The text with those parts turned to spaces, so that offsets and line numbers still hold."""
    return blanked(text, spans(text, *kinds))


def blanked(text: str, places: Iterable[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in sorted(places):
        start, end = max(start, position), max(end, position)
        parts += [text[position:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
        position = end
    return "".join([*parts, text[position:]])


def prose(text: str) -> str:
    return blank(text, "fence", "span", "comment")


def without_code(text: str, body_start: int = 0) -> str:
    """A note's body without code of any kind, at the offsets that it has in the note."""
    body = text[body_start:]
    shown = blank(body, "fence", "span")
    indented = _indented_code(blank(body, "fence")) if "    " in body or "\t" in body else ()
    return blanked(text[:body_start], [(0, body_start)]) + blanked(shown, indented)


def _indented_code(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of indented code. In a list, an outline or a footnote, an indent only continues it."""
    in_list = False
    for block in PARAGRAPH.finditer(text):
        in_list = bool(LIST_ITEM.search(block[0])) or (in_list and block[0][0] in " \t")
        if not in_list and (code := INDENTED.match(text, block.start(), block.end())):
            yield code.span()


def visible(text: str, body_start: int = 0) -> str:
    """A note's body without code or comments, at the offsets that it has in the note."""
    return blank(without_code(text, body_start), "comment")


def without_math(text: str) -> str:
    return blanked(text, (found.span() for found in MATH.finditer(text))) if "$" in text else text


def without_quote_marks(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*>[ \t>]*", lambda marks: " " * len(marks[0]), text)


def without_html_comments(text: str) -> str:
    return blanked(text, (found.span() for found in HTML_COMMENT.finditer(text))) if "-->" in text else text


def ends_in_open_fence(text: str) -> bool:
    """Whether a paragraph that is added at the end would show as code."""
    return blank(f"{text}\n\n.", "fence").endswith(" ")


def headings(text: str, start: int = 0) -> list[Heading]:
    return [
        Heading(found.start(), found.end() - 1, len(found[1]), re.sub(r"\s#+$", "", found[2].strip()).strip())
        for found in HEADING.finditer("\n" + blank(text, "fence", "comment"), start)
    ]


def heading_at(text: str, offset: int, body_start: int) -> str:
    return next((heading.text for heading in reversed(headings(text, body_start)) if heading.start <= offset), "")


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in the text can close."""
    rule = fence_for(text)
    return f"{rule}{language}\n{text.rstrip(chr(10))}\n{rule}\n"


def quoted(text: str) -> str:
    return "".join(f"> {line}".rstrip() + "\n" for line in text.strip().splitlines())


def literal(text: str) -> str:
    """One line that renders as the words themselves: no link, tag, comment, table cell or HTML."""
    return escaped(" ".join(text.split()))


def escaped(text: str) -> str:
    """Put a backslash before each character that Markdown gives a meaning to."""
    return re.sub(r"([\\`*_\[\]<>|#%$~=])", r"\\\1", text)
