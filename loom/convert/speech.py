"""Transcribe recordings on this machine with faster-whisper. This runs in the child process."""

import io
import os
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from loom.convert.formats import Extracted, Unreadable
from loom.core.errors import explain
from loom.ondevice.catalogue import models_folder

PARAGRAPH_SECONDS = 45


def transcribe(data: bytes, model: str, hub: str, seconds: float) -> Extracted:
    """Transcribe into paragraphs that start with their time. What was heard within `seconds` is kept."""
    from faster_whisper import decode_audio

    deadline = time.monotonic() + seconds
    try:
        sound = decode_audio(io.BytesIO(data))
    except (ValueError, IndexError, EOFError):
        raise Unreadable("It is damaged, or has no sound track. Save it again as Ogg, MP3 or WAV.") from None
    # Without the filter, Whisper makes up words for silence.
    segments, _ = _loaded(model, hub).transcribe(sound, vad_filter=True)
    paragraphs: list[str] = []
    next_paragraph, problem = 0.0, None
    for segment in segments:
        if segment.start >= next_paragraph:
            paragraphs.append(f"**{_clock(segment.start)}** ")
            next_paragraph = segment.start + PARAGRAPH_SECONDS
        paragraphs[-1] += segment.text.lstrip() if paragraphs[-1].endswith(" ") else segment.text
        if time.monotonic() > deadline:
            problem = f"There was time to transcribe only up to {_clock(segment.end)}. Raise LOOM_EXTRACT_SECONDS."
            break
    return Extracted("\n\n".join(paragraphs), problem=problem if paragraphs else "No speech was heard in it.")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


@lru_cache(maxsize=1)
def _loaded(model: str, hub: str) -> Any:
    from faster_whisper import WhisperModel

    folder = model if os.path.isdir(model) else _fetched(model, hub)
    try:
        return WhisperModel(folder, "cpu", compute_type="int8")
    except Exception:  # CTranslate2's errors have no root class
        raise Unreadable(
            f"The speech model cannot be loaded from {folder}. Set LOOM_WHISPER_MODEL to a model's name or folder."
        ) from None


def _fetched(model: str, hub: str) -> str:
    """Return the model's folder, downloading it only if it is not whole in the cache."""
    from faster_whisper.utils import _MODELS
    from huggingface_hub import snapshot_download

    from loom.ondevice.hub import hub_options, why_not_downloaded

    wanted = ["*.json", "model.bin", "vocabulary.*"]
    repository, cache, options = _MODELS.get(model, model), models_folder(), hub_options(hub)
    try:
        with suppress(FileNotFoundError):
            folder = snapshot_download(repository, allow_patterns=wanted, cache_dir=cache, local_files_only=True)
            if os.path.exists(f"{folder}/model.bin"):
                return folder
        return str(snapshot_download(repository, allow_patterns=wanted, cache_dir=cache, **options))
    except Exception as error:  # the library passes on those of its HTTP client, and of the file system
        if isinstance(error, OSError) and error.errno:
            raise Unreadable(f"The speech model cannot be loaded. {explain(error)}") from None
        cause, advice = why_not_downloaded(error, options["endpoint"])
        raise Unreadable(f"The speech model cannot be loaded, since {cause}. {advice}") from None
