"""A feature is one folder: it can be added or removed alone, and it imports only what it declares."""

import ast
import json
import re
import shutil
from collections import Counter
from graphlib import TopologicalSorter

import grimp
import httpx
import pytest

from loom.core import registry
from loom.core.parameters import parameters_of
from loom.doors.commands import find, tree
from loom.doors.completion import flags_of
from loom.shipped import shipped
from tests.doors.test_mcp import connected
from tests.support.command_line import exit_status, on_terminal
from tests.support.sandbox import CHECKOUT

EXAMPLE = re.findall(
    r"(?s)```python\n# (loom/features/words/\S+)\n(.*?)```", (CHECKOUT / "docs/architecture.md").read_text()
)
FEATURES = [feature for feature in registry.features() if feature.package.startswith("loom.features.")]
SOURCES = {file: ast.parse(file.read_text()) for file in (CHECKOUT / "loom").rglob("*.py")}


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A copy of Loom's source, which every process that the test starts will run."""
    shutil.copytree(CHECKOUT / "loom", tmp_path / "copy/loom")
    for name in ("skills", "deploy"):
        (tmp_path / "copy" / name).symlink_to(CHECKOUT / name)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "copy"


def edit_names(copy, old, new):
    file = copy / "loom/features/__init__.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def words(box, copy, monkeypatch):
    (copy / "loom/features/words").mkdir()
    for path, source in EXAMPLE:
        (copy / path).write_text(source)
    edit_names(copy, "NAMES = (", 'NAMES = ("words",')
    monkeypatch.setenv("LOOM_WORDS", "1")
    box.write("Old boiler.md", "It is in the loft.\n")
    box.write("Private/Diary.md", "Three secret words\n")


COUNTED = {"path": "Old boiler.md", "words": 5}


def test_a_new_feature_is_in_the_shell_the_help_and_the_doctor(box, words, monkeypatch):
    assert box.json("words", "Old", "boiler") == COUNTED
    assert box.run("words", "Diary", "--shortest", "6").stdout == "Private/Diary.md has 1 words.\n"
    assert "from 1" in box.run("words", "Diary", "--shortest", "0", status=2).stderr
    assert re.search(r"Tend .*words", box.run("--help").stdout)
    assert all(text in box.run("help", "words").stdout for text in ("Count the words in a note.", "Leave out shorter"))
    assert "--shortest" in box.run("completion", "--after", "--", "words").stdout
    assert "Words can be counted." in box.run("doctor", "--json", status=None).stdout

    monkeypatch.delenv("LOOM_WORDS")
    assert "LOOM_WORDS=1" in box.run("words", "Diary", status=1).stderr
    assert "LOOM_WORDS=1" in box.tool("count_words", note="Diary", status=2)["error"]
    box.run("setup", "--yes", "--set", "LOOM_WORDS=1")
    assert box.json("words", "Old boiler") == COUNTED


def test_a_new_feature_is_a_tool_and_a_route_that_see_no_private_note(box, words):
    assert box.tool("count_words", note="Old boiler") == COUNTED
    with connected() as host:
        assert host.use("count_words", note="Old boiler") == COUNTED
        assert "no note" in host.refusal("count_words", note="Diary")
    url, token = box.json("start", "--port", "0")["url"], box.json("serve", "token")["token"]
    try:
        with httpx.Client(base_url=f"{url}/api", headers={"Authorization": f"Bearer {token}"}, timeout=90) as api:
            assert api.get("/words", params={"note": "Old boiler"}).json() == COUNTED
            assert api.get("/words", params={"note": "Diary"}).status_code == 404
            assert api.get("/words", params={"note": "Old boiler", "shortest": 0}).status_code == 400
    finally:
        box.run("stop")


def test_a_new_feature_is_a_slash_command_a_task_and_upkeep(box, phone, words):
    repl = on_terminal()
    repl.expect_exact("\x1b[?2004h")
    repl.send("/words Diary\r")
    repl.expect_exact("has 3 words.")
    repl.expect_exact("\x1b[?2004h")
    repl.send("/exit\r")
    assert exit_status(repl) == 0

    for text in ("/help", "/words Old boiler", "/words Diary", "A thought"):
        phone.fake.say(text)
    box.run("telegram", "--poll")
    box.run("tick")
    sent = "\n".join(each.text for each in phone.fake.sent)
    assert "/words NOTE" in sent and "Old boiler has 5 words." in sent and "3 words" not in sent
    assert any("Captures in the inbox: 1." in box.read(path) for path in box.notes_in("ops/queues/tasks/done"))


@pytest.mark.parametrize("name", ["kanban", "fitness", "anki", "calendar", "dayplan", "tutor"])
def test_a_feature_goes_with_its_folder_and_its_name(box, copy, monkeypatch, name):
    shutil.rmtree(copy / "loom/features" / name)
    edit_names(copy, f'    "{name}",\n', "")
    for feature in FEATURES:
        for switch in feature.switch if feature.name != name else ():
            monkeypatch.setenv(f"LOOM_{switch.upper()}", "1")
    box.write("Boiler.md", "It is in the loft.\n")

    assert name not in [each["name"] for each in box.json("--help")["commands"]]
    assert box.json("tool")["tools"] and not box.json("tick")["notices"]
    assert "Unexpected" not in box.run("doctor", "--json", status=None).stdout
    if name != "dayplan":
        assert "Unexpected" not in json.dumps(box.json("dayplan"))


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("loom", cache_dir=None, exclude_type_checking_imports=True)


def features_imported_by(imports, package):
    modules = {package, *imports.find_descendants(package)}
    imported = {each for module in modules for each in imports.find_modules_directly_imported_by(module)}
    return {each.split(".")[2] for each in imported if each.startswith("loom.features.")}


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)
def test_a_feature_imports_just_those_that_it_needs(imports, feature):
    assert features_imported_by(imports, feature.package) - {feature.name} == set(feature.needs)


def test_no_modules_or_features_import_each_other_in_a_circle(imports):
    modules = {each: imports.find_modules_directly_imported_by(each) for each in imports.modules}
    for graph in (modules, {feature.name: feature.needs for feature in FEATURES}):
        assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_every_folder_is_a_feature():
    folders = {file.parent.name for file in (CHECKOUT / "loom/features").glob("*/__init__.py")}
    assert folders == {feature.name for feature in FEATURES}


def test_all_that_is_declared_exists():
    assert all(code.load() is not None for code in registry.all_code())
    skills = [name for feature in registry.features() for name in feature.skills]
    assert sorted(skills) == sorted(file.parent.name for file in shipped("skills").glob("*/SKILL.md"))


def test_no_door_is_declared_twice():
    operations = registry.operations()
    doors = [f"loom {each}" for op in operations for each in op.cli]
    doors += [f"tool {op.tool}" for op in operations if op.tool] + [op.http for op in operations if op.http]
    doors += [f"task {op.task}" for op in operations if op.task]
    doors += [f"task {each.kind}" for feature in registry.features() for each in (*feature.tasks, *feature.upkeep)]
    assert [door for door, count in Counter(doors).items() if count > 1] == []


def test_an_operation_takes_a_request_that_each_of_its_doors_can_give():
    takes = {op: next(iter(op.load().__annotations__.values())) for op in registry.operations()}
    for op, kind in takes.items():
        name = kind if isinstance(kind, str) else kind.__name__
        allowed = {"Request"}
        if not (op.chat or op.http or op.task):
            allowed |= {"Session"} if not op.cli else set() if op.tool else {"Terminal"}
        assert name in allowed, op


def test_a_command_can_type_all_that_it_requires_and_has_a_line_of_help():
    for op in registry.operations():
        if op.cli or op.chat:
            assert all(
                each.can_be_typed or each.name in op.fixed for each in parameters_of(op.load()) if each.is_required
            ), op
            assert len(op.summary) <= 110 and op.summary.endswith((".", "”")), op


def flags(hint):
    return set(flags_of(find(tree(), hint.split())[0]))


def test_each_hint_names_a_command():
    calls = (node for source in SOURCES.values() for node in ast.walk(source) if isinstance(node, ast.Call))
    named = [call.args[0] for call in calls if getattr(call.func, "id", "") == "command"]
    hints = {each.value for each in named if isinstance(each, ast.Constant)}
    assert len(hints) > 10 and [hint for hint in hints if set(find(tree(), hint.split())[1]) - flags(hint)] == []


def test_no_two_public_classes_share_a_name():
    names = (node.name for source in SOURCES.values() for node in source.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(names).items() if count > 1 and name[0] != "_"] == []


def test_the_tests_mirror_the_source():
    folders = {file.parent.relative_to(CHECKOUT / "tests") for file in (CHECKOUT / "tests").rglob("test_*.py")}
    apart = {"live", "release"}
    assert [str(each) for each in folders if not (CHECKOUT / "loom" / each).is_dir() and str(each) not in apart] == []
    assert [each.name for each in FEATURES if not any((CHECKOUT / "tests/features" / each.name).rglob("test_*"))] == []
