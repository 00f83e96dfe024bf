"""Fetch a model by its name, or take it from a folder, and keep it ready to run."""

import errno
import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import set_external_data
from tokenizers import Tokenizer

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings
from loom.ondevice.catalogue import (
    CONFIG,
    EXPORTED,
    POOLING,
    SAFETENSORS,
    SETTING,
    TOKENIZER,
    TRIED,
    NotFetched,
    folder_of,
    is_folder,
    models_folder,
)
from loom.ondevice.graph import graph_of, why_not_built
from loom.ondevice.hub import HubModel
from loom.ondevice.jobs import KINDS
from loom.ondevice.manifest import write_manifest
from loom.ondevice.runtime import GRAPH, WEIGHTS, LoadedModel
from loom.ondevice.state import origin_of_model, state_of
from loom.ondevice.vocabulary import set_vocabulary_apart

LOCK, UNFINISHED = ".lock", ".unfinished"
FOREIGN_WORDS = ("вопрос", "问题", "Gemüse")  # a multilingual model has each in a piece or two
SMALLEST_MAPPED = 1024  # bytes
ROOM = 1.35  # times the download, since the prepared copy is made beside it
Progress = Callable[[int, int], None]  # bytes so far, and in all


class _Unfit(Exception):
    """What is wrong with a model's files, to follow its name."""


def get(
    settings: Settings, job: str, name: str, progress: Progress | None = None, on_wait: Callable[[], None] | None = None
) -> None:
    """Make a model ready, unless it is. An earlier copy stays until the new one runs. `NotFetched` says what failed."""
    with _scratch_folder(on_wait) as scratch:
        if state_of(job, name, by_loading=True).is_current:  # another process may have fetched it meanwhile
            return
        made = scratch / "made"
        made.mkdir()
        try:
            source = Path(name) if is_folder(name) else _downloaded(settings, name, scratch / "files", progress)
            _prepare(source, made, {"job": job, "origin": origin_of_model(name)})
        except _Unfit as error:
            advice = f"Name another in LOOM_{SETTING[job].upper()}, or leave that empty for Loom's choice."
            raise NotFetched(f"{name} {error}", advice) from error
        with suppress(FileNotFoundError):
            folder_of(name).rename(scratch / "earlier")
        made.rename(folder_of(name))


def download_size(settings: Settings, name: str) -> int | None:
    """Give about how many bytes a model is to download, or None if the hub does not say."""
    if name in TRIED:
        return TRIED[name].megabytes * 1_000_000
    hub = HubModel(settings.huggingface_url, name)
    with suppress(NotFetched):
        if weights := next(filter(hub.has, (SAFETENSORS, *EXPORTED)), None):
            return hub.size_of(weights) + hub.size_of(TOKENIZER)
    return None


def remove_leftovers() -> None:
    """Remove what a process that was killed had half fetched, as `get` does."""
    if (models_folder() / UNFINISHED).exists():
        with _scratch_folder(None):
            pass


@contextmanager
def _scratch_folder(on_wait: Callable[[], None] | None) -> Iterator[Path]:
    """Give an empty folder, to one process at a time. What a killed one left there goes."""
    models_folder().mkdir(parents=True, exist_ok=True)
    scratch = models_folder() / UNFINISHED
    with (models_folder() / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if on_wait:
                on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _downloaded(settings: Settings, name: str, folder: Path, progress: Progress | None) -> Path:
    hub = HubModel(settings.huggingface_url, name)
    for file in filter(hub.has, (CONFIG, POOLING)):
        hub.download(file, folder, lambda _: None)
    if not (hub.has(CONFIG) or hub.has(TOKENIZER)):
        cause = f"{name} cannot be downloaded, since the hub has no such model"
        raise NotFetched(cause, "Check its name, and LOOM_HUGGINGFACE_URL.")
    large = (TOKENIZER, _weights_among(hub.has, _json_in(folder / CONFIG)))
    done, total = 0, sum(map(hub.size_of, large))
    if shutil.disk_usage(models_folder()).free < total * ROOM:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(models_folder()))

    def count(piece: int) -> None:
        nonlocal done
        done += piece
        if progress:
            progress(done, total)

    for file in large:
        hub.download(file, folder, count)
    return folder


def _weights_among(has: Callable[[str], bool], config: dict[str, Any]) -> str:
    """Choose the file to run. Safetensors come first, since Loom makes a smaller and quicker graph of them."""
    if not has(TOKENIZER):
        raise _Unfit(f"has no {TOKENIZER}")
    refusal = why_not_built(config) if has(SAFETENSORS) else f"it has neither a {SAFETENSORS} nor a {GRAPH}"
    if not refusal:
        return SAFETENSORS
    if exported := next(filter(has, EXPORTED), None):
        return exported
    raise _Unfit(f"cannot be run, since {refusal}")


def _prepare(source: Path, made: Path, facts: dict[str, Any]) -> None:
    if not os.path.isdir(source):
        raise _Unfit("is no folder")
    config = _json_in(source / CONFIG)
    weights = _weights_among(lambda file: (source / file).is_file(), config)
    with _reading(weights):
        graph = graph_of(source) if weights == SAFETENSORS else onnx.load(source / weights)
    # The runtime maps weights that have a file of their own, so the rows of unused words take no memory.
    for tensor in graph.graph.initializer:
        if len(tensor.raw_data) >= SMALLEST_MAPPED:
            set_external_data(tensor, WEIGHTS)
    onnx.save(graph, made / GRAPH)
    del graph
    shutil.copyfile(source / TOKENIZER, made / TOKENIZER)
    with _reading(TOKENIZER):
        is_multilingual = _is_multilingual(Tokenizer.from_file(str(made / TOKENIZER)))
        set_vocabulary_apart(made)
    with _reading(CONFIG):
        labels = [label.lower() for _, label in sorted(config.get("id2label", {}).items(), key=lambda at: int(at[0]))]
    by_first_token = bool(_json_in(source / POOLING).get("pooling_mode_cls_token"))
    write_manifest(made, facts | {"labels": labels, "first_token": by_first_token, "multilingual": is_multilingual})
    try:
        KINDS[facts["job"]](LoadedModel(made)).require_fit()
    except ModelUnavailable as error:
        raise _Unfit(error) from error
    except Exception as error:  # ONNX Runtime has no root class for its errors
        raise _Unfit("cannot be run on a text") from error


def _is_multilingual(tokenizer: Tokenizer) -> bool:
    tokenizer.no_padding()
    return all(len(tokenizer.encode(word, add_special_tokens=False)) <= 2 for word in FOREIGN_WORDS)


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        raise _Unfit(f"cannot be run, since {error}") from error
    except (OSError, MemoryError):
        raise
    except Exception as error:  # safetensors, tokenizers and ONNX have no root class for their errors
        raise _Unfit(f"has a {file} that is damaged or cut off") from error


def _json_in(file: Path) -> dict[str, Any]:
    with _reading(file.name):
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
