"""Fetch a model by its name, or take it from a folder, and keep it ready to run. Only the name leaves the machine."""

import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
from huggingface_hub import errors, hf_hub_download
from huggingface_hub.utils.tqdm import disable_progress_bars
from tokenizers import Tokenizer

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings
from loom.ondevice.catalogue import MANIFEST, TRIED, folder_of, is_folder, models_folder
from loom.ondevice.graph import graph_of
from loom.ondevice.jobs import KINDS
from loom.ondevice.runtime import GRAPH, TOKENIZER, WEIGHTS, LoadedModel, checksum

CONFIG, POOLING, SAFETENSORS = "config.json", "1_Pooling/config.json", "model.safetensors"
EXPORTED = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
FOREIGN_WORDS = ("вопрос", "问题", "Gemüse")  # a multilingual model has each in a piece or two
Progress = Callable[[int, int], None]  # bytes so far, and in all


def get(settings: Settings, job: str, name: str, progress: Progress | None = None) -> None:
    """Make a model ready, in place of any earlier copy. `ModelUnavailable` says why that failed."""
    source = Path(name) if is_folder(name) else _downloaded(settings, name, progress)
    models_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".preparing-", dir=models_folder()) as scratch:
        made = Path(scratch, "model")
        made.mkdir()
        try:
            _prepare(source, made, job)
            KINDS[job](LoadedModel(made)).require_fit()
        except ModelUnavailable as error:
            raise ModelUnavailable(f"{name} {error}") from error
        except OSError:
            raise
        except Exception as error:  # safetensors, tokenizers and ONNX have no root class for their errors
            cause = error if type(error) is ValueError else type(error).__name__
            raise ModelUnavailable(f"{name} cannot be run ({cause})") from error
        finally:
            if not is_folder(name):
                shutil.rmtree(source)
        shutil.rmtree(folder_of(name), ignore_errors=True)
        made.rename(folder_of(name))


def _downloaded(settings: Settings, name: str, progress: Progress | None) -> Path:
    folder, endpoint = models_folder() / ".downloads" / folder_of(name).name, settings.huggingface_url or None
    token = False if endpoint else None  # the owner's Hugging Face token is not for a mirror
    revision = TRIED[name].revision if name in TRIED else None

    def download(file: str) -> bool:
        try:
            hf_hub_download(name, file, revision=revision, local_dir=folder, endpoint=endpoint, token=token)
        except errors.RemoteEntryNotFoundError:
            return False
        except errors.LocalEntryNotFoundError as error:  # a mirror may answer with a bare 404
            if isinstance(cause := error.__cause__, errors.HfHubHTTPError) and cause.response.status_code == 404:
                return False
            raise
        return True

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    try:
        if download(TOKENIZER) and any(map(download, (SAFETENSORS, *EXPORTED))):
            download(CONFIG)
            download(POOLING)
    except Exception as error:  # the library passes on those of its HTTP client, and of the file system
        raise ModelUnavailable(f"{name} cannot be downloaded ({type(error).__name__})") from error
    return folder


def _prepare(source: Path, made: Path, job: str) -> None:
    exported = next((source / name for name in EXPORTED if (source / name).is_file()), None)
    if not (source / TOKENIZER).is_file() or not (exported or (source / SAFETENSORS).is_file()):
        raise ModelUnavailable(f"has no {TOKENIZER} with a {SAFETENSORS} or a {GRAPH}")
    graph = onnx.load(exported) if exported else graph_of(source)
    # The runtime maps weights that have a file of their own, so the rows of unused words take no memory.
    onnx.save(graph, made / GRAPH, save_as_external_data=True, location=WEIGHTS)
    shutil.copyfile(source / TOKENIZER, made / TOKENIZER)
    tokenizer = Tokenizer.from_file(str(made / TOKENIZER))
    tokenizer.no_padding()
    labels = _json_in(source / CONFIG).get("id2label", {})
    facts = {
        "job": job,
        "labels": [labels[at].lower() for at in sorted(labels, key=int)],
        "first_token": bool(_json_in(source / POOLING).get("pooling_mode_cls_token")),
        "multilingual": all(len(tokenizer.encode(word, add_special_tokens=False)) <= 2 for word in FOREIGN_WORDS),
        "files": {file.name: (file.stat().st_size, checksum(file)) for file in made.iterdir()},
    }
    (made / MANIFEST).write_text(json.dumps(facts))


def _json_in(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}
