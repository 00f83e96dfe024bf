from datetime import datetime, timedelta

import pytest

from loom.agent.session import Session
from loom.changes.record import Change
from loom.core.errors import Refused
from loom.features.memory.episodes.stretches import is_readable
from loom.features.memory.owners_words import find_said
from loom.features.memory.schemas.fill import in_batches
from loom.features.memory.schemas.turns import history
from loom.features.tutor import turns
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.features.chat.conftest import (
    connect,  # noqa: F401
    phone,  # noqa: F401
)
from tests.support.lessons import ASK_MITOSIS, ON_OSMOSIS, OPENING, fill, judging, standings
from tests.support.model import HttpError, call
from tests.support.speech import WHISPER_MODEL, needs_speech, spoken


@pytest.fixture
def chat(box, monkeypatch, request):
    fill(box, monkeypatch)
    return request.getfixturevalue("phone")


def says(chat, text="", **options):
    chat.fake.say(text, **options)
    return "\n".join(chat.replies())


def heard(box, kind="feynman"):
    return turns.open_lesson(box.vault(), kind, "Biology").unanswered


def test_a_lesson_from_start_to_end(box, chat, model):
    model.script(call("submit_turn", **OPENING), call("submit_turn", **judging("right", **ASK_MITOSIS)))
    assert "raisin swell" in says(chat, "/tutor Biology")
    assert "dividing a nucleus" in says(chat, "no energy")
    assert standings(box) == {"Osmosis": ("known", 0)} and chat.captures() == []
    assert "/feynman Biology" in says(chat, "/end")
    assert says(chat, "Buy milk") == "Saved."


def test_decisions_and_reminders_reach_their_handlers(box, chat, model):
    assert "own words" in says(chat, "/feynman Biology")
    proposal = Proposals(box.vault()).file(Change("test", "Add a note", [Edit("New.md", None, b"New")]))
    chat.replies()
    assert "Applied" in says(chat, f"yes {proposal.id[:4]}")
    assert "Undid" in says(chat, "undo")
    assert "will remind you" in says(chat, "remind me tomorrow at 9 to revise")
    Proposals(box.vault()).file(Change("test", "Add another", [Edit("Other.md", None, b"Other")]))
    chat.replies()
    assert "Applied" in says(chat, "yes", quoting=chat.fake.sent[-1])
    assert heard(box) == "" and not model.requests


def test_a_forgotten_lesson_lets_thoughts_through_but_takes_a_quoted_reply(box, chat, model):
    says(chat, "/feynman Biology")
    question = chat.fake.sent[-1]
    long_ago = (datetime.now().astimezone() - timedelta(minutes=21)).isoformat()
    turns.open_lesson(box.vault(), "feynman", "Biology").set(asked=long_ago)
    assert says(chat, "Buy milk") == "Saved."

    model.respond = lambda request: HttpError(401, "authentication_error")
    assert "is kept in" in says(chat, "Water moves", quoting=question)
    assert heard(box) == "Water moves"


@needs_speech
def test_a_voice_note_is_an_explanation(box, chat, model, monkeypatch):
    monkeypatch.setenv("LOOM_WHISPER_MODEL", WHISPER_MODEL)
    says(chat, "/feynman Biology")
    point = {"topic": "Osmosis", "verdict": "right", "said": "other side", "comment": "Yes.", "citation": ON_OSMOSIS}
    model.script(call("submit_examination", subject="Biology", points=[point], **ASK_MITOSIS))
    assert "dividing a nucleus" in says(chat, voice=spoken("The water moves to the other side."))


def test_with_no_model_no_lesson_takes_the_chat(box, chat):
    assert "needs a model" in says(chat, "/tutor Biology")
    assert says(chat, "Buy milk") == "Saved."
    box.write("Syllabus.md", "- Osmosis\n")
    assert "1 not yet recalled" in says(chat, "/readiness Syllabus")


def test_an_answer_in_a_lesson_is_never_remembered_even_when_edited(box, chat, model):
    says(chat, "/feynman Biology")
    answer = chat.fake.say("My cells pump air across their walls.")
    model.script(call("submit_examination", subject="Biology", points=[], **ASK_MITOSIS))
    chat.replies()
    chat.fake.edit(answer, "My cells pump sand across their walls.")
    assert "judged already" in "".join(chat.replies())
    says(chat, "/end")
    says(chat, "My exam is in the main hall.")
    with Session(box.vault(), "test").notes() as notes:
        placed = history(notes.vault)
        messages = [turn.said for turn in placed]
        assert sum("pump" in message.text for message in messages) == 2
        assert not any(is_readable(notes, message) for message in messages if "pump" in message.text)
        filled_from = [text for batch in in_batches(notes, placed) for _, text in batch if text]
        assert filled_from == ["My exam is in the main hall."]
        with pytest.raises(Refused):
            find_said(notes, "My cells pump air across their walls.", messages)
