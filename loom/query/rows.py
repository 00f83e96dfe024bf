"""Work out the rows of one note. Nothing here touches the database."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest
from typing import Any

import orjson

from loom.index.blocks import blocks_in
from loom.index.entries import day_of
from loom.index.terms import DEFAULT, FUNCTION_WORDS, language_of
from loom.query.typed import typed_properties
from loom.vault import markdown
from loom.vault.amounts import Amount, amounts_in, lead_of_decimal_comma, sole_amount, unit_of_column, with_minus_signs
from loom.vault.authorship import marked_spans, wholly_by_loom
from loom.vault.checkboxes import DATES, checkboxes_in
from loom.vault.inline_fields import inline_fields
from loom.vault.links import WIKILINK, Link, as_inline, find_links
from loom.vault.note import Note
from loom.vault.properties import ENTRY
from loom.vault.sentences import unwrapped_spans
from loom.vault.tables import Table, split_row, tables_in
from loom.vault.tags import tags_as_in_obsidian
from loom.vault.timestamps import as_local
from loom.when.dates import opening_day

Row = tuple[Any, ...]
Rows = dict[str, list[Row]]  # by table. An amount names its sentence by that one's place in the note.

LIST_OF_LINKS = re.compile(rf"{WIKILINK.pattern}(?:\s*,\s*{WIKILINK.pattern})+")
YAML_NUMBER = re.compile(r"[-+]?\d{1,18}(?:\.\d+)?(?:[eE][-+]?\d\d?)?")
YAML_NOTHING = ("", "~", "null")
MOST_VALUES = 10_000  # in one note's properties, where a YAML alias can repeat a list without end
DEEPEST = 10
# SQLite's limit on a value also holds for one that it only reads, so a pasted image would stop every query.
LONGEST_TEXT, LONGEST_HEADING = 50_000, 1000
PIECE = re.compile(r"\S.{0,7999}(?!\S)|\S{8000}")  # of a sentence that has no end


def rows_of(note: Note, modified_ns: int, size: int, day_first: bool | None) -> Rows:
    note = note.with_plain_spaces()
    reader, tags = _Reader(note, day_first), tags_as_in_obsidian(note)
    sentences = list(reader.sentences())
    amounts = [
        (at, float(amount.number), amount.unit or None, amount.currency or None)
        for at, (_, line, _, _, text, _) in enumerate(sentences)
        for amount in reader.amounts(line, text)
    ]
    modified = datetime.fromtimestamp(modified_ns // 10**9).isoformat()
    every: Rows = {
        "notes": [(note.path, note.title, note.path.rpartition("/")[0], _iso(reader.day), modified, reader.by_loom)],
        "properties": list(reader.properties()),
        "tags": [(note.path, tag) for tag in dict.fromkeys(tag.lower() for tag in tags)],
        "links": list(reader.links()),
        "tasks": list(reader.tasks()),
        "table_rows": list(reader.table_rows()),
        "sentences": sentences,
        "amounts": amounts,
        "loom_files": [
            (note.path, size, modified_ns, *map(orjson.dumps, (typed_properties(note), tags, reader.written_links())))
        ],
    }
    if len(note.text) < LONGEST_TEXT:
        return every
    return {table: [tuple(map(_cut, row)) for row in rows] for table, rows in every.items()}


def _cut(value: object) -> object:
    return value[:LONGEST_TEXT] if isinstance(value, str) else value


def _as_json(cells: dict[str, str]) -> str:
    """Write the cells of a row so short that they need no cut, which would leave no JSON."""
    most = LONGEST_TEXT
    while len(text := json.dumps(cells, ensure_ascii=False)) > LONGEST_TEXT:
        most //= 2
        cells = {name[:most]: value[:most] for name, value in cells.items()}
    return text


class _Reader:
    def __init__(self, note: Note, day_first: bool | None) -> None:
        self.note, self.path, self.day_first = note, note.path, day_first
        self.day, self.by_loom = day_of(note, day_first), wholly_by_loom(note)
        self.decimal_comma = _has_decimal_comma(note.text)
        self._marked = marked_spans(note)
        body = markdown.blanked(note.text, [(0, note.front.body_start)])
        self._body = markdown.without_html_comments(markdown.blank(body, "fence", "comment"))
        self._headings = markdown.headings(note.text, note.front.body_start)
        self._starts = [heading.start for heading in self._headings]

    def properties(self) -> Iterator[Row]:
        for key, value, start in self._frontmatter:
            number = Decimal(value) if YAML_NUMBER.fullmatch(value) else self._number(value)
            yield self._property(start, key, "" if value in YAML_NOTHING else value, number)
        for field in inline_fields(self.note):
            is_list = LIST_OF_LINKS.fullmatch(field.value)
            for value in WIKILINK.findall(field.value) if is_list else [field.value]:
                yield self._property(field.start, field.key, value, self._number(value))

    def links(self) -> Iterator[Row]:
        listed = [(start, link) for _, value, start in self._frontmatter for link in find_links(value)]
        typed = [(link.start, link) for link in self._typed_links]
        return ((self.path, self.note.line_at(start), link.target) for start, link in [*listed, *typed])

    def written_links(self) -> list[str]:
        """Give each link as it is written, an embed with its `!`. A property counts only if it is just a link."""
        values = (value for _, value, _ in self._frontmatter)
        listed = [value for value in values for start, end, _ in find_links(value) if end - start == len(value)]
        text = self.note.text
        typed = ((text[link.start - 1 : link.start], as_inline(text, link)) for link in self._typed_links)
        return listed + [f"!{link}" if before == "!" else link for before, link in typed]

    @cached_property
    def _typed_links(self) -> list[Link]:
        return list(find_links(markdown.blank(self._body, "span")))

    def tasks(self) -> Iterator[Row]:
        for box in checkboxes_in(self.note):
            dates = (_iso(box.dates.get(name)) for name in DATES)
            state = (box.text, box.status, box.is_done, box.is_open, *dates, box.priority, box.recurrence)
            yield (*self._place(box.start), *state, self._model_wrote(box.start))

    def table_rows(self) -> Iterator[Row]:
        for table in self._tables:
            for row in table.rows:
                cells = _as_json(row.by_heading(table.headings))
                yield (*self._place(row.start), cells, self._model_wrote(row.start))

    def sentences(self) -> Iterator[Row]:
        heads = {self.note.line_at(table.start) for table in self._tables}
        for block in blocks_in(self.note, self.day, self.day_first, self._body):
            if block.is_row and self.note.line_at(block.start) in heads:
                continue
            for start, end in [block[:2]] if block.is_row else unwrapped_spans(self._body, block.start, block.end):
                text = " ".join(re.sub(r"\n[ \t>]*", " ", self._body[start:end]).split())
                if re.search(r"\w", text):
                    place = (self.path, self.note.line_at(start), _iso(block.day), block.heading[:LONGEST_HEADING])
                    yield from ((*place, piece, self._model_wrote(start)) for piece in PIECE.findall(text))

    def amounts(self, line: int, text: str) -> Iterator[Amount]:
        """Read a sentence's figures. In a table, one that fills a cell has the unit of its column."""
        units = self._units_by_line.get(line)
        for cell, unit in zip_longest(split_row(text.lstrip("> ")), units, fillvalue="") if units else [(text, "")]:
            cell = with_minus_signs(f"| {cell.strip()} |")[2:-2] if units else cell
            bare = sole_amount(cell) if unit else None
            has_none = bare and not bare.unit
            yield from amounts_in(f"{cell.strip()} {unit}" if has_none else cell, decimal_comma=self.decimal_comma)

    @cached_property
    def _units_by_line(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for table in self._tables:
            if any(units := [*map(unit_of_column, table.headings)]):
                found |= {self.note.line_at(row.start): units for row in table.rows}
        return found

    @cached_property
    def _tables(self) -> list[Table]:
        if "|" not in self._body:
            return []
        return tables_in(markdown.without_quote_marks(self._body))

    @cached_property
    def _frontmatter(self) -> list[tuple[str, str, int]]:
        """Each key with each of its values, and where its entry starts."""
        front = self.note.front
        starts = {entry[1].lower(): entry.start() for entry in ENTRY.finditer(self.note.text, front.start, front.end)}
        every = (
            (*each, starts.get(key, front.start)) for key, value in front.values.items() for each in _flat(key, value)
        )
        return [each for each, _ in zip(every, range(MOST_VALUES), strict=False)]

    def _property(self, start: int, key: str, value: str, number: Decimal | None) -> Row:
        day = opening_day(as_local(value), self.day_first) if len(value) < 40 and not number else None
        values = (value or None, None if number is None else float(number), _iso(day))
        return self.path, self.note.line_at(start), key, *values, self._model_wrote(start)

    def _number(self, value: str) -> Decimal | None:
        amount = sole_amount(value, decimal_comma=self.decimal_comma)
        return amount.number if amount else None

    def _place(self, start: int) -> tuple[str, int, str]:
        above = bisect_right(self._starts, start)
        return self.path, self.note.line_at(start), self._headings[above - 1].text[:LONGEST_HEADING] if above else ""

    def _model_wrote(self, at: int) -> bool:
        return self.by_loom or any(start <= at < end for start, end in self._marked)


def _has_decimal_comma(text: str) -> bool:
    """Weigh a note's figures and its language. One word, as in "Café de Flore", decides nothing."""
    if not re.search(r"\d[.,]\d{3}|\d \d{3}", text):
        return False
    words = set(text[:2000].lower().split())
    foreign = len(words & FUNCTION_WORDS[language_of(words)]) - len(words & FUNCTION_WORDS[DEFAULT])
    is_english = len(words & FUNCTION_WORDS[DEFAULT]) > 2 and not foreign
    return not is_english and foreign + 2 * lead_of_decimal_comma(text) >= 2


def _flat(key: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    match value:
        case str():
            yield key, value.strip()
        case [[str(target)]]:  # a link with no quotes around it is a list in a list to YAML
            yield key, f"[[{target}]]"
        case list() if value and depth < DEEPEST:
            for each in value:
                yield from _flat(key, each, depth + 1)
        case dict() if value and depth < DEEPEST:
            for inner, each in value.items():
                yield from _flat(f"{key}.{inner.lower()}", each, depth + 1)
        case _:
            yield key, ""


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None
