"""Bring a text to the letters that a reader sees, so that a word is found however it was typed or marked up."""

import re
import unicodedata

from loom.core.patterns import compiled_on_use
from loom.vault.superscripts import LOWERED, RAISED, without_script_tags

ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670"  # with Hebrew's and Arabic's optional vowels
ACCENT = compiled_on_use(f"[{ACCENTS}]")
# One letter or digit as two keyboards type it, and the signs that only stretch or hyphenate a word.
SAME = {
    "ı": "i",
    "\u0643": "\u06a9",
    **dict.fromkeys("\u064a\u0649", "\u06cc"),
    "\u0671": "\u0627",
    **dict.fromkeys("\xad\u0640\u200d", ""),
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)},
}
# Unicode does not take these apart into a letter and an accent.
STRUCK = dict(zip("łøđðħŧþæœ\u0629", [*"loddht", "th", "ae", "oe", "\u0647"], strict=True))
SAME_LETTER, STRUCK_LETTER = (compiled_on_use(f"[{''.join(letters)}]") for letters in (SAME, STRUCK))
BEYOND_PUNCTUATION = compiled_on_use("[^\0-\x7f\u2010-\u2027]")

# None of these spans a space, so a text reads the same whole as it does word by word.
ENTITY = compiled_on_use(r"&(?:\w{2,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
EMPHASIS = compiled_on_use(r"([*=](?<![\d*=].)(?:(?<=\*)\*{0,2}|(?<==)=))([^\W\d_]++)\1(?![\d*=])")
TAG = compiled_on_use(r"</?(?:(?P<apart>br/?|su[pb])|[biu]|em|strong|mark|span|font|ins)>", re.IGNORECASE)
# NFKC would make 105 of 10⁵, 11/2 of 1½, and "smith1" of Smith¹. In m² and R² it is the usual spelling.
SET_APART = compiled_on_use(
    rf"(?=[{RAISED}{LOWERED}¼-¾⅐-⅞™])(?:[{RAISED}]{{2,}}|(?<!\b[a-zA-Z])(?<!\b[kcdm]m)(?<!\bft)(?<!\d[m])[{RAISED}]"
    rf"|(?<=\d)[{LOWERED}]+|[¼-¾⅐-⅞™])"
)


def as_read(text: str) -> str:
    """Give a text in lower case, without entities or the markup that can stand inside a word."""
    if "<" in text:
        text = TAG.sub(_in_place_of_tag, without_script_tags(text))
    if "*" in text or "==" in text:
        text = EMPHASIS.sub(r"\2", text)
    if "&" in text and ";" in text:
        text = ENTITY.sub(_character, text)
    if text.isascii():
        return text.lower()
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFKC", SET_APART.sub(r" \g<0> ", text))
    return SAME_LETTER.sub(lambda letter: SAME[letter[0]], text.casefold()).replace("i\u0307", "i")


def letters_of(text: str) -> str:
    """Give a text that is in lower case `as_read` and without accents. It is quick, since most need no change."""
    is_marked = "<" in text or "*" in text or "&" in text or ("=" in text and "==" in text)
    is_plain = not is_marked and (text.isascii() or not BEYOND_PUNCTUATION.search(text))
    return text if is_plain else without_accents(as_read(text))


def without_strokes(word: str) -> str:
    return word if word.isascii() else STRUCK_LETTER.sub(lambda letter: STRUCK[letter[0]], word)


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    bare = ACCENT.sub("", unicodedata.normalize("NFD", word))
    return without_strokes(unicodedata.normalize("NFC", bare.replace("\u064a", "\u06cc")))


def _in_place_of_tag(tag: re.Match[str]) -> str:
    beside = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    if not any(map(str.isalnum, beside)):  # it is what the text is about
        return tag[0]
    return " " if tag["apart"] or all(map(str.isdecimal, beside)) else ""


def _character(entity: re.Match[str]) -> str:
    from html import unescape  # its table of entities is slow to import

    return read if (read := unescape(entity[0]))[-1:] != ";" else entity[0]  # "&notes;" is no "¬es;"
