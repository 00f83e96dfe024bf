"""Read an .xlsx workbook. openpyxl streams the cells, and what lies beside them is taken from the parts."""

import io
import mimetypes
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from loom.convert import looks, markup
from loom.convert.formats import Extracted, Figure
from loom.convert.looks import Look
from loom.convert.office import sheets
from loom.convert.office.package import Element, Package, attribute, name_of, relation_id, words_in
from loom.convert.office.sheets import Cell, Worksheet
from loom.convert.office.word import POSITIONS
from loom.convert.tables import MergedCells

PAST_THE_LAST_ROW = 1_048_576
UNCALCULATED = "*/*/*[*[local-name()='f'] and not(*[local-name()='v']/text()) and not(@t='str')]"


def read_workbook(data: bytes) -> Extracted:
    package = Package(data)
    main = package.main_part("xl/workbook.xml")
    for strings in package.parts(main, "sharedStrings"):
        _mark_runs(strings)
    parts, found = package.related(main, "worksheet"), []
    people = {each.get("id"): each.get("displayName", "") for root in package.parts(main, "person") for each in root}
    figures: list[Figure] = []
    for entry in list(package.xml(main).iterfind("{*}sheets/{*}sheet")):
        sheet = Worksheet(entry.get("name", ""), entry.get("state", "visible") != "visible")
        part = parts.get(relation_id(entry))
        if part and len(package.xml(part)):
            _read_around_cells(package, part, sheet, people)
            sheet.below += _pictures(package, part, figures)
            _keep_only(package.xml(part), "sheetData")
        else:
            entry.getparent().remove(entry)
            if part:  # and not a sheet with only a chart, whose figures are in the others
                sheet.below.append(looks.unread(f"the sheet {sheet.name}"))
        found.append(sheet)
    facts = package.facts()
    _keep_what_cells_need(package, main)
    with warnings.catch_warnings(action="ignore"):  # about the styles that were taken out
        book = load_workbook(io.BytesIO(package.packed()), read_only=True, data_only=True, keep_links=False)
    for sheet in found:
        try:
            if sheet.name in book:
                _read_cells(book[sheet.name], sheet)
        except (ValueError, TypeError, LookupError):
            sheet.below.append(looks.unread(f"the sheet {sheet.name} from row {len(sheet.rows) + 1} on"))
    return looks.finished(sheets.written(found) + package.losses(), figures, facts)


def _keep_what_cells_need(package: Package, main: str) -> None:
    """Take out the rest, since openpyxl refuses a whole workbook for one colour, view or date that it does not know."""
    for name in ("docProps/core.xml", "docProps/custom.xml"):
        package.names.pop(name, None)
    _keep_only(package.xml(main), "workbookPr", "sheets")
    for settings in package.xml(main).iterfind("{*}workbookPr"):
        _keep_attributes(settings, "date1904")
    for styles in package.parts(main, "styles"):
        _keep_only(styles, "numFmts", "fonts", "cellXfs")
        for font in styles.iterfind("{*}fonts/{*}font"):
            _keep_only(font, "name", "vertAlign", "strike")
        for style in styles.iterfind("{*}cellXfs/{*}xf"):
            _keep_only(style)
            _keep_attributes(style, "numFmtId", "fontId")


def _keep_only(element: Element, *names: str) -> None:
    for child in [child for child in element if name_of(child) not in names]:
        element.remove(child)


def _keep_attributes(element: Element, *names: str) -> None:
    for name in set(element.keys()) - set(names):
        del element.attrib[name]


def _pictures(package: Package, part: str, figures: list[Figure]) -> Iterator[str]:
    for drawing in package.related(part, "drawing").values():
        for name in package.related(drawing, "image").values():
            if data := package.read(name):
                yield markup.picture(figures, mimetypes.guess_type(name)[0] or "image/", data, "")


def _read_cells(cells: Any, sheet: Worksheet) -> None:
    styles: dict[tuple[int, ...], tuple[str, Look]] = {}

    def read(cell: Any) -> Cell:
        value = unescape(cell.value) if isinstance(cell.value, str) else cell.value  # Excel writes a CR as _x000D_
        try:
            if (key := tuple(cell.style_array)) not in styles:
                font = cell.font
                look = Look(POSITIONS.get(font.vertAlign, ""), looks.symbol_font(font.name or "") or "")
                styles[key] = cell.number_format or "", look._replace(is_struck=bool(font.strike))
        except IndexError:  # a style that the workbook does not have
            return value, "", Look()
        return value, *styles[key]

    cells.reset_dimensions()  # some programs state them wrongly
    for row in cells:
        sheet.rows.append([sheets.EMPTY if cell.value is None else read(cell) for cell in row])


def _read_around_cells(package: Package, part: str, sheet: Worksheet, people: dict[str, str]) -> None:
    root = package.xml(part)
    _mark_runs(root)
    for cell in root.xpath(UNCALCULATED) if root.find(".//{*}f") is not None else ():
        formula = cell.find("{*}f")
        cell.set("t", "str")
        formula.tag, formula.text = etree.QName(etree.QName(cell).namespace, "v"), f"={formula.text or '…'}"
    sheet.merges = [_range(each) for each in root.iterfind("{*}mergeCells/{*}mergeCell")]
    addresses = package.related(part, "hyperlink")
    for link in root.iterfind("{*}hyperlinks/{*}hyperlink"):
        if address := addresses.get(relation_id(link)):
            sheet.links[_range(link)[:2]] = address
    for thread in package.parts(part, "threadedComment"):
        for each in thread.iterfind("{*}threadedComment"):
            said = looks.comment(people.get(each.get("personId"), ""), each.findtext("{*}text") or "")
            sheet.asides.append((_range(each)[:2], said))
    in_threads = {place for place, _ in sheet.asides}  # Excel repeats these as notes, for its older versions
    for notes in package.parts(part, "comments"):
        authors = {str(at): each.text or "" for at, each in enumerate(notes.iterfind("{*}authors/{*}author"))}
        for each in notes.iterfind("{*}commentList/{*}comment"):
            if (place := _range(each)[:2]) not in in_threads:
                sheet.asides.append((place, looks.comment(authors.get(each.get("authorId"), ""), words_in(each))))
    for drawing in package.parts(part, "drawing"):
        sheet.below += [words_in(box).strip() for box in drawing.iter("{*}txBody")]


def _range(element: Element) -> MergedCells:
    with suppress(ValueError):  # such as #REF!
        left, top, right, bottom = (number or 1 for number in range_boundaries(element.get("ref") or "A1"))
        return MergedCells(top - 1, left - 1, bottom - top + 1, right - left + 1)
    return MergedCells(PAST_THE_LAST_ROW, 0, 1, 1)


def _mark_runs(root: Element) -> None:
    for properties in root.iter("{*}rPr"):
        if (text := properties.getparent().find("{*}t")) is not None and text.text:
            position = POSITIONS.get(attribute(properties.find("{*}vertAlign"), "val"), "")
            strike = properties.find("{*}strike")
            is_struck = strike is not None and strike.get("val") not in ("0", "false")
            look = Look(position, attribute(properties.find("{*}rFont"), "val"), is_struck=is_struck)
            text.text = looks.as_seen(text.text, look)
