"""The one loader of models. A process keeps them until it has not used them for a while."""

import json
import os
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import MANIFEST

GRAPH, WEIGHTS, TOKENIZER = "model.onnx", "weights.bin", "tokenizer.json"
IDLE_SECONDS = 300.0
MOST_THREADS = 4
MOST_CHARACTERS_A_TOKEN = 16  # so that a huge text is cut before it is split
Floats = NDArray[np.float32]
T = TypeVar("T")
R = TypeVar("R")


class LoadedModel:
    def __init__(self, folder: Path) -> None:
        """Load a model that `store.get` has prepared, or raise `ModelUnavailable` with what is wrong with it."""
        self.facts = checked_manifest(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level, options.enable_cpu_mem_arena = 1, 4, False
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a root class for its errors
            raise ModelUnavailable(f"cannot be run ({type(error).__name__})") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
        self._inputs = [each.name for each in self._session.get_inputs()]

    def tokens(self, text: str, most: int) -> Encoding:
        """Split a text, keeping its first tokens. Their offsets are those of the text."""
        start = text[: most * MOST_CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        encoding = self._tokenizer.encode(start, add_special_tokens=False)
        encoding.truncate(most)
        return encoding

    def joined(self, first: Encoding, second: Encoding | None = None) -> Encoding:
        return self._tokenizer.post_process(first, second)

    def run(self, encoding: Encoding) -> Floats:
        ids, types = np.array([encoding.ids or [0]], np.int64), np.array([encoding.type_ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        is_in_two_parts = self._session.get_outputs()[0].name == "start_logits"  # as Optimum exports a reader
        return np.asarray((np.stack(outputs[:2], -1) if is_in_two_parts else outputs[0])[0], np.float32)


def on_all_cores(work: Callable[[T], R], each: Iterable[T]) -> list[R]:
    """Run a model on several texts. A text for each core is quicker than all cores on one text."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, each))


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def checked_manifest(folder: Path) -> dict[str, Any]:
    """Read what is known of a model, having checked its files. Damaged weights would still run, and answer wrongly."""
    if not folder.is_dir():
        raise ModelUnavailable("is not on this machine")
    try:
        facts: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        for name, (size, expected) in facts["files"].items():
            if (folder / name).stat().st_size < size:
                raise ModelUnavailable("is cut off")
            if checksum(folder / name) != expected:
                raise ModelUnavailable("is damaged")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelUnavailable("lacks a file" if isinstance(error, FileNotFoundError) else "is damaged") from error
    return facts


class _Kept:
    def __init__(self) -> None:
        self.models: dict[Path, tuple[object, LoadedModel]] = {}
        self._lock, self._used_at = threading.Lock(), 0.0
        self._watcher: threading.Thread | None = None

    def get(self, folder: Path) -> LoadedModel:
        with self._lock:
            stamp = sorted((file.name, (facts := file.stat()).st_size, facts.st_mtime_ns) for file in folder.glob("*"))
            if folder not in self.models or self.models[folder][0] != stamp:
                self.models.pop(folder, None)
                self.models[folder] = stamp, LoadedModel(folder)
            self._used_at = time.monotonic()
            if not self._watcher:
                self._watcher = threading.Thread(target=self._let_go_when_idle, daemon=True)
                self._watcher.start()
            return self.models[folder][1]

    def _let_go_when_idle(self) -> None:
        while True:
            with self._lock:
                if (left := self._used_at + IDLE_SECONDS - time.monotonic()) <= 0:
                    self.models.clear()
                    self._watcher = None
                    return
            time.sleep(left)


KEPT = _Kept()
