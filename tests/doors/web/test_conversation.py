"""The page's conversation, over HTTP."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from loom.changes.record import Change
from loom.features.overview import answers
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.work import outbox
from loom.work.proposals import Proposals
from tests.doors.web.test_privacy import PATH, TEXT, by_folder, by_moving, by_property
from tests.support.command_line import loom
from tests.support.model import answer, plan

BOILER = "The boiler is serviced in May."


def texts(api):
    return [turn["text"] for turn in api.ok("GET", "/api/conversation")["turns"]]


@contextmanager
def held(api, model, text):
    """Send a message, and keep the model from replying to it."""
    asked, released = threading.Event(), threading.Event()
    model.respond = lambda request: (asked.set(), released.wait(60), answer("In May.", "Boiler.md", BOILER))[-1]
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(api.say, text, key="held")
        try:
            assert asked.wait(60)
            yield reply
        finally:
            released.set()


def test_a_thought_a_request_and_a_command_are_done_once_and_can_be_undone(api, box):
    box.write("Shopping list.md", "- tea\n")
    for _ in range(2):
        assert api.say("The key is\r\nunder the pot.", key="one")["can_undo"]
    (saved,) = box.notes_in("inbox")
    assert "The key is\nunder the pot." in box.read(saved)
    api.say("add milk to my shopping list")
    assert box.read("Shopping list.md") == "- tea\n- milk\n"
    api.say("undo that")
    assert box.read("Shopping list.md") == "- tea\n"
    assert "There is no /nothing" in api.say("/nothing")["text"]
    assert len(texts(api)) == 8
    assert [api.ok("GET", f"/api/conversation?key={key}")["has_reply"] for key in ("one", "two")] == [True, False]


def test_a_program_cannot_speak_for_the_owner(api, box):
    *_, (name, data) = api.events(api.post("/api/conversation", data={"key": "k", "text": "The moon is cheese."}))
    assert (name, data["code"], box.notes_in("inbox")) == ("error", "refused", [])


def test_a_follow_up_gets_the_turns_that_are_shown_until_it_starts_afresh(api, box, model, monkeypatch):
    monkeypatch.setenv("LOOM_CHAT_WINDOW", "2")
    box.write("Boiler.md", BOILER)
    model.respond = lambda request: answer("In May.", "Boiler.md", BOILER)
    api.say("When is the zither boiler serviced?")
    api.say("When is the kayak boiler serviced?")
    assert "zither" in model.requests[-1].prompt
    turns = api.ok("GET", "/api/conversation")["turns"]
    assert [turn["is_remembered"] for turn in turns] == [False, False, True, True]
    api.say("And when is it due?")
    assert "kayak" in model.requests[-1].prompt and "zither" not in model.requests[-1].prompt
    assert api.say("/new") is None
    api.say("When is the boiler serviced?")
    assert "is it due" not in model.requests[-1].prompt and len(texts(api)) == 2


def test_without_the_cache_an_answer_is_still_there_with_its_sources(api, box):
    box.write("Boiler.md", BOILER)
    assert api.say("When is the boiler serviced?")["parts"][0]["citations"][0]["line"] == 1
    shutil.rmtree(box.vault().cache_folder)
    assert BOILER in texts(api)[-1] and "[[Boiler]]" in texts(api)[-1]


@pytest.mark.parametrize("make_private", [by_folder, by_property, by_moving])
def test_a_turn_goes_when_its_note_turns_private(api, box, monkeypatch, make_private):
    box.write(PATH, TEXT)
    api.say("Which ointment helps?")
    api.say("add a salve to Zanzibar")
    assert "quokka" in api.get("/api/conversation").text
    make_private(box, monkeypatch)
    shown = api.get("/api/conversation").text
    assert not [word for word in ("quokka", "Zanzibar", "salve") if word in shown]


def test_a_private_thought_and_a_secret_are_not_shown_again(api, box):
    api.say("My quokka is ill #private")
    api.say(f"The token is {api.headers['Authorization'].split()[1]}")
    assert texts(api)[0] is None and "quokka" not in api.get("/api/conversation").text
    assert not [path for path, data in box.snapshot().items() if b"the-owners-token" in data]


def test_a_run_is_seen_from_another_tab_and_can_be_stopped(api, box, model):
    box.write("Boiler.md", BOILER)
    with held(api, model, "When is the boiler serviced?") as reply:
        assert api.ok("GET", "/api/conversation")["working"]["text"] == "When is the boiler serviced?"
        with pytest.raises(AssertionError, match="still working"):
            api.say("Another thought.")
        assert api.ok("POST", "/api/conversation/stop")["stopping"]
        assert reply.result(30)["text"] == "Stopped. Nothing was saved or changed."
    assert [event["ended"] for event in box.events("agent.run")] == ["cancelled"]
    api.say("/save")
    assert "When is the boiler serviced?" in box.read(*box.notes_in("inbox"))


def test_a_stop_tells_of_the_steps_that_were_done(api, box, model):
    box.write("Boiler.md", BOILER)
    box.write("Shopping list.md", "- tea\n")
    model.planner = plan({"do": "add", "text": "milk", "note": "shopping list"}, {"do": "answer", "text": "When?"})
    with held(api, model, "please get milk on the list, and tell me about the boiler") as reply:
        api.ok("POST", "/api/conversation/stop")
        stopped = reply.result(30)
    assert "milk" in stopped["text"] and "The rest of your message was not done." in stopped["text"]
    assert stopped["can_undo"] and box.read("Shopping list.md") == "- tea\n- milk\n"


def test_files_are_read_and_a_question_about_them_is_answered_with_no_worker(api, box):
    files = [("../Lease.txt", b"The rent is 900 euros a month."), ("Bins.txt", b"Bins go out on Tuesday.")]
    (part,) = api.say("How much is the rent?", files=files)["parts"]
    assert "900 euros" in part["citations"][0]["quote"]
    assert "Lease.txt" in texts(api)[0] and "Bins.txt" in texts(api)[0] and "[[" in texts(api)[2]
    api.say("From the landlord #private", files=[("Letter.txt", b"About the quokka.")])
    assert api.ok("GET", "/api/rag/search?q=quokka")["hits"] == [] and "quokka" in loom("search", "quokka").out
    assert "Letter" not in api.get("/api/conversation").text


def test_a_gap_is_asked_about_and_its_answer_comes_back(api, box):
    (part,) = api.say("Who won the zither prize?")["parts"]
    api.say("/build")
    (asked,) = api.ok("GET", "/api/questions")["questions"]
    assert asked["id"] == part["complaint"]
    api.say(f"/answer {asked['id']} Ann won the zither prize in 2019.")
    api.say("/build")
    assert api.ok("GET", "/api/questions")["questions"] == []
    assert any("Ann won" in text and "[[" in text for text in texts(api)[-3:])


def test_a_bare_yes_is_for_the_proposal_that_was_just_shown(api, box):
    proposal = Proposals(box.vault()).file(Change("builder", "Add a note", [Edit("New.md", None, b"New\n")]))
    api.say("yes")
    assert not (box.root / "New.md").exists()
    api.say(f"/show {proposal.id}")
    api.say("yes")
    assert box.read("New.md") == "New\n"


def test_later_messages_join_the_conversation_and_only_they_reach_the_home_note(api, box):
    api.say("The key is under the pot.")
    outbox.deliver(box.vault(), "page", "Reminder: feed the cat", "a reminder")
    assert texts(api)[-1] == "Reminder: feed the cat"

    with Gate(box.vault()) as gate:
        assert [each.text for each in answers._messages(gate)] == ["Reminder: feed the cat"]


def test_read_only_mode_answers_and_writes_nothing(api, box, monkeypatch):
    box.write("Boiler.md", BOILER)
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    before = box.snapshot()
    assert api.say("When is the boiler serviced?")["parts"][0]["citations"]
    assert "read-only" in api.say("The key is under the pot.")["text"]
    assert len(texts(api)) == 4 and box.snapshot() == before
