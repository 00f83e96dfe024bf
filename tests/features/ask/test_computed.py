"""Answers that rest on queries, and the referee."""

import json
import re

import pytest

from loom.features.ask.questions import Questions
from loom.features.query import reading
from tests.support.command_line import loom, loom_json, tool
from tests.support.model import HttpError, answer, call, refusing, say

QUESTION = "How much did I spend on coffee?"
LISTED = "SELECT amount_id, text FROM amounts JOIN sentences ON id = sentence"
SUM = (
    "SELECT sum(number) FROM amounts JOIN sentences ON id = sentence WHERE text MATCH 'coffee OR latte' AND number < 50"
)
LENT = "Ann lent Bob the ladder."


@pytest.fixture(autouse=True)
def notes(box):
    box.write("2025-01-01.md", "Coffee was $4.10. My coffee budget is $100.")
    box.write("2025-01-02.md", "A latte for $5.20. The bus was $2.")
    box.write("Ladder.md", f"{LENT} It is in the shed.")


def test_the_model_picks_rows_and_code_adds_them_up(box, model):
    def pick(request):
        ids = [id for id, text in json.loads(request.results[0])["rows"] if re.search("Coffee|latte", text)]
        sql = f"SELECT sum(number) FROM amounts WHERE amount_id IN ({', '.join(map(str, ids))})"
        return call("submit_answer", answer="You spent $9.30 on coffee.", queries=[sql])

    model.script(call("query", sql=LISTED), pick)

    ran = box.run(QUESTION)

    assert "You spent $9.30 on coffee.\n\n[1] 9.3, from 2 rows in 2 notes\n" in ran.stdout and not ran.stderr
    assert "dated from 2025-01-01 to 2025-01-02" in model.requests[0].prompt and "16 turns" in model.requests[0].text
    (review,) = model.reviews
    assert "A latte for $5.20." in review.prompt and "bus" not in review.text
    assert loom_json("rows")["rows"] == [
        ["2025-01-01.md", 1, "Coffee was $4.10."],
        ["2025-01-02.md", 1, "A latte for $5.20."],
    ]


@pytest.mark.parametrize(
    ("text", "sql", "said"),
    [
        ("You spent $9.40 on coffee.", SUM, "$9.40"),
        ("You spent $4.10 on coffee.", SUM, "$4.10"),
        ("You spent $50 on coffee in total.", SUM, "$50"),
        ("You spent $77 on coffee.", "SELECT 77", "figures of its own"),
        ("You spent $100 on coffee.", "SELECT 100", "shows nothing"),
        ("You spent $77 on coffee.", "SELECT 'coffee: $77' FROM notes LIMIT 1", "figures of its own"),
        ("You spent $9.30 on coffee.", "DELETE FROM amounts", "only read"),
    ],
)
def test_a_figure_must_be_what_the_query_gives(text, sql, said):
    assert said in tool("submit_answer", status=1, answer=text, queries=[sql])["error"]


def test_a_query_may_calculate_with_quoted_figures():
    quotes = [
        {"path": "2025-01-01", "quote": "Coffee was $4.10."},
        {"path": "2025-01-02", "quote": "A latte for $5.20."},
    ]

    result = tool(
        "submit_answer",
        answer="A latte costs 27% more.",
        citations=quotes,
        queries=[{"sql": "SELECT (5.2 / 4.1 - 1) * 100"}],
    )

    assert (result["status"], result["notice"]) == ("answered", None)


@pytest.mark.parametrize(
    ("text", "said"), [("> [!loom] Recap\n> Coffee was $4.10.", "model_wrote"), ("Coffee was 3 €.", "mixes $ and €")]
)
def test_a_sum_takes_in_neither_looms_text_nor_another_currency(box, text, said):
    box.write("More.md", text)

    assert said in tool("submit_answer", status=1, answer="You spent $13.40.", queries=[SUM])["error"]


def test_a_figure_turns_private_with_any_note_behind_it(box, model, phone):
    model.script(call("submit_answer", answer="You spent $9.30 on coffee.", queries=[SUM]))
    phone.fake.say(QUESTION)
    (reply,) = phone.replies("retrieve", "telegram")
    assert "from 2 rows in 2 notes" in reply

    box.write("2025-01-02.md", "A latte for $5.20. #private")
    model.script(answer("In the shed.", "Ladder", "It is in the shed."))
    phone.fake.say("Where is the ladder?")
    phone.replies("retrieve", "telegram")
    phone.fake.say("/rows")

    assert "9.30" not in model.requests[-1].text
    assert "no such rows" in phone.replies("retrieve", "telegram")[-1]


def test_a_claim_that_the_referee_refuses_gets_one_correction_and_is_then_dropped(box, model):
    quotes = [{"path": "Ladder", "quote": f"{LENT} It is in the shed."}]
    swapped = call("submit_answer", answer="The ladder is in the shed. Bob lent Ann the ladder.", citations=quotes)
    model.script(swapped, swapped)
    model.referee = refusing("Bob lent")

    result = box.json("Where is the ladder?")

    assert "“Bob lent Ann the ladder.”: It does not follow" in model.requests[1].results[0]
    assert (result["status"], result["answer"]) == ("answered", "The ladder is in the shed.")
    assert "left out 1 sentence" in result["notice"]
    assert len(model.reviews) == 1


def test_with_no_claim_left_there_is_no_answer(box, model):
    model.script(answer("Bob lent it.", "Ladder", LENT), say("I give up."))
    model.referee = refusing("Bob lent")

    result = box.json("Who lent the ladder?")

    assert result["status"] == "passages" and "Bob lent it" not in str(result)


def test_a_paraphrase_needs_no_word_of_its_quote_if_the_referee_agrees(box, model):
    model.script(answer("You keep it outdoors, under cover.", "Ladder", "It is in the shed."))

    result = box.json("Where is the ladder?")

    assert (result["status"], result["notice"]) == ("answered", None)


@pytest.mark.parametrize("silence", [HttpError(500), say("Fine by me.")])
@pytest.mark.parametrize(("text", "status"), [(LENT, "answered"), ("Bob lent Ann the ladder.", "passages")])
def test_without_a_verdict_only_the_words_of_a_quote_stand(box, model, silence, text, status):
    model.script(answer(text, "Ladder", LENT))
    model.referee = lambda request: silence

    assert box.json("Who lent the ladder?")["status"] == status


def test_a_host_meets_the_referee_too(model):
    model.referee = refusing("Bob lent")

    result = tool(
        "submit_answer", status=1, answer="Bob lent Ann the ladder.", citations=[{"path": "Ladder", "quote": LENT}]
    )

    assert "does not follow" in result["error"]


def test_a_sum_over_a_list_that_was_not_read_to_its_end_says_so(box, model):
    def pick(request):
        ((id, _),) = json.loads(request.results[0])["rows"]
        return call(
            "submit_answer",
            answer="You spent $4.10.",
            queries=[f"SELECT sum(number) FROM amounts WHERE amount_id IN ({id})"],
        )

    model.script(call("query", sql=LISTED, limit=1), pick)

    assert box.json(QUESTION)["answer"].endswith("This covers only 1 of the 4 rows that might count.")


def test_the_model_is_told_when_its_turns_run_low(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_MAX_TURNS", "5")
    model.script(*[call("query", sql=f"SELECT {number}") for number in range(3)])

    box.json(QUESTION)

    assert [json.loads(result).get("turns_left") for result in model.requests[-1].results] == [None, 3, 2]


class Readers:
    """Plays the agent, which has all read and then cites the sum, and the readers, which pick the teas."""

    def __init__(self, model):
        self.batches, model.respond = 0, self.respond

    def respond(self, request):
        if request.skill == "sift":
            self.batches += 1
            return call("submit_picks", rows=[int(number) for number in re.findall(r'"(\d+) Tea', request.prompt)])
        if not request.results:
            return call("read_all", sql=LISTED)
        sql = f"SELECT sum(number) FROM amounts WHERE {json.loads(request.results[0])['filter']}"
        if len(request.results) == 1:
            return call("query", sql=sql)
        return call(
            "submit_answer", answer=f"You spent ${json.loads(request.results[1])['rows'][0][0]}.", queries=[sql]
        )


@pytest.fixture
def readers(box, model, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_CHARACTERS", 300)
    box.write("Drinks.md", "".join(f"- Tea ${number}\n- Gin ${number}\n" for number in range(1, 31)))
    return Readers(model)


def test_many_rows_are_read_in_batches_and_only_once(box, readers):
    assert loom_json("How much was tea?")["answer"] == "You spent $465."
    assert readers.batches == 4

    box.write("Drinks.md", f"- Tea $35\n{box.read('Drinks.md')}")
    assert "You spent $500.\n\n[1] 500, from 31 rows in 1 note" in loom("How much was tea?").out
    assert readers.batches == 5


def test_a_reading_keeps_to_the_budget_and_says_what_it_covered(box, model, readers, monkeypatch):
    monkeypatch.setenv("LOOM_RUN_BUDGET", "0.5")
    respond = model.respond

    def dear_batches(request):
        model.tokens = {"input_tokens": 1000, "output_tokens": 15_000 if request.skill == "sift" else 100}
        return respond(request)

    model.respond = dear_batches

    text = loom_json("How much was tea?")["answer"]

    assert re.search(r"This covers only \d+ of the 64 rows that might count\. .* budget", text)
    assert sum(run["cost_usd"] for run in box.events("agent.run") if run["skill"] == "sift") <= 0.5


def test_a_run_gets_a_first_look_unless_it_lists_rows_to_pick_and_no_hit_twice(box, model):
    box.write("Log.md", "".join(f"- Entry {number} of the log\n" for number in range(500)))
    every = "SELECT text FROM sentences WHERE path = 'Log.md'"
    model.script(
        [call("query", sql=every), call("query", sql=every.replace("text", "id, text")), call("search", query="ladder")]
    )

    box.json("Who lent the ladder?")

    first, whole, again = map(json.loads, model.requests[1].results)
    assert first["next_offset"] == len(first["rows"]) < 100 and first["total"] == len(whole["rows"]) == 500
    assert LENT in model.requests[0].prompt and again["hits"][0] == "Ladder.md:1 (as before)"


def test_a_note_that_gives_no_rows_stops_no_question(box, model, monkeypatch):
    monkeypatch.setattr("loom.query.rows.rows_of", lambda *_: 1 / 0)
    model.script(answer("In the shed.", "Ladder", "It is in the shed."))

    assert box.json("Where is the ladder?")["status"] == "answered"


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("> [!loom] Added\n> The biopsy was $900.\n> - “It was $900.” — [[Clinic]]", "", "no such rows"),
        ("The biopsy was $900.", "Moved.", "changed since"),
    ],
)
def test_rows_in_a_chat_lack_text_that_has_turned_private_in_a_public_note(box, phone, before, after, said):
    box.write("Clinic.md", "It was $900.")
    box.write("Costs.md", before)
    sql = "SELECT sum(number) FROM amounts JOIN sentences ON id = sentence WHERE text MATCH 'biopsy'"
    tool("submit_answer", answer="The biopsy was $900.", queries=[sql])
    phone.fake.say("/rows")
    assert "biopsy" in phone.replies("retrieve", "telegram")[-1]

    box.write("Clinic.md", "It was $900. The biopsy was $900. #private")
    box.write("Costs.md", after or before)
    phone.fake.say("/rows")

    reply = phone.replies("retrieve", "telegram")[-1]
    assert said in reply and "biopsy" not in reply
    assert loom_json("rows")["rows"][0][2] == "The biopsy was $900."


def test_a_queued_answer_is_put_away_with_a_note_that_only_its_filter_used(box, model):
    box.write("Clinic.md", "- 2025-01-02: biopsy")
    sql = f"{SUM} AND date = (SELECT date FROM sentences WHERE text MATCH 'biopsy')"
    model.script(call("submit_answer", answer="You spent $5.20 that day.", queries=[sql]))
    Questions(box.vault()).add(QUESTION, "")
    loom("tick")

    def in_public():
        return [
            file for file in box.root.rglob("*.*") if "private" not in file.parts and b"that day" in file.read_bytes()
        ]

    assert in_public()
    box.write("Clinic.md", "- 2025-01-02: biopsy #private")
    loom("tick")
    assert in_public() == []


@pytest.mark.parametrize(("arrived", "is_shown"), [("15 * 60 + 5", True), ("16 * 60 + 5", False)])
def test_a_query_may_calculate_with_the_hours_and_minutes_of_quoted_times(box, arrived, is_shown):
    box.write("Trip.md", quote := "We left at 11:30 and arrived at 15:05.")
    sql = f"SELECT {arrived} - (11 * 60 + 30) AS minutes"
    cited = {"citations": [{"path": "Trip.md", "quote": quote}], "queries": [sql]}

    result = tool("submit_answer", answer="You arrived 215 minutes after you left.", status=None, **cited)

    assert (result.get("status") == "answered") is is_shown
