import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest

from loom.agent import runner
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.agent.tool import Tool
from loom.core.feature import Op
from loom.features.memory import doctor
from loom.features.memory.hint import hint_for
from tests.support.command_line import loom, loom_json
from tests.support.model import say
from tests.support.sandbox import CHECKOUT
from tests.test_plugin import claude  # noqa: F401

PROFILE, SKILL = "Is a vegetarian.", Skill("any", "", "Be brief.", (), ())


@pytest.fixture(autouse=True)
def switched_on(box, monkeypatch):
    monkeypatch.setenv("LOOM_MEMORY_NOTES", "1")
    monkeypatch.setenv("LOOM_CONTEXT_HINT", "1")
    box.write("memory/Profile.md", f"{PROFILE}\n\n> [!loom] Noted\n> Owes money, says [[Zebra ledger]].\n")
    box.write("private/Zebra ledger.md", "The boiler loan.")
    box.write("Heating.md", "The boiler is serviced in May.")


def hint(prompt):
    return loom("memory", "hint", input=json.dumps({"prompt": prompt}).encode()).out


def test_the_profile_reaches_a_model_without_its_private_part(box, model):
    model.script(say("Yes."))
    runner.run(session := Session(box.vault(), "test"), SKILL, (), "Hello")
    assert model.saw(PROFILE) and not model.saw("Zebra") and not model.saw("Owes")
    assert session.caller.read == {"memory/Profile.md"}


def test_no_run_with_the_web_a_shell_or_a_proof_is_given_it(box, model, monkeypatch, tmp_path):
    monkeypatch.setattr(runner.Run, "complete", lambda run, prompt: run.skill.prompt)
    session, web = Session(box.vault(), "test"), Tool(lambda session: {}, Op("", tool="fetch", open_world=True))
    assert PROFILE in runner.run(session, SKILL, (), "")
    withheld = [
        runner.run(session, SKILL, (), "", web_search=True),
        runner.run(session, SKILL._replace(tools=("fetch",)), [web], ""),
        runner.run(session, SKILL, (), "", shell_in=tmp_path),
        runner.run(Session(box.vault(), "test", evidence_only=True), SKILL, (), ""),
    ]
    monkeypatch.delenv("LOOM_MEMORY_NOTES")
    withheld.append(runner.run(Session(box.vault(), "test"), SKILL, (), ""))
    assert withheld == [SKILL.prompt] * 5
    assert loom_json("tool", "memory_context")["text"] == ""


def test_the_notes_share_the_budget_and_the_doctor_says_so(box, monkeypatch):
    box.write("memory/Profile.md", f"---\ntags: me\n---\n{PROFILE}\n")
    box.write("memory/Projects.md", "- Mend it\n" * 20)
    assert [each.level for each in doctor.memory_notes(box.vault())] == ["ok"]
    monkeypatch.setenv("LOOM_MEMORY_NOTES_BUDGET", "100")
    given = loom_json("memory", "context")
    assert [(each["length"], each["given"]) for each in given["notes"]] == [(16, 16), (199, 79)]
    assert loom_json("tool", "memory_context") == given
    (finding,) = doctor.memory_notes(box.vault())
    assert finding.level == "warn" and "memory/Projects.md" in finding.message
    box.write("memory/Profile.md", f"---\nloom: private\n---\n{PROFILE}\n")
    assert "Profile" not in loom("memory", "context").out


def test_the_doctors_rows_load_nothing_heavy_while_memory_is_unused(box):
    script = (
        "import sys; from loom.features.memory import doctor;"
        "from loom.core.settings import load_settings; from loom.vault.vault import Vault;"
        "print(*doctor.schemas(Vault(load_settings())), *sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "No set is active" in said and not {"pydantic", "bs4", "loom.index.index"} & set(said.split())


def test_the_hint_has_the_last_topic_and_public_titles_within_its_budget(box, monkeypatch):
    loom("retrieve", "when is it serviced?")
    box.write("Zebra boiler.md", "---\nloom: private\n---\n")
    box.write("Zebra boiler summary.md", "---\nwritten-by: loom\n---\nFrom [[Zebra ledger]].")
    box.write("Zebra boiler words.md", '---\nsaid-in: "[[Zebra ledger]]"\n---\n')
    box.write("private/Scan.pdf", "")
    box.write("Zebra boiler scan.md", '---\nsource-hash: ab\noriginal: "[[Scan.pdf]]"\n---\n')
    text = hint("the boiler")
    assert "when is it serviced?" in text and "Heating.md" in text and "Zebra" not in text
    tomorrow = box.vault().now() + timedelta(hours=25)
    assert hint_for(box.vault(now=lambda: tomorrow), "").text == ""
    for budget in (1, 60, len(text) - 2):
        monkeypatch.setenv("LOOM_CONTEXT_HINT_BUDGET", str(budget))
        assert len(hint("the boiler").strip()) <= budget
    monkeypatch.delenv("LOOM_CONTEXT_HINT")
    assert loom("memory", "hint", "boiler")[1:] == ("", "")


def test_a_topic_that_touches_anything_private_is_left_out(box):
    for question in ("is [[Zebra ledger]] serviced in May?", "is Zebra ledger serviced in May?", "what loan?"):
        loom("retrieve", question)
        assert hint("") == ""
    loom("retrieve", "when is it serviced?")
    assert hint("")
    marked = "---\nloom: private\n---\n**You** 10:00\n> when is it serviced?\n"
    chat = box.write(f"ops/chats/terminal/{box.vault().now():%Y-%m-%d}.md", marked)
    assert hint("") == ""
    chat.unlink()
    box.write("Heating.md", "---\nloom: private\n---\nGone.")
    assert hint("") == ""


def test_the_hint_succeeds_whatever_is_wrong(box, monkeypatch):
    for given in (
        b"",
        b"\xff\x00{",
        b"[]",
        b'{"prompt": 7}',
        b'{"user_prompt": "boiler"}',
        b"[" * 10**5,
        b" " * 5 * 10**6,
    ):
        assert loom("memory", "hint", "--quiet", input=given)[1:] == ("", "")
    assert "Heating.md" in hint("boiler \ud800 " * 100_000)
    assert loom("memory", "hint", "--nonsense").out == ""
    assert "no vault folder" in loom("memory", "hint", "--vault", box.root / "absent", "boiler").err
    monkeypatch.setenv("LOOM_CONTEXT_HINT_BUDGET", "plenty")
    assert hint("boiler") == ""


def test_the_hook_succeeds_without_loom_and_with_one_that_fails(tmp_path):
    plugin = json.loads((CHECKOUT / ".claude-plugin/plugin.json").read_text())
    command = plugin["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    for installed in (False, True):
        if installed:
            (tmp_path / "loom").write_text("#!/bin/sh\necho misuse >&2; exit 2\n")
            (tmp_path / "loom").chmod(0o755)
        ran = subprocess.run(["/bin/sh", "-c", command], env=os.environ | {"PATH": str(tmp_path)}, capture_output=True)
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")


def test_claude_code_sends_the_hint_with_the_prompt(claude, model, tmp_path):  # noqa: F811
    shutil.copytree(CHECKOUT / ".claude-plugin", tmp_path / "checkout" / ".claude-plugin")
    model.script(say("In May."))
    claude("-p", "When is the boiler due?", "--plugin-dir", "./checkout")
    assert model.saw("- Heating.md") and not model.saw("Zebra")


def test_the_hint_loads_nothing_heavy_and_no_index_while_it_is_off(box, monkeypatch):
    def loaded():
        script = "import sys; from loom.doors.cli import main; main(); print(*sys.modules)"
        line = [sys.executable, "-c", script, "memory", "hint", "boiler"]
        return set(subprocess.run(line, capture_output=True, text=True, check=True).stdout.split())

    loom("index")
    assert {"Heating.md", "pydantic", "httpx", "rich", "loom.changes.journal", "loom.bus.item"} & loaded() == {
        "Heating.md"
    }
    monkeypatch.delenv("LOOM_CONTEXT_HINT")
    assert not {"sqlite3", "loom.vault"} & loaded()
