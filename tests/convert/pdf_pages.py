"""Make small PDFs from text that is placed by hand. A page is 600 by 800 points, and y counts from its top."""

import textwrap

from loom.convert.pdf import read_pdf

FONTS = {"F": "Helvetica", "B": "Helvetica-Bold", "C": "Courier", "S": "Symbol", "M": "CMMI10", "X": "CMEX10"}


def text(x, y, words, size=10, font="F"):
    data = words.encode("cp1252") if isinstance(words, str) else words
    return f"BT /{font} {size} Tf {x} {800 - y} Td <{data.hex()}> Tj ET\n"


def run(x, y, *pieces):
    """Set pieces one after another. Each is words, or words with a size, a rise and a font."""
    shown = []
    for piece in pieces:
        words, size, rise, font = (piece, 10, 0, "F") if isinstance(piece, str) else (*piece, "F")[:4]
        shown.append(f"/{font} {size} Tf {rise} Ts <{words.encode('cp1252').hex()}> Tj")
    return f"BT {x} {800 - y} Td {' '.join(shown)} 0 Ts ET\n"


def lines(x, y, *each, **style):
    return "".join(text(x, y + 12 * at, words, **style) for at, words in enumerate(each))


def wrapped(x, y, words, width=80):
    return lines(x, y, *textwrap.wrap(words, width))


def rows(xs, y, *each, step=16):
    return "".join(
        text(x, y + step * at, cell) for at, row in enumerate(each) for x, cell in zip(xs, row, strict=True) if cell
    )


def rule(x1, y1, x2, y2):
    return f"0.4 w {x1} {800 - y1} m {x2} {800 - y2} l S\n"


def box(left, top, right, bottom):
    return f"[{left} {800 - bottom} {right} {800 - top}]"


def stream(data, entries=""):
    return f"<<{entries}/Length {len(data)}>>\nstream\n{data}\nendstream"


def document(*pages, annotations=(), catalog="", info="", objects=(), fonts="", page_entries=""):
    """`objects` are numbered from 4, and the first page's annotations follow them. A page of None is missing."""
    fonts += "".join(
        f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}{'' if key in 'SMX' else '/Encoding/WinAnsiEncoding'}>>"
        for key, name in FONTS.items()
    )
    bodies = ["", "", f"<<{info}>>", *objects, *(f"<</Type/Annot{each}>>" for each in annotations)]
    added = [f"{4 + len(objects) + at} 0 R" for at in range(len(annotations))]
    kids = []
    for page in pages:
        bodies.append(stream(page or ""))
        entries = f"/Contents {len(bodies)} 0 R/Annots[{'' if kids else ' '.join(added)}]{page_entries}"
        whole = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>{entries}>>"
        bodies.append("null" if page is None else whole)
        kids.append(f"{len(bodies)} 0 R")
    fields = " ".join(number for number, each in zip(added, annotations, strict=True) if "/Widget" in each)
    bodies[0] = f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{fields}]>>' if fields else ''}{catalog}>>"
    bodies[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>"
    data, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer<</Size {len(bodies) + 1}/Root 1 0 R/Info 3 0 R>>\nstartxref\n{len(data)}\n%%EOF\n"
    return f"{data}xref\n0 {len(bodies) + 1}\n{table}{trailer}".encode("latin-1")


def read(*pages, **parts):
    return read_pdf(document(*pages, **parts))[0]


def page(*drawn, **parts):
    """Give the text of a page that is read with no problem."""
    found = read("".join(drawn), **parts)
    assert found.problem is None
    return found.pages[0]


def mapped_font(letters):
    """Give the parts of a document whose font U draws these letters for the codes from A on."""
    pairs = " ".join(f"<{65 + at:02x}> <{each.encode('utf-16-be').hex()}>" for at, each in enumerate(letters))
    table = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {len(letters)} beginbfchar {pairs} endbfchar"
    return {"objects": [stream(f"{table} endcmap")], "fonts": "/U<</Subtype/Type1/BaseFont/Helvetica/ToUnicode 4 0 R>>"}


def cells(markdown):
    table = [line for line in markdown.split("\n") if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table]
