"""Styles and links for a terminal, without the cost of importing rich. No note's text becomes an escape code."""

import os
import re
from typing import TextIO

from loom.vault import files
from loom.vault.obsidian import obsidian_uri
from loom.vault.vault import Vault

# Stands for the escape character until the text is printed. It is random, so no note can hold it.
ESCAPE = f"\0{os.urandom(4).hex()}"
STYLE = re.compile(rf"{ESCAPE}(\[\dm|\]8;;[^\0]*{ESCAPE}\\)")
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def bold(text: str) -> str:
    return f"{ESCAPE}[1m{text}{ESCAPE}[0m"


def dim(text: str) -> str:
    return f"{ESCAPE}[2m{text}{ESCAPE}[0m"


def note_link(vault: Vault, path: str, heading: str = "", label: str = "") -> str:
    return f"{ESCAPE}]8;;{obsidian_uri(vault.root, path, heading)}{ESCAPE}\\{label or path}{ESCAPE}]8;;{ESCAPE}\\"


def place(vault: Vault, path: str, heading: str, line: int) -> str:
    """A place on a PDF's page opens the PDF there."""
    target, _, anchor = pdf_page(vault, path, heading).rpartition("#")
    link = note_link(vault, target, anchor, path) if target else note_link(vault, path, heading)
    return bold(link) + dim(f":{line}" + (f" › {heading}" if heading else ""))


def pdf_page(vault: Vault, path: str, heading: str) -> str:
    if not heading.startswith("Page "):
        return ""
    from loom.changes.citation import pdf_page_under

    return pdf_page_under((files.read(vault.root / path) or b"").decode(errors="replace"), heading)


def first_few(paths: list[str]) -> list[str]:
    return [dim(f"  {line}") for line in [*paths[:5], *[f"and {len(paths) - 5} more"] * bool(paths[5:])]]


def printable(text: str, stream: TextIO) -> str:
    styled = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    parts = STYLE.split(text)
    parts[::2] = [CONTROLS.sub("", part) for part in parts[::2]]
    parts[1::2] = [f"\x1b{style}".replace(ESCAPE, "\x1b") if styled else "" for style in parts[1::2]]
    return "".join(parts).encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8")
