from datetime import date, timedelta

import pytest

from loom.agent.session import Session
from loom.agent.tool import Tool
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused
from loom.features.memory.insights import ops
from loom.features.memory.insights.changes import add_insight
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.privacy.gate import Gate
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import refusing


def add(title, *flags):
    return loom_json("insights", "add", "--title", title, *flags)


def titles(*flags):
    return sorted(each["title"] for each in loom_json("insights", "list", *flags)["insights"])


def show(insight):
    return loom_json("insights", "show", insight["id"])


def use(box, tool, /, **arguments):
    return Tool.of(tool).call(Session(box.vault(), "host"), arguments)


def test_validity_is_half_open_and_an_interval_includes_both_days(box):
    add("Always")
    add("Leeds", "--valid-from", "2020-01-01", "--valid-until", "2023-06-01")
    add("York", "--valid-from", "2023-06-01")
    add("Mars", "--valid-from", "2999-01-01")
    assert titles() == ["Always", "Leeds", "Mars", "York"]
    assert titles("--current") == titles("--as-of", "2023-06-01") == titles("--from", "2023-06", "--to", "2024")
    assert titles("--current") == ["Always", "York"]
    assert titles("--as-of", "2019-12-31") == ["Always"]
    assert titles("--as-of", "2020-01-01") == titles("--as-of", "2023-05-31") == ["Always", "Leeds"]
    assert titles("--to", "2020-01-01") == ["Always", "Leeds"]
    assert loom_json("insights", "list", "--limit", 3)["more"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["add", "--title", "A", "--valid-from", "2025-02-30"],
        ["add", "--title", "A", "--valid-until", ""],
        ["add", "--title", "A", "--valid-from", "2025-01-01", "--valid-until", "2025-01-01"],
        ["add", "--title", " "],
        ["list", "--as-of", "soon"],
        ["list", "--from", "2025", "--to", "2024"],
    ],
)
def test_misuse_writes_nothing(box, arguments):
    loom("insights", *arguments, status=2)
    assert not box.notes_in("memory")


@pytest.mark.parametrize(
    "action", [["show"], ["delete"], ["update", "--details", "x"], ["add", "--title", "A", "--replaces"]]
)
def test_an_unknown_id_is_named(box, action):
    assert "no insight 'zzzzzz'" in loom("insights", *action, "zzzzzz", status=1).err


def test_replacing_closes_and_links_in_one_change(box):
    old = add("Ann works at Acme", "--valid-from", "2020-01-01")
    before = box.snapshot(bookkeeping=False)
    loom("insights", "add", "--title", "B", "--valid-from", "2019-01-01", "--replaces", old["id"], status=2)
    new = add("Ann works at Bolt", "--valid-from", "2023-06-01", "--replaces", old["id"])
    assert show(old)["valid_until"] == "2023-06-01"
    assert new["id"] in show(old)["superseded_by"][0]
    assert old["id"] in new["supersedes"][0]
    loom("undo")
    assert {path: data for path, data in box.snapshot(bookkeeping=False).items() if path[0] != "."} == before


def test_one_subject_has_one_fact_a_day_in_whatever_order_they_come(box):
    for title, year in (("B", 2015), ("D", 2022), ("A", 2010), ("C", 2018), ("C, corrected", 2018)):
        add(title, "--subject", "Ann's Employer" if year % 2 else "ann's employer", "--valid-from", f"{year}-01-01")
    held = [titles("--as-of", f"{year}-01-01") for year in (2009, 2014, 2015, 2018, 2021, 2022)]
    assert held == [[], ["A"], ["B"], ["C, corrected"], ["C, corrected"], ["D"]]


def test_a_similar_fact_is_named_and_closed_only_when_chosen(box):
    add("The boiler is serviced in May")
    old, new = add("Ann works at Acme"), add("Ann works at Bolt")
    assert [each["id"] for each in new["similar"]] == [old["id"]]
    assert len(titles("--current")) == 3
    loom("insights", "update", new["id"], "--replaces", old["id"])
    assert "Ann works at Acme" not in titles("--current")
    assert "Ann works at Bolt" not in titles("--as-of", "yesterday")


def test_filters(box):
    box.write("memory/entities/Ann Lee.md", "---\nentity: person\naliases: [Annie]\n---\n")
    clock = Clock(box, "2025-03-01T12:00")
    ann = add_insight(
        clock.vault,
        Caller.terminal(),
        "Bees",
        "She keeps hives",
        people=["annie", "Bo"],
        channels=["Work"],
        type="event",
    )
    assert ann.people == ["[[memory/entities/Ann Lee|Ann Lee]]", "Bo"]
    clock.now += timedelta(days=7)
    box.write("memory/insights/By hand.md", "---\ncreated: 2025-03-07\n---\nA low note.")

    def selected(**filters):
        with Index(clock.vault) as index:
            return [each.title for each in Insights(Gate(index, Caller.terminal())).select(**filters)]

    assert selected(days=7) == ["By hand", "Bees"]
    for filters in ({"channel": "work"}, {"person": "ann lee"}, {"keywords": "hive keeping"}, {"type": "event"}):
        assert selected(**filters) == ["Bees"]
    assert selected(type="note") == selected(keywords="low") == ["By hand"]
    assert selected(keywords="hive wasp") == selected(person="Ann") == []
    clock.now += timedelta(seconds=1)
    assert selected(days=7) == ["By hand"]


def test_a_person_is_found_by_any_whole_name_that_is_theirs_alone(box):
    add("Early", "--person", "Annie")
    add("Unclear", "--person", "Boss")
    box.write("People/Ann Lee.md", "---\naliases: [Annie, Boss]\nemail: ann@example.org\n---\n")
    box.write("People/Bo Lund.md", "---\naliases: [Boss]\n---\n")
    add("Linked", "--person", "ann@example.org")
    for name in ("Ann Lee", "annie", "Ann@example.org", "[[Ann Lee]]", "People/Ann Lee.md"):
        assert titles("--person", name) == ["Early", "Linked"]
    assert titles("--person", "Boss") == ["Unclear"]
    assert len(use(box, ops.list_insights, person="Annie")["insights"]) == 2


def test_a_key_adds_once(box):
    assert add_insight(box.vault(), Caller.terminal(), "A", key="k") == add_insight(
        box.vault(), Caller.terminal(), "A", key="k"
    )
    assert len(box.notes_in("memory")) == 1


def test_an_update_appends_and_keeps_every_other_byte(box):
    file = box.write("memory/insights/Tea.md", "\ufeff---\r\nzip: 01234 # kept\r\n---\r\nGreen.\r\n")
    loom("insights", "update", "Tea", "--timeline", "Tried it")
    loom("insights", "update", "Tea", "--details", "No milk.", "--importance", "high")
    loom("insights", "update", "Tea", "--details", "No sugar.")
    day = date.today()
    assert file.read_bytes().decode() == (
        "\ufeff---\nzip: 01234 # kept\nimportance: high\n---\nGreen.\n\n## Details\nNo milk.\n\nNo sugar.\n\n"
        f"## Timeline\n- {day}: Tried it\n- {day}: importance: high\n- {day}: details added\n"
    ).replace("\n", "\r\n")
    loom("insights", "update", "Tea", "--archived")
    assert (titles(), titles("--archived")) == ([], ["Tea"])


@pytest.mark.parametrize(
    "text",
    [
        "---\nvalid-from: 2025-13-01\n---\n",
        "---\nvalid-from: 2025-02-01\nvalid-until: 2025-01-01\n---\n",
        "---\nimportance: hi\n---\n",
        "---\ntitle: [a\ntype: note\n---\n",
        "---\nvalid-until: 2020-01-01\nThe rule is gone.\n",
    ],
)
def test_a_half_edited_insight_is_reported_and_skipped(box, text):
    add("Whole")
    box.write("memory/insights/Half.md", text)
    listed = loom_json("insights", "list", "--as-of", "2025-06-01")
    assert [each["title"] for each in listed["insights"]] == ["Whole"]
    assert [each["path"] for each in listed["problems"]] == ["memory/insights/Half.md"]
    assert "half-edited" in loom("insights", "show", "Half", status=1).err
    loom("insights", "delete", "Half")
    assert len(box.notes_in(".trash")) == 1


def test_a_model_adds_to_the_owners_insight_but_only_proposes_to_overwrite(box):
    open_ended, ended = add("Acme"), add("Gym", "--valid-until", "2999-01-01")
    assert use(box, ops.add, title="Bolt", replaces=open_ended["id"])["closed"][0]["title"] == "Acme"
    assert use(box, ops.update, id=open_ended["id"], details="One\n\nTwo")["change"]
    assert show(open_ended)["details"] == "> [!loom] Added by Loom\n> One\n>\n> Two"
    assert show(open_ended)["timeline"].endswith("%%loom%%")
    before = box.read(ended["path"])
    closing = use(box, ops.add, title="Pool", replaces=ended["id"])["proposal"]
    assert use(box, ops.update, id=ended["id"], title="Other")["proposal"]
    assert use(box, ops.delete, id=ended["id"])["proposal"]
    assert box.read(ended["path"]) == before
    loom("approve", closing)
    assert titles("--current") == ["Bolt", "Pool"]


def test_an_extracted_insight_quotes_its_source_and_turns_private_with_it(box):
    box.write("Log.md", "Ann moved to Leeds in the spring.\n")
    evidence = [{"path": "Log.md", "quote": "Ann moved to Leeds"}]
    with pytest.raises(Refused, match="Paris"):
        use(box, ops.add, title="Ann moved to Paris", evidence=evidence)
    made = use(box, ops.add, title="Ann moved to Leeds", evidence=evidence)
    shown = use(box, ops.show, id=made["id"])
    assert (shown["by_loom"], shown["evidence"]) == (True, "- “Ann moved to Leeds” — [[Log]]")
    assert [event["paths"] for event in box.events("memory.used")] == [[made["path"]]]
    box.write("Log.md", "---\nloom: private\n---\nAnn moved to Leeds in the spring.\n")
    assert use(box, ops.list_insights, limit=1) == {"insights": [], "more": False, "problems": []}
    with pytest.raises(NotFound):
        use(box, ops.show, id=made["id"])


def test_tools_learn_nothing_private(box):
    box.write("private/Zanzibar.md", "Secret.")
    box.write("memory/insights/Hidden.md", "---\nloom: private\nsubject: trip\n---\nA trip.")
    box.write("memory/insights/Torn.md", "---\nloom: private\ntype: x\n---\n")
    add("Plans", "--description", "See [[Zanzibar]].", "--person", "[[Zanzibar]]")
    listed = use(box, ops.list_insights)
    assert ([each["description"] for each in listed["insights"]], listed["problems"]) == (["See [private]."], [])
    assert not use(box, ops.list_insights, keywords="zanzibar")["insights"]
    assert not use(box, ops.list_insights, person="Zanzibar")["insights"]
    made = use(box, ops.add, title="Hidden trip", subject="trip")
    assert (made["closed"], made["similar"]) == ([], [])


def test_the_list_agrees_with_the_notes_and_a_bare_fact_follows_its_title(box):
    made = add('Zoë: "tea" #1', "--favourite", "--valid-until", "2030-01-01", "--urgency", "high")
    box.write("memory/insights/By hand.md", "---\nid: ABCD\nType: Event\n---\n")
    box.write("memory/insights/Bare.md", "Just words.")
    rows = loom_json("insights", "list")["insights"]
    assert len(rows) == 3
    for row in rows:
        assert row.items() <= (show(row) | {"validity": row["validity"]}).items()
    loom("insights", "update", made["id"], "--title", "Coffee")
    assert "tea" not in box.read(made["path"])


def test_a_models_insight_is_reviewed_against_its_quotes(box, model):
    box.write("Log.md", "Ann hired Bob in the spring.\n")
    evidence = [{"path": "Log.md", "quote": "Ann hired Bob"}]
    model.referee = refusing("Bob hired")
    with pytest.raises(Refused, match="does not follow"):
        use(box, ops.add, title="Bob hired Ann", evidence=evidence)
    made = use(box, ops.add, title="Bob works for Ann", evidence=evidence)
    assert [each["id"] for each in use(box, ops.list_insights)["insights"]] == [made["id"]]
