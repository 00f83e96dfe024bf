"""Read CSV and TSV files. No value is changed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from loom.convert.formats import Extracted
from loom.convert.tables import table
from loom.convert.text import decoded

DELIMITERS = "\t;,|"  # in a tie the first wins: with semicolons, the commas are decimal ones
SAMPLE_LINES = 200
FIGURE_WITH_COMMA = re.compile(r"[^\w,]*+\d[\d. ]*+(?:,\d++|(?:,\d{3})++(?:\.\d++)?)(?:[^\w,][^\d,]{0,8})?\s*")


def read_csv(data: bytes) -> Extracted:
    text = decoded(data)
    csv.field_size_limit(len(text) + 1)
    stated = re.match(r'"?sep=(.)"?[\r\n]+', text)  # Excel's own hint
    lines = list(io.StringIO(text[stated.end() :] if stated else text, newline=""))
    sample = lines[:SAMPLE_LINES]
    delimiter = stated[1] if stated else max(DELIMITERS, key=lambda each: _usual_width(sample, each)[1])
    if delimiter == "," and not stated and all(FIGURE_WITH_COMMA.fullmatch(line) for line in lines if "," in line):
        delimiter = "\t"  # one column of figures. A second column would have a heading
    return Extracted(table(_rows(lines, delimiter, _usual_width(sample, delimiter)[0])))


def _usual_width(lines: list[str], delimiter: str) -> tuple[int, int]:
    """Give the commonest number of cells, and how many rows have it. `csv.Sniffer` gives up at a title."""
    widths = Counter(len(row) for row in _rows(lines, delimiter, 0) if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _rows(lines: list[str], delimiter: str, width: int) -> Iterator[list[str]]:
    """Split the lines. A quote mark that opens no cell, such as a ditto mark, is text and swallows no row."""
    at = 0
    while at < len(lines):
        rest = (lines[number] for number in range(at, len(lines)))
        reader, start = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True), at
        with suppress(csv.Error):
            for row in reader:
                spanned = lines[at : start + reader.line_num]
                has_ditto = len(spanned) > 1 and '"' in map(str.strip, spanned[0].split(delimiter)[:-1])
                is_odd = '"' in spanned[0] and (has_ditto or len(row) != width or _are_rows(spanned, delimiter))
                if is_odd and all(len(_cells(line, delimiter)) == width for line in spanned):
                    break
                yield row
                at += len(spanned)
        if at < len(lines):
            yield _cells(lines[at], delimiter)
        at += 1


def _are_rows(lines: list[str], delimiter: str) -> bool:
    """Whether the lines of a quoted cell are really rows, between a stray quote mark and one for inches."""
    is_prose = any(f"{delimiter} " in line for line in lines)
    return len(lines) > 1 and not is_prose and bool(re.search(rf'[\d{re.escape(delimiter)}]"', lines[-1]))


def _cells(line: str, delimiter: str) -> list[str]:
    """Split one line, taking quote marks for such only where they enclose a whole cell."""
    mark = re.escape(delimiter)
    cell = rf' *"(?!{mark})((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}'
    return [quoted.replace('""', '"') or plain for quoted, plain in re.findall(cell, line.rstrip("\r\n") + delimiter)]
