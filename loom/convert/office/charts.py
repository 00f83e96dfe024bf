"""Write a chart's stored figures as it shows them. The converter would close up the gaps, and apply no format."""

from contextlib import suppress

from lxml import etree

from loom.convert import looks
from loom.convert.looks import Look
from loom.convert.office import sheets
from loom.convert.office.package import Element, Package, attribute

MOST_POINTS = 1_048_576  # a sheet's rows


def prepare(package: Package, part: str) -> str:
    """Edit a part's charts. Returns marks for those that are left out: of points, or of a kind that is new in 2016."""
    unread = len(package.related(part, "chartEx"))
    for chart in package.parts(part, "chart"):
        _write_series(chart)
        unread += chart.find(".//{*}yVal") is not None
    return " ".join([looks.unread("a chart")] * unread)


def _write_series(chart: Element) -> None:
    c = f"{{{etree.QName(chart).namespace}}}"
    for series in list(chart.iterfind(f".//{c}ser/{c}cat")) + list(chart.iterfind(f".//{c}ser/{c}val")):
        levels = [_points(each, chart) for each in series.findall(f".//{c}lvl") or [series]]
        series.clear()
        kind = "str" if series.tag == f"{c}cat" else "num"
        cache = etree.SubElement(etree.SubElement(series, f"{c}{kind}Ref"), f"{c}{kind}Cache")
        groups = [""] * len(levels[1:])  # such as a year, which is stored only with its first quarter
        for at in range(min(max(levels[0], default=-1) + 1, MOST_POINTS)):
            groups = [level.get(at, group) for level, group in zip(levels[1:], groups, strict=True)]
            point = etree.SubElement(cache, f"{c}pt", idx=str(at))
            etree.SubElement(point, f"{c}v").text = " ".join([*reversed(groups), levels[0].get(at, "")]).strip()


def _points(holder: Element, chart: Element) -> dict[int, str]:
    from openpyxl.styles.numbers import is_date_format  # slow to import, and most documents have no chart
    from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel

    format = holder.findtext(".//{*}formatCode")
    is_1904 = attribute(chart.find("{*}date1904"), "val") in ("1", "true")
    cells: dict[int, sheets.Cell] = {}
    for point in holder.iter("{*}pt"):
        value: object = point.findtext("{*}v") or ""
        code = point.get("formatCode", format)
        with suppress(ValueError, OverflowError):
            if code is not None and abs(number := float(str(value))) < float("inf"):
                epoch = CALENDAR_MAC_1904 if is_1904 else CALENDAR_WINDOWS_1900
                value = from_excel(number, epoch) if is_date_format(code) else number
        if point.get("idx", "").isdecimal():
            cells[int(point.get("idx"))] = value, code or "", Look()
    return dict(zip(cells, sheets.texts_of([list(cells.values())])[0], strict=True))
