"""Keep the owner's words when the vault cannot take them, and say where they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from loom.core.errors import LoomError, UsageError, explain
from loom.core.redact import Redactor
from loom.core.settings.sources import configured_secrets, user_folder
from loom.vault import files
from loom.vault.names import new_id


@contextmanager
def keeping(text: str, *, read_only: bool) -> Iterator[None]:
    """Keep the text in a file if the block fails. It needs no vault and no settings, since either may be at fault."""
    try:
        yield
    except Exception as error:
        if read_only or not text.strip() or isinstance(error, UsageError):
            raise
        kind = type(error) if isinstance(error, LoomError) else LoomError
        raise kind(f"{explain(error)} {_keep(Redactor(configured_secrets())(text))}") from error


def _keep(text: str) -> str:
    file = user_folder("state") / "unsaved" / f"{datetime.now():%Y-%m-%d %H%M} {new_id()}.md"
    try:
        files.private_folder(file.parent)
        files.create(file, text.encode(errors="replace"), 0o600)
    except OSError:
        return f"Your text was not saved. Here it is:\n{text}"
    return f"Your text is kept in {file}."
