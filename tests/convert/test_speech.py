import io
import wave

import pytest

from loom.convert import speech
from loom.convert.formats import Unreadable

pytest.importorskip("faster_whisper", reason="the speech extra is not installed")


def test_a_good_recording_is_decoded_before_any_model_is_needed(tmp_path):
    with wave.open(recording := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))

    with pytest.raises(Unreadable, match="The speech model cannot be loaded"):
        speech.transcribe(recording.getvalue(), str(tmp_path), "", 60)
