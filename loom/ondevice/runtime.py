"""The one loader of models. A process keeps them until it has not used them for a while."""

import ctypes
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import TOKENIZER
from loom.ondevice.manifest import checked_manifest
from loom.ondevice.telemetry import NO_TELEMETRY
from loom.ondevice.vocabulary import PIECES, VocabularyOnDisk

GRAPH, WEIGHTS = "model.onnx", "weights.bin"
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
        os.environ.update(NO_TELEMETRY)
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level, options.enable_cpu_mem_arena = 1, 4, False
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a root class for its errors
            raise ModelUnavailable(f"cannot be run by ONNX Runtime {onnxruntime.__version__}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
        self._vocabulary = VocabularyOnDisk(folder, self._tokenizer) if PIECES in self.facts["files"] else None
        self._inputs = [each.name for each in self._session.get_inputs()]

    def tokens(self, text: str, most: int) -> Encoding:
        """Split a text, keeping its first tokens. Their offsets are those of the text."""
        start = text[: most * MOST_CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        on_disk = self._vocabulary
        encoding = on_disk.encode(start) if on_disk else self._tokenizer.encode(start, add_special_tokens=False)
        encoding.truncate(most)
        return encoding

    def joined(self, first: Encoding, second: Encoding | None = None) -> Encoding:
        return self._tokenizer.post_process(first, second)

    def run(self, encoding: Encoding) -> Floats:
        known = self._vocabulary.ids_of(encoding) if self._vocabulary else encoding.ids
        ids, types = np.array([known or [0]], np.int64), np.array([encoding.type_ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        is_in_two_parts = self._session.get_outputs()[0].name == "start_logits"  # as Optimum exports a reader
        return np.asarray((np.stack(outputs[:2], -1) if is_in_two_parts else outputs[0])[0], np.float32)


def on_all_cores(work: Callable[[T], R], each: Iterable[T]) -> list[R]:
    """Run a model on several texts. A text for each core is quicker than all cores on one text."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, each))


class _InUse(NamedTuple):
    model: LoadedModel
    stamp: object  # of its files
    used_at: float


class _Kept:
    """Each model is let go by itself, so that searches, which use the embedder, do not keep the other three."""

    def __init__(self) -> None:
        self._start_empty()
        os.register_at_fork(after_in_child=self._start_empty)  # a fork has neither the watcher nor the lock's holder

    def _start_empty(self) -> None:
        self.models: dict[Path, _InUse] = {}
        self._lock, self._is_watched = threading.Lock(), False

    def get(self, folder: Path) -> LoadedModel:
        with self._lock:
            stamp = sorted((file.name, (facts := file.stat()).st_size, facts.st_mtime_ns) for file in folder.glob("*"))
            if folder in self.models and self.models[folder].stamp != stamp:
                del self.models[folder]
            model = self.models[folder].model if folder in self.models else LoadedModel(folder)
            self.models[folder] = _InUse(model, stamp, time.monotonic())
            if not self._is_watched:
                threading.Thread(target=self._let_go_when_idle, daemon=True).start()
                self._is_watched = True
            return model

    def _let_go_when_idle(self) -> None:
        while True:
            with self._lock:
                idle_since = time.monotonic() - IDLE_SECONDS
                self.models = {folder: each for folder, each in self.models.items() if each.used_at > idle_since}
                seconds_left = [each.used_at - idle_since for each in self.models.values()]
                self._is_watched = bool(seconds_left)
            _return_freed_memory()
            if not seconds_left:
                return
            time.sleep(min(seconds_left))


def _return_freed_memory() -> None:
    """glibc keeps what is freed for the process to use again. Only it has this call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


KEPT = _Kept()
