"""The repository as a Claude Code plugin, loaded by the command line that the SDK bundles."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import claude_agent_sdk
import pytest

import loom
from tests.support.model import call, say
from tests.support.sandbox import CHECKOUT

CLAUDE = Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude"
FACT = "The boiler is serviced every May."


@pytest.fixture
def claude(box, model, tmp_path):
    box.write("Boiler.md", FACT)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy-key-for-tests",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }

    def run(*arguments):
        options = {"env": environment, "cwd": tmp_path, "input": "", "timeout": 120}
        ran = subprocess.run([CLAUDE, *arguments], capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


def script_an_answer(model, server):
    block = call("submit_answer", answer="In May.", citations=[{"path": "Boiler.md", "quote": FACT}])
    model.script({**block, "name": f"{server}__submit_answer"}, say("In May."))


def test_the_plugin_installs_from_its_marketplace_and_runs_retrieve(claude, model, tmp_path):
    for folder in (".claude-plugin", "skills"):
        shutil.copytree(CHECKOUT / folder, tmp_path / "checkout" / folder)
    claude("plugin", "validate", "--strict", "./checkout")
    claude("plugin", "marketplace", "add", "./checkout")
    claude("plugin", "install", "loom@loom")
    assert json.loads(claude("plugin", "list", "--json"))[0]["version"] == loom.__version__
    script_an_answer(model, server := "mcp__plugin_loom_loom")
    claude("-p", "/loom:retrieve When is the boiler due?", "--allowedTools", server)
    assert model.saw("You answer one question from a person's own notes") and model.saw("When is the boiler due?")
    assert '"status":"answered"' in model.requests[-1].results[0].replace(" ", "")


def test_the_model_is_offered_no_skill_that_only_looms_own_runs_can_use(box, claude, model, tmp_path):
    for folder in (".claude-plugin", "skills"):
        shutil.copytree(CHECKOUT / folder, tmp_path / "checkout" / folder)
    model.script(say("Hello."))
    claude("--plugin-dir", "./checkout", "-p", "Hello")

    offered = set(re.findall(r"- loom:([a-z-]+)", json.dumps(model.requests[0].body)))
    internal = {"chat", "code-session", "dayplan", "full-agent", "loop-classify", "loop-prepare", "task", "title"}
    internal |= {"find", "plan", "referee", "sift"}
    assert offered == {folder.name for folder in (CHECKOUT / "skills").iterdir()} - internal
    assert {skill["name"] for skill in box.tool("get_skill")["skills"]} == offered


def test_a_host_is_told_how_to_reach_a_skills_unlisted_tools_and_can(box, claude, model):
    claude("mcp", "add", "--scope", "user", "loom", "--", "loom-mcp")
    id = box.json("complain", "Who built the shed?")["id"]
    model.script(call("more_tools", name="claim_complaint", arguments={}), say("Taken."))
    claude("-p", "Work through my complaints.", "--allowedTools", "mcp__loom")
    assert "use it through `more_tools`" in json.dumps(model.requests[0].body)
    assert id in model.requests[-1].results[0] and box.notes_in("builder-inbox/working")


def test_the_server_can_be_added_without_the_plugin(claude, model):
    claude("mcp", "add", "--scope", "user", "loom", "--", "loom-mcp")
    script_an_answer(model, "mcp__loom")
    claude("-p", "When is the boiler due?", "--allowedTools", "mcp__loom")
    assert '"status":"answered"' in model.requests[-1].results[0].replace(" ", "")
