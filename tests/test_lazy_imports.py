"""Start-up time is mostly imports, so each everyday command loads only what it uses."""

import subprocess
import sys

import pytest

from loom.ondevice.catalogue import DEFAULTS, folder_of
from tests.support.command_line import loom
from tests.support.hub import hub as hub

HEAVY = {"claude_agent_sdk", "mcp", "pydantic", "httpx", "anyio", "asyncio", "rich", "prompt_toolkit", "watchdog"}
PARSERS = {"yaml", "frontmatter", "bs4"}
LIST_MODULES = "import sys; from loom.doors.cli import main; assert not main(); print(*sys.modules, file=sys.stderr)"


def loaded_by(*arguments):
    ran = subprocess.run([sys.executable, "-c", LIST_MODULES, *arguments], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in ran.stderr.split()}


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        ("--help", HEAVY | PARSERS | {"sqlite3"}),
        ("search boiler", HEAVY | PARSERS),
        ("capture words", HEAVY | {"bs4", "sqlite3"}),
        ("status", HEAVY),
        ("tick", HEAVY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_even_with_a_model_a_command_loads_nothing_that_it_does_not_use(box, model, line, unused):
    box.write("Boiler.md", "The boiler was serviced in May.\n")
    loom("tick")
    loom("index")

    assert loaded_by(*line.split()) & unused == set()
    assert not model.requests


def test_a_list_of_the_tools_loads_no_feature_that_is_off_and_no_http_client(box):
    ran = subprocess.run([sys.executable, "-c", LIST_MODULES, "tool"], capture_output=True, text=True, check=True)

    unused = {"httpx", "loom.when.phrases", "loom.features.fitness.ops", "loom.features.tutor.tools"}
    assert unused & set(ran.stderr.split()) == set()


def test_a_question_loads_the_sdk_only_with_a_model(box):
    assert loaded_by("When was the boiler serviced?") & HEAVY == set()


@pytest.mark.parametrize(
    ("arguments", "jobs"),
    [(["search", "heating"], {"embedder"}), (["capture", "words"], set()), (["The hedge needs a trim."], set())],
    ids=["search", "capture", "thought"],
)
def test_a_plain_search_opens_only_the_embedder_and_a_capture_no_model(box, hub, arguments, jobs):
    box.write("Boiler.md", "The boiler was serviced in May.\n")
    loom("models", "get")
    list_files = "import sys; sys.addaudithook(lambda event, about: event == 'open' and print(about[0]))"

    command = [sys.executable, "-c", f"{list_files}; {LIST_MODULES}", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)

    assert {job for job, tried in DEFAULTS.items() if str(folder_of(tried.name)) in ran.stdout} == jobs
    assert ("onnxruntime" in ran.stderr.split()) == bool(jobs)
    assert not {"onnx", "huggingface_hub"} & set(ran.stderr.split())
