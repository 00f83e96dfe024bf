"""Passage vectors, in a cache of their own and filed by content, so they outlive renames and a rebuilt index."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from loom.index import embedding

SCALE = 127  # a byte for each dimension
BLOCK = 4096  # rows that are turned to floats at a time


class Cosines:
    """How near each passage is to one query."""

    RELATED = 0.3  # below it, a passage that shares no word with the query is no hit

    def __init__(self, keys: NDArray[np.int64], vectors: NDArray[np.int8], query: embedding.Vector) -> None:
        self._keys, self._vectors, self._query = keys, vectors, query
        blocks = (vectors[at : at + BLOCK].astype(np.float32) for at in range(0, len(vectors), BLOCK))
        self._values = np.concatenate([block @ query for block in blocks]) / SCALE

    def nearest(self) -> Iterator[int]:
        related = np.flatnonzero(self._values >= self.RELATED)
        return (int(self._keys[at]) for at in related[np.argsort(-self._values[related], kind="stable")])

    def of(self, content: int | None) -> float | None:
        at = self._place(content)
        return None if at is None else float(self._values[at])

    def of_all(self, contents: Iterable[int | None]) -> float:
        """The nearness of several passages taken together."""
        together = self._vectors[[at for at in map(self._place, contents) if at is not None]].sum(0, np.float32)
        return float(together @ self._query / (np.linalg.norm(together) or 1))

    def _place(self, content: int | None) -> int | None:
        at = len(self._keys) if content is None else int(self._keys.searchsorted(content))
        return at if at < len(self._keys) and self._keys[at] == content else None


Nearness = Callable[[str], Cosines]


def as_bytes(vector: embedding.Vector) -> bytes:
    return np.round(vector * SCALE).astype(np.int8).tobytes()


def nearness_in(file: Path) -> Nearness | None:
    """From the vectors that there are now. It never downloads, and never waits for a run that is making more."""
    with closing(sqlite3.connect(file)) as database:
        state = database.execute("SELECT model_folder, revision FROM state").fetchone()
    keys, vectors = _matrix(file, state[1]) if state else (np.empty(0, np.int64), np.empty(0, np.int8))
    if not len(keys):
        return None
    model = embedding.loaded(Path(state[0]))
    if len(model.embed("")) != vectors.shape[1]:
        raise ValueError("the vectors are another model's")
    return lambda query: Cosines(keys, vectors, model.embed(query))


@lru_cache(maxsize=1)
def _matrix(file: Path, revision: str) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    keys, data = [], bytearray()
    with closing(sqlite3.connect(file)) as database:
        for key, vector in database.execute("SELECT content, vector FROM vectors ORDER BY content"):
            keys.append(key)
            data += vector
    return np.array(keys, np.int64), np.frombuffer(data, np.int8).reshape(len(keys) or 1, -1 if keys else 0)
