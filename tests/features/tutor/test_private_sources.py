"""Lessons, readiness and cards, while a note that they rest on is private and once it is public again."""

import pytest

from tests.features.chat.conftest import (
    connect,  # noqa: F401
    phone,  # noqa: F401
)
from tests.support.anki_connect import FakeAnki
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool
from tests.support.hiding import Hidden, every_way
from tests.support.lessons import (
    ASK_MITOSIS,
    LEARNER_NOTE,
    MITOSIS,
    ON_MITOSIS,
    ON_OSMOSIS,
    OPENING,
    fill,
    hinted,
    judging,
    standings,
)
from tests.support.model import call
from tests.support.platforms.serving import serving

# ruff: noqa: F811

SOURCE, WORDS = ON_OSMOSIS["path"], ("osmosis", "solute", "raisin")
ON_WATER = {"question": "What moves in osmosis?", "answer": "water", **ON_OSMOSIS}
ON_NUCLEI = {"question": "What does mitosis divide?", "answer": "one nucleus", **ON_MITOSIS}
DECK = "study/anki/Cells cards.md"


@pytest.fixture(autouse=True)
def biology(box, monkeypatch):
    fill(box, monkeypatch)


@pytest.fixture
def anki(box, tmp_path, monkeypatch):
    with serving(FakeAnki(tmp_path / "collection.anki2", "en", rolls_back=True), monkeypatch) as fake:
        yield fake


def answer(words, turn):
    tool("tutor", subject="Biology", answer=words)
    return tool("submit_turn", **turn)


@every_way
def test_lessons_go_on_with_the_other_topics_and_no_progress_is_lost(box, way):
    tool("tutor", subject="Biology")
    first = tool("submit_turn", **OPENING)["transcript"]
    answer("Air", judging("wrong", slip="Mixes up the solute", **hinted(1)))
    hidden = Hidden(box, SOURCE, way)
    told = [tool("tutor", subject="Biology"), tool("submit_turn", **OPENING | ASK_MITOSIS)]
    told += [answer("Two", judging("right", ON_MITOSIS, **ASK_MITOSIS)), tool("tutor", subject="Biology", end=True)]
    hidden.require_gone(*WORDS, told=told)
    assert standings(box) == {"Mitosis": ("known", 0)}
    hidden.restore()
    assert standings(box) == {"Osmosis": ("weak", 1), "Mitosis": ("known", 0)}
    assert box.notes_in("study/learners") == [LEARNER_NOTE] and "raisin" in box.read(first)


def test_a_lesson_that_is_named_after_a_note_goes_with_it_before_any_turn(box):
    tool("tutor", subject="Osmosis")
    Hidden(box, SOURCE, "rename").require_gone(*WORDS)


def test_a_lesson_in_a_chat_ends_and_keeps_the_answer_private(box, phone, model):
    model.script(call("submit_turn", **OPENING | {"subject": "Osmosis"}))
    phone.fake.say("/tutor Osmosis")
    assert "raisin" in phone.replies()[-1]
    hidden = Hidden(box, SOURCE, "mark")
    phone.fake.say("It follows the solute")
    replies = phone.replies()
    assert "now private" in replies[-1] and len(model.requests) == 1
    hidden.require_gone(*WORDS, told=replies)


@every_way
def test_a_readiness_note_is_drawn_once(box, way):
    box.write("Syllabus.md", "- Water across a membrane\n- Mitosis\n")
    path = loom_json("readiness", "Syllabus")["path"]
    assert "solute" in box.read(path)
    hidden = Hidden(box, SOURCE, way)
    hidden.require_gone(*WORDS)
    hidden.require_gone(*WORDS, told=tool("readiness", syllabus="Syllabus"))
    hidden.restore()
    assert loom_json("readiness", "Syllabus")["path"] == path and box.notes_in("study/readiness") == [path]


@every_way
def test_all_that_came_of_a_syllabus_goes_with_it(box, way, anki, model):
    box.write("Zebra course.md", "- Mitosis of a nucleus, quagga\n- Okapi stripes\n")
    cited = {"number": 1, "citation": ON_MITOSIS}
    findings = call("submit_readiness", syllabus="Zebra course", findings=[cited, {"number": 2}])
    model.script(findings, call("anki_add_cards", topic="x", cards=[ON_NUCLEI]))
    assert loom_json("readiness", "Zebra course")["card_topics"]
    hidden = Hidden(box, "Zebra course.md", way)
    assert len(anki.notes()) == 1
    told = [tool("anki_status")] if hidden.is_known_private else []
    hidden.require_gone("zebra", "quagga", "okapi", told=[*told, standings(box, "Zebra course")])
    hidden.restore()
    assert tool("anki_status")["sent"] == 1


@every_way
def test_a_sheltered_deck_keeps_its_cards_and_their_reviews(box, way, anki):
    tool("anki_add_cards", topic="Cells", cards=[ON_WATER, ON_NUCLEI])
    loom("anki", "--push")
    before = {(note.id, note.cards()[0].queue) for note in anki.notes()}
    hidden, asked = Hidden(box, SOURCE, way), len(anki.requests)
    more = {"question": "What do the two nuclei carry?", "answer": "identical chromosomes", **ON_MITOSIS}
    told = [tool("anki_add_cards", topic="Cells", cards=[ON_NUCLEI, more]), tool("anki_push"), tool("anki_status")]
    assert (told[0]["duplicates"], told[1]["added"], told[1]["suspended"], told[2]["cards"]) == (1, 1, 0, 2)
    hidden.require_gone(*WORDS, told=[told, [request.body for request in anki.requests[asked:]]])
    assert loom_json("anki")["private"] == 1
    hidden.restore()
    assert loom_json("anki", "--push")["added"] == 0 and "solute" in box.read(DECK)
    assert before < {(note.id, note.cards()[0].queue) for note in anki.notes()} and loom_json("anki")["sent"] == 3


def test_a_deck_that_the_owner_marks_stays_where_it_is(box, anki):
    tool("anki_add_cards", topic="Cells", cards=[ON_NUCLEI])
    Hidden(box, DECK, "tag")
    assert MITOSIS in box.read(DECK) and tool("anki_status")["cards"] == 0


def test_nothing_is_suspended_or_begun_while_a_private_folder_is_missing(box, anki, monkeypatch):
    tool("anki_add_cards", topic="Cells", cards=[ON_NUCLEI])
    loom("anki", "--push")
    monkeypatch.setenv("LOOM_PRIVATE", "study/anki")
    (box.root / "study/anki").rename(box.root / "Cards")
    Clock(box).tick("tasks")
    for command in (("anki", "--push"), ("tutor", "Biology", "Water"), ("readiness", "Mitosis")):
        assert "LOOM_PRIVATE" in loom(*command, status=1).err or "doctor" in loom(*command, status=1).err
    assert anki.notes()[0].cards()[0].queue == 0 and box.notes_in("study") == []
