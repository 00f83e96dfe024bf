"""Bases against what the Obsidian app computed, and on a real vault. Both need the shared data."""

import json
import time
from datetime import datetime
from urllib.parse import quote

import pytest

from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.features.bases.ops import base
from loom.operation.request import Request
from tests.support.command_line import loom_json, tool
from tests.support.sandbox import SHARED_DATA

RECORDED = SHARED_DATA / "obsidian" / "bases-expressions.json"


def as_yaml(value):
    if isinstance(value, dict):
        link = value["value"]
        return f"[[{link['path']}|{link['display']['value']}]]" if "display" in link else f"[[{link['path']}]]"
    return [*map(as_yaml, value)] if isinstance(value, list) else value


def as_written(link):
    path, label = link["path"], link["display"]
    if path.endswith(".md"):
        return f"[{label}]({quote(path, safe='/%()!')})"
    return (f"[[{path}]]" if label == path.replace("#", " > ") else f"[[{path}|{label}]]") + "]" * path.count("[")


def text_of(file):
    """Write a note that has the recorded properties, tags, links and embeds."""
    properties = {key: as_yaml(value) for key, value in file.get("properties", {}).items()}
    values = [each for value in properties.values() for each in (value if isinstance(value, list) else [value])]
    in_properties = sum(str(each).startswith("[") for each in values)
    links, embeds = file.get("links", []), file.get("embeds", [])
    lines = [*map(as_written, links[in_properties : len(links) - len(embeds)]), *("!" + as_written(e) for e in embeds)]
    lines += [f"#{tag}" for tag in file.get("tags", []) if tag not in properties.get("tags", [])]
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in properties.items())
    return ((f"---\n{front}---\n" if front else "") + "\n".join(lines) + "\n").encode().ljust(file.get("size", 0))


def test_expressions_give_what_obsidian_gave(box, monkeypatch):
    if not RECORDED.exists():
        pytest.skip("the recorded expressions are not here")
    context, cases = json.loads(RECORDED.read_text()).values()
    monkeypatch.setenv("TZ", context["timezone"])
    time.tzset()
    for file in context["files"]:
        box.write(file["path"], text_of(file))
    box.write("Formulas.base", json.dumps({"formulas": context["formulas"]}))
    vault = box.vault(now=lambda: datetime.fromisoformat(context["now"]).astimezone())

    def agrees(case):
        try:
            result = base(Request(vault, Caller.terminal()), "Formulas", expr=case["expression"], this="oracle/row")
        except UsageError as error:
            return isinstance(case["expected"], dict) and case["expected"]["error"] in str(error)
        value = result.json()["value"]
        if "range01" in case.values():
            return 0 <= value < 1
        return json.dumps(value) == json.dumps(case["expected"])

    missed = [case["expression"] for case in cases if not agrees(case)]

    print(f"{len(cases) - len(missed)} of {len(cases)}; missed:", *missed, sep="\n")
    assert len(missed) <= 0.05 * len(cases)


def test_every_view_of_a_real_vault_runs_and_so_does_every_embed(box):
    box.unpack("kepano")
    paths = {}
    for path in loom_json("base")["bases"]:
        for view in loom_json("base", path)["views"]:
            result = loom_json("base", path, "--view", view)
            assert result["problems"] == [], (path, view)
            paths[path.rpartition("/")[2], view] = [row["path"] for row in result["rows"]]
    embedding = [path for path in box.notes_in("") if ".base" in box.read(path) and "![[" in box.read(path)]
    embedded = [each for path in embedding for each in tool("read", path=path)["bases"]]

    assert len(paths) > 70 and len(embedded) > 50
    assert [each for each in embedded if "error" in each or "problems" in each] == []
    assert paths["Books.base", "Books"] == ["References/Out of Control.md", "References/The Machine Stops.md"]
