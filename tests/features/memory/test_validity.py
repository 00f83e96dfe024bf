import pytest

from loom.agent.session import Session
from loom.core.caller import Caller
from loom.features.memory.insights.changes import add_insight
from loom.features.search import tools
from tests.support.command_line import loom, loom_json


@pytest.fixture
def jobs(box):
    """The owner wrote the old fact and a model the new, which is the harder way round."""
    facts = {"subject": "Ann's employer"}
    old = add_insight(box.vault(), Caller.terminal(), "Ann works at Acme", valid_from="2018-01-01", **facts)
    new = add_insight(box.vault(), Caller.model(), "Ann works at Bolt", valid_from="2023-06-01", **facts)
    return old.path, new.path


def found(query):
    return [hit["path"] for hit in loom_json("search", query)["hits"]]


@pytest.mark.parametrize(
    ("when", "first"),
    [("", 1), ("in 2020", 0), ("as of 2020", 0), ("on 2023-05-31", 0), ("on 2023-06-01", 1), ("today", 1)],
)
def test_the_fact_of_the_time_asked_about_comes_first(jobs, when, first):
    assert found(f"Where does Ann work {when}?")[0] == jobs[first]


def test_explain_names_the_signal(jobs):
    signals = [{each["signal"] for each in loom_json("search", "Ann", "--explain", path)["reasons"]} for path in jobs]
    assert [each & {"valid", "lapsed"} for each in signals] == [{"lapsed"}, {"valid"}]


def test_passages_say_the_validity(box, jobs):
    hits = tools.search(Session.of_host(box.vault()), "Ann works")["hits"]
    assert [hit["validity"] for hit in hits] == ["valid from 2023-06-01", "valid from 2018-01-01 until 2023-06-01"]
    assert "(valid from 2018-01-01 until 2023-06-01)" in loom("search", "Acme").out
    quotes = [each["quote"] for each in loom_json("retrieve", "Where did Ann work in 2020?")["citations"]]
    assert "Acme" in quotes[0]
    assert quotes[1] == "valid-from: 2018-01-01\nvalid-until: 2023-06-01"


def test_any_note_can_have_a_validity_and_old_versions_do_not_crowd_out_the_current(box):
    for year in range(1970, 2020):
        box.write(f"Rent {year}.md", f"---\nvalid-from: {year}\nvalid-until: {year + 1}\n---\nThe rent is {year}.")
    box.write("Rent now.md", "---\nvalid-from: March 2020\n---\nThe rent is higher, paid monthly by bank transfer.")
    assert found("rent")[0] == "Rent now.md"


def test_bookkeeping_matches_nothing_and_archived_ranks_lower(box):
    one, other = (add_insight(box.vault(), Caller.terminal(), "Tea", "Green tea").path for _ in range(2))
    assert found("low medium note insight") == []
    assert len(found("[importance:medium]")) == 2
    loom("insights", "update", min(one, other), "--archived")
    assert found("tea") == [max(one, other), min(one, other)]
