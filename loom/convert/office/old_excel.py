"""Read an .xls workbook."""

import io
import itertools
from contextlib import suppress
from typing import Any

import olefile
import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel

from loom.convert import looks
from loom.convert.formats import Extracted, Facts, Unreadable
from loom.convert.looks import Look
from loom.convert.office import sheets
from loom.convert.office.sheets import Cell, Worksheet
from loom.convert.tables import MergedCells

POSITIONS = {1: looks.RAISED, 2: looks.LOWERED}


def read_old_workbook(data: bytes) -> Extracted:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise Unreadable(f"It is encrypted with a password, or damaged ({error}). Save a new copy as .xlsx.") from None
    fonts = [
        Look(POSITIONS.get(font.escapement, ""), looks.symbol_font(font.name) or "", is_struck=bool(font.struck_out))
        for font in book.font_list
    ]
    return looks.finished(sheets.written([_sheet(each, fonts) for each in book.sheets()]), facts=_facts(data))


def _sheet(cells: Any, fonts: list[Look]) -> Worksheet:
    sheet = Worksheet(cells.name, bool(cells.visibility))
    sheet.rows = [[_cell(cells, row, at, fonts) for at in range(cells.row_len(row))] for row in range(cells.nrows)]
    sheet.merges = [
        MergedCells(top, left, bottom - top, right - left) for top, bottom, left, right in cells.merged_cells
    ]
    sheet.links = {(link.frowx, link.fcolx): link.url_or_path for link in cells.hyperlink_list if link.type == "url"}
    sheet.asides = [(place, looks.comment(note.author, note.text)) for place, note in cells.cell_note_map.items()]
    return sheet


def _cell(cells: Any, row: int, column: int, fonts: list[Look]) -> Cell:
    book, kind, value = cells.book, cells.cell_type(row, column), cells.cell_value(row, column)
    if kind in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return sheets.EMPTY
    style = book.xf_list[cells.cell_xf_index(row, column)]
    format = book.format_map[style.format_key].format_str or ""
    if runs := cells.rich_text_runlist_map.get((row, column)):
        spans = itertools.pairwise([(0, style.font_index), *runs, (len(value), 0)])
        return "".join(looks.as_seen(value[start:end], fonts[font]) for (start, font), (end, _) in spans), "", Look()
    if kind == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif kind == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "#N/A")
    elif kind == xlrd.XL_CELL_DATE:
        epoch = CALENDAR_MAC_1904 if book.datemode else CALENDAR_WINDOWS_1900
        with suppress(OverflowError, ValueError):
            value = from_excel(value, epoch, timedelta=is_timedelta_format(format))
    return value, format, fonts[style.font_index]


def _facts(data: bytes) -> Facts:
    with suppress(OSError), olefile.OleFileIO(io.BytesIO(data)) as file:
        known = file.get_metadata()
        moments = [each for each in (known.last_saved_time, known.create_time) if each and each.year > 1980]
        return Facts(date=f"{moments[0].isoformat()}Z" if moments else "")
    return Facts()
