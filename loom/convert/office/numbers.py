"""Show numbers as a spreadsheet's formats do."""

from collections.abc import Collection
from xml.sax.saxutils import quoteattr

import anydoc

from loom.convert.office.package import zipped

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
FIRST_OWN_FORMAT = 164
BATCH = 100_000  # well under the converter's limit


def shown(numbers: Collection[tuple[float, str]]) -> dict[tuple[float, str], str]:
    """Give the text for each pair of a number and a format.

    anydoc knows the formats, but applies them only to a whole workbook, whose hidden rows and sheets it leaves out.
    So it gets a workbook of just these numbers.
    """
    pairs, texts = list(numbers), {}
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        table = next(filter(None, (block.table for block in anydoc.to_document(_workbook(batch), "xlsx").blocks)))
        for pair, (_, *slots) in zip(batch, table.grid, strict=True):
            blocks = [block for slot in slots if slot.cell for block in slot.cell.blocks]
            texts[pair] = "".join(inline.text or "" for block in blocks for inline in block.content or ())
    return texts


def _workbook(pairs: list[tuple[float, str]]) -> bytes:
    styles = {format: at for at, format in enumerate(dict.fromkeys(format for _, format in pairs))}
    codes = (
        f'<numFmt numFmtId="{FIRST_OWN_FORMAT + at}" formatCode={quoteattr(code)}/>' for code, at in styles.items()
    )
    uses = (f'<xf numFmtId="{FIRST_OWN_FORMAT + at}"/>' for at in styles.values())
    # The first cell keeps a row whose number is shown as nothing.
    rows = (f'<row><c><v>1</v></c><c s="{styles[format] + 1}"><v>{number!r}</v></c></row>' for number, format in pairs)
    parts = {
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _relations(worksheet="sheet.xml", styles="styles.xml"),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}">'
        '<sheets><sheet name="a" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f"<styleSheet {MAIN}><numFmts>{''.join(codes)}</numFmts>"
        f"<cellXfs><xf/>{''.join(uses)}</cellXfs></styleSheet>",
        "xl/sheet.xml": f"<worksheet {MAIN}><sheetData>{''.join(rows)}</sheetData></worksheet>",
    }
    return zipped({name: text.encode() for name, text in parts.items()})


def _relations(**targets: str) -> str:
    links = (f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{part}"/>' for kind, part in targets.items())
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(links)}</Relationships>'
