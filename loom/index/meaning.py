"""Run a sentence-embedding model on this machine, and find the passages that are nearest to a query."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings, user_folder

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
MOST_TOKENS = 256
Vector = NDArray[np.float32]

SCALE = 127  # a byte for each dimension
BLOCK = 4096  # rows that are turned to floats at a time


class Embedder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime  # comparing notes with each other needs no model
        from tokenizers import Tokenizer

        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / TOKENIZER).is_file():
            raise ModelUnavailable(f"{folder} holds no model.onnx and tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
            self._by_first_token = bool(pooling.get("pooling_mode_cls_token"))
            self.embed("")
        except Exception as error:  # neither library has a root class for its errors
            raise ModelUnavailable(f"The model in {folder} cannot be run ({type(error).__name__})") from error

    def embed(self, text: str) -> Vector:
        """Make one text's vector. There are no batches, since a quantised model's result would depend on the rest."""
        ids = np.array([self._tokenizer.encode(text).ids or [0]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0][0]
        vector = output if output.ndim == 1 else output[0] if self._by_first_token else output.mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)


@lru_cache(maxsize=1)
def loaded(folder: Path) -> Embedder:
    return Embedder(folder)


def fetch(settings: Settings) -> Path:
    """The folder of the chosen model, downloaded if the setting is a name. Only that name is sent."""
    name = settings.embed_model
    if Path(name).is_dir() or name.startswith(("/", ".")):
        return Path(name).absolute()
    from huggingface_hub import errors, hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def download(file: str, *, offline: bool) -> Path | None:
        cache, endpoint = user_folder("cache") / "models", settings.huggingface_url or None
        token = False if endpoint else None  # the owner's Hugging Face token is not for a mirror
        try:
            found = hf_hub_download(
                name, file, cache_dir=cache, endpoint=endpoint, token=token, local_files_only=offline
            )
        except errors.EntryNotFoundError:
            return None
        return Path(found).parents[file.count("/")]

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    try:
        for offline in (True, False):  # a model that is here already is used as it is
            folder = download(TOKENIZER, offline=offline)
            if folder and any(download(file, offline=offline) for file in WEIGHTS):
                download(POOLING, offline=offline)
                return folder
    except Exception as error:  # the library passes on those of its HTTP client, and of the file system
        raise ModelUnavailable(f"{name} cannot be downloaded ({type(error).__name__})") from error
    raise ModelUnavailable(f"{name} cannot be downloaded, or has no ONNX weights")


class Cosines:
    """How near each passage is to one query."""

    RELATED = 0.3  # below it, a passage that shares no word with the query is no hit

    def __init__(self, keys: NDArray[np.int64], vectors: NDArray[np.int8], query: Vector) -> None:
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


def as_bytes(vector: Vector) -> bytes:
    return np.round(vector * SCALE).astype(np.int8).tobytes()


class Vectors(NamedTuple):
    keys: NDArray[np.int64]
    rows: NDArray[np.int8]
    model_folder: Path

    def near(self, contents: Iterable[int]) -> Cosines | None:
        """Measure from several passages taken together, if any of them has a vector."""
        together = self.rows[np.isin(self.keys, list(contents))].sum(0, np.float32)
        return Cosines(self.keys, self.rows, together / np.linalg.norm(together)) if together.any() else None


def vectors_in(file: Path) -> Vectors | None:
    """Read the vectors that there are now. It never waits for more."""
    with closing(sqlite3.connect(file)) as database:
        state = database.execute("SELECT model_folder, revision FROM state").fetchone()
    vectors = Vectors(*_matrix(file, state[1]), Path(state[0])) if state else None
    return vectors if vectors and len(vectors.keys) else None


def nearness_in(vectors: Vectors) -> Nearness:
    """Make a measure of nearness to a query. It never downloads."""
    model = loaded(vectors.model_folder)
    if len(model.embed("")) != vectors.rows.shape[1]:
        raise ValueError("the vectors are another model's")
    return lambda query: Cosines(vectors.keys, vectors.rows, model.embed(query))


@lru_cache(maxsize=1)
def _matrix(file: Path, revision: str) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    keys, data = [], bytearray()
    with closing(sqlite3.connect(file)) as database:
        for key, vector in database.execute("SELECT content, vector FROM vectors ORDER BY content"):
            keys.append(key)
            data += vector
    return np.array(keys, np.int64), np.frombuffer(data, np.int8).reshape(len(keys) or 1, -1 if keys else 0)
