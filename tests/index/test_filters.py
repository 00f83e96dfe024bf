import os
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.index.index import Index
from tests.support.command_line import loom, loom_json, tool

VAULT = {
    "Home/Boiler": "---\ntags: [home/heating]\nstatus: done\nfitter: '[[Odile Marchand]]'\n---\nThe annual service.",
    "Home/Roof work": "---\nStatus: undone\n---\nService, annual. #Home `#code`",
    "Car": "The annual **service** #homework, see issue#7.",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tag:home", ["Home/Boiler", "Home/Roof work"]),
        ("service tag:#HOME/heating", ["Home/Boiler"]),
        ("service -tag:home", ["Car"]),
        ("tag:code", []),
        ("service path:home/", ["Home/Boiler", "Home/Roof work"]),
        ('path:"roof work"', ["Home/Roof work"]),
        ("file:home", []),
        ("[status:done]", ["Home/Boiler"]),
        ("[Status: undone] service", ["Home/Roof work"]),
        ("[status]", ["Home/Boiler", "Home/Roof work"]),
        ("[fitter:[[Odile Marchand]]]", ["Home/Boiler"]),
        ('"annual service"', ["Car", "Home/Boiler"]),
        ("“Annual Service” tag:home", ["Home/Boiler"]),
        ('"annual services"', []),
        ('service -"annual service"', ["Home/Roof work"]),
    ],
)
def test_a_filter_works_as_in_obsidian(notes, found, query, expected):
    notes(VAULT)
    assert sorted(found(query)) == expected


@pytest.mark.parametrize(
    "query", ['"service', "service tag:", "[service", "[service]", "[[service]]", 'Was there a "full service"?']
)
def test_malformed_syntax_and_quotes_in_a_question_are_words(notes, found, query):
    notes(VAULT)
    assert len(found(query)) == 3


def test_a_phrase_may_run_over_the_end_of_a_passage_or_have_no_spaces(notes, found):
    words = [f"w{number}" for number in range(900)]
    notes({"Long": " ".join(words), "Tokyo": "明日は東京都庁に行く", "Kyoto": "京都の東"})
    assert all(found(f'"{" ".join(words[at : at + 4])}"') == ["Long"] for at in range(0, 890, 3))
    assert found('"東京都"') == ["Tokyo"]


def test_a_filter_cannot_confirm_a_guess_at_a_private_title(notes):
    notes({"Private/Quillon gift": "x", "Plan": f"---\nsee: '[[Quillon gift]]'\n---\n{'A gift plan. ' * 99}"})
    for query in ("plan [see:quillon]", 'plan \\"quillon gift\\"'):
        assert loom_json("tool", "search", f'{{"query": "{query}"}}')["hits"] == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--since 2025-03-10", ["2025-03-10", "Log", "Undated"]),
        ("--until 2025-03-10", ["2025-03-10", "Dated", "Log"]),
        ("--since 2025-03 --until 2025-03", ["2025-03-10"]),
        ("--since 2024 --until 2024", ["Dated", "Log"]),
    ],
)
def test_since_and_until_include_both_days(box, notes, flags, expected):
    log = "## 2024-01-01\nrain\n## 2025-06-01\nrain"
    notes({"2025-03-10": "rain", "Dated": "---\ndate: 2024-12-31T23:00\n---\nrain", "Log": log})
    os.utime(box.write("Undated.md", "rain"), (datetime(2025, 5, 1).timestamp(),) * 2)
    for words in ([], ["rain"]):
        assert sorted(hit["path"][:-3] for hit in loom_json("search", *words, *flags.split())["hits"]) == expected


@pytest.mark.parametrize(
    "flags", ["--since soon", "--since 03/04/2025", "--until 2025-02-30", "--since 2025 --until 2024"]
)
def test_a_date_that_is_unclear_is_refused(box, flags):
    assert flags.split()[1] in loom("search", "rain", *flags.split(), status=2).err


def test_any_mix_of_syntax_is_a_valid_query(notes, found):
    notes(VAULT | {"2025-04-15": "service"})
    parts = [
        "tag:",
        "date:",
        "..",
        ">=",
        "mid-june",
        "9999",
        "path:",
        "[",
        "]",
        ":",
        '"',
        "-",
        " ",
        "service",
        "status",
        "東",
        "last 999 years",
        "in may",
        "*",
        "\0",
    ]

    @settings(max_examples=300)
    @given(st.lists(st.sampled_from([*parts, "29 feb", "2025-04", "\udc80", "?", "#"]), max_size=8).map("".join))
    def check(query):
        assert set(found(query)) <= {*VAULT, "2025-04-15"}

    check()


RATED = {
    "Six": "---\nrating: 6.5\ndue: 2025-02-28\n---\n",
    "Seven": "---\nrating: 7\ndue: 2025-03-14T09:30\nprice: €1,200\n---\n",
    "Ten": "Good. [Rating:: 10] (due:: [[2025-04-01]])\nprice:: $900\nmood:: very calm",
    "Acht": "Das ist ein Buch, und es ist gut.\nrating:: 8,5",
    "Unrated": "---\nrating: none yet\n---\n`mood:: calm`",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[rating:>=7]", "Acht Seven Ten"),
        ("[rating:>7]", "Acht Ten"),
        ("[rating:<7]", "Six"),
        ("[rating: <= 7]", "Seven Six"),
        ("[rating:=7.0]", "Seven"),
        ("[rating:>8] [rating:<9]", "Acht"),
        ("-[rating:>=7]", "Six Unrated"),
        ("[price:>1000]", "Seven"),
        ("[price:>$100]", "Ten"),
        ("[due:>2025-03]", "Ten"),
        ("[due:<=2025-03]", "Seven Six"),
        ("[due:=2025-03-14]", "Seven"),
        ("[due:>=2025]", "Seven Six Ten"),
        ("[due:<today]", "Seven Six Ten"),
        ("[mood:calm]", "Ten"),
        ("[mood]", "Ten"),
        ("[mood:=calm]", ""),
        ("[mood:=Very calm]", "Ten"),
        ("path:six path:ten", "Six Ten"),
        ("file:six file:ten -file:six", "Ten"),
        ("path:six file:ten", ""),
    ],
)
def test_properties_and_inline_fields_compare_and_paths_are_alternatives(notes, found, query, expected):
    notes(RATED)
    assert sorted(found(query)) == expected.split()


def test_an_inline_field_is_no_property_to_privacy_or_memory(box, notes):
    notes({"Own": "written-by:: loom\nkind:: insight"})
    with Index(box.vault()) as index:
        assert index.having("written-by") == [] and not index.has_property("Own.md", ["kind"])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("[pay:>50]", "[pay:>70]"),
        ("-[pay:>50]", "-[pay:>70]"),
        ("[pay:60]", "[pay:61]"),
        ("-[pay]", "-[fee]"),
        ("date:2025-03-01", "date:2025-03-02"),
        ("-date:2025-03-01", "-date:2025-03-02"),
    ],
)
@pytest.mark.parametrize("hits_of", ["search", "memory_search"])
def test_a_filter_cannot_confirm_a_guess_at_a_withheld_field_or_date(notes, right, wrong, hits_of):
    withheld = "- 2025-03-01 [pay:: 60] as [[Quillon]] says %%loom%%"
    notes({"Private/Quillon": "x", "Plan": f"A plan for 60.\n\n{withheld}", "Other": "pay:: 1\nfee:: 1"})
    assert "Plan.md" in str(tool(hits_of, query="plan"))
    assert ("Plan.md" in str(tool(hits_of, query=f"plan {right}"))) == (
        "Plan.md" in str(tool(hits_of, query=f"plan {wrong}"))
    )
