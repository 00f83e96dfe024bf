"""Read CSV files and workbooks as Markdown tables. markitdown splits on commas only, and turns 01234 into 1234."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from loom.convert.documents import decoded, parts_of
from loom.convert.formats import Extracted

DELIMITERS = "\t;,|"  # in a tie the first wins: with semicolons, the commas are decimal ones
SAMPLE_ROWS = 200


def read_csv(data: bytes) -> Extracted:
    text = decoded(data)
    csv.field_size_limit(len(text) + 1)
    if stated := re.match(r'"?sep=(.)"?[\r\n]+', text):  # Excel's own hint
        return Extracted(table(_rows(text[stated.end() :], stated[1])))
    return Extracted(table(_rows(text, max(DELIMITERS, key=lambda delimiter: _fit(text, delimiter)))))


def _rows(text: str, delimiter: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> int:
    """Count the rows that split into the same number of cells. `csv.Sniffer` gives up at a title above the header."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def read_workbook(data: bytes) -> Extracted:
    from openpyxl import load_workbook

    parts_of(data)
    values, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False))
    parts = []
    for sheet in values.worksheets:
        written = formulas[sheet.title]
        sheet.reset_dimensions()  # some programs state them wrongly
        written.reset_dimensions()
        rows = ([_shown(*cells) for cells in zip(*row, strict=True)] for row in zip(sheet, written, strict=True))
        if text := table(rows):
            parts.append(f"## {sheet.title}{'' if sheet.sheet_state == 'visible' else ' (hidden)'}\n\n{text}")
    return Extracted("\n\n".join(parts))


def _shown(cell: Any, as_written: Any) -> str:
    """Write a cell as the owner sees it. A formula that was never calculated shows as itself."""
    value = cell.value
    if value is None:
        return as_written.value if isinstance(as_written.value, str) and cell.data_type == "n" else ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, bool):
        return str(value).upper()
    return _number(value, cell.number_format or "") if isinstance(value, int | float) else str(value)


def _number(value: float, format: str) -> str:
    is_percent = "%" in re.sub(r'"[^"]*"|\\.', "", format)
    digits = f"{Decimal(f'{value * (100 if is_percent else 1):.15g}'):f}"  # Excel's own precision
    digits = str(value) if isinstance(value, int) and not is_percent else digits
    if digits.isdecimal() and re.fullmatch(r"0[0 \\-]*0", format):  # a postcode or a phone number
        padded = digits.zfill(format.count("0"))
        rest = iter(padded)
        shape = format.replace("\\", "")
        return re.sub("0", lambda _: next(rest), shape) if len(padded) == shape.count("0") else padded
    currency = re.search(r"[€£¥₹]|(?<!\[)\$|(?<=\[\$)[^\]-]+", format)
    return digits + ("%" if is_percent else f" {currency[0]}" if currency else "")


def table(rows: Iterable[Sequence[str]]) -> str:
    """Write a Markdown table without empty rows and columns. Lone cells above the header become a title."""
    tidied = ([" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows)
    filled = [{at: cell for at, cell in enumerate(row) if cell} for row in tidied if any(row)]
    header = next((at for at, row in enumerate(filled) if len(row) > 1), 0)
    titles = [f"{cell}\n" for row in filled[:header] for cell in row.values()]
    columns = sorted({at for row in filled[header:] for at in row})
    lines = [f"| {' | '.join(row.get(at, '') for at in columns)} |" for row in filled[header:]]
    return "\n".join([*titles, lines[0], f"|{' --- |' * len(columns)}", *lines[1:]]) if lines else ""
