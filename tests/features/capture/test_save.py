from pathlib import Path

import pytest

from loom.changes.undo import undo
from loom.core.errors import LoomError, Refused, UsageError
from loom.core.settings import user_folder
from loom.features.capture.save import MAX_CAPTURE_LENGTH, capture

THOUGHT = "Café at 9 – bring £20.\nSecond line.\n"


@pytest.mark.parametrize(
    "text",
    [
        "  indented, with spaces at the end  \n",
        "one\r\ntwo\r\n",
        "---\ntags: [a\n---\nodd properties\n",
        "../../etc/CON: <a>|b? #tag [[link]] %%x%%\n",
        "🙂\n",
        "長" * 5000 + "\n",
    ],
    ids=["spaces", "CRLF", "properties", "unsafe name", "no letters", "long"],
)
def test_a_thought_is_saved_verbatim_in_the_inbox_and_can_be_undone(box, text):
    saved = capture(box.vault(), text)

    assert box.snapshot(bookkeeping=False) == {saved.path: text.encode()}
    assert Path(saved.path).parent.name == "inbox" and not saved.queued
    undo(box.vault(), saved.change)
    assert not box.notes_in("inbox")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_piped_text_gives_the_same_note_in_any_usual_encoding(box, encoding):
    assert box.read(box.json(input=THOUGHT.encode(encoding))["path"]) == THOUGHT


def test_the_same_thought_twice_makes_two_notes(box):
    assert len({capture(box.vault(), THOUGHT).path for _ in range(2)}) == len(box.notes_in("inbox")) == 2


@pytest.mark.parametrize("text", [" \n", "x" * (MAX_CAPTURE_LENGTH + 1)], ids=["blank", "too long"])
def test_text_past_the_limits_is_refused(box, text):
    with pytest.raises(UsageError):
        capture(box.vault(), text)
    assert box.snapshot() == {}


def test_read_only_writes_nothing(box, monkeypatch):
    monkeypatch.setenv("LOOM_READ_ONLY", "1")

    with pytest.raises(Refused, match="read-only"):
        capture(box.vault(), THOUGHT)
    assert box.snapshot() == {}


def test_words_that_the_vault_cannot_take_are_kept_elsewhere(box):
    box.settle_names()
    box.write("inbox", "a file where the folder should be")

    with pytest.raises(LoomError, match="Your text is kept in"):
        capture(box.vault(), THOUGHT)
    assert [file.read_text() for file in (user_folder("state") / "unsaved").iterdir()] == [THOUGHT]


def test_away_from_home_only_the_note_is_written(box, model, monkeypatch):
    box.vault().require_writable()
    before = box.snapshot()
    monkeypatch.setenv("LOOM_MACHINE", "another-laptop")

    saved = capture(box.vault(), THOUGHT)

    assert box.snapshot() == {**before, saved.path: THOUGHT.encode()}
