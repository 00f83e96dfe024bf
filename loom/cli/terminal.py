"""Styles and links for a terminal, without the cost of importing rich. No note's text becomes an escape code."""

from loom.core import result
from loom.core.result import bold, dim
from loom.vault import files
from loom.vault.vault import Vault


def note_link(vault: Vault, path: str, heading: str = "", label: str = "") -> str:
    return result.note_link(path, label, heading)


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
