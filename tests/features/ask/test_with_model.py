import json

import pytest

from loom.core.errors import LoomError
from loom.features.ask.retrieve import retrieve
from tests.support.model import after, answer, call, gap, say

SERVICED = "The boiler was serviced on 14 October."
QUESTION = "When was the boiler serviced?"


@pytest.fixture(autouse=True)
def notes(box):
    box.write("Home/Boiler.md", f"# Service\n{SERVICED}\n")


def test_an_answer_with_a_true_quote_takes_one_request(box, model):
    model.script(answer("On 14 October.", "Home/Boiler.md", SERVICED))

    result = box.json(QUESTION)

    assert (result["status"], result["answer"]) == ("answered", "On 14 October.")
    assert result["citations"] == [
        {"path": "Home/Boiler.md", "heading": "Service", "line": 2, "quote": SERVICED, "by_loom": False}
    ]
    (request,) = model.requests
    assert request.skill == "chat"
    assert SERVICED in request.prompt
    assert all(name.startswith("mcp__loom__") for name in request.tools)
    assert box.events("agent.run")[0]["cost_usd"] > 0


def test_a_made_up_quote_gets_one_correction_and_is_never_shown(box, model):
    made_up = answer("In May.", "Home/Boiler.md", "The boiler was serviced in May.")
    model.script(made_up, made_up, made_up)

    result = box.json(QUESTION)

    assert len(model.requests) == 2
    assert "not in Home/Boiler.md" in model.requests[1].results[0]
    assert (result["status"], result["complaint"]) == ("passages", None)
    assert "May" not in str(result)


def test_the_model_reads_on_and_then_files_a_gap(box, model):
    model.script(call("read", path="Boiler"), gap())

    result = box.json("Who serviced the boiler?")

    assert SERVICED in model.requests[1].results[0]
    assert result["status"] == "gap"
    assert "Who serviced the boiler?" in box.read(box.notes_in("builder-inbox/todo")[0])


def test_a_corrected_quote_is_accepted(box, model):
    model.script(answer("In October.", "Boiler", "serviced in October"), answer("In October.", "Boiler", SERVICED))

    result = retrieve(box.vault(), QUESTION)

    assert (result.status, result.notice) == ("answered", None)
    assert [cited.quote for cited in result.citations] == [SERVICED]


def test_an_answer_without_quotes_is_withheld_and_is_no_gap(box, model):
    model.script(say("It was serviced in May."))

    result = retrieve(box.vault(), QUESTION)

    assert (result.status, result.complaint) == ("passages", None)
    assert "withheld" in result.notice and "May" not in str(result)


def test_an_answer_from_a_models_own_text_says_so(box, model):
    box.write("Guess.md", "---\nwritten-by: loom\n---\nThe boiler is a Vaillant.\n")
    model.script(answer("A Vaillant.", "Guess", "The boiler is a Vaillant."))

    result = retrieve(box.vault(), "Which make is the boiler?")

    assert result.citations[0].by_loom and "a model wrote" in result.notice
    assert result.as_markdown().endswith("(written by Loom)")


def test_a_long_note_is_read_whole_in_pages(box, model):
    text = "".join(f'Line {number} says "größer" and 日本語.\n' for number in range(2000))
    box.write("Long.md", text)

    def read_on(request):
        offset = json.loads(request.results[-1])["next_offset"] if request.results else 0
        return gap() if offset is None else call("read", path="Long", offset=offset)

    model.respond = read_on
    retrieve(box.vault(), QUESTION)

    pages = [json.loads(result)["text"] for result in model.requests[-1].results]
    assert len(pages) > 1 and "".join(pages) == text


def test_a_follow_up_sees_the_earlier_turn_and_its_gap_stands_alone(box, model):
    model.script(answer("On 14 October.", "Boiler", SERVICED), gap("Who serviced the boiler?"))
    first = retrieve(box.vault(), QUESTION).exchange(QUESTION)

    retrieve(box.vault(), "By whom?", history=[first])

    assert QUESTION in model.requests[1].prompt and "On 14 October." in model.requests[1].prompt
    assert box.read(box.notes_in("builder-inbox/todo")[0]).endswith("\nWho serviced the boiler?\n")


def test_a_search_error_is_not_a_gap(box, model):
    def unmount_the_vault():
        box.root.rename(box.root.with_name("Away"))

    model.script(after(unmount_the_vault, call("search", query="boiler")), gap())

    with pytest.raises((LoomError, OSError)):
        retrieve(box.vault(), QUESTION)

    assert len(model.requests) == 1
    assert not box.notes_in("builder-inbox")


def test_read_only_writes_nothing_for_an_answer_or_a_gap(box, model):
    before = box.snapshot()
    model.script(answer("On 14 October.", "Boiler", SERVICED), gap())

    answered, missing = (box.json("--read-only", question) for question in (QUESTION, "Who serviced it?"))

    assert (answered["status"], missing["status"], missing["complaint"]) == ("answered", "gap", None)
    assert box.snapshot() == before
    assert sorted(file.name for file in box.root.iterdir()) == ["Home"]
