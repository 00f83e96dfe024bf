"""Name the four jobs, the model for each, and where it is kept. Importing this loads no library."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings, user_folder

EMBEDDER, RERANKER, READER, CHECKER = JOBS = ("embedder", "reranker", "reader", "checker")
SETTING = {EMBEDDER: "embed_model", RERANKER: "rerank_model", READER: "read_model", CHECKER: "check_model"}
MANIFEST = "loom.json"
# The files of a model, as its maker saves it.
TOKENIZER, CONFIG, POOLING, SAFETENSORS = "tokenizer.json", "config.json", "1_Pooling/config.json", "model.safetensors"
EXPORTED = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
# A name that `folder_of` can spell out. Folders that start with "models--" are the speech model's.
PLAIN_NAME = r"(?!models/)(?!.*--)\w[\w.-]{0,94}\w/\w[\w.-]{0,95}"


class NotFetched(ModelUnavailable):
    """The message is the cause, with no full stop, so that a caller can say what follows from it."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


class Tried(NamedTuple):
    """A model that Loom's thresholds were chosen for. They hold only for these weights, so the revision is fixed."""

    name: str
    revision: str
    megabytes: int  # to download


ENGLISH_EMBEDDER = Tried("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91)
MULTILINGUAL_EMBEDDER = Tried(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480
)
DEFAULTS = {
    EMBEDDER: ENGLISH_EMBEDDER,
    RERANKER: Tried("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", 92),
    READER: Tried("deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf", 328),
    CHECKER: Tried("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24", 292),
}
TRIED = {each.name: each for each in (*DEFAULTS.values(), MULTILINGUAL_EMBEDDER)}


def name_for(settings: Settings, job: str) -> str:
    """Give the name or folder of a job's model. For the embedder, the index may choose the multilingual one instead."""
    return str(getattr(settings, SETTING[job]) or DEFAULTS[job].name)


def is_folder(name: str) -> bool:
    return name not in TRIED and (name.startswith(("/", ".")) or os.path.isdir(name))


def models_folder() -> Path:
    return user_folder("cache") / "models"


def folder_of(name: str) -> Path:
    """Give the folder in which a model is kept once it is ready to run. Each name has its own, whatever it holds."""
    if not is_folder(name) and re.fullmatch(PLAIN_NAME, name, re.ASCII | re.IGNORECASE):
        return models_folder() / name.replace("/", "--")
    from hashlib import sha256

    source = os.path.abspath(name) if is_folder(name) else name
    last_part = re.sub(r"^\.|[^\w.-]", "_", os.path.basename(source), flags=re.ASCII)[:100]
    return models_folder() / f"{last_part}--{sha256(os.fsencode(source)).hexdigest()[:12]}"


def is_fetched(name: str) -> bool:
    """Tell whether a model has been fetched. It may have been damaged since."""
    return os.path.isdir(folder_of(name))


def has_reader(settings: Settings) -> bool:
    return is_fetched(name_for(settings, READER))
