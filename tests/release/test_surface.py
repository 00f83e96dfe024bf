"""Later versions offer all that this release does. They may add to it."""

import pytest

from loom.agent import tool as catalogue
from loom.core.settings import Settings
from loom.doors.commands import tree
from tests.release import connected, observed, offered, results, snapshot
from tests.support.switches import SWITCHES

ADVICE = "Keep the old form working. If it was never released, run: pytest tests/release/record_surface.py"
PROMISED = {
    "find": set(),
    "find > words": {"string", "required"},
    "find > by": {"=day", "=week"},
    "find > at": {"object"},
}


@pytest.mark.parametrize("part", offered.PARTS)
def test_nothing_is_taken_away(part):
    assert snapshot.breaks(snapshot.read(part.__name__), part()) == [], ADVICE


@pytest.mark.parametrize("part", observed.PARTS)
def test_nothing_is_missing_from_what_comes_back(part, box, monkeypatch):
    assert snapshot.breaks(snapshot.read(part), observed.facts(part, box, monkeypatch)) == [], ADVICE


def test_every_tool_has_a_recorded_call():
    tools = {name for name in offered.tools() if " > " not in name}
    assert tools - snapshot.called("results") == set(results.NOT_CALLED), "Call it in results.py, and record it."


def test_every_route_has_a_recorded_call():
    routes = {name for name in offered.routes() if " > " not in name}
    assert routes - snapshot.called("responses") == set(), "Call it in responses.py, and record it."


def test_every_command_has_a_recorded_call():
    commands = [f"{name} " for name in offered.commands() if " > " not in name]
    lines = [f"{line} " for part in ("json", "json-model", "json-accounts") for line in snapshot.called(part)]
    left = {command.strip() for command in commands if not any(line.startswith(command) for line in lines)}
    assert left == set(connected.NOT_CALLED), "Call it in reported.py or connected.py, and record it."


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        ({"find > words": {"string"}, "find > by": {"=day", "=week", "=year"}, "find > limit": {"integer"}}, []),
        ({"list": set(), "list > folder": {"string", "required"}}, []),
        ({"find > near": {"object"}, "find > near.path": {"string", "required"}}, []),
        ({"find > words": {"array", "required"}}, ["find > words has lost string"]),
        ({"find > by": {"=day"}}, ["find > by has lost =week"]),
        ({"find > at": {"object", "required"}}, ["find > at is newly required"]),
        ({"find > at.path": {"string", "required"}}, ["find > at.path is newly required"]),
        ({"find > <2>": {"string", "required"}}, ["find > <2> is newly required"]),
    ],
)
def test_only_additions_pass(changed, found):
    assert snapshot.breaks(PROMISED, PROMISED | changed) == found


def test_a_real_removal_is_found(monkeypatch):
    monkeypatch.delitem(tree().actions, "kanban")
    assert "loom kanban is gone" in snapshot.breaks(snapshot.read("commands"), offered.commands())


def test_a_real_change_to_a_tool_is_found(monkeypatch):
    every = catalogue.for_hosts(Settings(dict.fromkeys(SWITCHES, "1")))

    def search(session, query: int, folder: str):
        """Search."""

    monkeypatch.setattr(catalogue, "for_hosts", lambda settings: every | {"search": catalogue.Tool(search)})
    assert sorted(snapshot.breaks(snapshot.read("tools"), offered.tools())) == [
        "search > folder is newly required",
        "search > limit is gone",
        "search > offset is gone",
        "search > query has lost string",
    ]


def test_a_skill_that_gains_a_hosts_tool_is_found(monkeypatch):
    every = catalogue.for_hosts(Settings(dict.fromkeys(SWITCHES, "1")))
    for_skills = catalogue.for_skills
    monkeypatch.setattr(catalogue, "for_skills", lambda settings: for_skills(settings) | {"graft": every["graft"]})
    assert snapshot.breaks(snapshot.read("powers"), offered.powers()) == ["graft > skills has lost withheld"]
