"""Find Dataview's inline fields: `key:: value` on a line of its own, and `[key:: value]` or `(key:: value)` in one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.vault import markdown
from loom.vault.note import Note

KEY = r"[*_]{0,3}(?P<key>[^\s\[\]():*_`#>|-][^\n\[\]():`|]{0,80}?)[*_]{0,3}[ \t]*::"
IN_BRACKETS = re.compile(
    rf"\[(?<!\[\[){KEY}(?P<value>(?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\]|\[[^\[\]\n]*+\])*+)\]"
    rf"|\({KEY.replace('key', 'round_key')}(?P<round_value>(?:[^()\n]++|\([^()\n]*+\))*+)\)"
)
WHOLE_LINE = re.compile(rf"[ \t>]*+(?:(?:[-*+]|\d{{1,9}}[.)])[ \t]++(?:\[.\][ \t]++)?)?{KEY}(?P<value>.*)")
LINE_WITH_FIELD = re.compile(r"^.*::.*$", re.MULTILINE)
BLOCK_ID = re.compile(r"[ \t]\^[\w-]+\Z")


class InlineField(NamedTuple):
    start: int
    end: int
    key: str  # in lower case
    value: str


def inline_fields(note: Note) -> Iterator[InlineField]:
    """Yield the fields in a note's body. Code and comments have none."""
    if "::" in note.text:
        for line in LINE_WITH_FIELD.finditer(markdown.visible(note.text, note.front.body_start)):
            yield from fields_in(line[0], line.start())


def fields_in(line: str, offset: int = 0) -> list[InlineField]:
    found = list(IN_BRACKETS.finditer(line)) or list(filter(None, [WHOLE_LINE.match(line)]))
    return [_field(each, offset) for each in found]


def _field(found: re.Match[str], offset: int) -> InlineField:
    key, value = found.group("key", "value") if found["key"] else found.group("round_key", "round_value")
    value = BLOCK_ID.sub("", value.strip()).strip()
    if found[0].lstrip(" \t>-+[(").startswith("**") and value.startswith("** "):  # as in **Rating::** 7
        value = value[3:].lstrip()
    return InlineField(offset + found.start(), offset + found.end(), key.strip().lower(), value)
