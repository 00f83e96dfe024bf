"""Write a file that holds secrets."""

import os
import tempfile
from pathlib import Path


def write_private(file: Path, text: str) -> None:
    """The whole text appears at once, and only the owner can read it."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as temporary:  # mode 600
        try:
            temporary.write(text)
            temporary.flush()
            os.fsync(temporary.fileno())
            os.replace(temporary.name, file)
        finally:
            Path(temporary.name).unlink(missing_ok=True)
