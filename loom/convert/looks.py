"""Carry what changes a text's meaning through a converter that knows only bold and italic.

A reader writes these marks into the document's own text, and `finished` turns them into Markdown. They are Unicode's
noncharacters, which are set aside for a program's own use, so no converter escapes or drops them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loom.convert.formats import Extracted, Facts, Figure

RAISED, LOWERED = "\ufdd0\ufdd1", "\ufdd2\ufdd3"  # each is an opening and a closing mark
HIGHLIGHTED, STRUCK = "\ufdd4\ufdd5", "\ufdd6\ufdd7"
COMMENT, MARGIN, UNREAD, SLIDE = "\ufdd8\ufdd9", "\ufdda\ufddb", "\ufddc\ufddd", "\ufdde\ufddf"
AFTER_AUTHOR = "\ufde0"
ANY_MARK = re.compile("[\ufdd0-\ufdef]")
MARKUP = {RAISED: ("<sup>", "</sup>"), LOWERED: ("<sub>", "</sub>"), HIGHLIGHTED: ("==", "=="), STRUCK: ("~~", "~~")}
ORNAMENT = re.compile(r"(?<=\d)<sup>(st|nd|rd|th|er|re|ème)</sup>|<sup>([®™©ºª°′″]+)</sup>")
SYMBOL_FONTS = {name.lower(): name for name in ("Symbol", "Wingdings", "Wingdings 2", "Wingdings 3", "Webdings")}
SYMBOL_AREA = 0xF000  # where Office keeps the letters of such a font
LONGEST_ANCHOR = 80
DAY_OR_FIGURE = re.compile(r"(\d{4}-\d\d-\d\d|^\d+[.)] )|(?<!\w)\d(?:[\d.,]*\d)?")


class Look(NamedTuple):
    position: str = ""  # RAISED or LOWERED
    font: str = ""
    is_hidden: bool = False
    is_highlighted: bool = False
    is_struck: bool = False


def as_seen(text: str, look: Look) -> str:
    """Give a piece of text with the marks for its look."""
    if look.is_hidden:
        return ""
    text = in_font(text, look.font)
    for pair in marks_for(look):
        text = between(pair, text)
    return text


def marks_for(look: Look) -> list[str]:
    chosen = ((look.position, look.position), (STRUCK, look.is_struck), (HIGHLIGHTED, look.is_highlighted))
    return [pair for pair, is_chosen in chosen if is_chosen]


def between(pair: str, text: str) -> str:
    return f"{pair[0]}{text}{pair[1]}"


def symbol_font(font: str) -> str | None:
    return SYMBOL_FONTS.get(font.partition(",")[0].strip(" '\"").lower().removesuffix(" mt"))


def in_font(text: str, font: str) -> str:
    """Give the letters that a font draws. In Symbol, an m is a μ."""
    if not font or not (name := symbol_font(font)):
        return text
    from mammoth.docx.dingbats import dingbats

    codes = (ord(letter) - SYMBOL_AREA if ord(letter) >> 8 == SYMBOL_AREA >> 8 else ord(letter) for letter in text)
    return "".join(chr(dingbats.get((name, code), ord(letter))) for code, letter in zip(codes, text, strict=True))


def comment(author: str, text: str) -> str:
    return between(COMMENT, " ".join(f"{author}{AFTER_AUTHOR}{text}".split())) if text.strip() else ""


def unread(part: str) -> str:
    """Mark the place of a part that cannot be read, such as "an embedded object"."""
    return between(UNREAD, part)


def finished(text: str, figures: Sequence[Figure] = (), facts: Facts | None = None) -> Extracted:
    """Turn the marks into Markdown, and name what was not read."""
    if not ANY_MARK.search(text):
        return Extracted(text.strip(), figures, facts=facts or Facts())
    margins = [line.strip() for found in _pattern(MARGIN).findall(text) for line in found.split("\n")]
    margins = [line for line in dict.fromkeys(margins) if re.search(r"[^\W\d]", line) or len(line) > 4]
    text = "\n\n".join(map(_with_comments_below, _pattern(MARGIN).sub("", text).split("\n\n")))
    text = "\n\n".join([text.rstrip(), "## Headers and footers", *margins] if margins else [text])
    missing = Counter(_pattern(UNREAD).findall(text))
    text = _pattern(UNREAD).sub(r"[Not read: \1]", text)
    text = _pattern(SLIDE).sub(r"## Slide \1", text)
    for pair in (HIGHLIGHTED, STRUCK, RAISED, LOWERED):
        text = re.sub(f"{pair[1]}( *){pair[0]}", r"\1", text)
    for pair, (opening, closing) in MARKUP.items():
        text = _wrapped(text, pair, opening, closing)
    text = without_ornaments(text)
    named = ", ".join(part if count == 1 else f"{part} ({count} times)" for part, count in missing.items())
    problem = f"Not read: {named}." if missing else None
    return Extracted(ANY_MARK.sub("", text).strip(), figures, problem, facts=facts or Facts())


def without_ornaments(text: str) -> str:
    """Lower what is raised for looks alone. With tags, "1st May" would no longer read as a date."""
    return ORNAMENT.sub(lambda found: found[1] or found[2], text)


def around(opening: str, text: str, closing: str) -> str:
    """Put Markdown's marks around each line's words. They do not hold across a line's end, or with a space inside."""
    lines = (
        (line[: len(line) - len(line.lstrip())], line.strip(), line[len(line.rstrip()) :]) for line in text.split("\n")
    )
    return "\n".join(f"{left}{opening}{words}{closing}{right}" if words else left for left, words, right in lines)


def _wrapped(text: str, pair: str, opening: str, closing: str) -> str:
    return _pattern(pair).sub(lambda found: around(opening, found[1], closing), text)


def _pattern(pair: str) -> re.Pattern[str]:
    return re.compile(f"{pair[0]}([^{pair}]*){pair[1]}")


def _with_comments_below(block: str) -> str:
    """Move the comments of a paragraph, list or table below it, so that they split no sentence and no figure."""
    if COMMENT[0] not in block:
        return block
    pattern, lines = _pattern(COMMENT), block.split("\n")
    comments = [each for line in lines for each in _comments_in(line, names_its_place=len(lines) > 1)]
    return "\n\n".join([pattern.sub("", block).rstrip(), *comments]).lstrip("\n")


def _comments_in(line: str, *, names_its_place: bool) -> Iterable[str]:
    before = ""
    pieces = _pattern(COMMENT).split(line)
    for words, said in zip(pieces[::2], pieces[1::2], strict=False):
        before = (before + words)[-4 * LONGEST_ANCHOR :]
        place = ", ".join(filter(None, map(str.strip, ANY_MARK.sub("", before).split("|"))))
        place = DAY_OR_FIGURE.sub(lambda found: found[1] or "…", place)  # a sum must not meet a figure twice
        if len(place) > LONGEST_ANCHOR:
            place = "…" + place[-LONGEST_ANCHOR:].partition(" ")[2]
        author, _, text = said.rpartition(AFTER_AUTHOR)
        by = f" by {author.strip()}" if author.strip() else ""
        on = f" on “{place}”" if names_its_place and place else ""
        yield f"Comment{by}{on}: {text.strip()}"
