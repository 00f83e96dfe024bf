"""Read all the pages of a PDF, and say which parts were not read."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from loom.convert.formats import MOST_PAGES_NAMED, Extracted, Figure, Member
from loom.convert.pdf import annotations, facts, glyphs, layout, notation, pictures, running, shaping, writing
from loom.convert.pdf.annotations import Remark
from loom.convert.pdf.blocks import Block, CellTable, Equation, Prose, SpacedLines
from loom.convert.pdf.rules import Drawing, drawing_of, rules_of
from loom.convert.pdf.running import Sheet
from loom.convert.pdf.tick_boxes import tick_boxes
from loom.convert.pdf.words import UNKNOWN, PlacedWord, Rules, TextLine, lines_of
from loom.core.wording import some

MOST_FIGURES = 100
MOST_CHARACTERS = 2_500_000  # more than a raw note holds
TOO_LONG = "It was not read from page {} on."
UNREAD_PAGE = "[Not read: this page]"
DAMAGED = "These pages are damaged, and were not read: {}."
EQUATIONS = "Equations were not read on these pages: {}."
LETTERS = f"A font does not name some of its signs, which stand as {UNKNOWN} on these pages: {{}}."
HANDWRITING = "What is drawn by hand was not read on these pages: {}."
XFA = "Its form is of a kind that only Adobe Reader shows (XFA). Print it to a new PDF there."


@dataclass
class PdfPage:
    sheet: Sheet = field(default_factory=lambda: Sheet([], 0, 0))
    rules: Rules = field(default_factory=Rules)
    turned: list[tuple[list[TextLine], Rules]] = field(default_factory=list)  # other directions, and a watermark
    remarks: list[Remark] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    is_scan: bool = False
    troubles: set[str] = field(default_factory=set)


def read(document: Any, data: bytes) -> tuple[Extracted, list[int]]:
    from pypdfium2 import raw

    document.init_forms()
    figures: dict[bytes, Figure] = {}
    pages: list[PdfPage] = []
    length = 0
    for number in range(1, len(document) + 1):
        if length > MOST_CHARACTERS:
            pages.append(PdfPage(troubles={TOO_LONG}))
            break
        try:
            pages.append(_page(document[number - 1], number, figures))
        except Exception:  # whatever is wrong with one page must not cost the others
            pages.append(PdfPage(troubles={DAMAGED}))
        length += sum(len(line.text) for line in pages[-1].sheet.lines)
    texts, margins = _texts(pages)
    attached = [facts.member(document.get_attachment(at)) for at in range(document.count_attachments())]
    members = list(dict.fromkeys([*attached, *(member for page in pages for member in page.members)]))
    problem = " ".join([*_problems(pages), *[XFA] * (document.get_formtype() == raw.FORMTYPE_XFA_FULL)])
    found = facts.facts_of(document, data, texts[0] if texts else [], margins)
    extracted = Extracted("", list(figures.values()), problem or None, list(map("\n\n".join, texts)), found, members)
    return extracted, [number for number, page in enumerate(pages, 1) if page.is_scan]


def _page(source: Any, number: int, figures: dict[bytes, Figure]) -> PdfPage:
    page, drawn = PdfPage(), glyphs.glyphs_of(source)
    (turn, words), *others = shaping.words_by_turn(drawn).items() or [(glyphs.Direction(), list[PlacedWord]())]
    words, watermark = shaping.without_watermark(words)
    others += [(turn, watermark)] if watermark else []
    drawing = drawing_of(source) if words else Drawing([], [])
    page.rules = rules_of(drawing, turn)
    words = notation.with_notation(words, page.rules)
    added = annotations.additions_to(source, drawn, words, turn)
    page.remarks, page.members = added.remarks, added.members
    if added.has_handwriting:
        page.troubles.add(HANDWRITING)
    printed = "".join(word.text for word in words)
    _, top, _, bottom = turn.box(source.get_bbox())
    words = [word for word in (*words, *added.values) if word.text]
    page.sheet = Sheet(lines_of([*words, *tick_boxes(source, drawing.squares, words, turn)]), top, bottom)
    for turn, words in others:
        rules = rules_of(drawing, turn) if len(words) > 30 else Rules()
        page.turned.append((lines_of(notation.with_notation(words, rules)), rules))
    text = "\n".join(line.text for line in page.sheet.lines)
    page.is_scan = printed.count(UNKNOWN) * 2 > len(printed) or pictures.is_scan(source, text)
    if not page.is_scan and len(figures) < MOST_FIGURES:
        found = pictures.figures_of(source, number, text)
        page.figures = [figure for figure in found if figures.setdefault(figure.data, figure) is figure]
    source.close()
    return page


def _texts(pages: Sequence[PdfPage]) -> tuple[list[list[str]], list[str]]:
    """Write each page's blocks of text, and give the first page's header and footer too."""
    lines = [line for page in pages for line in page.sheet.lines]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    body_size, is_typewritten = max(sizes, key=sizes.__getitem__, default=10), _is_typewritten(lines)
    trimmed = running.trimmed([page.sheet for page in pages], body_size)
    flows = [_blocks(page, each.body, page.rules, is_typewritten) for page, each in zip(pages, trimmed, strict=True)]
    spelling = writing.Spelling(line for blocks in flows for block in blocks for line in _lines_in(block))
    texts = []
    for page, margins, body in zip(pages, trimmed, writing.written(flows, spelling, body_size), strict=True):
        turned = [_blocks(page, *each, is_typewritten) for each in page.turned]
        blocks = [
            "\n".join(map(writing.escaped, margins.header)),
            *body,
            *(text for each in turned for text in writing.written([each], spelling, body_size)[0]),
            "\n".join(map(writing.escaped, margins.footer)),
            UNREAD_PAGE if DAMAGED in page.troubles else "",
            *(_remark(remark, spelling) for remark in page.remarks),
            *(f"![](figure:{figure.name})" for figure in page.figures),
        ]
        texts.append(list(filter(None, blocks)))
        if not page.is_scan and any(UNKNOWN in block for block in blocks):
            page.troubles.add(LETTERS)
    return texts, [line.text for line in running.outermost_lines(pages[0].sheet)] if pages else []


def _blocks(page: PdfPage, lines: list[TextLine], rules: Rules, is_typewritten: bool) -> list[Block]:
    try:
        blocks = layout.blocks_of(lines, rules, is_typewritten)
    except Exception:  # as for a page that PDFium cannot read
        page.troubles.add(DAMAGED)
        return []
    if any(isinstance(block, Equation) for block in blocks):
        page.troubles.add(EQUATIONS)
    return blocks


def _is_typewritten(lines: Sequence[TextLine]) -> bool:
    """Tell a letter or statement that is all in a font of fixed width from a program's listing."""
    mono = "".join(word.text for line in lines for word in line.words if word.is_mono)
    total = sum(len(word.text) for line in lines for word in line.words)
    return len(mono) > 0.9 * total and len(re.findall(r"[{}\[\];]|\w[(_]\w|\w=|=\w|\(\)", mono)) < 0.005 * len(mono)


def _lines_in(block: Block) -> list[TextLine]:
    if isinstance(block, Prose):
        return [line for run in block.runs for line in run]
    if isinstance(block, CellTable):
        return [line for row in block.rows for cell in dict.fromkeys(row) if cell for line in cell.lines]
    return block.lines if isinstance(block, SpacedLines) else []


def _remark(remark: Remark, spelling: writing.Spelling) -> str:
    label = f"{remark.kind} by {remark.author}" if remark.author else remark.kind
    if remark.beside:
        label += f", beside “{remark.beside}”"
    if not remark.covered:
        return f"> {label}: {remark.text}"
    covered = spelling.joined(line.text for line in remark.covered)
    return f"> {label}: “{covered}”" + (f"\n> Comment: {remark.text}" if remark.text else "")


def _problems(pages: Sequence[PdfPage]) -> list[str]:
    numbers = defaultdict(list)
    for number, page in enumerate(pages, 1):
        for trouble in sorted(page.troubles):
            numbers[trouble].append(number)
    return [trouble.format(some(each, MOST_PAGES_NAMED)) for trouble, each in numbers.items()]
