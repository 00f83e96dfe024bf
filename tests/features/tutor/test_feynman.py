import pytest

from loom.core.errors import Unavailable
from loom.features.tutor import terminal
from tests.support.command_line import loom
from tests.support.lessons import ASK_OSMOSIS, ON_MITOSIS, ON_OSMOSIS, OSMOSIS, fill, refusal, standings, use
from tests.support.model import call
from tests.support.programs import FakeProgram
from tests.support.sandbox import eventually
from tests.support.speech import WHISPER_MODEL, needs_speech, spoken

EXPLAINED = "Osmosis pumps salt out. Mitosis makes two equal nuclei."
WRONG = {
    "topic": "Osmosis",
    "verdict": "wrong",
    "said": "pumps salt",
    "comment": "Water moves.",
    "citation": ON_OSMOSIS,
}
RIGHT = {"topic": "Mitosis", "verdict": "right", "said": "two equal nuclei", "comment": "Yes.", "citation": ON_MITOSIS}


@pytest.fixture(autouse=True)
def biology(box, monkeypatch):
    fill(box, monkeypatch)


def examination(*points, **changes):
    return {"subject": "Biology", "points": list(points), **ASK_OSMOSIS, **changes}


def test_an_explanation_is_corrected_and_the_tutor_goes_on_from_it(box, model, monkeypatch):
    assert "own words" in loom("feynman", "Biology").out and not model.requests
    model.script(call("submit_examination", **examination(RIGHT, WRONG)))
    shown = loom("feynman", "Biology", input=EXPLAINED.encode()).out
    assert OSMOSIS in shown and shown.count("?") == 1
    assert standings(box) == {"Mitosis": ("known", 0), "Osmosis": ("weak", 1)}
    monkeypatch.setenv("LOOM_PROVIDER", "hermes")
    assert use("tutor", subject="Biology")["weak_spots"] == ["Osmosis"]


def test_saying_a_correction_back_is_not_recall(box):
    use("feynman", subject="Biology", explanation=EXPLAINED)
    use("submit_examination", **examination(WRONG))
    use("feynman", subject="Biology", explanation="Water moves.")
    use("submit_examination", **examination(WRONG | {"verdict": "right", "said": "water moves"}))
    assert standings(box) == {"Osmosis": ("learning", 0)}


@pytest.mark.parametrize(
    ("turn", "why"),
    [
        (examination(RIGHT | {"said": "identical chromosomes"}), "did not say"),
        (examination(WRONG | {"citation": ON_OSMOSIS | {"quote": "Salt never moves"}}), "not in"),
        (examination(WRONG, question="Why? How?"), "exactly one"),
        (examination(WRONG, WRONG), "same topic"),
    ],
)
def test_what_is_not_checked_is_refused(box, turn, why):
    use("feynman", subject="Biology", explanation=EXPLAINED)
    assert why in refusal("submit_examination", **turn)
    assert standings(box) == {}


@needs_speech
def test_an_audio_file_is_heard_and_its_words_are_kept(box, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOM_WHISPER_MODEL", WHISPER_MODEL)
    (tmp_path / "me.ogg").write_bytes(spoken("The water moves to the other side."))
    assert "is kept in" in loom("feynman", "Biology", "--audio", tmp_path / "me.ogg", status=1).err
    assert "other side" in box.read(box.notes_in("study/lessons")[0]).lower()


def test_a_recorder_is_stopped_and_its_sound_is_kept(box, monkeypatch):
    monkeypatch.setattr(terminal.formats, "missing_extra", lambda format: None)
    parecord = FakeProgram("parecord", monkeypatch)
    parecord.does('for last; do :; done; head -c 500 /dev/zero > "$last"; exec sleep 600')
    is_written = lambda: any(file.stat().st_size for file in box.root.rglob("*.wav"))  # noqa: E731
    assert terminal.record_audio(box.vault(), lambda: eventually(is_written)).stat().st_size == 500

    parecord.does(f'echo Connection refused >&2; touch "{box.root}/failed"')
    with pytest.raises(Unavailable, match=r"Connection refused.*microphone"):
        terminal.record_audio(box.vault(), lambda: eventually((box.root / "failed").exists))


def test_with_no_recorder_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install alsa-utils" in loom("feynman", "Biology", "--record", status=1).err
