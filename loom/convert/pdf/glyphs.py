"""Take a page's glyphs from PDFium."""

import ctypes
import math
import re
from statistics import median
from typing import Any, NamedTuple

from loom.convert.pdf.fonts import Font, font_named
from loom.convert.pdf.words import UNKNOWN

Box = tuple[float, float, float, float]  # left, bottom, right and top, as the file has them
DINGBAT = re.compile("[\u2460-\u24ff\u25a0-\u27bf]")
LINE_END_HYPHEN = (0x02, 0xFFFE, 0xAD)  # PDFium's own marks, and the soft hyphen, which is drawn only where it shows


class Direction(NamedTuple):
    """The direction in which text runs. It gives the place that a point has when the text is held upright."""

    cos: float = 1
    sin: float = 0

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self.cos + y * self.sin, x * self.sin - y * self.cos

    def box(self, box: Box) -> tuple[float, float, float, float]:
        """Give the left, top, right and bottom."""
        (x1, y1), (x2, y2) = self.point(box[0], box[1]), self.point(box[2], box[3])
        return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


class GlyphStyle(NamedTuple):
    font: Font
    size: float
    turn: Direction
    is_white: bool


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    x: float  # of its origin
    y: float
    style: GlyphStyle
    is_spaced: bool
    is_mapped: bool


def glyphs_of(page: Any) -> list[Glyph]:
    from pypdfium2 import raw

    text_page = page.get_textpage()
    handle, box, x, y = text_page.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    page_left, page_bottom, page_right, page_top = page.get_bbox()
    styles: dict[bytes, GlyphStyle] = {}
    glyphs: list[Glyph] = []
    is_spaced, guessed, spaces, picture = True, set(), 0, None
    for at in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        is_mapped = not raw.FPDFText_HasUnicodeMapError(handle, at)
        if code == 32 or (is_mapped and code in (9, 10, 13, 0xA0)):
            if code == 32 and not is_spaced and raw.FPDFText_IsGenerated(handle, at):
                guessed.add(len(glyphs))
            is_spaced = is_spaced or code not in (10, 13)
            spaces += code == 32
            continue
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        if box.right < page_left or box.left > page_right or box.top < page_bottom or box.bottom > page_top:
            continue
        owner = raw.FPDFText_GetTextObject(handle, at)
        style = styles.get(bytes(owner)) or styles.setdefault(bytes(owner), _style(handle, at, owner))
        if style.is_white:
            picture = picture or PagePicture(page)
            if picture.shades((box.left, box.bottom, box.right, box.top))[0] > 250:
                continue
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        if style.turn.cos == 1:
            left, right, baseline = box.left, box.right, -y.value
        else:
            left, _, right, _ = style.turn.box((box.left, box.bottom, box.right, box.top))
            baseline = style.turn.point(x.value, y.value)[1]
        if code in style.font.letters:
            text, is_mapped = style.font.letters[code], True
        elif code in LINE_END_HYPHEN and (is_mapped or raw.FPDFText_IsHyphen(handle, at)):
            text, is_mapped = "-" if right > left else "", True
        else:
            text = UNKNOWN if code < 32 or 0xE000 <= code <= 0xF8FF or code > 0x10FFFF else chr(code)
        glyphs.append(Glyph(text, left, right, x.value, baseline, style, is_spaced, is_mapped))
        is_spaced = False
    text_page.close()
    if spaces > len(guessed):
        _drop_false_spaces(glyphs, guessed)
    return _with_sizes_mended(_with_unmapped_marked(glyphs))


class PagePicture:
    """The page as it is drawn, which tells white text on a dark ground from text that nobody sees."""

    def __init__(self, page: Any, scale: float = 1) -> None:
        scale *= min(1, 1500 / max(page.get_size()))
        self._bitmap = page.render(scale=scale, draw_annots=False, may_draw_forms=False)
        self._image, self._places = self._bitmap.to_pil().convert("L"), self._bitmap.get_posconv(page)

    def shades(self, box: Box) -> tuple[int, int]:
        """Give the darkest and the lightest shade in a box, from 0 to 255."""
        xs, ys = zip(self._places.to_bitmap(*box[:2]), self._places.to_bitmap(*box[2:]), strict=True)
        darkest, lightest = self._image.crop((min(xs), min(ys), max(xs) + 1, max(ys) + 1)).getextrema()
        return darkest, lightest


def _drop_false_spaces(glyphs: list[Glyph], guessed: set[int]) -> None:
    """In a file that has real spaces, drop those that PDFium guesses between widely set capitals."""
    for at in guessed:
        is_among_others = sum(near in guessed for near in range(at - 3, at + 4)) > 2
        if is_among_others and at < len(glyphs) and glyphs[at - 1].text.isupper() and glyphs[at].text.isupper():
            glyphs[at] = glyphs[at]._replace(is_spaced=False)


def _style(handle: Any, at: int, owner: Any) -> GlyphStyle:
    from pypdfium2 import raw

    matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(256), ctypes.c_int()
    raw.FPDFText_GetMatrix(handle, at, matrix)
    raw.FPDFText_GetFontInfo(handle, at, name, len(name), flags)
    font, size = font_named(name.value.decode("latin-1"), flags.value), raw.FPDFText_GetFontSize(handle, at)
    mode, colour = raw.FPDFTextObj_GetTextRenderMode(owner), [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFText_GetFillColor(handle, at, *colour)
    is_white = mode == raw.FPDF_TEXTRENDERMODE_FILL and all(part.value > 250 for part in colour[:3])
    if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        font = font._replace(is_mono=False)  # the font of a scan's text layer says nothing about the page
    angle = math.radians(10 * round(math.degrees(math.atan2(matrix.b * size, matrix.a * size)) / 10))
    height = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    return GlyphStyle(
        font, max(abs(size) * height, 0.5), Direction(round(math.cos(angle), 6), round(math.sin(angle), 6)), is_white
    )


def _with_sizes_mended(glyphs: list[Glyph]) -> list[Glyph]:
    """Take the size from the glyphs' widths where the file states none, as with the bitmap fonts of old papers."""
    widths = [glyph.right - glyph.left for glyph in glyphs if glyph.style.size <= 1]
    if not widths or (size := 2 * median(widths)) < 4:
        return glyphs
    return [each._replace(style=each.style._replace(size=size)) if each.style.size <= 1 else each for each in glyphs]


def _with_unmapped_marked(glyphs: list[Glyph]) -> list[Glyph]:
    """Where a font names no letter, PDFium gives the glyph's code. Old fonts use ASCII, and others give nonsense."""
    if any(glyph.text == UNKNOWN and glyph.is_mapped and 0xA1 in glyph.style.font.letters for glyph in glyphs):
        # The wrong table that this shows also gives µ for another Greek letter.
        glyphs = [
            each._replace(text=UNKNOWN) if each.text == "µ" and each.style.font.is_math else each for each in glyphs
        ]
    dingbats = [glyph.text for glyph in glyphs if DINGBAT.match(glyph.text)]
    if len(set(dingbats)) > 15 and len(dingbats) * 3 > len(glyphs):  # a bitmap font's letters, wrongly named
        glyphs = [each._replace(text=UNKNOWN) if DINGBAT.match(each.text) else each for each in glyphs]
    codes = "".join(glyph.text for glyph in glyphs if not glyph.is_mapped)
    if not codes:
        return glyphs
    is_ascii = len(codes) > 100 and len(re.findall("[aeiou]", codes)) > 0.2 * len(codes) > codes.count(UNKNOWN)
    return [
        glyph if glyph.is_mapped or (is_ascii and glyph.text.isascii()) else glyph._replace(text=UNKNOWN)
        for glyph in glyphs
    ]
