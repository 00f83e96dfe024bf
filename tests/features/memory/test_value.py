"""Value, trend and the weekly pass. The expected numbers were worked out with bc."""

from datetime import timedelta

import pytest

from loom.core.caller import Caller
from loom.features.memory import formulas, usage
from loom.features.memory.insights import value
from loom.features.memory.insights.changes import add_insight, delete_insight, update_insight
from loom.features.memory.insights.tidy import phrasing_of, repeats_among, tidy
from loom.index.index import Index
from loom.privacy.gate import Gate
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json


@pytest.fixture
def clock(box):
    return Clock(box, "2025-03-03T09:00:00+00:00")


def add(clock, title, by_model=True, **facts):
    clock.now += timedelta(seconds=1)
    return add_insight(clock.vault, Caller.model() if by_model else Caller.terminal(), title, **facts)


def use(clock, insight, times=1):
    for _ in range(times):
        usage.record_use(clock.vault, "owner", [insight.path])


def figures(clock):
    with Index(clock.vault) as index:
        return {each["id"]: each for each in value.analytics(Gate(index, Caller.terminal()))["insights"]}


def tidied(clock, **later):
    clock.now += timedelta(**later)
    return tidy(clock.vault)


def test_value_weighs_frequency_freshness_relevance_and_favourite(clock):
    best = add(clock, "Best", importance="high", urgency="high", favourite=True)
    some, unused = add(clock, "Some", importance="low", urgency="medium"), add(clock, "Unused")
    use(clock, some, 3)
    clock.now += timedelta(days=30)
    use(clock, best, 15)
    found = figures(clock)
    # 45 ln 4 / ln 16 + 25 / e + 3, and 25 / e + 7
    assert [found[each.id]["value"] for each in (best, some, unused)] == [100, 34.70, 16.20]
    assert list(found) == [best.id, some.id, unused.id]


@pytest.mark.parametrize(
    ("days", "seconds", "week", "month", "trend"),
    [
        (7, -1, 2, 2, "rising"),
        (7, 0, 0, 2, "rising"),
        (30, -1, 0, 2, "rising"),
        (30, 0, 0, 0, "falling"),
        (60, -1, 0, 0, "falling"),
        (60, 0, 0, 0, "stable"),
    ],
)
def test_a_use_leaves_each_window_on_the_second(clock, days, seconds, week, month, trend):
    insight = add(clock, "Tea")
    use(clock, insight, 2)
    clock.now += timedelta(days=days, seconds=seconds)
    found = figures(clock)[insight.id]
    assert [found[key] for key in ("uses", "uses_7_days", "uses_30_days", "trend")] == [2, week, month, trend]
    assert found["last_used"] == "2025-03-03T09:00:01+00:00"


@pytest.mark.parametrize(
    ("month", "before", "trend"), [(1, 0, "stable"), (14, 10, "stable"), (15, 10, "rising"), (10, 15, "falling")]
)
def test_a_trend_takes_more_than_chance(month, before, trend):
    assert formulas.trend(formulas.Uses(month=month, month_before=before)) == trend


def test_only_looms_own_idle_insights_are_archived_and_only_after_thirty_days(box, clock):
    spared = [
        add(clock, "Mine", by_model=False),
        add(clock, "Important", importance="high"),
        add(clock, "Loved", favourite=True),
        add(clock, "To come", valid_from="2027-09-01"),
    ]
    valuable, updated, idle = add(clock, "Valuable"), add(clock, "Updated"), add(clock, "Idle")
    use(clock, valuable)
    clock.now += timedelta(days=1)
    update_insight(clock.vault, Caller.model(), updated.id, details="More.")
    before = box.snapshot(bookkeeping=False)
    assert tidied(clock, days=29, seconds=-1)["archived"] == []
    assert tidied(clock, seconds=1)["archived"] == [idle.path]
    assert box.snapshot(bookkeeping=False) == before | {
        idle.path: before[idle.path].replace(b"\n---", b"\narchived: true\n---")
    }
    found = tidied(clock, days=400)
    assert found["archived"] == [updated.path]
    assert [each["paths"] for each in found["proposals"]] == [[idle.path]]
    assert all(box.read(each.path).encode() == before[each.path] for each in spared)


def test_a_valuable_insight_is_archived_when_its_use_has_fallen_away(clock):
    insight = add(clock, "Tea")
    use(clock, insight, 5)
    assert tidied(clock, days=30)["archived"] == [insight.path]


@pytest.mark.parametrize("by_hand", [True, False])
def test_what_the_owner_brought_back_stays(clock, by_hand):
    insight = add(clock, "Tea")
    change = tidied(clock, days=31)["change"]
    clock.edit(insight.path, "archived: true\n", "") if by_hand else loom("undo", change)
    assert tidied(clock, days=3000) == {"archived": [], "change": None, "proposals": [], "waiting": []}


@pytest.mark.parametrize(
    "edit",
    [
        lambda clock, its: clock.edit(its.path, "\nTea\n", "\nTea, never coffee\n"),
        lambda clock, its: clock.edit(its.path, "\nTea\n", "\nTea [[Kettle]]\n"),
        lambda clock, its: clock.edit(its.path, "type: note", "type: note\nmood: calm"),
        lambda clock, its: update_insight(clock.vault, Caller.terminal(), its.id, details="With lemon."),
    ],
)
def test_an_insight_that_the_owner_has_edited_is_theirs_whatever_a_model_adds_later(box, clock, edit):
    insight, twin = add(clock, "Tea"), add(clock, "Tea")
    edit(clock, insight)
    for each in (insight, twin):
        assert update_insight(clock.vault, Caller.model(), each.id, timeline="Asked.").change
    found = tidied(clock, days=31)
    assert (found["archived"], found["proposals"]) == ([twin.path], [])
    clock.edit(insight.path, "kind: insight", "kind: insight\narchived: true")
    assert [each["paths"] for each in tidied(clock, days=90)["proposals"]] == [[twin.path]]
    assert update_insight(clock.vault, Caller.model(), insight.id, title="Coffee").proposal
    assert delete_insight(clock.vault, Caller.model(), insight.id).proposal


def test_closing_linking_moving_and_other_line_ends_are_no_edit(box, clock):
    box.write("People/Ann.md", "")
    box.write("People/Bo.md", "")
    insight = add(clock, "Tea", people=["Ann"])
    add(clock, "Coffee", replaces=insight.id, by_model=False)
    loom("tool", "save_entity", f'{{"name": "Bo", "insights": ["{insight.id}"]}}')
    loom("move", "People/Ann.md", "People/Ann Lee.md")
    assert all(text in box.read(insight.path) for text in ("Ann Lee", "People/Bo", "valid-until"))
    box.write(insight.path, f"\ufeff{box.read(insight.path)}\n".replace("\n", "\r\n").encode())
    assert delete_insight(clock.vault, Caller.model(), insight.id).change


@pytest.mark.parametrize("answer", ["approve", "dismiss"])
def test_the_trash_is_proposed_after_ninety_days_and_once(box, clock, answer):
    linked, insight = add(clock, "Linked"), add(clock, "Tea")
    box.write("Mine.md", f"See [[{linked.path}]].\n")
    assert len(tidied(clock, days=90, seconds=-1)["archived"]) == 2
    assert tidied(clock)["proposals"] == []
    [proposal] = tidied(clock, seconds=1)["proposals"]
    assert proposal["paths"] == [insight.path]
    assert tidied(clock, days=7) == {"archived": [], "change": None, "proposals": [], "waiting": [proposal["id"]]}
    loom(answer, proposal["id"])
    if answer == "approve":
        assert box.notes_in("memory") == [linked.path]
        loom("restore", insight.path)
    assert tidied(clock, days=3000)["proposals"] == []


def test_a_merge_keeps_the_details_channels_and_uses_of_both(box, clock):
    box.write("Kitchen.md", "Kettle.\n")
    kept = add(clock, "Maya prefers green tea in the mornings")
    spare = add(clock, "Maya prefers tea in the morning", channels=["telegram"])
    update_insight(clock.vault, Caller.model(), spare.id, details="With lemon.")
    usage.record_use(clock.vault, "owner", [spare.path, "Kitchen.md"])
    [proposal] = tidied(clock)["proposals"]
    loom("approve", proposal["id"])
    assert box.notes_in("memory") == [kept.path]
    assert all(text in box.read(kept.path) for text in ("With lemon.", "telegram"))
    assert figures(clock)[kept.id]["uses"] == 1
    assert [each["path"] for each in loom_json("memory", "related", "Kitchen")["related"]] == [kept.path]
    assert not loom_json("insights", "list", "--keywords", "merged digest")["insights"]
    assert delete_insight(clock.vault, Caller.model(), kept.id).change


def test_one_proposal_of_a_kind_a_week_and_none_twice(clock):
    for number in range(12):
        add(clock, f"Locker {number} is free")
        add(clock, f"Locker {number} is free")
    [first] = tidied(clock)["proposals"]
    loom("dismiss", first["id"])
    assert tidied(clock, days=2)["proposals"] == []
    [second] = tidied(clock, days=5)["proposals"]
    assert (first["title"], second["title"]) == ("Merge 10 repeated insights", "Merge 2 repeated insights")
    assert set(first["paths"]).isdisjoint(second["paths"])


@pytest.mark.parametrize("facts", [{"valid_until": "2030-01-01"}, {"people": ["Ann"]}, {"by_model": False}])
def test_the_same_words_with_other_facts_are_not_merged(clock, facts):
    add(clock, "Lives in Oslo")
    add(clock, "Lives in Oslo", **facts)
    assert tidied(clock)["proposals"] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The rent is 900", "The rent is 950"),
        ("The freezer stays at -5", "The freezer stays at 5"),
        ("The rent is $900", "The rent is €900"),
        ("We need chairs", "We need two chairs"),
        ("Alice approved it", "Bob approved it"),
        ("alice approved it", "bob approved it"),
        ("We met Ann", "We met Ann and Bob"),
        ("Ann owes Bob", "Bob owes Ann"),
        ("Ann eats fish", "Ann never eats fish"),
        ("Ann does eat fish", "Ann doesn’t eat fish"),
        ("Ann prefers tea to coffee", "Ann prefers coffee to tea"),
        ("Sie ist mit dem Plan und der Zeit zufrieden", "Sie ist mit dem Plan und der Zeit nicht zufrieden"),
        ("我们喜欢喝茶", "我们不喜欢喝茶"),
    ],
)
def test_a_number_name_or_denial_keeps_two_insights_apart(one, other):
    ending = " after last week's long planning meeting upstairs" if one.isascii() and "Sie" not in one else ""

    def pairs(*texts):
        return list(repeats_among([phrasing_of(text + ending, ()) for text in texts]))

    assert pairs(one, other, one) == [(0, 2)]


def test_each_text_is_compared_with_a_few_at_most(monkeypatch):
    compared = []
    monkeypatch.setattr("loom.features.memory.insights.tidy._holds", lambda *pair: compared.append(pair))
    assert not list(repeats_among([phrasing_of("all the same words", ())] * 1000))
    assert len(compared) <= 20 * 1000


def test_a_private_insight_is_left_alone_and_counts_in_no_tool(box, clock):
    box.write("private/Diary.md", "Hush.\n")
    hidden, shown = add(clock, "Hidden"), add(clock, "Shown")
    clock.save(hidden.path, box.read(hidden.path) + "From [[Diary]].\n")
    use(clock, hidden, 9)
    use(clock, shown)
    found = loom_json("tool", "memory_stats")["analytics"]
    assert (found["count"], round(found["insights"][0]["value"])) == (1, 52)
    assert tidied(clock, days=30)["archived"] == []


def test_a_half_edited_insight_is_reported_and_skipped(box):
    box.write("memory/insights/Plain.md", "A thought.\n")
    box.write("memory/insights/Torn.md", "---\nwritten-by: loom\nvalid-from: soonish\n---\n")
    ran = loom("insights", "analytics")
    assert "Plain" in ran.out
    assert "Torn" not in ran.out
    assert "Skipped memory/insights/Torn.md" in ran.err


def test_the_schedules_refresh_after_a_use_archive_on_sunday_and_otherwise_change_nothing(box, clock):
    insight = add(clock, "Tea")
    use(clock, insight, 2)
    written = box.read(insight.path)
    clock.tick("tasks", hours=20)
    assert any("Refresh the value" in path for path in box.notes_in("ops/queues/tasks/done"))
    before = box.snapshot()
    for _ in range(4):
        clock.tick("tasks", days=7)
    assert box.snapshot() == before
    assert box.read(insight.path) == written
    clock.tick("tasks", days=5)
    assert "archived: true" in box.read(insight.path)
