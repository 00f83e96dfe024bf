"""Make the vectors that are missing. Each batch is saved, so a run that is cut off loses seconds."""

import math
import os
import shutil
import sqlite3
import time
from contextlib import closing
from itertools import chain, zip_longest
from typing import NamedTuple

from loom.core.errors import Conflict, LoomError
from loom.index.database import PASSAGE_BITS, Maker, earlier_vector_files, vector_cache, vectors_made_by
from loom.index.embedder_choice import embedder_to_use
from loom.index.index import Index
from loom.index.update import Progress
from loom.ondevice.catalogue import EMBEDDER, is_folder, models_folder
from loom.ondevice.models import embedder_named
from loom.ondevice.state import state_of
from loom.vault.vault import Vault

BATCH = 32
OPENING = 24  # passages of a note. The rest wait, so that one book does not hold up the vault
MOST_TO_TOP_UP, TOP_UP_SECONDS = 256, 0.25  # more passages than these are left to the workers
HOUR = 3600 * 10**9
UNUSED_SECONDS = 30 * 24 * 3600  # after which the vectors of another LOOM_EMBED_MODEL go
EARLIER_EMBEDDER = "models--Xenova--all-MiniLM-L6-v2"


class Embedded(NamedTuple):
    made: int
    missing: int


def missing_contents(index: Index) -> set[int]:
    wanted = set(index.contents())
    try:
        with closing(vector_cache(index.vault).read_only()) as database:
            return wanted.difference(key for (key,) in database.execute("SELECT content FROM vectors"))
    except sqlite3.Error:
        return wanted


def by_urgency(index: Index, contents: set[int]) -> list[int]:
    """Order passages for their vectors: those of the newest notes and of the most linked, in turn."""
    if len(contents) <= BATCH:
        return sorted(contents)
    days = dict(index.rows(f"SELECT id >> {PASSAGE_BITS}, max(day) FROM passages WHERE day NOT NULL GROUP BY 1"))
    links = dict(index.rows("SELECT name, count(DISTINCT file) FROM links GROUP BY name"))
    notes = index.rows("SELECT id, name, modified FROM files WHERE language NOT NULL")
    # In a vault that was copied, all files are of one hour, and the notes' own dates decide.
    newest = sorted(notes, key=lambda note: (note[2] // HOUR, days.get(note[0], 0), note[2]), reverse=True)
    most_linked = sorted((note for note in newest if note[1] in links), key=lambda note: -links[note[1]])
    turns: dict[int, int] = {}
    for note in filter(None, chain.from_iterable(zip_longest(newest, most_linked))):
        turns.setdefault(note[0], len(turns))
    wanted = []
    for id, key in index.rows("SELECT id, content FROM passages WHERE content NOT NULL"):
        if key in contents:
            file, place = divmod(id, 1 << PASSAGE_BITS)
            wanted.append((place >= OPENING, turns.get(file, 0), place, key))
    return list(dict.fromkeys(key for *_, key in sorted(wanted)))


def are_current(index: Index) -> bool:
    """Tell whether every passage has a vector, from the embedder that would make it now."""
    made_by = vectors_made_by(index.vault)
    return not missing_contents(index) and (not made_by.model or made_by == Maker.named(embedder_to_use(index)))


def top_up(index: Index) -> bool:
    """Make the few missing vectors, and tell whether it did. The workers are hourly, and may not run at all."""
    if index.unsaved or not 0 < len(missing_contents(index)) <= MOST_TO_TOP_UP:
        return False
    is_a_new_start = vectors_made_by(index.vault) != Maker.named(embedder_to_use(index))
    if is_a_new_start and len(index.contents()) > MOST_TO_TOP_UP:
        return False
    try:
        embed(index, seconds=TOP_UP_SECONDS, threads=os.cpu_count() or 1)
    except (LoomError, OSError):
        return False  # the search has said what is wrong, or another process is making them
    index.forget_vectors()
    return True


def fetch_embedder(index: Index, progress: Progress | None = None) -> str:
    """Download the embedder if it is missing or damaged, and give its name. It is only for an owner who has asked."""
    name = embedder_to_use(index, may_fetch=True)
    state = state_of(EMBEDDER, name, by_loading=True)
    if state.fault or (state.is_outdated and is_folder(name)):  # a newer revision is left to `loom models get`
        from loom.ondevice.store import get

        get(index.vault.settings, EMBEDDER, name, progress)
    return name


def embed(index: Index, progress: Progress | None = None, *, seconds: float = math.inf, threads: int = 1) -> Embedded:
    """Make vectors with an embedder that is there. It never downloads."""
    with index.vault.lock("embed", wait=False) as held:
        if not held:
            raise Conflict("Another process is making the vectors just now. Search works meanwhile.")
        from concurrent.futures import ThreadPoolExecutor

        from loom.index.meaning import as_bytes

        name = embedder_to_use(index)
        model = embedder_named(name)
        deadline = time.monotonic() + seconds

        def fill(database: sqlite3.Connection) -> Embedded:
            _start(database, Maker.named(name), set(index.contents()), len(model.embed("")))
            _remove_dead_files(index.vault)
            missing, made = by_urgency(index, missing_contents(index)), 0
            while made < len(missing) and time.monotonic() < deadline:
                texts = index.texts_of(missing[made : made + BATCH])
                rows = list(zip(texts, map(as_bytes, pool.map(model.embed, texts.values())), strict=True))
                with database:
                    database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)
                    database.execute("UPDATE state SET revision = ?", (os.urandom(8).hex(),))
                made = min(made + BATCH, len(missing))
                if progress:
                    progress(made, len(missing))
            return Embedded(made, len(missing) - made)

        with ThreadPoolExecutor(threads) as pool:
            return vector_cache(index.vault).run(fill)


def _start(database: sqlite3.Connection, maker: Maker, wanted: set[int], dimensions: int) -> None:
    """Drop the vectors that are damaged or whose text has gone, and all of them if other weights made them."""
    with database:
        if database.execute("SELECT weights FROM state").fetchone() != (maker.weights,):
            database.execute("DELETE FROM vectors")
        database.execute("DELETE FROM vectors WHERE typeof(vector) != 'blob' OR length(vector) != ?", (dimensions,))
        unwanted = [row for row in database.execute("SELECT content FROM vectors") if row[0] not in wanted]
        database.executemany("DELETE FROM vectors WHERE content = ?", unwanted)
        database.execute("DELETE FROM state")
        database.execute("INSERT INTO state VALUES (?, ?, ?)", (*maker, os.urandom(8).hex()))


def _remove_dead_files(vault: Vault) -> None:
    own, earlier = vector_cache(vault), earlier_vector_files(vault)
    for file in vault.vectors_folder.glob("vectors-*.sqlite"):
        if file in earlier or (file != own.file and file.stat().st_mtime < time.time() - UNUSED_SECONDS):
            own._replace(file=file).discard()
            file.with_suffix(".lock").unlink(missing_ok=True)
    shutil.rmtree(models_folder() / EARLIER_EMBEDDER, ignore_errors=True)
