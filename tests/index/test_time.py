from datetime import date

import pytest

from loom.when.dates import day_in, times_in
from tests.support.command_line import loom_json

WEDNESDAY = date(2025, 4, 16)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "2025-04-15", "2025-04-15"),
        ("the day before yesterday", "2025-04-14", "2025-04-14"),
        ("last week", "2025-04-07", "2025-04-13"),
        ("letzte Woche", "2025-04-07", "2025-04-13"),
        ("last weekend", "2025-04-12", "2025-04-13"),
        ("last month", "2025-03-01", "2025-03-31"),
        ("last Wednesday", "2025-04-09", "2025-04-09"),
        ("in the last 3 days", "2025-04-13", "2025-04-16"),
        ("four months ago", "2024-12-01", "2024-12-31"),
        ("in March 2025", "2025-03-01", "2025-03-31"),
        ("in May", "2024-05-01", "2024-05-31"),
        ("in 2023", "2023-01-01", "2023-12-31"),
        ("on 2024-02-29", "2024-02-29", "2024-02-29"),
        ("am 3. März 2024", "2024-03-03", "2024-03-03"),
        ("on March 3rd", "2025-03-03", "2025-03-03"),
        ("November 10", "2024-11-10", "2024-11-10"),
        ("10 November", "2024-11-10", "2024-11-10"),
        ("in mid-January", "2025-01-09", "2025-01-22"),
        ("early March", "2025-03-01", "2025-03-12"),
        ("at the end of February 2024", "2024-02-19", "2024-02-29"),
        ("in late April", "2024-04-19", "2024-04-30"),
        ("from January 9th to 11th", "2025-01-09", "2025-01-11"),
        ("3-7 June 2023", "2023-06-03", "2023-06-07"),
        ("on the October trip", "2024-10-01", "2024-10-31"),
        ("for the May fair", "2024-05-01", "2024-05-31"),
        ("since march", "2025-03-01", "2025-03-31"),
    ],
)
def test_a_question_names_one_period(words, first, last):
    (when,) = times_in(f"What did I cook {words}?", WEDNESDAY)
    assert tuple(map(str, when.periods[0])) == (first, last)


@pytest.mark.parametrize(
    "question",
    ["May I march on?", "It may be the march.", "Junes", "Is it 2025 euros?", "What about 03/04/2025?", "v1.22.2025"],
)
def test_what_only_looks_like_a_time_is_none(question):
    assert times_in(question, WEDNESDAY) == []


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-14 Friday", "2025.03.14", "2025_03_14", "Journal/2025/03/14.md", "202503140930 Idea"),
        *("14.03.2025", "14-03-2025", "3/14/2025", "March 14th, 2025", "Fri, 14 Mar 2025", "[[2025-03-14]]"),
    ],
)
def test_a_day_as_people_write_it(text):
    assert day_in(text) == date(2025, 3, 14)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Daily/2025-04-09", "Made a soup."),
        ("Dinner", "---\ndate: 2025-04-09\n---\nMade a soup."),
        ("Log", "# Meals\n## 9 April 2025\n### Evening\nMade a soup."),
    ],
)
@pytest.mark.parametrize(
    "question", ["Which soup did I make last week?", "soup 2025-04-09", "What happened last week?"]
)
def test_the_note_of_that_time_comes_first(notes, found, name, text, question):
    notes({name: text, "Daily/2025-02-01": "Soup! Last week I made a soup.", "Daily/2024-04-09": "Made a soup."})
    assert found(question)[0] == name


def test_in_a_long_log_the_entry_of_that_time_is_shown(notes):
    notes(
        {"Log": "".join(f"## 2024-{month:02}-{day:02}\nRan {day} km.\n" for month in (1, 2, 3) for day in range(1, 29))}
    )
    assert loom_json("search", "How far did I run on 2024-03-17?")["hits"][0]["snippet"] == "Ran 17 km."


def test_the_daily_notes_format_says_which_number_is_the_day(box, notes, found):
    box.write(".obsidian/daily-notes.json", '{"format": "DD-MM-YYYY"}')
    notes({"03-04-2025": "Soup.", "04-03-2025": "Soup."})
    assert found("soup in March 2025")[0] == "04-03-2025"


@pytest.mark.parametrize("path", ["Journal/2025/March/14.md", "Journal/2025/03-March/14 Friday.md"])
def test_a_day_spread_over_folders(path):
    assert day_in(path) == date(2025, 3, 14)


@pytest.mark.parametrize(("name", "top"), [("Log 2024", "March"), ("Log", "2024"), ("Log", "March 2024")])
def test_a_heading_takes_its_year_from_above(notes, name, top):
    notes({name: f"# {top}\n" + "".join(f"## March {day}th\nRan {day + 10} km.\n" for day in range(4, 9))})
    assert loom_json("search", "How far did I run on 2024-03-07?")["hits"][0]["snippet"] == "Ran 17 km."


@pytest.mark.parametrize("query", ["soup March 3", "soup in early March", "the March soup"])
def test_a_date_with_no_year_is_of_the_latest_year_that_has_notes_of_it(notes, found, query):
    notes(dict.fromkeys(("2021-03-03", "2023-03-03", "2023-08-03", "2025-04-02"), "Soup."))
    assert found(query)[0] == "2023-03-03"


def test_a_month_that_may_be_a_name_hides_neither_the_person_nor_a_gap(notes, found):
    notes({"2024-06-03": "Soup.", "2024-04-03": "Rice.", "Friends": "June likes tea."})
    assert found("June") == ["Friends", "2024-06-03"]
    assert loom_json("retrieve", "Who is April?")["status"] == "gap"
