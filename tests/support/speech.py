"""Voice notes, made by a speech synthesiser."""

import os
import shutil
import subprocess

import pytest

WHISPER_MODEL = os.environ.get("LOOM_TEST_WHISPER_MODEL", "")  # read before the environment is cleared
needs_speech = pytest.mark.skipif(
    not (os.path.isfile(f"{WHISPER_MODEL}/model.bin") and shutil.which("espeak-ng") and shutil.which("opusenc")),
    reason="needs espeak-ng, opusenc, and a model in LOOM_TEST_WHISPER_MODEL",
)


def spoken(words):
    wave = subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", words], capture_output=True, check=True)
    encode = ["opusenc", "--quiet", "--ignorelength", "-", "-"]
    return subprocess.run(encode, input=wave.stdout, capture_output=True, check=True).stdout
