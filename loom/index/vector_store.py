"""Make the vectors that are missing. Each batch is saved, so a run that is cut off loses seconds."""

import math
import os
import sqlite3
import time
from contextlib import closing
from typing import NamedTuple

from loom.core.errors import Conflict
from loom.index.database import vector_cache
from loom.index.index import Index
from loom.index.update import Progress
from loom.ondevice.catalogue import EMBEDDER, is_fetched, name_for
from loom.ondevice.models import embedder_named
from loom.vault.names import digest

BATCH = 32


class Embedded(NamedTuple):
    made: int
    missing: int


def embedder_for(index: Index) -> str:
    """Name the embedder that suits the vault."""
    return name_for(index.vault.settings, EMBEDDER)


def missing_contents(index: Index) -> list[int]:
    wanted = index.contents()
    try:
        with closing(vector_cache(index.vault).read_only()) as database:
            had = {key for (key,) in database.execute("SELECT content FROM vectors")}
    except sqlite3.Error:
        return wanted
    return [key for key in wanted if key not in had]


def embed(index: Index, progress: Progress | None = None, *, seconds: float = math.inf, threads: int = 1) -> Embedded:
    with index.vault.lock("embed", wait=False) as held:
        if not held:
            raise Conflict("Another process is making the vectors just now. Search works meanwhile.")
        deadline = time.monotonic() + seconds
        name = embedder_for(index)
        if not is_fetched(name):
            from loom.ondevice.store import get

            get(index.vault.settings, EMBEDDER, name)
        return vector_cache(index.vault).run(
            lambda database: _embed(database, index, name, progress, deadline, threads)
        )


def _embed(
    database: sqlite3.Connection, index: Index, name: str, progress: Progress | None, deadline: float, threads: int
) -> Embedded:
    from concurrent.futures import ThreadPoolExecutor

    from loom.index import meaning

    model = embedder_named(name)
    with ThreadPoolExecutor(threads) as pool:
        _start(database, name, digest(repr(model.model.facts).encode()), set(index.contents()), len(model.embed("")))
        missing, made = missing_contents(index), 0
        while made < len(missing) and time.monotonic() < deadline:
            texts = index.texts_of(missing[made : made + BATCH])
            rows = list(zip(texts, map(meaning.as_bytes, pool.map(model.embed, texts.values())), strict=True))
            with database:
                database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)
                database.execute("UPDATE state SET revision = ?", (os.urandom(8).hex(),))
            made = min(made + BATCH, len(missing))
            if progress:
                progress(made, len(missing))
    return Embedded(made, len(missing) - made)


def _start(database: sqlite3.Connection, name: str, weights: str, wanted: set[int], dimensions: int) -> None:
    """Drop the vectors that are damaged or whose text has gone, and all of them if other weights made them."""
    with database:
        if database.execute("SELECT weights FROM state").fetchone() != (weights,):
            database.execute("DELETE FROM vectors")
        database.execute("DELETE FROM vectors WHERE typeof(vector) != 'blob' OR length(vector) != ?", (dimensions,))
        unwanted = [row for row in database.execute("SELECT content FROM vectors") if row[0] not in wanted]
        database.executemany("DELETE FROM vectors WHERE content = ?", unwanted)
        database.execute("DELETE FROM state")
        database.execute("INSERT INTO state VALUES (?, ?, ?)", (name, weights, os.urandom(8).hex()))
