"""Read Vault.md, which holds the vault's format, its home, and the names that Loom took in place of its usual ones."""

import re
from pathlib import Path

from loom.vault import files

FORMAT = 2
NAME = "Vault.md"
TEXT = """\
Loom keeps this note. `format` is the version of the layout of Loom's own notes, and `home` is the one machine that \
runs the workers. To move home, stop Loom there, let sync finish, and run `loom home --here` on the new machine. \
With Obsidian Sync, first turn on "Sync all other types" on both, or the files that are not Markdown stay behind.
"""
Facts = dict[str, str]


def facts_in(file: Path) -> Facts:
    """The properties, or none if there is no such note. Every command reads them, so no YAML parser is loaded."""
    text = (files.read(file) or b"").decode("utf-8-sig", errors="replace")
    lines = text.lstrip().removeprefix("---").partition("\n---")[0] if text.lstrip().startswith("---") else ""
    return dict(re.findall(r"""^([a-z-]+):[ \t]*["']?([^\r\n]+?)["']?[ \t\r]*$""", lines, re.MULTILINE))


def format_of(facts: Facts) -> int:
    """0 for a note that is not Loom's."""
    version = facts.get("format", "")
    return int(version) if version.isdecimal() else 0
