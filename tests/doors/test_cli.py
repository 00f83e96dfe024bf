"""The JSON that scripts rely on, and the commands that show what happened."""

import json
import os
import signal

import pytest

from loom.changes.record import Change
from loom.operation.request import TERMINAL
from loom.vault.edit import Edit
from loom.work import outbox
from loom.work.proposals import Proposals
from tests.support.command_line import exit_status, loom, loom_json, on_terminal

BOILER = "# Service\nThe boiler was serviced in May. See [[House]] and [[Nowhere]].\n"


@pytest.fixture(autouse=True)
def notes(box):
    box.write("Home/Boiler.md", BOILER)
    box.write("House.md", "It has a [[Boiler]].\n")


def has(found, **expected):
    """An object may have more fields than the promised ones."""
    return {name: found[name] for name in expected} == expected


def propose(box):
    edit = Edit("Home/Boiler.md", BOILER.encode(), BOILER.replace("May", "June").encode())
    return Proposals(box.vault()).file(Change("builder", "Correct the month", [edit], "It was June.")).id


def test_index_search_and_links(box):
    box.write("Odd.md", "---\ntags: [a\n---\n")

    index = loom_json("index")
    assert has(index, notes=3, changed=3) and has(loom_json("index"), changed=0)
    assert [(each["path"], bool(each["reason"])) for each in index["problems"]] == [("Odd.md", True)]
    [hit] = loom_json("search", "boiler serviced", "--limit", 1)["hits"]
    assert has(hit, path="Home/Boiler.md", heading="Service", line=2) and "May" in hit["snippet"] and hit["score"] > 0
    assert has(loom_json("links", "Boiler"), resolved=["House.md"], broken=["Nowhere"], backlinks=["House.md"])


def test_retrieve_gives_passages_or_a_gap(box):
    found, lacking = loom_json("retrieve", "When was it serviced?"), loom_json("retrieve", "Padlock combination?")

    assert has(found, status="passages", complaint=None)
    assert has(found["citations"][0], path="Home/Boiler.md", heading="Service", line=2, quote=BOILER.splitlines()[1])
    assert has(lacking, status="gap", citations=[])
    assert lacking["complaint"] in box.notes_in("builder-inbox/todo")[0]


def test_a_complaint_is_answered_or_skipped_and_check_notices_a_lost_reply(box):
    filed = loom_json("complain", "What is the padlock combination?")
    skipped = loom_json("complain", "Who fitted it?", "--kind", "research", "--target", "Boiler")["id"]
    assert "padlock" in box.read(filed["path"])
    assert has(loom_json("complain", "what is the padlock combination"), id=filed["id"], count=2)
    assert has(loom_json("builder"), done=0, waiting=2, failed=0)
    assert {each["id"] for each in loom_json("answer")["questions"]} == {filed["id"], skipped}

    reply = loom_json("answer", filed["id"], input=b"It is 4-1-7.")
    assert reply["id"] == filed["id"] and loom_json("answer", skipped, "--skip")["id"] == skipped
    assert has(loom_json("builder"), done=2, waiting=0, failed=0)
    assert has(loom_json("check"), checked=1, failing=[])

    (box.root / reply["path"]).unlink()
    assert [each["id"] for each in loom_json("check", status=1)["failing"]] == [filed["id"]]


def test_changes_are_listed_newest_first_shown_and_undone(box):
    first, second = (loom_json("capture", text)["path"] for text in ("One thought", "Another thought"))

    newest, oldest = loom_json("changes")["changes"]
    assert has(newest, summary="Capture: Another thought", paths=[second]) and oldest["paths"] == [first]
    assert "+One thought" in loom("diff", oldest["id"]).out
    assert loom_json("undo", oldest["id"])["id"] == oldest["id"]
    assert loom_json("undo")["id"] == newest["id"]
    assert not box.notes_in("inbox")


@pytest.mark.parametrize(("decision", "month"), [("approve", "June"), ("dismiss", "May")])
def test_a_proposal_is_listed_shown_and_decided(box, decision, month):
    id = propose(box)

    [listed] = loom_json("proposals")["proposals"]
    assert has(listed, id=id, title="Correct the month") and listed["type"] and (box.root / listed["path"]).exists()
    assert "+The boiler was serviced in June." in loom_json("diff", id)["diff"]
    assert loom_json(decision, id)["id"] == id
    assert month in box.read("Home/Boiler.md") and loom_json("proposals")["proposals"] == []


def test_tools_are_listed_and_called():
    assert "search" in {each["name"] for each in loom_json("tool")["tools"] if each["description"]}
    assert loom_json("tool", "search", '{"query": "serviced"}')["hits"][0]["path"] == "Home/Boiler.md"


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["links", "Nonesuch"], 1, "not_found"),
        (["undo"], 1, "not_found"),
        (["diff", "zzzz"], 1, "not_found"),
        (["approve", "zzzz"], 1, "not_found"),
        (["answer", "zzzz", "A reply"], 1, "not_found"),
        (["capture", "--read-only", "A thought"], 1, "refused"),
        (["search", "boiler", "--limit", "0"], 2, "usage"),
        (["complain", "It is wrong", "--kind", "rant"], 2, "usage"),
        (["answer", "--skip"], 2, "usage"),
        (["retrieve", " "], 2, "usage"),
        (["tool", "search", "{"], 2, "usage"),
        (["serach"], 2, "usage"),
    ],
)
def test_an_error_is_one_object_on_stdout_and_one_line_on_stderr(arguments, status, code):
    ran = loom(*arguments, "--json", status=status)

    assert json.loads(ran.out)["code"] == code
    assert ran.err == f"loom: {json.loads(ran.out)['error']}\n"


def test_the_log_shows_the_latest_events_and_follows_new_ones(box):
    paths = [loom_json("capture", f"Thought {number}")["path"] for number in range(2)]
    assert loom("log", "--limit", 1).out.endswith(f"paths={paths[1]}\n")

    following = box.start("log", "--follow", "--json", "--limit", "1")
    assert json.loads(following.stdout.readline())["paths"] == paths[1:]
    newer = loom_json("capture", "A newer thought")["path"]
    assert json.loads(following.stdout.readline())["paths"] == [newer]
    following.send_signal(signal.SIGTERM)
    assert following.stdout.read() == ""


def test_status_shows_a_message_once_and_a_script_does_not_use_it_up(box):
    outbox.deliver(box.vault(), TERMINAL, "Call the plumber", "reminder")

    assert [each["text"] for each in loom_json("status")["messages"]] == ["Call the plumber"]
    assert ["Call the plumber" in loom("status").out for _ in range(2)] == [True, False]


def test_escape_codes_in_notes_never_reach_the_terminal(box):
    codes = "\x1b]0;title\x07\x1b[2J\x9b2J\u202e"
    box.write(f"Radiator {codes}.md", f"# Valve {codes}\nBleed the radiator. {codes} [[Nowhere{codes}]]\n")
    change = loom_json("capture", f"radiator {codes}")["change"]

    for arguments in (["search", "radiator"], ["radiator?"], ["diff", change], ["changes"], ["log"]):
        terminal = on_terminal(*arguments)
        assert exit_status(terminal) == 0
        assert "radiator" in terminal.before and "\x1b[1m" in terminal.before
        assert not any(code in terminal.before for code in ("\x1b]0;", "\x07", "\x1b[2J", "\x9b", "\u202e"))


def test_the_demo_runs_the_whole_loop_and_leaves_the_users_vault_and_model_alone(box, model):
    before = box.snapshot()

    demo = loom_json("demo")

    outputs = iter(step["output"] for step in demo["steps"])
    for expected in ("Captured in", "14 October", "is filed", "asks you", "answered by you", "4-1-7", "Undid"):
        assert any(expected in output for output in outputs)
    assert os.listdir(f"{demo['vault']}/.trash")
    assert box.snapshot() == before and not model.requests


def test_a_reply_with_no_id_is_told_so(box):
    assert "The id comes first" in loom("answer", "It is in the shed.", status=2).err


def test_an_empty_id_does_not_stand_for_the_newest_change(box):
    saved = loom_json("capture", "Oil the gate")["path"]

    assert "it is empty" in loom("undo", "", status=2).err
    assert box.read(saved) == "Oil the gate\n"


def test_help_gives_one_usage_and_says_where_the_arguments_of_an_action_are():
    for name in ("capture", "checkpoint", "queue", "anki", "jobs"):
        shown = loom(name, "--help").out
        assert shown.count("usage:") == 1 and f"`loom {name} ACTION --help`" in shown
    assert "[TEXT ...]" in loom("capture", "--help").out.splitlines()[0]


def test_readiness_asks_for_a_syllabus(monkeypatch):
    monkeypatch.setenv("LOOM_READINESS", "1")
    assert "Name the syllabus" in loom("readiness", status=2).err
