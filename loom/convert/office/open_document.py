"""Write into an OpenDocument text or spreadsheet what its converter would lose."""

import re
from collections.abc import Callable
from functools import cache

from lxml import etree

from loom.convert import looks, markup
from loom.convert.formats import Unreadable
from loom.convert.looks import Look
from loom.convert.office import fields
from loom.convert.office.package import Element, Package, attribute, name_of

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
STYLED = ("p", "h", "span", "a", "table-cell")
NO_COLOUR = ("transparent", "#ffffff")


def prepare(package: Package) -> str:
    """Edit the content. Returns the page headers and footers of a text."""
    if package.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise Unreadable("It is encrypted with a password. Save a copy that has none.")
    content, shared = package.xml("content.xml"), package.xml("styles.xml")
    look_of = _styles(shared, content)
    for body in content.iterfind("{*}body"):
        _drop_hidden(body)
        _write_controls(body)
        _mark_text(body, Look(), look_of)
        _move_shapes(body, package)
    for note in list(content.iter("{*}annotation")):
        _mark_comment(note)
    for embedded in content.iter("{*}object-ole"):
        embedded.getparent().tail = looks.unread("an embedded object") + (embedded.getparent().tail or "")
    if (book := content.find("{*}body/{*}spreadsheet")) is not None:
        _prepare_sheets(book, content)
        return ""
    margins = (
        part for page in shared.iter("{*}master-page") for part in page if name_of(part)[:6] in ("header", "footer")
    )
    return "".join(looks.between(looks.MARGIN, _words_in(part)) for part in margins)


def _styles(*roots: Element) -> Callable[[str, Look], Look]:
    styles = {attribute(each, "name"): each for root in roots for each in root.iter("{*}style")}
    fonts = {
        attribute(each, "name"): attribute(each, "font-family") for root in roots for each in root.iter("{*}font-face")
    }

    @cache
    def look_of(name: str, around: Look, seen: tuple[str, ...] = ()) -> Look:
        if name not in styles or name in seen:
            return around
        look = look_of(attribute(styles[name], "parent-style-name"), around, (*seen, name))
        properties = styles[name].find("{*}text-properties")
        if shift := attribute(properties, "text-position"):
            is_level, is_lower = re.match(r"0+(\.0*)?%", shift), shift.startswith(("sub", "-"))
            look = look._replace(position="" if is_level else looks.LOWERED if is_lower else looks.RAISED)
        if font := attribute(properties, "font-family") or attribute(properties, "font-name"):
            look = look._replace(font=looks.symbol_font(fonts.get(font) or font) or "")
        if display := attribute(properties, "display"):
            look = look._replace(is_hidden=display == "none")
        if colour := attribute(properties, "background-color"):
            look = look._replace(is_highlighted=colour.lower() not in NO_COLOUR)
        return look

    return look_of


def _mark_text(element: Element, around: Look, look_of: Callable[[str, Look], Look]) -> None:
    if name_of(element) in ("note", "annotation", "frame"):  # these have a look of their own
        around = Look()
    look = look_of(attribute(element, "style-name"), around) if name_of(element) in STYLED else around
    is_marked = look != Look() and str(element.tag).startswith(TEXT)
    if is_marked and element.text:
        element.text = looks.as_seen(element.text, look)
    for child in element:
        _mark_text(child, look, look_of)
        if is_marked and child.tail:
            child.tail = looks.as_seen(child.tail, look)


def _become_text(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = f"{TEXT}span", text


def _drop_hidden(body: Element) -> None:
    for each in list(body.iter(f"{TEXT}section", f"{TEXT}hidden-text")):
        if attribute(each, "display") == "none" or attribute(each, "is-hidden") == "true":
            each.clear(keep_tail=True)


def _write_controls(body: Element) -> None:
    """Put a form's values where its controls are drawn."""
    for field in list(body.iter("{*}fieldmark")):  # a field of Word's, as LibreOffice keeps it
        values = [(attribute(each, "name"), attribute(each, "value")) for each in field]
        chosen = dict(values).get("Dropdown_Selected", "")
        choice = int(chosen) if chosen.isdecimal() else int(("Checkbox_Checked", "true") in values)
        entries = [value for name, value in values if name == "Dropdown_ListEntry"]
        _become_text(field, fields.drawn(attribute(field, "type").rpartition(".")[2], choice, entries))
    for reading in body.iter(f"{TEXT}ruby-text"):
        reading.text = fields.ruby("", reading.text or "")
    controls = {attribute(each, "id"): each for form in body.iter("{*}form") for each in form}
    for place in list(body.iter(f"{DRAW}control")):
        if (control := controls.get(attribute(place, "control"))) is None or name_of(control) == "password":
            continue
        if name_of(control) in ("checkbox", "radio"):
            is_ticked = attribute(control, "current-state") == "checked" or _is_chosen(control)
            text = markup.box(is_ticked) + attribute(control, "label")
        else:
            chosen = ", ".join(attribute(each, "label") for each in control if _is_chosen(each))
            text = chosen or attribute(control, "current-value") or attribute(control, "label")
        _become_text(place, f" {text} ")
        if not str(place.getparent().tag).startswith(TEXT) or name_of(place.getparent()) == "section":
            place.tag = f"{TEXT}p"


def _is_chosen(control: Element) -> bool:
    return attribute(control, "current-selected") == "true"


def _move_shapes(body: Element, package: Package) -> None:
    """Give the text of shapes paragraphs of its own. The converter fuses it with the line, or leaves it out."""
    for chart in list(body.iter(f"{DRAW}object")):
        if package.xml(f"{attribute(chart, 'href').strip('./')}/content.xml").find(".//{*}chart") is not None:
            frame = chart.getparent()
            frame.tail = looks.unread("a chart") + (frame.tail or "")
    shapes = [each for each in body.iter(f"{DRAW}*") if not str(each.getparent().tag).startswith(DRAW)]
    for shape in shapes if body.find("{*}spreadsheet") is not None else reversed(shapes):
        holder = next(shape.iterancestors(f"{TEXT}p", f"{TEXT}h"), None)
        if holder is not None and name_of(shape) in ("frame", "a"):
            continue
        paragraph = etree.Element(f"{TEXT}p")
        sheet = next(
            (each for each in shape.iterancestors("{*}table") if name_of(each.getparent()) == "spreadsheet"), None
        )
        if sheet is not None:  # as a row of its own, since a sheet has only cells
            table = f"{{{etree.QName(sheet).namespace}}}"
            if words := _words_in(shape).strip():
                etree.SubElement(etree.SubElement(sheet, f"{table}table-row"), f"{table}table-cell").append(paragraph)
                paragraph.text = " ".join(words.split())
                shape.clear(keep_tail=True)
        elif name_of(shape) in ("frame", "a"):  # anchored to the page
            shape.addprevious(paragraph)
            paragraph.append(shape)
        else:
            for line in reversed(list(shape.iter(f"{TEXT}p", f"{TEXT}h"))):
                (shape if holder is None else holder).addnext(line)


def _mark_comment(note: Element) -> None:
    text, tail, holder = looks.comment(note.findtext("{*}creator") or "", _words_in(note)), note.tail, note.getparent()
    note.clear()
    note.tag, note.text, note.tail = f"{TEXT}span", text, tail
    if name_of(holder).endswith("table-cell"):
        paragraphs = holder.findall(f"{TEXT}p")
        (paragraphs[-1] if paragraphs else etree.SubElement(holder, f"{TEXT}p")).append(note)


def _prepare_sheets(book: Element, content: Element) -> None:
    unseen = (each for each in content.iter("{*}table-properties") if attribute(each, "display") == "false")
    hidden = {attribute(each.getparent(), "name") for each in unseen}
    for sheet in book.iterfind("{*}table"):
        if attribute(sheet, "style-name") in hidden:
            sheet.set(etree.QName(etree.QName(sheet).namespace, "name"), f"{attribute(sheet, 'name')} (hidden)")
    for cell in book.iterfind(".//{*}table-cell[@{urn:oasis:names:tc:opendocument:xmlns:office:1.0}date-value]"):
        if (shown := cell.find(f"{TEXT}p")) is not None:  # 3/4/27 has two readings
            shown.text = attribute(cell, "date-value")[:19].removesuffix("T00:00:00").replace("T", " ")
            for piece in list(shown):  # the day as it was written goes, and a comment stays
                piece.tail = None
                if not (piece.text or "").startswith(looks.COMMENT[0]):
                    shown.remove(piece)


def _words_in(element: Element) -> str:
    for space in element.iter(f"{TEXT}s", f"{TEXT}tab", f"{TEXT}line-break"):
        space.text = " "
    return "\n".join("".join(each.itertext()) for each in element.iter(f"{TEXT}p", f"{TEXT}h"))
