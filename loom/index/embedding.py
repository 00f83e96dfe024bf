"""A sentence-embedding model in ONNX form, run on this machine."""

import json
import logging
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings, user_folder

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
MOST_TOKENS = 256
Vector = NDArray[np.float32]


class Embedder:
    def __init__(self, folder: Path) -> None:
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
        """One text at a time: a quantised model's result would depend on what else is in the batch."""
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
