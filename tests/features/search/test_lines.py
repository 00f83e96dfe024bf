"""The `search` tool, whose hits are sentences, list items and rows."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.agent.session import Session
from loom.features.search import tools
from tests.support.command_line import loom, loom_json, tool
from tests.support.hub import write_model

FILLER = "Nothing of any interest is said in this sentence. "


@pytest.fixture
def search(box):
    """Search as one of Loom's own runs."""
    return lambda query, **options: tools.search(Session(box.vault(), "test"), query, **options)


def places(result):
    return [hit.split(" ")[0] for hit in result["hits"]]


def test_one_note_gives_each_item_row_and_sentence_with_its_date(box, search):
    table = "| Day | What |\n|---|---|\n| 2025-05-03 | kefir |\n| 2025-05-04 | tea |\n"
    box.write("Log.md", f"## 2025-05-01\n- Made kefir.\n- Tea.\n- 2025-05-02 out\n  - Sold kefir.\n\n{table}")
    box.write("2025-06-01.md", "# Dairy\nKefir is sour.\n")
    assert sorted(search("kefir")["hits"]) == [
        "2025-06-01.md:2 (# Dairy) Kefir is sour.",
        "Log.md:2 (2025-05-01) Made kefir.",
        "Log.md:5 (2025-05-02) Sold kefir.",
        "Log.md:9 (2025-05-03) | 2025-05-03 | kefir |",
    ]
    dates = {(hit["path"], hit["line"]): hit.get("date") for hit in tool("search", query="kefir")["hits"]}
    assert (dates["Log.md", 5], dates["2025-06-01.md", 2]) == ("2025-05-02", None)


def test_a_long_item_is_cut_around_its_match_and_the_best_get_more(box, search):
    box.write("Log.md", "".join(f"- {FILLER * 8}The okapi ate {n} leaves. {FILLER * 8}\n" for n in range(7)))
    texts = [hit["snippet"] for hit in tool("search", query="okapi")["hits"]]
    assert len(texts) == 7 and all("The okapi ate" in text and "…" in text for text in texts)
    assert len(texts[0]) > 2 * len(texts[-1])


def test_every_hit_is_verbatim_and_has_a_word_of_the_query(box, search):
    parts = [
        "okapi",
        "Tea.",
        "**b**",
        "\n",
        "\r\n",
        "\n- ",
        "\n> ",
        "\n\n",
        "%%hidden%%",
        "| a |",
        "東京。",
        FILLER * 3,
    ]

    @settings(max_examples=60, deadline=None)
    @given(st.lists(st.sampled_from(parts), max_size=30))
    def check(chosen):
        text = " ".join(["okapi", *chosen])
        box.write("Zoo.md", text)
        hits = tool("search", query="okapi")["hits"]
        assert hits
        for hit in hits:
            rest = " ".join("\n".join(text.split("\n")[hit["line"] - 1 :]).split())
            assert "okapi" in hit["snippet"] and "hidden" not in hit["snippet"]
            assert all(part.strip() in rest for part in hit["snippet"].split("…"))

    check()


def test_pages_fit_their_budget_and_together_give_every_hit_once(box, search):
    for note in range(150):
        box.write(f"Day {note}.md".replace(" ", ""), f"- Coffee for {note} euros.\n- Tea.\n- Coffee again, {note}.\n")
    seen, first = [], search("coffee")
    assert first["uncounted"] and len(json.dumps(first)) <= tools.FOR_OWN_RUNS
    while (page := search("coffee", offset=len(seen)))["hits"]:
        seen += places(page)
        assert page.get("uncounted") or page["more"] == 300 - len(seen)
    assert sorted(seen) == sorted(f"Day{note}.md:{line}" for note in range(150) for line in (1, 3))
    assert places(search("coffee", offset=5, limit=3)) == seen[5:8]


def test_a_first_look_fits_and_only_the_notes_that_it_shows_count_as_read(box, monkeypatch):
    monkeypatch.setattr(tools, "FOR_OWN_RUNS", 300)
    for note in range(30):
        box.write(f"N{note}.md", f"Coffee number {note}.\n")
    session = Session(box.vault(), "test")
    with session.notes() as notes:
        result = tools.first_look(session, notes, "coffee")
    assert len(json.dumps(result)) <= 300 and result["more"] == 30 - len(result["hits"]) < 30
    assert set(session.caller.read) == {place.split(":")[0] for place in places(result)}


def test_a_repeat_comes_last_but_another_figure_is_no_repeat(box, search):
    said = "- Paid the plumber {} euros for the new kitchen tap today.\n"
    box.write("Log.md", said.format(80) * 2 + said.format(90) + f"- The plumber is called Odile. {FILLER}\n")
    assert places(search("plumber tap")) == ["Log.md:1", "Log.md:3", "Log.md:4", "Log.md:2"]


def test_notes_found_by_name_link_heading_or_property_show_up(box, search):
    box.write("Boiler.md", "It was fitted by [[Odile]].\n")
    box.write("Odile.md", "---\nrating: 8\n---\nRing 555 0100.\n")
    box.write("House.md", "Old.\n## Roof\nSlates from Wales.\n")
    box.write("Empty shed.md", "")
    assert search("Whom do I call about the boiler?")["hits"] == [
        "Boiler.md:1 It was fitted by [[Odile]].",
        "Odile.md:4 Ring 555 0100.",
    ]
    assert search("roof")["hits"] == ["House.md:3 (# Roof) Slates from Wales."]
    assert search("[rating:>7]")["hits"] == ["Odile.md:2 rating: 8"]
    assert search("shed")["hits"] == ["Empty shed.md:1"]


def test_with_a_phrase_only_the_lines_that_have_it_are_hits(box, search):
    box.write("Car.md", "- The service is annual.\n- Book the annual service.\n")
    assert places(search('"annual service"')) == ["Car.md:2"]


def test_looms_line_is_marked_and_comes_after_the_owners(box, search):
    box.write("Bees.md", "- Bees swarm. %%loom%%\n- Bees sting.\n")
    assert search("bees swarm sting")["hits"] == ["Bees.md:2 Bees sting.", "Bees.md:1 (by Loom) Bees swarm."]
    assert [hit.get("written_by_loom") for hit in tool("search", query="bees swarm sting")["hits"]] == [None, True]


@pytest.mark.parametrize("query", ["plan", "plan quillon", "plan private", "date:2025-06-07", "plan in June 2025"])
def test_no_hit_or_count_depends_on_what_is_withheld(box, search, query):
    results = []
    for name, words in (("Quillon", "plan quillon plan"), ("Wombat", "nothing")):
        box.write(f"Private/{name}.md", "x")
        box.write("Private/2025-06-07.md", f"- {words}\n")
        box.write(
            "2025-06-07.md", f"- A plan.\n- See [[{name}]].\n\n> [!loom] {words}\n> {words} [[{name}]]\n\n- Last plan."
        )
        results.append(search(query, limit=1) | {"all": sorted(search(query)["hits"])})
    assert results[0] == results[1] and "2025-06-07.md:7 Last plan." in results[0]["all"]


@pytest.fixture
def day(box):
    box.write("Journal/2025-06-07.md", "- Swam.\n- Slept.\n")
    box.write("Calls/2025-06-07.md", "Rang Ann. She was out.\n")
    box.write("Journal/2025-06-08.md", "- Swam far.\n")
    box.write("Log.md", "## 2025-05-01\nSwam once.\n## 2025-06-07\nRan.\n")
    box.write("Weight.md", "| Day | kg |\n|---|---|\n| 2025-06-06 | 71 |\n| 2025-06-07 | 70 |\n")
    return ["Calls/2025-06-07.md:1", "Journal/2025-06-07.md:1", "Journal/2025-06-07.md:2", "Log.md:4", "Weight.md:4"]


@pytest.mark.parametrize("query", ["2025-06-07", "June 7", "7 June 2025", "date:2025-06-07", 'date:"June 7th"'])
def test_a_day_is_listed_across_folders(search, day, query):
    assert places(search(query)) == day
    page = search(query, offset=1, limit=2)
    assert (places(page), page["more"]) == (day[1:3], 2)
    assert [f"{hit['path']}:{hit['line']}" for hit in loom_json("search", query)["hits"]] == day


def test_a_date_filter_holds_for_each_line(search, day):
    assert places(search("date:2025-06")) == ["Weight.md:3", *day, "Journal/2025-06-08.md:1"]
    assert places(search("date:2025-06-07..2025-06-08 path:Journal")) == [*day[1:3], "Journal/2025-06-08.md:1"]
    assert places(search("2025-06-07 path:Calls path:Log")) == [day[0], day[3]]
    assert places(search("swam date:2025-06-07")) == [day[1]]
    assert sorted(places(search("swam -date:2025-06-08"))) == [day[1], "Log.md:2"]
    assert search("date:2020-01-01") == {"hits": [], "more": 0}


def test_a_bare_date_also_finds_its_mentions_and_the_terminal_says_how_to_go_on(box, search, day):
    box.write("Bill.md", "Rent.\n\nIt is due on 2025-06-07, or by 2031-01-05.\n")
    assert places(search("2025-06-07")) == [*day, "Bill.md:3"]
    assert places(search("2031-01-05"))[0] == "Bill.md:3"
    assert "And 2 more. --offset 4" in loom("search", "2025-06-07", "--limit", 2, "--offset", 2).out


@pytest.mark.parametrize("name", ["June 2025", "2025-06", "Today", "June 7"])
def test_a_note_that_is_named_like_a_time_is_still_found_first(box, search, day, name):
    box.write(f"{name}.md", "A review.\n")
    box.write(f"{box.vault().now().date()}.md", "Rain.\n")
    assert search(name)["hits"][0] == f"{name}.md:1 A review."
    assert loom_json("search", name)["hits"][0]["path"] == f"{name}.md"


def test_a_withheld_date_does_not_choose_the_year(box, search):
    box.write("Private/Quillon.md", "x")
    box.write("2021-03-01.md", "Soup.\n")
    box.write("Plan.md", "A plan.\n\n- 2023-03-01 as [[Quillon]] says %%loom%%\n")
    assert places(search("March 1")) == ["2021-03-01.md:1"]


def test_a_note_that_is_found_by_meaning_shows_its_nearest_passage(box, search, tmp_path, monkeypatch):
    box.write("Cellar.md", "Shelves.\n# Later\nThe furnace was fixed.\n")
    monkeypatch.setenv("LOOM_EMBED_MODEL", str(write_model(tmp_path / "model")))
    loom_json("index", "--embed")
    assert search("heating")["hits"] == ["Cellar.md:3 (# Later) The furnace was fixed."]
