"""Write anydoc's model of a document as Markdown. Its own Markdown has no pictures, and no values in merged cells."""

import itertools
import re
from collections.abc import Sequence

from anydoc import Block, Document, Inline, List, Table

from loom.convert import looks, markup, tables
from loom.convert.formats import Figure

LABEL_KINDS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class BlockWriter:
    def __init__(self, document: Document, *, is_deck: bool = False) -> None:
        self._document, self._is_deck, self._assets = document, is_deck, document.assets
        self._notes = {note.id: number for number, note in enumerate(document.notes, 1)}
        self.figures: list[Figure] = []

    def text(self) -> str:
        notes = (
            markup.item(f"[^{self._notes[note.id]}]:", self._blocks(note.blocks), 4) for note in self._document.notes
        )
        return "\n\n".join([self._blocks(self._document.blocks), *notes])

    def _blocks(self, blocks: Sequence[Block] | None, between: str = "\n\n") -> str:
        return between.join(filter(None, map(self._block, blocks or ())))

    def _block(self, block: Block) -> str:
        kind = block.kind
        if kind == "paragraph":
            return markup.as_prose(self._inlines(block.content).strip())
        if kind == "heading":
            title = " ".join(self._inlines(block.content).split())
            return f"{'#' * min((block.level or 1) + self._is_deck, 6)} {title}" if title else ""
        if kind == "list" and (found := block.list):
            return self._list(found)
        if kind == "table" and (table := block.table):
            return self._table(table)
        if kind == "block_quote":
            quoted = re.sub("(?m)^", "> ", self._blocks(block.blocks))
            return f"Speaker's notes:\n{quoted}" if self._is_deck else quoted
        if kind == "code_block":
            return markup.code_block(block.text or "", block.lang or "")
        return f"$${block.text}$$" if kind == "math" else "---"

    def _list(self, found: List) -> str:
        lines = []
        for number, item in enumerate(found.items, found.start):
            if found.marker == "bullet":
                label = ""
            else:
                label = item.marker_label or markup.label(number, LABEL_KINDS.get(found.marker, "1"))
            lines.append(markup.list_item(label, self._blocks(item.blocks, "\n")))
        return "\n".join(filter(None, lines))

    def _table(self, table: Table) -> str:
        rows, merges, holds_tables = [], [], False
        for top, slots in enumerate(table.grid):
            row = []
            for column, slot in enumerate(slots):
                blocks = cell.blocks if (cell := slot.cell) else []
                row.append(self._blocks(blocks))
                holds_tables = holds_tables or any(block.kind == "table" for block in blocks)
                if cell and cell.row_span * cell.col_span > 1:
                    merges.append(tables.MergedCells(top, column, cell.row_span, cell.col_span))
            rows.append(row)
        return tables.laid_out(rows, merges, holds_tables=holds_tables)

    def _inlines(self, inlines: Sequence[Inline] | None) -> str:
        pieces = []
        for marks, same in itertools.groupby(inlines or (), _emphasis):
            text = "".join(map(self._inline, same))
            pieces.append(looks.around(marks, text, marks[::-1]) if marks else text)
        return "".join(pieces)

    def _inline(self, inline: Inline) -> str:
        kind = inline.kind
        if kind == "text":
            text = inline.text or ""
            return text if inline.style and inline.style.code else markup.escaped(text)
        if kind == "link":
            target, words = inline.target, self._inlines(inline.content)
            return markup.link(words, target.value) if target and target.kind == "external" else words
        if kind == "image":
            return self._image(inline)
        if kind == "note_ref":
            return f"[^{self._notes[inline.note_id]}]" if inline.note_id in self._notes else ""
        if kind == "math":
            return f"${(inline.text or '').strip()}$"
        if kind == "checkbox":
            return markup.box(bool(inline.checked))
        return "\n" if kind == "line_break" else ""

    def _image(self, image: Inline) -> str:
        source, caption = image.source, image.alt or ""
        if source and source.asset_id is not None:
            asset = self._assets[source.asset_id]
            return markup.picture(self.figures, asset.media_type, asset.data, caption)
        if source and source.url and source.url.startswith("http"):
            return markup.link(caption or "image", source.url)
        return f"{caption} {looks.unread('a picture that is not in the file')}".strip()


def _emphasis(inline: Inline) -> str:
    if not (style := inline.style):
        return ""
    chosen = (("~~", style.strike), ("**", style.bold), ("*", style.italic), ("`", style.code))
    return "".join([marks for marks, is_chosen in chosen if is_chosen])
