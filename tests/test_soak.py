"""A short soak, and proof that each of its checks can fail. `python -m tests.bench.soak` makes the long one."""

import sys
from dataclasses import replace

import pytest

from tests.bench.soak import checks
from tests.bench.soak.items import CHECKED, KINDS
from tests.bench.soak.run import TROUBLES, Soak
from tests.bench.soak.workers import ROLES
from tests.bench.soak.world import PRIVATE_WORD, World

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc and sets other processes' limits")


def test_nothing_is_lost_doubled_changed_or_leaked_and_each_such_fault_would_show(tmp_path):
    with World(tmp_path / "soak") as world:
        soak = Soak(world, seconds=8, count=40, seed=1)
        seen = soak.run()
    assert checks.faults_in(seen) == {}
    assert set(seen.items.values()) == set(KINDS) and set(soak.troubles) == set(TROUBLES)
    assert set(world.workers.kills) == set(ROLES) and soak.owner.edits
    assert {service for service, *_ in seen.requests} >= {"chat", "slack", "model"}
    for check, damage in damages(seen):
        assert list(checks.faults_in(replace(seen, **damage))) == [check], list(damage)


def damages(seen):
    """What a faulty Loom might have left, and the one check that must object."""
    files, token = seen.files, seen.secrets["slack"]
    thought = next(path for path in files.keys() - seen.wrote.keys() if path.startswith("inbox/") and "Thought" in path)
    plans = next(path for path in seen.wrote if CHECKED.encode() in files[path])
    reminder = next(text for text in seen.messages if "Reminder" in text)
    yield "lost", {"files": {path: data for path, data in files.items() if path != thought}}
    yield "lost", {"files": files | {thought: files[thought].replace(b"01234", b"668")}}
    yield "lost", {"messages": [text for text in seen.messages if text != reminder]}
    yield "lost", {"messages": [text for text in seen.messages if text != "Saved."]}
    yield "doubled", {"files": files | {"inbox/Again.md": files[thought]}}
    yield "doubled", {"files": files | {plans: files[plans].replace(CHECKED.encode(), CHECKED.encode() * 2)}}
    yield "doubled", {"messages": seen.messages + [reminder] * (seen.cut_off_sends + 1)}
    card = next(mark for mark, kind in seen.items.items() if kind == "card")
    yield "doubled", {"posts": [*seen.posts, card, card]}
    yield "changed", {"files": files | {"From Windows.md": files["From Windows.md"].replace(b"\r\n", b"\n")}}
    yield "changed", {"files": {path: data for path, data in files.items() if path != "Keys/Diary.md"}}
    yield "leaked", {"requests": [("model", f"A {PRIVATE_WORD.title()} note", "")]}
    yield "leaked", {"requests": [("slack", token, "")]}
    yield "leaked", {"requests": [("chat", "", f"Authorization: {token}")]}
    yield "leaked", {"files": files | {"events.jsonl": token.encode()}}
    yield "leaked", {"output": {"loop": [token]}}
    yield "grew", {"memory": {"tasks": [(second, 50 + second / 10) for second in range(300)]}}
    yield "crashed", {"deaths": {"loop": 1}}


def test_memory_that_settles_or_has_a_peak_is_flat():
    settles = [(second, min(30 + second, 80) + 100 * (second == 290)) for second in range(300)]
    assert checks.levels(settles) == (80, 80)
    assert checks.levels(settles[:60]) is None
