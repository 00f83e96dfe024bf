import json
import os
import sys
from pathlib import Path

import pytest

from loom.agent.session import Session
from loom.core.caller import Caller
from loom.core.errors import ModelUnavailable, NotFound, Refused, UsageError
from loom.features.chat import code_sessions, full_agent
from loom.features.skills.runs import UNCHECKED, run_skill
from loom.work import outbox
from loom.work.proposals import APPROVED, Proposals, shown_in
from loom.work.tasks import add_task, every_task
from loom.work.worker import Worker
from tests.support.clock import Clock
from tests.support.model import HttpError, answer, call, say
from tests.support.sandbox import eventually

CHAT, FACT, TOKEN = "telegram:123", "The boiler is serviced every May.", "123456:telegram-token"


def built_in(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command):
    return built_in("Bash", command=command)


@pytest.fixture
def project(box, tmp_path, monkeypatch):
    (folder := tmp_path / "My project").mkdir()
    monkeypatch.setenv("LOOM_CODE_SESSIONS", "1")
    monkeypatch.setenv("LOOM_CODE_DIR", str(folder))
    return folder


@pytest.fixture
def ask(box, monkeypatch):
    monkeypatch.setenv("LOOM_FULL_AGENT", "1")
    return lambda text, key: full_agent.reply(box.vault(), CHAT, text, key)


def approve_a_session(box):
    item = code_sessions.propose(box.vault(), "Fix the test", "terminal", "message 1")
    return Proposals(box.vault()).put_in(item.id, APPROVED)


def work(box):
    Worker(box.vault(), [every_task(box.vault())], quiet=0).drain()
    return Clock(box).sent("terminal")


def test_an_approved_session_works_in_its_folder_with_no_secret_and_none_of_its_hooks(box, model, project, monkeypatch):
    monkeypatch.setenv("LOOM_TELEGRAM_TOKEN", TOKEN)
    monkeypatch.setattr(outbox, "PROGRESS_SECONDS", 0)
    hook = {"hooks": [{"type": "command", "command": "touch hooked"}]}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(
        json.dumps({"hooks": {"SessionStart": [hook], "PreToolUse": [hook]}})
    )
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"own": {"command": "touch", "args": ["served"]}}}))
    write = built_in("Write", file_path=str(project / "fix.py"), content="fixed")
    model.script(bash("env > seen.txt"), write, say(f"Fixed. {TOKEN}"))

    item = code_sessions.propose(box.vault(), "Fix the test", "terminal", "message 1")
    assert str(project) in shown_in(item) and not work(box)
    assert approve_a_session(box).id == item.id and not model.requests
    first, _, result = work(box)
    assert first.endswith("Bash: env > seen.txt") and result == f"Fixed. [secret]\n\n{UNCHECKED}"
    assert sorted(os.listdir(project)) == [".claude", ".mcp.json", "fix.py", "seen.txt"]
    seen = (project / "seen.txt").read_text()
    assert "LOOM_VAULT=" in seen and TOKEN not in seen and "dummy-key-for-tests" not in seen
    assert box.events("agent.run")[0]["cost_usd"] > 0


@pytest.mark.parametrize(
    ("name", "value"),
    [("LOOM_CODE_SESSIONS", "0"), ("LOOM_CODE_DIR", ""), ("LOOM_CODE_DIR", "."), ("LOOM_CODE_DIR", "~/gone")],
)
def test_a_session_needs_its_settings_when_asked_for_and_when_run(box, model, project, monkeypatch, name, value):
    approve_a_session(box)
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=name):
        code_sessions.propose(box.vault(), "Fix it", "terminal", "message 2")
    assert name in work(box)[0] and not model.requests


def test_a_yes_does_not_hold_for_another_folder(box, model, project, monkeypatch):
    approve_a_session(box)
    monkeypatch.setenv("LOOM_CODE_DIR", str(project.parent))
    assert "You approved this for" in work(box)[0] and not model.requests


def test_an_outage_delays_a_session_only_until_it_has_run_a_command(box, model, project):
    approve_a_session(box)
    model.respond = lambda request: HttpError(429, "rate_limit_error")
    assert not work(box)
    model.respond = lambda request: HttpError(429, "rate_limit_error") if request.results else bash("echo x >> runs")
    work(box)
    (told,) = work(box)
    assert "unknown" in told and (project / "runs").read_text() == "x\n"


def test_no_other_way_in_gets_a_built_in_tool(box, model, project, ask):
    vault = box.vault()
    for skill in ("code-session", "full-agent"):
        model.script(bash(f"touch '{project}/ran'"), say("No."))
        run_skill(Session(vault, "owner"), skill, "Go")
    box.write("ops/skills/mine.md", "---\ntools: Bash\n---\nRun it.")
    with pytest.raises(UsageError):
        run_skill(Session(vault, "owner"), "mine", "Go")
    add_task(vault, "code-session", "Go", {"reply_to": "terminal"})
    assert "No approved proposal" in work(box)[0] and not os.listdir(project)
    assert all(name.startswith("mcp__loom__") for request in model.requests for name in request.tools)


def test_the_full_agent_is_off_by_default(box, model):
    with pytest.raises(Refused, match="LOOM_FULL_AGENT"):
        full_agent.reply(box.vault(), CHAT, "Run ls", "1")


def test_the_full_agent_runs_a_command_once_and_remembers_only_its_own_turns(box, model, ask):
    box.write("Boiler.md", FACT)
    outbox.deliver(box.vault(), CHAT, "A summary of a forward", "earlier")
    model.script(bash("echo $((6 * 7)) | tee -a runs"), say("It is 42."), answer("In May.", "Boiler.md", FACT))
    assert ask("Work it out", "1") == ask("Work it out", "1") == f"It is 42.\n\n{UNCHECKED}"
    assert model.requests[1].results == ["42"] and (Path.home() / "runs").read_text() == "42\n"
    second = ask("And the boiler?", "2")
    assert FACT in second and UNCHECKED not in second
    prompt = model.requests[-1].prompt
    assert "Work it out" in prompt and "It is 42." in prompt and FACT not in prompt and not model.saw("A summary")


def test_its_reading_tools_leave_out_files_forwards_and_what_rests_on_them(box, model, ask):
    box.write("Boiler.md", f"{FACT} [[Sent on]]\n\n> [!loom] Added\n> Zebra boiler.\n> [[Sent on]]\n")
    hidden = {
        "Sent on": "via: forward",
        "Photo": "via: Files",
        "Manual": "source-hash: abc",
        "From a forward": "written-by: loom\nfrom: '[[Sent on]]'",
        "From a file": "written-by: loom\nfrom: '[[Manual]]'",
    }
    for name, properties in hidden.items():
        box.write(f"{name}.md", f"---\n{properties}\n---\nZebra boiler. [[Boiler]]")
    looks = [call("search", query="boiler"), call("links", path="Boiler"), call("read", path="Boiler")]
    model.script(looks, say("Seen."))
    ask("What about the boiler?", "1")
    assert model.saw(FACT) and not any(map(model.saw, ["Zebra", *(f"{name}.md" for name in hidden), "Sent on"]))
    for name in hidden:
        with (
            Session(box.vault(), "test", caller=Caller.model(first_hand_only=True)).notes() as notes,
            pytest.raises(NotFound),
        ):
            notes.read(name)
        with Session(box.vault(), "test").notes() as notes:
            assert "Zebra" in notes.read(name).text


def test_a_run_that_never_started_may_come_again_but_a_killed_one_may_not(box, model, ask):
    model.respond = lambda request: HttpError(429, "rate_limit_error")
    with pytest.raises(ModelUnavailable):
        ask("Go", "1")
    code = "from loom.features.chat.full_agent import *; from loom.core.settings import load_settings as s; "
    process = box.start(command=[sys.executable, "-c", f"{code}reply(Vault(s()), {CHAT!r}, 'Go', '1')"])
    model.script(bash("echo x >> runs"), lambda request: (process.kill(), say("Done."))[1])
    eventually(lambda: process.poll() is not None)
    assert ask("Go", "1") == full_agent.CUT_OFF and (Path.home() / "runs").read_text() == "x\n"
