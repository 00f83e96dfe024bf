"""The page's conversation, over HTTP."""

import errno
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from loom.changes import journal
from loom.changes.record import Change
from loom.features.chat import page_turns
from loom.features.chat import tasks as chat_tasks
from loom.features.overview import answers
from loom.features.query import reading
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.vault.vault import Vault
from loom.work import chats, outbox, slash, transcripts
from loom.work.complaints import Complaints
from loom.work.proposals import Proposals
from loom.work.tasks import every_task
from loom.work.worker import Worker
from tests.doors.web.test_privacy import PATH, TEXT, by_folder, by_moving, by_property
from tests.support.command_line import loom
from tests.support.model import HttpError, answer, call, plan, say

BOILER = "The boiler is serviced in May."


def texts(api):
    return [turn["text"] for turn in api.ok("GET", "/api/conversation")["turns"]]


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def held(api, model, text, files=()):
    """Send a message, and keep the model from replying to it."""
    asked, released = threading.Event(), threading.Event()
    model.respond = lambda request: (asked.set(), released.wait(60), answer("In May.", "Boiler.md", BOILER))[-1]
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(api.say, text, key="held", files=files)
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
    assert api.ok("GET", "/api/questions")["questions"] == [] and api.ok("GET", "/api/state")["workers"] == []
    assert any("Ann won" in text and "[[" in text for text in texts(api)[-3:])


def test_a_gap_that_the_owner_files_gets_its_answer_too(api, box):
    box.write("Music.md", "The zither prize is given each spring.\n")
    api.say("Who won the zither prize?")
    filed = api.say("/gap")
    assert abs(datetime.fromisoformat(filed["time"]) - datetime.now(UTC)) < timedelta(minutes=5)
    api.say("/build")
    (asked,) = api.ok("GET", "/api/questions")["questions"]
    api.say(f"/answer {asked['id']} Ann won the zither prize in 2019.")
    api.say("/build")
    assert any("Ann won" in text and "[[" in text for text in texts(api)[-3:])


def test_a_bare_yes_is_for_the_proposal_that_was_just_shown(api, box):
    proposal = Proposals(box.vault()).file(Change("builder", "Add a note", [Edit("New.md", None, b"New\n")]))
    api.say("yes")
    api.say(f"/show {proposal.id}")
    outbox.deliver(box.vault(), "page", "Have you fed the cat?", "a reminder")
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


@pytest.mark.parametrize("words", ["My quokka is ill #private", "add a quokka to Zanzibar"])
def test_private_words_that_could_not_be_saved_reach_no_screen_and_no_model(api, box, model, monkeypatch, words):
    box.write("Boiler.md", BOILER)
    box.write("private/Zanzibar.md", "- rest\n")
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    model.respond = lambda request: answer("In May.", "Boiler.md", BOILER)
    assert "read-only" in api.say(words)["text"]
    api.say("When is the boiler serviced?")
    assert model.requests and not model.saw("quokka") and texts(api)[0] is None


def test_read_only_mode_takes_no_file(api, box, monkeypatch):
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    before = box.snapshot()
    with pytest.raises(AssertionError, match="read-only"):
        api.say("", files=[("Lease.txt", b"The rent is 900 euros.")])
    assert box.snapshot() == before


def test_a_message_whose_reply_could_not_be_written_makes_the_same_choice_again(api, box, monkeypatch):
    api.say("The key is under the pot.")
    api.say("The bins go out on Tuesday.")
    with monkeypatch.context() as full, pytest.raises(AssertionError, match="space"):
        full.setattr(transcripts, "add_turn", no_space)
        api.say("/undo", key="again")
    assert "bins" in api.say("/undo", key="again")["text"]
    assert len(box.notes_in("inbox")) == 1


def test_files_with_a_question_have_their_reply_only_once_it_is_answered(api, box, model):
    files = [("Lease.txt", b"The rent is 900 euros a month.")]
    with held(api, model, "How much is the rent?", files=files):
        assert not api.ok("GET", "/api/conversation?key=held")["has_reply"]
        api.ok("POST", "/api/conversation/stop")
    assert api.ok("GET", "/api/conversation?key=held")["has_reply"]


def test_a_question_about_files_waits_for_a_worker_that_has_taken_them(api, box, monkeypatch):
    taken, ingest, announce = threading.Event(), chat_tasks.ingest_bytes, page_turns.add
    worker = threading.Thread(target=Worker(vault := box.vault(), [every_task(vault)]).drain)

    def slowly(*arguments, **options):
        taken.set()
        time.sleep(1)
        return ingest(*arguments, **options)

    def let_the_worker_win(*arguments):
        announce(*arguments)
        if not taken.is_set():
            worker.start()
            assert taken.wait(30)

    monkeypatch.setattr(chat_tasks, "ingest_bytes", slowly)
    monkeypatch.setattr(page_turns, "add", let_the_worker_win)
    reply = api.say("How much is the rent?", files=[("Lease.txt", b"The rent is 900 euros a month.")])
    worker.join()
    assert "900 euros" in reply["text"]


@pytest.mark.parametrize("run", ["referee", "sift"])
def test_a_stop_reaches_a_run_inside_a_run(api, box, model, monkeypatch, run):
    box.write("Boiler.md", BOILER)
    box.write("Costs.md", "- Tea $4\n- Cake $3\n")
    monkeypatch.setattr(reading, "BATCH_CHARACTERS", 1)
    asked, released = threading.Event(), threading.Event()

    def hang(request):
        asked.set()
        released.wait(60)
        return say("Too late.")

    if run == "referee":
        model.respond, model.referee = answer("In May.", "Boiler.md", BOILER), hang
    else:
        read_all = call(
            "read_all", sql="SELECT amount_id, text FROM amounts JOIN sentences ON id = sentence", wanted="food"
        )
        picks = iter([call("submit_picks", rows=[1])])
        model.respond = lambda request: next(picks, hang) if request.skill == "sift" else read_all
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(api.say, "What did the boiler cost?")
        try:
            assert asked.wait(60)
            api.ok("POST", "/api/conversation/stop")
            assert reply.result(20)["text"] == "Stopped. Nothing was saved or changed."
        finally:
            released.set()


def test_work_on_gaps_can_be_stopped_and_leaves_a_chats_messages_alone(api, box, model):
    vault = box.vault()
    box.write("Boiler.md", BOILER)
    gap = Complaints(vault).file("Who services the boiler?")
    with held(api, model, "/build") as reply:
        api.ok("POST", "/api/conversation/stop")
        assert reply.result(30)["text"].startswith("Stopped.")
    gap = Complaints(vault).queue.find(gap.id)
    assert (gap.state, gap.number("attempts")) == ("todo", 0)

    model.respond = HttpError(400)
    chats.put(chats.incoming(vault), "telegram:1", "A thought.", {"reply_to": "telegram:1"}, "abcdefghjk")
    assert "worked through" not in api.say("/build")["text"]
    assert box.notes_in("inbox") == []


def test_no_command_shows_a_private_note(api, box, monkeypatch):
    for switch in ("LOOP", "TUTOR", "FEYNMAN", "READINESS", "KANBAN", "FITNESS", "DAYPLAN", "JOBS"):
        monkeypatch.setenv(f"LOOM_{switch}", "1")
    vault, text = box.vault(), f"{TEXT}- [ ] Buy quokka ointment 📅 2020-01-01\n"
    box.write("Index.md", "An ointment is in [[Zanzibar]].\n")
    journal.commit(vault, Change("owner", "Write Zanzibar", [Edit(PATH, None, text.encode())]))
    Proposals(vault).file(Change("builder", "Mend Zanzibar", [Edit(PATH, text.encode(), b"quokka\n")]))
    Complaints(vault).file("Zanzibar is out of date", target=PATH)
    by_folder(box, monkeypatch)
    for command in slash.offered(box.vault().settings):
        needs_words = any(each.is_required for each in command.parameters)
        shown = json.dumps(api.say(f"{command.name} ointment" if needs_words else command.name))
        assert "Zanzibar" not in shown and "quokka" not in shown, command.name


def test_away_from_home_a_thought_is_saved_once_and_a_private_one_reaches_no_model(api, box, model, monkeypatch):
    box.write("Boiler.md", BOILER)
    box.settle_names()
    monkeypatch.setattr(Vault, "is_home", False)
    model.respond = lambda request: answer("In May.", "Boiler.md", BOILER)
    for _ in range(2):
        api.say("The key is under the pot.", key="one")
    assert len(box.notes_in("inbox")) == 1
    api.say("My quokka is ill #private")
    assert api.say("When is the boiler serviced?")["parts"][0]["answer"] == "In May."
    assert not model.saw("quokka") and texts(api)[2] is None
