"""Keep what a pass has worked out from each text, so that its next run works only on those that have changed."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import orjson

from loom.core import __version__
from loom.vault import files
from loom.vault.names import digest
from loom.vault.vault import Vault

T = TypeVar("T")
VERSION = 1  # raise it when any of the functions would give another result


def each_remembered(vault: Vault, name: str, keyed: Iterable[tuple[str, T]], work: Callable[[T], Any]) -> list[Any]:
    """Give the result for each subject, as JSON gives it back. A key must stand for all that `work` reads."""
    file, seal = vault.cache_folder / "garden" / name, f"{VERSION} {__version__} {sys.version}".encode()
    known: dict[str, Any] = {}
    with suppress(OSError):
        check, _, stored = file.read_bytes().partition(b"\n")
        if check == digest(seal + stored).encode():  # or it is damaged, half written, or another version's
            known = orjson.loads(stored)
    now: dict[str, Any] = {}
    results = []
    for key, subject in keyed:
        if key not in now:
            now[key] = known[key] if key in known else work(subject)
        results.append(now[key])
    if now.keys() != known.keys():
        with suppress(OSError, orjson.JSONEncodeError):  # losing it costs only time
            stored = orjson.dumps(now, default=list)
            files.private_folder(file.parent)
            file.write_bytes(digest(seal + stored).encode() + b"\n" + stored)
    return results
