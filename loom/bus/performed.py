"""Remember by id what has been performed or shown, outside the vault, where no sync or backup can roll it back.

An id that means one send in whatever vault it turns up is kept with no vault, so that it holds for a backup that is
restored into another folder too.
"""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from loom.core.settings import user_folder
from loom.vault import files
from loom.vault.vault import Vault

DONE = "done"


def recall(vault: Vault | None, id: str) -> str:
    """What was last remembered of the id, or nothing."""
    _, found, rest = (files.read(_file_of(vault, id)) or b"").rpartition(f"\n{id} ".encode())
    return rest.partition(b"\n")[0].decode(errors="replace") if found else ""


def remember(vault: Vault | None, words: Mapping[str, str]) -> None:
    """Keep a word for each id. It is on the disk when this returns."""
    lines = defaultdict(list)
    for id, word in words.items():
        if recall(vault, id) != word:
            lines[_file_of(vault, id)].append(f"\n{id} {word}")  # the line end comes first, to close a torn line
    for file, added in lines.items():
        files.private_folder(file.parent)
        with file.open("ab") as stream:
            stream.write("".join(added).encode())
            stream.flush()
            os.fsync(stream.fileno())


def is_done(vault: Vault | None, id: str) -> bool:
    return recall(vault, id) == DONE


def mark_done(vault: Vault | None, id: str) -> None:
    remember(vault, {id: DONE})


def _file_of(vault: Vault | None, id: str) -> Path:
    """The file that holds an id. Ids are spread over a few files, so that a look-up stays quick after years."""
    return (vault.state_folder if vault else user_folder("state")) / "performed" / id[0]
