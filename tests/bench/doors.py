"""Time every operation through each of its doors, once, with the calls that record the public surface.

Tests hold those calls to the declarations, and this checks its own slash commands against them, so none is left out.
It needs pytest's fixtures, so `measure` runs this file under pytest.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from loom.core import registry
from loom.work import slash
from tests.bench.data import row, unpack_set, unpack_vault
from tests.release import connected, frozen, reported, responses, results
from tests.support import command_line
from tests.support.command_line import Ran

WORK = Path(os.environ.get("BENCH_WORK", ""))  # read now, since each test clears the environment
SIZES = ("small", "many short", "few long")
NOTES_IN_A_LONG_ONE, SLOWEST = 100, 45
AT_THE_FROZEN_TIME = f"""
from datetime import datetime
from loom.vault.vault import Vault
from loom.doors.cli import main
Vault.__init__.__defaults__ = (lambda: datetime.fromisoformat("{frozen.NOW}"),)
raise SystemExit(main())
"""
SLASH_COMMANDS = """\
/help; /status; /ask Who serviced the boiler?; /save; /gap Any owls?; /new; /search boiler; /similar Boiler
/query SELECT path FROM notes; /rows; /base; /file Boiler; /add The latch is loose; /todo add Paint the latch; /todo
/todo move latch tomorrow; /done latch; /set Boiler colour white; /undo; /changes; /proposals; /diff [Say tape]
/show [Say tape]; /approve [Say tape]; /dismiss [New skill monthly]; /questions
/answer [What is the wifi called] It is called Heron.; /skip [What is the wifi called]; /build; /research Owls
/checkpoint Heating; /checkpoint --resume; /reply [Planning] yes; /tutor Biology; /end; /feynman Osmosis
/readiness Syllabus; /anki; /anki Cells; /agenda; /free; /exams; /blocks Biology; /task Sweep; /tasks; /move Sweep done
/fitness; /fitness sync; /fitness week; /fitness plan; /dayplan; /plan vet at 5pm; /remind tomorrow at 9 to stretch
/reminders; /cancel stretch; /code Tidy up; /agent Tidy up"""


def measure(data, work):
    folder = work / "doors"
    short = unpack_set(data, "scifact", folder / "many short/Papers")
    unpack_vault(data, "jzhao", short.parent)
    _join(short.parent, folder / "few long")
    (folder / "small").mkdir(exist_ok=True)
    (folder / "times.jsonl").unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", __file__]
    subprocess.run(command, env=os.environ | {"BENCH_WORK": str(folder)}, check=True)

    times = {}
    for size, door, call, seconds in map(json.loads, (folder / "times.jsonl").read_text().splitlines()):
        by_size = times.setdefault((door, call), {})
        by_size[size] = max(seconds, by_size.get(size, 0))
    row(f"The slowest of {len(times)} calls, in seconds", "door", *SIZES)
    for (door, call), by_size in sorted(times.items(), key=lambda each: -max(each[1].values()))[:SLOWEST]:
        row(call, door, *(f"{by_size[size]:.2f}" if size in by_size else "" for size in SIZES))


def _join(notes, folder):
    """Write the same text as a hundredth as many notes."""
    folder.mkdir(exist_ok=True)
    texts = [file.read_bytes() for file in sorted(notes.rglob("*.md"))]
    for at in range(0, len(texts), NOTES_IN_A_LONG_ONE):
        (folder / f"Volume {at}.md").write_bytes(b"\n\n".join(texts[at : at + NOTES_IN_A_LONG_ONE]))


@pytest.fixture(params=SIZES)
def timed(request, box, monkeypatch):
    """Open the checked-in vault with more notes in it, and time each call from then on."""

    def timing(door, call, work):
        started = time.perf_counter()
        done = work()
        with (WORK / "times.jsonl").open("a") as times:
            print(
                json.dumps(
                    [request.param, door, re.sub(r" \{.*|:\d{4,}", "", call)[:70], time.perf_counter() - started]
                ),
                file=times,
            )
        return done

    def in_a_process(*arguments, input=b"", status=0):
        words = [str(each) for each in arguments]
        door, call = "tool" if "tool" in words[:2] else "shell", " ".join(words).removeprefix("--json ")
        command = [sys.executable, "-c", AT_THE_FROZEN_TIME, *words]
        ran = timing(door, call, lambda: subprocess.run(command, input=input, capture_output=True))
        assert status in (None, ran.returncode), ran
        return Ran(ran.returncode, ran.stdout.decode(), ran.stderr.decode())

    def timed_route(method):
        return lambda api, route, *more, **options: timing("HTTP", route, lambda: method(api, route, *more, **options))

    with frozen.opened(box, monkeypatch):
        subprocess.run(["cp", "-a", WORK / request.param, box.root / "Reading"], check=True)
        time.sleep(2)  # until then, the index would not trust the new files' times
        frozen.run("index")
        monkeypatch.setattr(command_line, "loom", in_a_process)
        for name in ("_reply", "listen"):
            monkeypatch.setattr(responses.Recorder, name, timed_route(getattr(responses.Recorder, name)))
        yield timing


def test_commands(timed):
    assert reported.json_fields()


@pytest.mark.parametrize("calls", [connected.with_a_model, connected.with_accounts, results.of_tools])
def test_commands_and_tools_that_need_a_fake(timed, box, monkeypatch, calls):
    assert calls(box, monkeypatch)


def test_routes(timed, box, monkeypatch):
    assert responses.of_routes(box, monkeypatch)


def test_slash_commands(timed, box, monkeypatch):
    """They are sent as the page sends them, which is also how a worker takes a chat's."""
    lines = [
        re.sub(r"\[(.*?)\]", lambda title: frozen.id_of(title[1]), line) for line in reported.lines_of(SLASH_COMMANDS)
    ]
    assert {slash.find(line)[0].op for line in lines} == {op for op in registry.operations() if op.chat}
    with responses.served(box, monkeypatch) as client:
        origin = {"Origin": str(client.base_url).rstrip("/")}
        for number, line in enumerate(lines):
            message = {"key": str(number), "text": line}
            reply = timed(
                "chat", line, lambda sent=message: client.post("/api/conversation", data=sent, headers=origin)
            )
            assert "event: conversation" in reply.text
