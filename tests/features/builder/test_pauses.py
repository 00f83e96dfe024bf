"""A reply that goes on after Loom has taken its first words, and one in a note that a formatter has been at."""

import pytest

from loom.bus.queue import Queue
from loom.changes.undo import undo
from loom.features.ask.retrieve import retrieve
from loom.features.builder import replies
from loom.features.builder.replies import Replies, ask, has_news
from loom.features.builder.rounds import question_in
from loom.work.complaints import Complaints
from loom.work.steps import steps_for
from loom.work.worker import Worker, finish
from tests.support.model import answer, call, gap

QUESTION, FIRST, WHOLE = "Where are Ann's spare keys?", "They are in the", "They are in the blue teapot."


@pytest.fixture
def waiting(build, complain):
    return build(complain(QUESTION))


@pytest.fixture
def closed(box, build, waiting):
    box.write(waiting.path, waiting.note.text + FIRST)
    item = build(waiting.id)
    assert item.state == "done" and recalled(box) == [FIRST]
    return item


def recalled(box):
    return [cited.quote for cited in retrieve(box.vault(), QUESTION).citations]


GOING_ON = {
    "in place": lambda waiting, closed: (closed.path, closed.note.text.replace(FIRST, WHOLE)),
    "at the end": lambda waiting, closed: (closed.path, f"{closed.note.text}blue teapot."),
    "saved at the old path": lambda waiting, closed: (waiting.path, waiting.note.text + WHOLE),
    "saved over the closed note": lambda waiting, closed: (closed.path, waiting.note.text + WHOLE),
}


@pytest.mark.parametrize("how", GOING_ON)
def test_later_words_join_the_stored_reply_and_can_be_undone(box, build, waiting, closed, how):
    box.write(*GOING_ON[how](waiting, closed))

    build(), build()

    assert recalled(box) == [WHOLE] and len(box.notes_in("inbox")) == 1
    assert box.notes_in("builder-inbox") == [closed.path] and "blue teapot." in box.read(closed.path)
    assert undo(box.vault())[0].summary == "Add to your reply"
    box.write(closed.path, box.read(closed.path) + "\n")
    build()
    assert recalled(box) == [FIRST]


def test_a_copy_that_is_still_being_typed_in_is_left_until_the_typing_stops(box, build, waiting, closed):
    box.write(waiting.path, waiting.note.text + "They are in the bl", settled=False)
    Worker(vault := box.vault(), steps_for(vault, "builder"), quiet=60).drain()
    assert box.notes_in("builder-inbox") == [closed.path, waiting.path] and recalled(box) == [FIRST]

    box.write(waiting.path, waiting.note.text + WHOLE)
    build()

    assert box.notes_in("builder-inbox") == [closed.path] and recalled(box) == [WHOLE]


def test_several_pauses_and_a_corrected_word_leave_one_reply(box, build, waiting, closed):
    for typed in ("They are in the bleu", WHOLE, FIRST):  # the last is a stale copy that sync brings back
        box.write(waiting.path, waiting.note.text + typed)
        build()

    assert recalled(box) == [WHOLE] and box.notes_in("builder-inbox") == [closed.path]


def test_later_words_join_while_the_complaint_is_in_todo(box, build, waiting):
    box.write(waiting.path, waiting.note.text + FIRST)
    Replies(Complaints(box.vault())).collect(Worker(box.vault(), [], quiet=0))
    (path,) = box.notes_in("builder-inbox/todo")
    box.write(path, box.read(path).replace(FIRST, WHOLE))

    assert build(waiting.id).state == "done" and recalled(box) == [WHOLE]


def test_words_that_complete_a_reply_that_was_no_answer_close_the_gap(box, model, build, complain):
    model.script(gap(), call("ask_owner", id="", diagnosis="Absent.", question="Where does she keep them?"), gap())
    item = build(complain(QUESTION))
    box.write(item.path, item.note.text + FIRST)
    item = build(item.id)
    assert item.state == "waiting"
    model.script(answer(WHOLE, box.notes_in("inbox")[0], WHOLE))

    box.write(item.path, item.note.text.replace(FIRST, WHOLE))

    assert build(item.id).note.get("outcome") == "proved" and len(box.notes_in("inbox")) == 1
    build()
    assert box.read(box.notes_in("inbox")[0]).endswith(f"\n\n{WHOLE}\n")


def test_a_reply_that_the_owner_has_edited_is_left_alone(box, build, closed):
    (source,) = box.notes_in("inbox")
    edited = box.read(source).replace(FIRST, "Ask Bob.")
    box.write(source, edited)
    box.write(closed.path, closed.note.text.replace(FIRST, WHOLE))

    build()

    assert box.read(source) == edited and WHOLE in recalled(box)


def test_words_after_a_yes_to_a_passage_are_kept(box, build, complain):
    box.write("scan.txt", "Ann's spare keys are with Bob.")
    item = build(complain(QUESTION))
    box.write(item.path, item.note.text + "Yes")
    item = build(item.id)

    box.write(item.path, item.note.text.replace("\nYes\n", "\nYes, until May.\n"))
    build()

    assert box.read(box.notes_in("inbox")[0]).endswith("\nYes, until May.\n")


def test_an_idle_look_opens_no_closed_complaint(box, build, closed, monkeypatch):
    build()
    monkeypatch.setattr(Queue, "read", lambda *_: pytest.fail("a complaint was opened"))
    before = box.snapshot()

    replies.look_at_edited(Complaints(box.vault()).queue, lambda entry: pytest.fail("it has not changed"))
    Replies(Complaints(box.vault())).collect(Worker(box.vault(), [], quiet=0))

    assert box.snapshot() == before


FORMATTED = {
    "title case": ("## Question for you", "# Question For You"),
    "upper case": ("[!question]", "[!QUESTION]"),
    "folded": ("[!question]", "[!question]+"),
    "escaped": ("[!question]", "\\[!question\\]"),
    "no space": ("> [!question]", ">[!question]"),
    "odd spaces": ("> [!question] Where are", " >\u00a0[!question]\u00a0Where  are"),
    "question below": ("[!question] ", "[!question]\n> "),
    "wrapped": ("[!question] Where are Ann's", "[!question] Where are\n> Ann's"),
    "smart quotes": ("[!question] Where are Ann's", "[!question] Where are Ann’s"),
    "no callout mark": ("> [!question] ", "> "),
    "no callout": (f"> [!question] {QUESTION}", ""),
}


@pytest.mark.parametrize("how", FORMATTED)
def test_a_formatter_neither_makes_a_reply_nor_hides_one(box, build, waiting, how):
    formatted = waiting.note.text.replace(*FORMATTED[how])
    assert formatted != waiting.note.text
    box.write(waiting.path, formatted)
    item = build(waiting.id)
    assert (item.state, has_news(item), question_in(item).replace("’", "'")) == ("waiting", False, QUESTION)

    box.write(waiting.path, formatted + WHOLE)

    assert build(waiting.id).state == "done" and recalled(box) == [WHOLE]


def test_a_reply_above_the_question_is_taken(box, build, waiting):
    box.write(waiting.path, waiting.note.text.replace("> [!question]", f"{WHOLE}\n\n> [!question]"))

    assert build(waiting.id).state == "done" and recalled(box) == [WHOLE]


def test_formatting_a_closed_complaint_adds_nothing_to_the_reply(box, build, closed):
    formatted = closed.note.text.replace("**", "__").replace("## ", "### ").replace(" now finds ", "\nnow finds\n")
    box.write(closed.path, formatted.replace("\n", "\r\n"))

    build()

    assert recalled(box) == [FIRST]


@pytest.mark.parametrize(
    "diagnosis",
    ["- [x] Skip this question", "[!question] Where? In the shed.", "Type your answer at once, `now`. In the shed."],
)
def test_a_models_words_never_pass_for_the_owners(box, build, complain, diagnosis):
    queue = Complaints(box.vault()).queue
    item = queue.find(complain(QUESTION))
    item = finish(queue, item, ask(item, f"{QUESTION} They are in the shed.", diagnosis))
    assert not has_news(item)

    box.write(item.path, item.note.text + FIRST)
    item = build(item.id)
    finish(queue, item, ask(item, QUESTION, "Once more."))
    build()

    assert recalled(box) == [FIRST]


def test_a_correction_that_only_takes_words_away_reaches_the_stored_reply(box, build, waiting):
    box.write(waiting.path, waiting.note.text + "They are in locker 123")
    closed = build(waiting.id)
    box.write(closed.path, closed.note.text.replace("locker 123", "locker 12"))

    build()

    assert recalled(box) == ["They are in locker 12"]


@pytest.mark.parametrize("reply", ["I don't know", "No idea, will check later.", "?", "skip", "I’ll check", "Not sure"])
def test_a_reply_that_gives_no_answer_leaves_the_question_open(box, build, waiting, reply):
    box.write(waiting.path, waiting.note.text + reply)
    again = build(waiting.id)
    assert again.state == "waiting" and reply in box.read(box.notes_in("inbox")[0])

    box.write(again.path, again.note.text + "Not sure, but I think in the teapot.")
    assert build(waiting.id).state == "done"
