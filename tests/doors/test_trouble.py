"""Read-only mode, and what a missing vault, a bad setting, a full disk or a read-only folder costs: nothing."""

import json
import subprocess

import pytest

from loom.changes.record import Change
from loom.core.settings import user_folder
from loom.doors.commands import tree
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.changes.children import bound_by_permissions, files_up_to, in_child
from tests.support.command_line import loom, loom_json
from tests.support.sandbox import LOOM

WORDS = "The shed padlock opens with 4-1-7."
NO_VAULT_OR_NO_END = {"demo", "setup", "init", "mcp", "serve", "start", "stop", "connect", "completion"}
ON_THE_WEB = {"research", "graft", "telegram", "whatsapp", "imessage", "discord"}


@pytest.fixture
def ids(box):
    """A vault with something for every command to act on."""
    box.write("Boiler.md", "Serviced in May.\n")
    change = loom_json("capture", "A thought")["change"]
    waiting = loom_json("complain", "What is the combination?")["id"]
    loom("builder")
    loom("complain", "Who fitted it?")
    edit = Edit("Boiler.md", b"Serviced in May.\n", b"Serviced in June.\n")
    proposal = Proposals(box.vault()).file(Change("builder", "Correct the month", [edit])).id
    return {"change": change, "waiting": waiting, "proposal": proposal}


def kept():
    return [file.read_text() for file in (user_folder("state") / "unsaved").glob("*")]


def test_no_command_writes_in_read_only_mode(box, ids, monkeypatch):
    reading = [
        *("retrieve serviced?", "retrieve unheard-of?", "search May", "links Boiler", "index", "answer", "check"),
        *("proposals", "changes", "diff {change}", "log", "replay", "status", "queue", "jobs", "skills", "home"),
        *('tool search {{"query":"May"}}', "service status --dir units", "eval asked.jsonl"),
        *("similar Boiler", "models", "todo", "query", "query SELECT(1)", "base --expr file.name --this Boiler"),
    ]
    writing = [
        *("capture words", "complain words", "answer {waiting} words", "answer {waiting} --skip", "undo", "builder"),
        *("approve {proposal}", "dismiss {proposal}", "retrieve --queue words", "tick", "tasks", "worker builder"),
        *("add words", "todo --add words", "set Boiler rating 7"),
        *("loop reopen {proposal}", "up", "home --here", "skills new mine", 'tool capture {{"text":"words"}}'),
    ]
    either = [
        *("doctor --fix", "ingest asked.jsonl", "wiki", "checkpoint", "why Boiler", "lint", "normalize", "glossary"),
        *("schema", "digest", "sync", "cleaner", "move Boiler Furnace", "restore Boiler", "rows"),
        *("memory search May", "memory add Words", "memory related Boiler", "memory schemas new work", "entities"),
        *("memory consolidate", "insights add --title Tea", "insights analytics", "entities add Ann"),
        *("tutor Boiler", "feynman Boiler", "readiness Boiler.md", "anki", "calendar", "kanban", "fitness", "dayplan"),
        *("loop", "loop tick", "loop analyze", "accounts", "platforms", "contacts Ann", "send ann@example.org Hello"),
    ]
    assert {line.split()[0] for line in reading + writing + either} | NO_VAULT_OR_NO_END | ON_THE_WEB >= set(
        tree().actions
    )
    before = box.snapshot(), sorted(box.root.rglob("*"))
    monkeypatch.chdir(box.root.parent)
    (box.root.parent / "asked.jsonl").write_text('{"question": "May", "relevant": ["Boiler"]}')

    for line in reading:
        loom("--read-only", *line.format(**ids).split())
    for line in writing:
        assert "read-only" in loom("--read-only", *line.format(**ids).split(), status=1).err
    assert "read-only" in loom("--read-only", "jobs", "add", "daily 07:30", "words", status=1).err
    for line in either:
        assert "Unexpected" not in loom("--read-only", *line.split(), status=None).err

    assert (box.snapshot(), sorted(box.root.rglob("*"))) == before


@pytest.mark.parametrize("name", ["bramses", "jzhao", "kepano"])
def test_trying_loom_on_a_real_vault_leaves_no_trace(box, name):
    box.unpack(name)
    before = box.snapshot(), sorted(box.root.rglob("*"))

    assert loom_json("--read-only", "What is an evergreen note?")["citations"]
    assert "No gap was filed" in loom("--read-only", "zxqvflurb?").err

    assert (box.snapshot(), sorted(box.root.rglob("*"))) == before


@pytest.mark.parametrize("command", [[], ["capture"], ["complain"], ["answer", "abcd"]], ids=str)
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("LOOM_VAULT", "", "No vault is set"),
        ("LOOM_VAULT", "/unmounted/vault", "no vault folder at /unmounted/vault"),
        ("LOOM_DAILY_BUDGET", "lots", "LOOM_DAILY_BUDGET"),
    ],
)
def test_words_outlive_a_missing_vault_or_a_bad_setting(box, monkeypatch, command, name, value, cause):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "dummy-key")

    failed = loom_json(*command, input=f"{WORDS} dummy-key".encode(), status=1)

    assert failed["code"] == "bad_setting" and cause in failed["error"] and "Your text is kept in" in failed["error"]
    assert kept() == [f"{WORDS} [secret]"]


def test_a_complaint_about_a_misspelt_note_is_kept(box):
    assert "no note 'Boilr'" in loom("complain", WORDS, "--target", "Boilr", status=1).err
    assert kept() == [WORDS]


def make_read_only(box):
    def limit():
        for path in (box.root, *box.root.rglob("*")):
            path.chmod(0o555)
        bound_by_permissions()

    return limit


def limited(limit, *arguments):
    return json.loads(in_child(lambda: json.dumps(loom(*arguments, status=None)), limit))


@pytest.mark.parametrize("line", ["capture", "complain", "answer {waiting}", "undo", "approve {proposal}"])
@pytest.mark.parametrize("cause", ["The disk is full", "No permission"])
def test_a_full_disk_or_a_read_only_folder_gives_one_error_and_loses_nothing(box, ids, line, cause):
    has_words = line.split()[0] in ("capture", "complain", "answer")
    limit = make_read_only(box) if cause == "No permission" else files_up_to(0)
    before = box.snapshot()

    status, out, err = limited(limit, *line.format(**ids).split(), *[WORDS] * has_words)

    assert (status, out, err.count("loom: ")) == (1, "", 1) and err.startswith(f"loom: {cause}")
    assert not has_words or WORDS in err or kept() == [WORDS]
    assert sorted(box.snapshot().values()) == sorted(before.values())


@pytest.mark.parametrize("command", ["builder", "tick"])
@pytest.mark.parametrize("locked", [".", "builder-inbox", "builder-inbox/todo", "builder-inbox/waiting"])
def test_a_read_only_queue_stops_a_worker_with_one_error_and_costs_no_attempt(box, ids, command, locked):
    filed = [loom_json("complain", question)["path"] for question in ("Who fitted it?", "What did it cost?")]
    before = list(map(box.read, filed))
    (box.root / locked).mkdir(exist_ok=True)
    for path in (box.root / locked, *(box.root / locked).rglob("*")):
        path.chmod(0o555)

    status, out, err = limited(bound_by_permissions, command)

    assert (status, out, err.count("loom: ")) == (1, "", 1) and err.startswith("loom: No permission")
    assert list(map(box.read, filed)) == before


def test_a_read_only_folder_can_still_be_asked(box, ids):
    status, out, _ = limited(make_read_only(box), "When was it serviced?")

    assert status == 0 and "Serviced in May." in out


@pytest.mark.parametrize(("redirect", "error"), [("| true", ""), ("> /dev/full", "loom: The disk is full.")])
def test_output_that_goes_nowhere_gives_no_traceback(box, redirect, error):
    ran = subprocess.run(["sh", "-c", f'"$@" log --json {redirect}', "sh", *LOOM], capture_output=True, text=True)

    assert ran.stderr.partition(" Free")[0] == error


def test_a_locale_that_cannot_spell_the_name_is_named_and_the_words_are_kept(box, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)

    assert "PYTHONUTF8=1" in box.run(input="Café".encode(), status=1).stderr
    assert kept() == ["Café"]
