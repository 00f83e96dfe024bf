"""What no request to the model may hold."""

import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.features.ask.retrieve import retrieve
from loom.features.capture.save import capture
from loom.work.complaints import Complaints
from loom.work.steps import steps_for
from loom.work.worker import Worker
from tests.support.model import after, answer, call, gap, say

HIDDEN = "The surprise party is at Quillon Hall.\n"
MARKED_PRIVATE = f"---\nloom: private\n---\n{HIDDEN}"
SECRET = "sk_dummy_secret_4417"


def work(box):
    vault = box.vault()
    Worker(vault, steps_for(vault), quiet=0).drain()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Private/Zanzibar.md", HIDDEN),
        ("Diary/Zanzibar.md", HIDDEN),
        ("Zanzibar.md", MARKED_PRIVATE),
        ("Zanzibar.md", "\ufeff" + MARKED_PRIVATE.replace("\n", "\r\n")),
    ],
    ids=["folder", "listed folder", "property", "property from Windows"],
)
def test_a_private_note_is_in_no_request_not_even_as_a_title(box, model, monkeypatch, path, text):
    monkeypatch.setenv("LOOM_PRIVATE", "Diary")
    (box.root / "Diary").mkdir()
    box.write(path, f"{text}See [[Plans]].\n")
    box.write("Plans.md", f"---\nup: '[[Zanzibar]]'\n---\n# Party [[Zanzibar]]\nThe party needs cake: [it]({path}).\n")
    looking = [call("search", query="surprise party"), call("read", path="Plans"), call("links", path="Plans")]
    model.script(looking, gap(), gap(), looking, say("Nothing."), say("No title."))

    assert retrieve(box.vault(), "Where is the party in [[Zanzibar]]?").status == "gap"
    Complaints(box.vault()).file("Where is the surprise party?")
    capture(box.vault(), "Buy party hats for [[Zanzibar]]")
    work(box)

    assert {request.skill for request in model.requests} == {"retrieve", "builder", "title"}
    assert model.saw("The party needs cake")
    assert not model.saw("Zanzibar") and not model.saw("Quillon")


def test_a_private_note_that_a_model_guesses_looks_absent(box, model):
    box.write("Private/Party.md", HIDDEN)
    guesses = [call("read", path="Party"), call("read", path="Picnic"), answer("There.", "Party", HIDDEN)]
    model.script(guesses, gap())

    assert retrieve(box.vault(), "Where is it?").status == "gap"

    private, absent, quoted = model.requests[1].results
    assert private == absent.replace("Picnic", "Party")
    assert "There is no note" in quoted


def test_a_note_made_private_in_the_middle_of_a_run_is_not_read(box, model):
    box.write("Party.md", HIDDEN)
    model.script(after(lambda: box.write("Party.md", MARKED_PRIVATE), call("read", path="Party")), gap())

    retrieve(box.vault(), "Anything planned?")

    assert len(model.requests) == 2 and not model.saw("Quillon")


@pytest.mark.parametrize("how", ["property", "move"])
def test_an_earlier_answer_is_forgotten_when_its_note_is_made_private(box, model, how):
    file = box.write("Party.md", HIDDEN)
    model.script(answer("At Quillon Hall.", "Party.md", HIDDEN), gap())
    first = retrieve(box.vault(), "Where is it?").exchange("Where is it?")
    assert first.status == "answered"
    file.unlink()
    box.write(*(("Party.md", MARKED_PRIVATE) if how == "property" else ("Private/Party.md", HIDDEN)))

    retrieve(box.vault(), "And when?", history=[first])

    assert "Quillon" not in model.requests[-1].text and "Party" not in model.requests[-1].text


@pytest.mark.parametrize(
    "complaint",
    [
        "---\ntarget: [[Zanzibar]]\n---\nWho pays Quillon?\n",
        "---\ntarget: Zanzibar#Costs\n---\nWho pays Quillon?\n",
        "---\ntarget:\n  - '[[Plans]]'\n  - '[[Zanzibar]]'\n---\nWho pays Quillon?\n",
        "---\ntarget: '[[Before/Zanzibar]]'\n---\nWho pays Quillon?\n",
        "---\nabout: '[[Zanzibar]]'\n---\nWho pays Quillon?\n",
        "---\nloom: private\n---\nWho pays Quillon?\n",
        "Who pays Quillon in [[Zanzibar]]?\n",
    ],
    ids=["target", "heading", "second target", "moved since", "other property", "marked", "link"],
)
def test_a_complaint_about_a_private_note_and_its_reply_reach_no_model(box, model, complaint):
    box.write("Private/Zanzibar.md", HIDDEN)
    box.write("Plans.md", "Cake.\n")
    box.write("builder-inbox/todo/Note.md", complaint)

    work(box)
    (waiting,) = box.notes_in("builder-inbox/waiting")
    host = Session(box.vault(), "host", hosted=True)
    assert find_tool(box.vault().settings, "inbox_status").call(host, {})["open"] == []
    box.write(waiting, box.read(waiting) + "Grandmother pays.\n")
    work(box)

    assert "outcome: answered by you" in box.read(box.notes_in("builder-inbox/done")[0])
    assert find_tool(box.vault().settings, "search").call(host, {"query": "Quillon grandmother"}) == {
        "hits": [],
        "more": 0,
    }
    assert not model.requests


def test_a_dislike_of_a_private_note_fails_with_the_reason(box, model):
    box.write("Private/Zanzibar.md", HIDDEN)
    Complaints(box.vault()).file_for_owner("Too vague", "dislike", "Zanzibar")

    work(box)

    assert "Edit the note by hand" in box.read(box.notes_in("builder-inbox/failed")[0])
    assert not model.requests


def test_a_models_question_turns_private_with_the_note_that_it_repeats(box, model):
    box.write("Party.md", HIDDEN)
    id = Complaints(box.vault()).file("When is it?").id
    model.script(gap(), call("ask_owner", id=id, diagnosis="No date.", question="When is the party at Quillon Hall?"))
    work(box)
    host, status = Session(box.vault(), "host", hosted=True), find_tool(box.vault().settings, "inbox_status")
    assert "Quillon" in str(status.call(host, {}))
    reply = box.json("answer", id, "On the ninth.")["path"]

    box.write("Party.md", MARKED_PRIVATE)

    assert "Quillon" not in str(status.call(host, {}))
    shown = box.tool("read", path=reply)["text"]
    assert "Quillon" not in shown and "On the ninth." in shown


def test_a_configured_secret_is_in_no_request_and_nothing_that_loom_writes(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", SECRET)
    box.write("Router.md", f"The router takes {SECRET} as its key.\n")
    box.write("builder-inbox/todo/Dropped.md", f"Is {SECRET} the router key?\n")
    model.script(call("read", path="Router"), gap(), gap(), say("Nothing."))

    retrieve(box.vault(), f"Is {SECRET} the router key?")
    capture(box.vault(), f"New router key {SECRET}")
    work(box)
    for waiting in box.notes_in("builder-inbox/waiting"):
        box.write(waiting, box.read(waiting) + "Yes, it is.\n")
    work(box)

    assert model.saw("The router takes") and not model.saw("4417")
    written = {path: data for path, data in box.snapshot().items() if path != "Router.md" and "Dropped" not in path}
    assert any(b"Yes, it is." in data for path, data in written.items() if path.startswith("inbox/"))
    assert [path for path, data in written.items() if b"4417" in data or "4417" in path] == []
