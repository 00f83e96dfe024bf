"""Find the places where a note, a canvas or a base names another file, and rewrite them and nothing else."""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from loom.vault import markdown
from loom.vault.links import EXTERNAL, Address, find_addresses
from loom.vault.names import has_text, is_canvas
from loom.vault.note import Note
from loom.vault.properties import Splice, scalars, spliced

HTML_SOURCE = re.compile(
    r"""<(?:img|video|audio|source|embed|iframe|a)\s[^<>]{0,500}?(?<![\w-])(?:src|href)=(["'])([^<>#?\n]+?)(?=\1|[#?])""",
    re.IGNORECASE,
)
BASE_FUNCTION = re.compile(r"""\b(?:link|hasLink|file)\("([^"\[\]\n]+)\"""")
CANVAS_STRING = re.compile(r'"(file|background|text)"\s*:\s*("(?:[^"\\]++|\\.)*+")')
FORMULA_SIGN = re.compile(r"[=^]|\\[a-zA-Z]")
QUERY = re.compile(r"\s*(?:`{3,}|~{3,})\s*(?:base|dataview|datacore|query|tasks)|`\$?=")
TABLE_RULE = re.compile(r"^(?=.*\|)[\s>|:]*-[\s|:-]*$", re.MULTILINE)
NEEDS_ENCODING = {"plain": r"""[\s%#()<>\\"]""", "angled": r"[%#<>\\]", "html": r"""[\s%#?<>&"']"""}
LINK_FORMS = ("wiki", "plain", "angled", "card")  # those that Obsidian's graph shows


class Reference(NamedTuple):
    target: str
    form: str  # one of LINK_FORMS, `html` or `base`
    at: int  # in the file's text


class Target(NamedTuple):
    target: str
    label: str = ""  # for a wikilink that has none


Retarget = Callable[[Reference], Target | None]


class _Piece(NamedTuple):
    """A stretch of a file. If it is quoted, `value` is what the quotes hold, and the addresses count from there."""

    start: int
    end: int
    value: str
    addresses: list[Address]
    quoted_by: str = ""


def is_base(path: str) -> bool:
    return path.lower().endswith(".base")


def can_refer(path: str) -> bool:
    return has_text(path) or is_base(path)


def references_in(note: Note) -> list[Reference]:
    """List a file's references, with those in comments but none in code."""
    return [_reference(piece, address) for piece in _pieces(note) for address in piece.addresses]


def queries_in(note: Note) -> list[str]:
    blocks = (note.text[start:end] for start, end in markdown.spans(note.text, "fence", "span"))
    return [note.text] if is_base(note.path) else [block for block in blocks if QUERY.match(block.lstrip("> "))]


def retargeted(note: Note, retarget: Retarget) -> Note:
    splices = []
    for piece in _pieces(note):
        wanted = ((address, retarget(_reference(piece, address))) for address in piece.addresses)
        inner = [splice for address, new in wanted if new for splice in _splices(piece.value, address, new)]
        if not piece.quoted_by:
            splices += [Splice(piece.start + start, piece.start + end, text) for start, end, text in inner]
        elif inner:
            value = spliced(piece.value, sorted(inner))
            splices.append(Splice(piece.start, piece.end, _requoted(value, piece.quoted_by)))
    return note.with_splices(splices)


def _reference(piece: _Piece, address: Address) -> Reference:
    return Reference(address.target, address.form, piece.start + (0 if piece.quoted_by else address.start))


def _pieces(note: Note) -> Iterator[_Piece]:
    text = note.text
    if is_canvas(note.path):
        yield from _cards(text)
    elif is_base(note.path):
        yield from _yaml(text, 0, len(text), _in_base)
    else:
        front = text[note.front.start : note.front.end]
        if "[[" in front or "](" in front:
            yield from _yaml(text, note.front.start, note.front.end, lambda value: list(find_addresses(value)))
        yield _Piece(0, len(text), text, _in_markdown(text, note.front.body_start))


def _cards(text: str) -> Iterator[_Piece]:
    for found in CANVAS_STRING.finditer(text):
        with suppress(ValueError):
            value = json.loads(found[2])
            addresses = _in_markdown(value) if found[1] == "text" else [Address(0, len(value), value, "card")]
            yield _Piece(*found.span(2), value, addresses, '"')


def _yaml(text: str, start: int, end: int, addresses_in: Callable[[str], list[Address]]) -> Iterator[_Piece]:
    """Split YAML into pieces. A quoted or folded value is read as YAML reads it, and the rest as it stands."""
    position = start
    for scalar in scalars(text, start, end):
        is_folded = not scalar.style and "\n" in text[scalar.start : scalar.end]
        if scalar.style in ("'", '"') or is_folded:
            yield _Piece(
                position, scalar.start, text[position : scalar.start], addresses_in(text[position : scalar.start])
            )
            yield _Piece(scalar.start, scalar.end, scalar.value, addresses_in(scalar.value), scalar.style or '"')
            position = scalar.end
    yield _Piece(position, end, text[position:end], addresses_in(text[position:end]))


def _in_markdown(text: str, body_start: int = 0) -> list[Address]:
    if "[[" not in text and "](" not in text and "]:" not in text and "<" not in text:
        return []
    text = markdown.without_code(text, body_start)
    # Two prices can look like a formula, but have none of its signs between them.
    formulas = (found.span() for found in markdown.MATH.finditer(text) if FORMULA_SIGN.search(found[0]))
    outside = markdown.blanked(text, formulas) if "$" in text else text
    links = (link for link in find_addresses(text) if outside[link.start] != " ")
    tags = (found for found in HTML_SOURCE.finditer(text) if not EXTERNAL.match(found[2]))
    return [*links, *(Address(*found.span(2), unquote(html.unescape(found[2])), "html") for found in tags)]


def _in_base(text: str) -> list[Address]:
    return [
        *find_addresses(text),
        *(Address(*found.span(1), found[1], "base") for found in BASE_FUNCTION.finditer(text)),
    ]


def _splices(text: str, address: Address, new: Target) -> Iterator[Splice]:
    written = new.target
    if address.form in NEEDS_ENCODING:
        was_fully_encoded = re.search(r"%[C-F]\w%", text[address.start : address.end], re.IGNORECASE)
        unsafe = "[^/]" if was_fully_encoded else NEEDS_ENCODING[address.form]
        written = re.sub(unsafe, lambda found: quote(found[0]), written)
    yield Splice(address.start, address.end, written)
    if new.label and address.form == "wiki" and text[address.start - 3 : address.start] != "![[":
        close = text.index("]]", address.end)
        if "|" not in text[address.end : close]:
            above = re.split(r"\n[ \t\r]*\n", text[:close])[-1] + "\n".join(text[close:].split("\n", 2)[:2])
            yield Splice(close, close, ("\\|" if TABLE_RULE.search(above) else "|") + new.label)


def _requoted(value: str, mark: str) -> str:
    if mark == "'" and "\n" not in value:
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=False)
