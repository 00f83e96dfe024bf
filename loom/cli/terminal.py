"""Styles and links for a terminal, without the cost of importing rich. No note's text becomes an escape code."""

from loom.core import result
from loom.vault.vault import Vault


def note_link(vault: Vault, path: str, heading: str = "", label: str = "") -> str:
    return result.note_link(path, label, heading)
