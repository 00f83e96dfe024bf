"""Make the text that the owner or a model gives fit to be written into a note."""

from loom.core.errors import UsageError
from loom.vault.authorship import inert
from loom.vault.vault import Vault

LONGEST_TITLE, LONGEST_TEXT = 500, 1_000_000


def as_text(vault: Vault, text: str, by_model: bool) -> str:
    """The text with secrets masked and broken characters replaced. A model's is also made inert."""
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text can have {LONGEST_TEXT:,} characters at most. Copy the file into the vault.")
    text = vault.redact(text).encode(errors="replace").decode().replace("\0", "").strip()
    return inert(text) if by_model else text


def as_line(vault: Vault, text: str, by_model: bool) -> str:
    if len(text) > LONGEST_TITLE:
        raise UsageError(f"A title or a name can have {LONGEST_TITLE} characters at most. Shorten it.")
    return " ".join(as_text(vault, text, by_model).split())
