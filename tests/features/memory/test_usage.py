"""Uses and connections. The expected numbers were worked out with bc."""

import json
import random
import shutil
import sys
from datetime import timedelta

import pytest

from loom.bus import events
from loom.changes import journal
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.features.memory import usage
from loom.features.memory.insights.changes import add_insight
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import call


@pytest.fixture
def clock(box):
    for name in "ABCD":
        box.write(f"{name}.md", f"About the {name * 3} harbour.\n")
    return Clock(box, "2025-03-01T09:00:00+00:00")


def use(clock, *paths, **later):
    clock.now += timedelta(**later)
    usage.record_use(clock.vault, "owner", paths)


def related(clock, path, *options):
    with Index(clock.vault) as index:
        return {each.path: each.strength for each in usage.related(Gate(index, Caller.terminal()), path, *options)}


def everything(clock):
    with Index(clock.vault) as index:
        return usage.statistics(Gate(index, Caller.terminal()), 100)


@pytest.mark.parametrize(("seconds", "expected"), [(0, {"B.md": 0.1}), (300, {"B.md": 0.1}), (300.001, {})])
def test_five_minutes_is_the_edge(clock, seconds, expected):
    use(clock, "A.md")
    use(clock, "B.md", seconds=seconds)
    assert related(clock, "A.md") == expected


def test_a_burst_is_one_meeting_however_long_it_goes_on(clock):
    for _ in range(12):
        use(clock, "A.md", "B.md", seconds=300)
    assert related(clock, "A.md") == {"B.md": 0.1}
    use(clock, "A.md", seconds=301)
    assert related(clock, "A.md")["B.md"] < 0.1
    use(clock, "B.md")
    assert related(clock, "B.md") == {"A.md": pytest.approx(0.12)}


@pytest.mark.parametrize(
    ("repeats", "days", "expected"),
    [(0, 30, 0.0367879), (2, 33, 0.0529746), (4, 0, 0.20736), (25, 0, 9.5396217), (26, 0, 10), (26, -3, 10)],
)
def test_strength_grows_to_its_cap_and_fades_the_same_however_often_it_is_read(clock, repeats, days, expected):
    for _ in range(repeats + 1):
        use(clock, "A.md", "B.md", days=40)
    for _ in range(3):
        clock.now += timedelta(days=days / 3)
        found = related(clock, "A.md")
    assert found == {"B.md": pytest.approx(expected, abs=1e-7)}


def test_the_strongest_come_first_within_the_limit_and_the_minimum(clock):
    use(clock, "A.md", "B.md")
    use(clock, "A.md", "C.md", hours=1)
    use(clock, "A.md", "C.md", "D.md", hours=1)
    assert list(related(clock, "A.md")) == ["C.md", "D.md", "B.md"]
    assert list(related(clock, "A.md", 1)) == ["C.md"]
    assert list(related(clock, "A.md", 10, 0.1)) == ["C.md", "D.md"]
    found = everything(clock)
    assert (found["items"], found["uses"], found["connections"]) == (4, 7, 4)


def test_a_citation_is_a_use_and_a_search_is_not(box, clock, model):
    box.write("A.md", "The harbour is deep.\n"), box.write("B.md", "The harbour is old.\n")
    loom("search", "harbour")
    assert loom_json("memory", "stats")["uses"] == 0
    quotes = [{"path": path, "quote": box.read(path).strip()} for path in ("A.md", "B.md")]
    model.script(call("submit_answer", answer="The harbour is deep and old.", citations=quotes))
    loom("retrieve", "harbour")
    assert [each["path"] for each in loom_json("memory", "related", "A.md")["related"]] == ["B.md"]


def test_folding_bit_by_bit_over_rolls_and_torn_lines_equals_folding_afresh(box, clock, monkeypatch):
    monkeypatch.setattr(events, "ROLL_BYTES", 700)
    chance, odd = random.Random(3), {"id": "x", "ts": "2025-03-01", "actor": "a", "type": "memory.used", "paths": 5}
    for _ in range(120):
        use(clock, f"{chance.choice('ABCD')}.md", seconds=chance.choice([1, 100, 250, 400]))
        if chance.random() < 0.2:
            with (box.root / "events.jsonl").open("a") as log:
                log.write(chance.choice(['{"type": "memory.used", "paths": ["A', json.dumps(odd)]))
        if chance.random() < 0.3:
            everything(clock)
    folded = everything(clock)
    assert folded["uses"] == 120
    assert len(list((box.root / "ops/events").iterdir())) > 10
    shutil.rmtree(clock.vault.cache_folder)
    assert everything(clock) == folded
    (clock.vault.cache_folder / usage.FILE).write_bytes(b"not a database" * 99)
    assert everything(clock) == folded


def test_a_log_that_was_replaced_is_read_again(box, clock):
    use(clock, "A.md", "B.md")
    assert related(clock, "A.md") == {"B.md": 0.1}
    box.write("events.jsonl", box.read("events.jsonl").replace("B.md", "C.md"))
    assert related(clock, "A.md") == {"C.md": 0.1}
    (box.root / "events.jsonl").unlink()
    assert related(clock, "A.md") == {}


def test_processes_that_record_roll_and_fold_at_once_count_each_use_once(box, clock):
    program = """
from loom.bus import events
from loom.features.memory import usage
from loom.core.settings import load_settings
from loom.vault.vault import Vault
events.ROLL_BYTES, vault = 900, Vault(load_settings())
for _ in range(25):
    usage.record_use(vault, "owner", ["A.md", "B.md"])
    usage.query(vault, "SELECT 1")
"""
    running = [box.start("-c", program, command=[sys.executable]) for _ in range(3)]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert everything(clock)["uses"] == 150


def test_history_follows_a_move_and_its_undo(clock):
    use(clock, "A.md", "B.md")
    related(clock, "A.md")
    loom("move", "B.md", "Places/Quay.md")
    assert related(clock, "A.md") == {"Places/Quay.md": 0.1}
    assert related(clock, "Places/Quay.md") == {"A.md": 0.1}
    loom("undo")
    shutil.rmtree(clock.vault.cache_folder)
    assert related(clock, "A.md") == {"B.md": 0.1}


def test_an_insight_keeps_its_history_under_any_name(box, clock):
    insight = add_insight(clock.vault, Caller.terminal(), "The ferry leaves at six")
    use(clock, "A.md", insight.path)
    (box.root / insight.path).rename(box.root / "memory/insights/Ferry.md")
    assert related(clock, "A.md") == {"memory/insights/Ferry.md": 0.1}
    use(clock, "A.md", "memory/insights/Ferry.md", hours=1)
    (box.root / "memory/insights/Ferry.md").rename(box.root / "memory/insights/Boat.md")
    assert related(clock, "A.md") == {"memory/insights/Boat.md": pytest.approx(0.12)}
    assert [each["path"] for each in loom_json("memory", "related", insight.id)["related"]] == ["A.md"]


def test_tools_know_nothing_of_a_private_note(box, clock):
    use(clock, "A.md", "B.md", "C.md")
    box.write("B.md", "---\nloom: private\n---\nHush.\n")
    assert len(loom_json("memory", "related", "A")["related"]) == 2
    assert [each["path"] for each in loom_json("tool", "memory_related", '{"item": "A"}')["related"]] == ["C.md"]
    assert "There is no note" in loom("tool", "memory_related", '{"item": "B"}', status=1).err
    found = loom_json("tool", "memory_stats")["connections"]
    assert (found["items"], found["uses"], found["connections"]) == (2, 2, 1)


def test_a_use_never_fails_a_read_or_writes_in_read_only_mode(box, clock, monkeypatch):
    box.write("ops/Vault.md", "---\nformat: 99\n---\n")
    before = box.snapshot()
    use(clock, "A.md")
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    use(clock, "A.md")
    assert box.snapshot() == before


@pytest.mark.parametrize("strength", ["-1", "nan", "much"])
def test_a_bad_minimum_is_refused(clock, strength):
    assert "use a number" in loom("memory", "related", "A", "--min-strength", strength, status=2).err


def test_a_rename_is_known_by_its_edits_and_not_by_its_summary(box, clock):
    use(clock, "A.md", "B.md")
    journal.commit(clock.vault, Change("owner", "Give B a better name", [Edit.rename("B.md", "Quay.md")]))
    assert related(clock, "A.md") == {"Quay.md": 0.1}


def test_a_rename_is_followed_from_a_stored_event_that_has_only_its_summary(box, clock):
    use(clock, "A.md", "B.md")
    loom("move", "B.md", "Quay.md")
    log = box.read("events.jsonl")
    assert ',"renames":true' in log
    box.write("events.jsonl", log.replace(',"renames":true', ""))
    assert related(clock, "A.md") == {"Quay.md": 0.1}
