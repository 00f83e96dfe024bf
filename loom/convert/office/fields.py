"""Say what Word draws for a field that stores no result: a form's box or list, a symbol, or an old equation."""

import re
from collections.abc import Sequence

from loom.convert import looks, markup

SYMBOL = re.compile(r'\s*SYMBOL\s+(0x[0-9a-f]{1,4}|\d{1,5})\b(?:.*?\\f\s*"([^"]*)")?', re.IGNORECASE)
RUBY = re.compile(r"\\o(?:\\a\w)?\(\\s\\up ?\d+\(([^()]+)\)[,;]([^()]+)\)")


def ruby(word: str, reading: str) -> str:
    """Write a word with the reading that is printed above it."""
    return f"{word}({reading})" if reading else word


def drawn(instruction: str, choice: int = 0, entries: Sequence[str] = ()) -> str:
    """Give a field's text, or none if the file has it. `choice` is 1 for a ticked box, or a place among the entries."""
    kind = "".join(instruction.upper().split()[:1])
    if kind == "FORMCHECKBOX":
        return markup.box(bool(choice)).strip()
    if kind == "FORMDROPDOWN":
        return "".join(entries[choice : choice + 1])
    if found := SYMBOL.match(instruction):
        letter = chr(int(found[1], 16 if "x" in found[1].lower() else 10))
        return looks.in_font(letter, found[2] or "") if letter.isprintable() or letter >= "\uf000" else ""
    if kind == "EQ" and (found := RUBY.search(instruction)):
        return ruby(found[2], found[1])
    return looks.unread("an equation") if kind == "EQ" else ""
