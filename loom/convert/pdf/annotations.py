"""Read what was added to a page: the values of a form, typed-on text, notes and highlights."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from loom.convert.formats import Member
from loom.convert.pdf import facts
from loom.convert.pdf.glyphs import Box, Direction, Glyph
from loom.convert.pdf.notation import with_notation
from loom.convert.pdf.shaping import words_by_turn
from loom.convert.pdf.words import PlacedWord, Rules, TextLine, lines_of

# By the numbers that PDFium gives the kinds of annotation.
MARKS = {9: "Highlighted", 10: "Underlined", 11: "Underlined", 12: "Struck out", 28: "Marked for redaction"}
NAMES = {3: "Typed on the page", 13: "Stamp", 14: "To insert", 15: "Drawn by hand", 17: "Attached file"}
LINK, TYPED, STAMP, INK, POPUP, FILE, WIDGET = 2, 3, 13, 15, 16, 17, 20
PASSWORD = 1 << 13


class Remark(NamedTuple):
    kind: str
    author: str
    covered: list[TextLine]  # the words that it marks
    beside: str
    text: str


class Additions(NamedTuple):
    values: list[PlacedWord]  # of the form's fields, placed where they show
    remarks: list[Remark]
    members: list[Member]
    has_handwriting: bool


def additions_to(page: Any, glyphs: Sequence[Glyph], words: Sequence[PlacedWord], turn: Direction) -> Additions:
    from pypdfium2 import PdfAttachment, raw

    values, remarks, members, has_handwriting = [], [], [], False
    for annotation, kind, box in _shown(page):
        if kind == WIDGET:
            values += _placed(_value(page.pdf.formenv, annotation), turn.box(box), words)
            continue
        text, author = (_text(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"Contents", b"T"))
        has_handwriting |= kind == INK
        if kind == FILE and (attachment := raw.FPDFAnnot_GetFileAttachment(annotation)):
            members.append(facts.member(PdfAttachment(attachment, page.pdf)))
        if kind == STAMP:
            text = text or _text(raw.FPDFAnnot_GetStringValue, annotation, b"Subj") or "(not read)"
        covered = _covered(glyphs, [turn.box(each) for each in _areas(annotation) or [box]]) if kind in MARKS else []
        if text or covered:
            label = _label(turn.box(box), words) if kind == TYPED else None
            name = MARKS.get(kind) or NAMES.get(kind, "Comment")
            remarks.append(Remark(name, author, covered, label.text if label else "", text))
    return Additions(values, remarks, members, has_handwriting)


def _shown(page: Any) -> Iterator[tuple[Any, int, Box]]:
    from pypdfium2 import raw

    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            is_hidden = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
            if kind not in (LINK, POPUP) and not is_hidden and raw.FPDFAnnot_GetRect(annotation, box):
                yield annotation, kind, (box.left, box.bottom, box.right, box.top)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _text(getter: Callable[..., int], *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    getter(*arguments, buffer, length)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").replace("\0", "").split())


def _value(form: Any, field: Any) -> str:
    from pypdfium2 import raw

    kind = raw.FPDFAnnot_GetFormFieldType(form, field) if form else -1
    if kind < 0:  # a field that the form does not list, as after pages were merged
        state = _text(raw.FPDFAnnot_GetStringValue, field, b"AS")
        return ("☐" if state == "Off" else "☒") if state else _text(raw.FPDFAnnot_GetStringValue, field, b"V")
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD and raw.FPDFAnnot_GetFormFieldFlags(form, field) & PASSWORD:
        return ""
    value = _text(raw.FPDFAnnot_GetFormFieldValue, form, field)
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):  # its value may be a code for what it shows
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, field, at)]
        return ", ".join(_text(raw.FPDFAnnot_GetOptionLabel, form, field, at) for at in chosen) or value
    return value


def _placed(value: str, box: Box, words: Sequence[PlacedWord]) -> list[PlacedWord]:
    """Make a field's value a word on the line of its label."""
    if not value:
        return []
    left, top, right, bottom = box
    level = [word for word in words if top < word.y - 0.3 * word.size < bottom]
    near = min(level, key=lambda word: (word.y - top > 20, max(left - word.right, word.left - right)), default=None)
    y, size, order = (near.y, near.size, near.order) if near else (min(bottom - 2, top + 12), 10, 0)
    for blank in level:
        if blank.left < right and left < blank.right:
            blank.text = blank.text.rstrip("_☐□") if value in "☐☒" or blank.text.endswith("__") else blank.text
            blank.right = min(blank.right, max(left, blank.left))
    width = min(right - left - 2, 0.5 * size * len(value) + size)
    return [PlacedWord(value, left + 1, left + 1 + max(width, 1), y, size, order)]


def _label(box: Box, words: Sequence[PlacedWord]) -> TextLine | None:
    left, top, _, bottom = box
    lines = lines_of(
        word for word in words if word.text and top < word.y - 0.3 * word.size < bottom and word.left < left
    )
    return lines[0].cells[-1] if lines else None


def _areas(annotation: Any) -> list[Box]:
    from pypdfium2 import raw

    areas, quad = [], raw.FS_QUADPOINTSF()
    for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        areas.append((min(xs), min(ys), max(xs), max(ys)))
    return areas


def _covered(glyphs: Sequence[Glyph], areas: Sequence[Box]) -> list[TextLine]:
    lines = []
    for left, top, right, bottom in areas:
        level = (glyph for glyph in glyphs if top < glyph.y - 0.3 * glyph.style.size < bottom)
        inside = [glyph for glyph in level if left < (glyph.left + glyph.right) / 2 < right]
        lines += lines_of(with_notation(next(iter(words_by_turn(inside).values()), []), Rules()))
    return lines
