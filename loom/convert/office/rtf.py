"""Write into an RTF document's text what its converter would lose."""

import re
from typing import NamedTuple

from loom.convert import looks
from loom.convert.formats import Facts
from loom.convert.looks import Look
from loom.convert.office import fields
from loom.convert.office.word import LEAST_SHIFT

TOKEN = re.compile(
    r"(?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\uc?-?\d++ ?|\\[\\{}~_-]|\\(?:en|em)dash ?)++)"
    r"|(?:\\\*\s*)?\\(?P<word>[a-zA-Z]++)(?P<number>-?\d{1,10})? ?|.{1}(?:(?<=\\).)?",
    re.DOTALL,
)
LETTER = re.compile(r"\\u(-?\d+) ?(?:\\'..|[^\\])?|\\'(..)|\\uc\d+ ?|[\r\n]|\\?(.)")
FONT = re.compile(r"\\f(\d+)(?:\\\w+ ?|\{[^{}]*\})*+ ?(Symbol|Wingdings(?: \d)?|Webdings)(?: MT)?(?:\{[^{}]*\})*;")
CODE_PAGE = re.compile(r"\\ansicpg(125[0-8]|874)")
DATE = re.compile(r"\\(revtim|creatim)\\yr([12]\d{3})\\mo(\d+)\\dy(\d+)")
INNER_GROUPS = r"(?:[^{}]++|\{" * 6 + r"[^{}]*+" + r"\})*+" * 6
EMPTY_FIELD = re.compile(  # up to its last brace: an instruction, and a result that has no text
    rf"(?:\\fld[a-z]++|\s)*+\{{\\\*\s*\\fldinst({INNER_GROUPS})\}}\s*+"
    r"(?:\{\\fldrslt(?:\s|\\(?!u-?\d)[a-z]++-?\d*+|\{(?:\s|\\(?!u-?\d)[a-z]++-?\d*+)*+\})*+\}\s*+)?(?=\})"
)
CONTROL = re.compile(r"(\\\\)|\\(?!u-?\d)[a-z]++-?\d*+ ?|[{}\r\n]")  # all but the letters
NO_CHOICE = "25"  # Word's result for a form field that is at its default
NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "listtable", "listoverridetable", "info", "pict", "objdata", "fldinst"}
NOT_TEXT |= {"sp", "moMath", "listtext", "pntext", "bkmkstart", "bkmkend", "atnref", "atndate", "atnid", "formfield"}
MARGINS = {f"{place}{page}" for place in ("header", "footer") for page in ("", "l", "r", "f")}
POSITIONS = {"super": looks.RAISED, "up": looks.RAISED, "sub": looks.LOWERED, "dn": looks.LOWERED, "nosupersub": ""}
BREAKS = ("par", "cell", "row", "nestcell", "nestrow")
LAYOUT = ("pard", "intbl", "trowd", "itap", "ls", "s", "outlinelevel")


class RtfGroup(NamedTuple):
    look: Look = Look()
    is_text: bool = True
    is_aside: bool = False  # in a comment or a margin, which must stay within one paragraph
    closing: str = ""


def prepare(data: bytes) -> bytes:
    source = data.decode("latin-1")
    fonts = {int(number): name for number, name in FONT.findall(source)}
    group, outer, written, at, author = RtfGroup(), [], [], 0, ""
    while token := TOKEN.match(source, at):
        piece, word, at = token[0], token["word"], token.end()
        if piece == "{":
            outer.append(group)
            group = group._replace(closing="")
        elif piece == "}":
            piece, group = group.closing + piece, outer.pop() if outer else group
        elif word == "bin":
            at += max(int(token["number"] or 0), 0)
            piece = source[token.start() : at]
        elif not group.is_text:
            pass
        elif token["text"] and group.look != Look() and piece.strip("\r\n"):
            piece = _as_seen(piece, group.look)
        elif word == "field" and (field := EMPTY_FIELD.match(source, at)) and (text := _drawn(field[1], source)):
            piece, at = _written(looks.as_seen(text, group.look._replace(font=""))), field.end()
        elif word in NOT_TEXT:
            group = group._replace(is_text=False)
        elif word == "atnauthor":
            author = source[at : source.find("}", at)] if "{" not in source[at : source.find("}", at)] else ""
        elif word == "annotation":
            piece = _written(looks.COMMENT[0]) + author + _written(looks.AFTER_AUTHOR)
            group = RtfGroup(is_aside=True, closing=_written(looks.COMMENT[1]))
        elif word in MARGINS:
            piece, group = (
                _written(looks.MARGIN[0]),
                RtfGroup(is_aside=True, closing=_written(looks.MARGIN[1]) + r"\par "),
            )
        elif word == "objemb":
            group = group._replace(closing="}{" + _written(looks.unread("an embedded object")))
        elif group.is_aside and word in BREAKS + LAYOUT:
            piece = "{ }" if word in BREAKS else "{}"
        elif word:
            group = group._replace(look=_look(group.look, word, token["number"], fonts))
        written.append(piece)
    return "".join(written).encode("latin-1")


def facts(data: bytes) -> Facts:
    dates = {kind: f"{year}-{month:0>2}-{day:0>2}" for kind, year, month, day in DATE.findall(data.decode("latin-1"))}
    return Facts(date=dates.get("revtim") or dates.get("creatim", ""))


def _drawn(instruction: str, source: str) -> str:
    """Give the text of a field that has no result. `source` is the document, which names its code page."""
    choices = dict(re.findall(r"\\ff(res|defres)(\d{1,3})", instruction))
    choice = choices.get("defres", "0") if choices.get("res", NO_CHOICE) == NO_CHOICE else choices["res"]
    page = f"cp{found[1]}" if (found := CODE_PAGE.search(source, 0, 1000)) else "cp1252"
    entries = [_letters(entry, page) for entry in re.findall(r"\\ffl\b ?([^{}]*)", instruction)]
    code = _letters(CONTROL.sub(r"\1", instruction.partition(r"{\*")[0]), page)
    if "FORMCHECKBOX" in code and "formfield" not in instruction:  # LibreOffice does not save whether it is ticked
        return looks.unread("a check box")
    return fields.drawn(code, int(choice), entries)


def _letters(text: str, encoding: str) -> str:
    return "".join(
        chr(int(wide) % 0x10000) if wide else bytes.fromhex(byte).decode(encoding, "replace") if byte else plain
        for wide, byte, plain in LETTER.findall(text)
    )


def _look(look: Look, word: str, number: str | None, fonts: dict[int, str]) -> Look:
    is_on = number != "0"
    if word == "plain":
        return Look()
    if word in POSITIONS:
        is_shifted = is_on and (word not in ("up", "dn") or int(number or LEAST_SHIFT) >= LEAST_SHIFT)
        return look._replace(position=POSITIONS[word] if is_shifted else "")
    if word == "f":
        return look._replace(font=fonts.get(int(number or 0), ""))
    if word in ("v", "deleted"):
        return look._replace(is_hidden=is_on)
    return look._replace(is_highlighted=is_on) if word == "highlight" else look


def _as_seen(text: str, look: Look) -> str:
    if look.is_hidden:
        return "{}"
    if look.font:
        text = _written(looks.in_font(_letters(text, "latin-1"), look.font))
    for pair in looks.marks_for(look):
        text = _written(pair[0]) + text + _written(pair[1])
    return text


def _written(text: str) -> str:
    units = memoryview(text.encode("utf-16", "surrogatepass")[2:]).cast("h")
    return r"{\uc0" + "".join(rf"\u{unit} " for unit in units) + "}"
