"""Find the passages that are nearest in meaning to a query."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loom.core.errors import ModelUnavailable
from loom.index.database import Maker
from loom.ondevice.models import embedder_named

Vector = NDArray[np.float32]

SCALE = 127  # a byte for each dimension
# Below these, a passage that shares no word with the query is no hit. The multilingual model puts all texts nearer.
RELATED, RELATED_ACROSS_LANGUAGES = 0.3, 0.35
BLOCK = 4096  # rows that are turned to floats at a time


class Cosines:
    """How near each passage is to one query."""

    def __init__(
        self, keys: NDArray[np.int64], vectors: NDArray[np.int8], query: Vector, *, across_languages: bool = False
    ) -> None:
        self._keys, self._vectors, self._query = keys, vectors, query
        self.across_languages = across_languages  # a translation lies as near as its original
        self.related = RELATED_ACROSS_LANGUAGES if across_languages else RELATED
        blocks = (vectors[at : at + BLOCK].astype(np.float32) for at in range(0, len(vectors), BLOCK))
        self._values = np.concatenate([block @ query for block in blocks]) / SCALE

    def nearest(self) -> Iterator[int]:
        related = np.flatnonzero(self._values >= self.related)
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


def as_bytes(vector: Vector) -> bytes:
    return np.round(vector * SCALE).astype(np.int8).tobytes()


class Vectors(NamedTuple):
    keys: NDArray[np.int64]
    rows: NDArray[np.int8]
    maker: Maker

    def share_of(self, contents: Sequence[int]) -> float:
        """Give the share of these passages that have a vector."""
        places = self.keys.searchsorted(contents).clip(max=len(self.keys) - 1)
        return float((self.keys[places] == contents).mean()) if contents else 1

    def near(self, contents: Iterable[int]) -> Cosines | None:
        """Measure from several passages taken together, if any of them has a vector."""
        together = self.rows[np.isin(self.keys, list(contents))].sum(0, np.float32)
        return Cosines(self.keys, self.rows, together / np.linalg.norm(together)) if together.any() else None


def vectors_in(file: Path) -> Vectors | None:
    """Read the vectors that there are now. It never waits for more."""
    with closing(sqlite3.connect(file)) as database:
        state = database.execute("SELECT model, weights, revision FROM state").fetchone()
    vectors = Vectors(*_matrix(file, state[2]), Maker(*state[:2])) if state else None
    return vectors if vectors and len(vectors.keys) else None


def nearness_in(vectors: Vectors) -> Nearness:
    """Make a measure of nearness to a query. It never downloads."""
    model = embedder_named(vectors.maker.model)
    if Maker.named(vectors.maker.model) != vectors.maker:
        raise ModelUnavailable("The embedder has changed since the vectors were made")
    if len(model.embed("")) != vectors.rows.shape[1]:
        raise ValueError("the vectors are cut short")
    return lambda query: Cosines(vectors.keys, vectors.rows, model.embed(query), across_languages=model.is_multilingual)


@lru_cache(maxsize=1)
def _matrix(file: Path, revision: str) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    keys, data = [], bytearray()
    with closing(sqlite3.connect(file)) as database:
        for key, vector in database.execute("SELECT content, vector FROM vectors ORDER BY content"):
            keys.append(key)
            data += vector
    return np.array(keys, np.int64), np.frombuffer(data, np.int8).reshape(len(keys) or 1, -1 if keys else 0)
