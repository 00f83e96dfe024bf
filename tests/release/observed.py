"""The parts of the snapshot that come from using Loom, each on a fresh copy of the checked-in vault."""

import re

from tests.release import connected, frozen, reported, responses, results, slash_commands
from tests.release.reported import result_of


def doctors_rows(box, monkeypatch):
    return {check["feature"]: set() for check in result_of("doctor", status=None)["checks"]}


def task_kinds(box, monkeypatch):
    """A task of an unknown kind fails with a list of the known ones."""
    result_of("queue retry [Odd job]")
    result_of("tasks")
    (failed,) = box.root.glob("ops/queues/tasks/failed/Odd job*")
    listed = re.findall(r"Use one of: ([\w\s,-]+)\.", failed.read_text())[-1]
    return {kind.strip(): set() for kind in listed.split(",")}


PARTS = {
    "json": lambda box, monkeypatch: reported.json_fields(),
    "json-model": connected.with_a_model,
    "json-accounts": connected.with_accounts,
    "results": results.of_tools,
    "responses": responses.of_routes,
    "chat": slash_commands.of_chat,
    "repl": slash_commands.of_the_repl,
    "doctor": doctors_rows,
    "task-kinds": task_kinds,
}


def facts(part, box, monkeypatch):
    with frozen.opened(box, monkeypatch):
        return PARTS[part](box, monkeypatch)
