"""Tell from a font what kind of text it sets, and which letters its codes stand for."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

from loom.convert import looks
from loom.convert.pdf.words import UNKNOWN

FIXED_PITCH = 1
MONO = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|^(?:cm|sf|ec|tx)\w?tt", re.I)
BOLD = re.compile(r"bold|black|heavy|-medi|^(?:cm|sf)(?:ss)?bx", re.I)
MATH = re.compile(r"math|^(?:cm|tx|px|rtx)(?:mi|b?sy|ex)|^ms[ab]m|^mt(?:mi|sy|ex)", re.I)
EXTENSION = re.compile(r"mathextension|^(?:cm|tx|px|mt)ex|mathdesign.*-(?:ex|omx)", re.I)
# These have no accented letters, so a file that names some has a wrong table of letters.
TEX_LETTERS = re.compile(r"^(?:cmmi|lmmathitalic)", re.I)
TEX_SIGNS = re.compile(r"^(?:cmb?sy|lmmathsymbols)", re.I)
SYMBOL = re.compile(r"symbol(?:mt|ps)?(?:[-,].*)?|standardsym.*", re.I)
DINGBATS = re.compile(r"(wingdings|webdings)([23])?(?:-regular)?", re.I)
SYMBOL_AREA = range(looks.SYMBOL_AREA + 0x21, looks.SYMBOL_AREA + 0x100)
# TeX's font of large signs. These fit in a line of text, and its others belong to displayed equations.
INLINE_SIGNS = {**dict(enumerate("()[]⌊⌋⌈⌉{}⟨⟩|")), **dict(zip(b"PQRSTpq", "∑∏∫⋃⋂√√", strict=True))}
ACCENTS = dict(zip(b"bcdefg", "ˆˆˆ˜˜˜", strict=True))


class Font(NamedTuple):
    letters: Mapping[int, str]  # by the code that PDFium gives, where that is not the letter
    is_mono: bool
    is_bold: bool
    is_math: bool
    is_extension: bool


@lru_cache(maxsize=256)
def font_named(name: str, flags: int) -> Font:
    name = re.sub(r"^[A-Z]{6}\+", "", name).replace(" ", "")
    letters: dict[int, str] = {}
    if SYMBOL.fullmatch(name):
        letters = _drawn("Symbol", [*ascii_letters.encode(), *SYMBOL_AREA])
    elif name.startswith("OpenSymbol"):
        letters = _drawn("Symbol", SYMBOL_AREA)
    elif found := DINGBATS.fullmatch(name):
        letters = _drawn(" ".join(filter(None, found.groups())), [*range(0x21, 0x100), *SYMBOL_AREA])
    elif EXTENSION.search(name):
        letters = dict.fromkeys(range(0x80), UNKNOWN) | INLINE_SIGNS | ACCENTS
    elif TEX_LETTERS.search(name):
        letters = dict.fromkeys({*range(0xA1, 0x100)} - {ord("µ")}, UNKNOWN)
    elif TEX_SIGNS.search(name):
        letters = dict.fromkeys({*range(0xA1, 0x100), *range(0x61, 0x7B)} - set(map(ord, "±×÷·¬°§¶")), UNKNOWN)
        letters |= {0x0D: "\u20dd", 0x30: "′", 0x36: "\u0338"}  # with the circle of © and the stroke of ≠
    is_mono = bool(flags & FIXED_PITCH or MONO.search(name))
    return Font(letters, is_mono, bool(BOLD.search(name)), bool(MATH.search(name)), bool(EXTENSION.search(name)))


def _drawn(font: str, codes: Iterable[int]) -> dict[int, str]:
    letters = {code: looks.in_font(chr(code), font) for code in codes}
    return {code: letter for code, letter in letters.items() if letter != chr(code)}
