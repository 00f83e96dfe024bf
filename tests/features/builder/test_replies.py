"""The builder with no model: a question to the owner, and their reply."""

import pytest

from loom.bus.queue import Queue
from loom.changes.undo import undo
from loom.core.errors import Refused
from loom.features.ask.retrieve import retrieve
from loom.features.builder import remedies
from loom.features.builder.replies import Replies
from loom.features.builder.rounds import question_in
from loom.work.complaints import Complaints
from tests.support.command_line import loom

QUESTION = "Where is my passport?"
REPLY = "In the café drawer.\nTop left."


@pytest.fixture
def waiting(build, complain):
    item = build(complain(QUESTION))
    assert (item.state, question_in(item)) == ("waiting", QUESTION)
    return item


def reply_to(item, text, status=0):
    return loom("answer", item.id, text or "--skip", status=status)


def assert_closed_by_one_reply(box, item):
    (source,) = box.notes_in("inbox")
    assert (item.state, item.note.get("outcome")) == ("done", "answered by you")
    assert box.read(source) == f"---\ndate: {box.vault().now():%F}\n---\n> [!loom] Question\n> {QUESTION}\n\n{REPLY}\n"
    assert [(cited.path, cited.quote) for cited in retrieve(box.vault(), QUESTION).citations] == [(source, REPLY)]


TYPED = {
    "plainly": lambda note: f"{note}{REPLY}".encode(),
    "with CRLF and a BOM": lambda note: f"{note}{REPLY}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda note: f"{note}{REPLY}\n".encode("utf-16"),
    "as Windows-1252": lambda note: f"{note}{REPLY}\n".encode("cp1252"),
    "with no blank line": lambda note: f"{note.rstrip()}\n{REPLY}".encode(),
    "in the continued quote": lambda note: (
        f"{note.rstrip()}\n{REPLY}\n\n".replace("\nIn", "\n> In").replace("\nTop", "\n> Top").encode()
    ),
    "after leaving the quote": lambda note: f"{note.rstrip()}\n> \n\n{REPLY}".encode(),
    "on the question's line": lambda note: f"{note.rstrip()} {REPLY}".encode(),
    "with Skip ticked too": lambda note: f"{note}{REPLY}".replace("[ ]", "[x]").encode(),
}


@pytest.mark.parametrize("how", TYPED)
def test_a_reply_typed_in_the_note_is_stored_verbatim(box, build, waiting, how):
    box.write(waiting.path, TYPED[how](box.read(waiting.path)))

    assert_closed_by_one_reply(box, build(waiting.id))


def test_the_loop_as_it_is_typed(box):
    id = box.json(QUESTION)["complaint"]
    assert box.json("builder")["waiting"] == 1

    assert box.json("answer", id, REPLY)["id"] == id
    assert box.json("builder")["done"] == 1

    assert_closed_by_one_reply(box, Complaints(box.vault()).queue.find(id))


@pytest.mark.parametrize(
    "save", [lambda note: note.replace("\n", "\r\n"), lambda note: f"{note.rstrip()}  \n> \n"], ids=["CRLF", "Enter"]
)
def test_a_note_saved_without_a_reply_goes_on_waiting(box, build, waiting, save):
    box.write(waiting.path, save(box.read(waiting.path)))

    assert build(waiting.id).state == "waiting" and not box.notes_in("inbox")


@pytest.mark.parametrize("how", ["[x]", "[X]", "command"])
def test_a_skipped_question_closes_with_no_source(box, build, waiting, how):
    if how == "command":
        reply_to(waiting, None)
    else:
        box.write(waiting.path, box.read(waiting.path).replace("[ ]", how))

    assert build(waiting.id).note.get("outcome") == "skipped" and not box.notes_in("inbox")
    assert "closed already" in reply_to(waiting, REPLY, status=1).err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Untitled.md", QUESTION),
        ("Note.md", f"\ufeff---\r\nkind: Gap\r\n---\r\n{QUESTION}\r\n"),
        ("Note.md", QUESTION.encode("utf-16")),
        (f"{QUESTION}.md", ""),
    ],
    ids=["plain", "Windows", "UTF-16", "only a name"],
)
def test_a_dropped_note_is_a_complaint_and_a_second_one_raises_its_count(box, build, name, content):
    box.write(f"builder-inbox/todo/{name}", content)
    build()
    box.write("builder-inbox/todo/Again.md", QUESTION.lower())
    build()

    (item,) = Complaints(box.vault()).queue.items("todo", "waiting")
    assert (item.state, question_in(item), item.number("count")) == ("waiting", QUESTION, 2)
    reply_to(item, REPLY)
    assert_closed_by_one_reply(box, build(item.id))


def test_a_dislike_waits_for_a_model(build, complain):
    assert build(complain("Too long", "dislike")).state == "todo"


@pytest.mark.parametrize("asked_first", [True, False])
@pytest.mark.parametrize("text", [REPLY, None])
def test_away_from_home_a_reply_only_edits_its_note(box, build, complain, monkeypatch, asked_first, text):
    id = complain(QUESTION)
    item = build(id) if asked_first else Complaints(box.vault()).queue.find(id)
    before = box.snapshot()

    with monkeypatch.context() as away:
        away.setenv("LOOM_MACHINE", "another-laptop")
        reply_to(item, text)
        with pytest.raises(Refused, match="home"):
            build()

    assert {**box.snapshot(), item.path: b""} == {**before, item.path: b""}
    if text:
        assert_closed_by_one_reply(box, build(id))
    else:
        assert build(id).note.get("outcome") == "skipped"


@pytest.mark.parametrize(
    "step",
    [(Queue, "update"), (Replies, "_hand_to_builder"), (Queue, "move"), (remedies, "closed")],
    ids=lambda step: step[1],
)
@pytest.mark.parametrize("way", ["typed", "command"])
def test_a_crash_at_any_step_neither_doubles_nor_strands_a_reply(box, build, waiting, crash_at, step, way):
    if way == "typed":
        box.write(waiting.path, box.read(waiting.path) + REPLY)
        crash_at(*step, build)
    else:
        crash_at(*step, lambda: (reply_to(waiting, REPLY), build()))
        reply_to(waiting, REPLY)  # it never said that it had succeeded, so the owner runs it again

    assert_closed_by_one_reply(box, build(waiting.id))


def test_an_undone_reply_closes_nothing_and_can_be_given_again(box, build, waiting):
    reply_to(waiting, REPLY)
    undo(box.vault())
    assert build(waiting.id).state == "waiting"

    reply_to(waiting, REPLY)

    assert_closed_by_one_reply(box, build(waiting.id))
