import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from loom.core.feature import Check
from loom.core.settings import load_settings
from loom.run import doctor
from tests.support.command_line import loom
from tests.support.programs import FakeProgram
from tests.support.sandbox import CHECKOUT

KEY = "sk-the-right-key"


@pytest.fixture(autouse=True)
def manager(cleared_environment, monkeypatch):
    program = FakeProgram("launchctl" if sys.platform == "darwin" else "systemctl", monkeypatch)
    program.does(r"printf '\tstate = running\n'" if sys.platform == "darwin" else "echo active")
    return program


@pytest.fixture
def endpoint(monkeypatch):
    class Models(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if (self.path, self.headers["x-api-key"]) == ("/v1/models", KEY) else 401)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("LOOM_PROVIDER", "claude")
        monkeypatch.setenv("LOOM_ANTHROPIC_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def said(box, feature):
    return " ".join(f"{found.level}: {found.message}" for name, found in doctor.examine(box.vault()) if name == feature)


def example(name, saved_as):
    (folder := Path.home() / ".config/loom").mkdir(parents=True)
    return Path(shutil.copy(CHECKOUT / "deploy" / name, folder / saved_as))


def test_it_names_each_problem_changes_nothing_and_shows_no_secret(box, monkeypatch):
    for name, value in {"MODLE": "x", "PRIVATE": "Jurnal", "EXTRACTION": "mathpix", "MATHPIX_APP_KEY": KEY}.items():
        monkeypatch.setenv(f"LOOM_{name}", value)
    box.write(f"Plan {KEY}.sync-conflict-20270101-120000-ABCDEFG.md", "text")
    box.write("ops/queues/tasks/failed/Job.md", "job")
    box.write("ops/schedules/Pills.md", "---\nwhen: at dawn\n---\n")
    box.write("ops/skills/review.md", "---\ntools: [serch]\n---\nReview the week.\n")
    before = box.snapshot()
    report = box.run("doctor", status=1).stdout
    for words in (
        "The nearest is LOOM_MODEL",
        "LOOM_PRIVATE names Jurnal",
        "Plan [secret].sync-conflict",
        "1 failed in tasks",
        "Pills.md never fires",
        "the tool serch",
        "Nothing runs the workers",
        "LOOM_MATHPIX_APP_ID is empty",
        "LOOM_MATHPIX_APP_KEY is set",
    ):
        assert words in report
    assert KEY not in report and box.snapshot() == before


def test_trouble_comes_first_and_what_is_off_is_only_named(box):
    box.write("ops/schedules/Pills.md", "---\nwhen: at dawn\n---\n")
    report = loom("doctor", status=None).out
    assert report.index("Pills.md never fires") < report.index("\nok ") < report.index("telegram")
    assert "LOOM_TELEGRAM_TOKEN" not in report and "LOOM_TELEGRAM_TOKEN" in loom("doctor", "--all", status=None).out


def test_fix_makes_folders_tightens_modes_and_installs_units(box):
    (env := example("loom.env.example", "env")).chmod(0o644)
    for folder in ("Journal", "Health"):
        box.write(f"{folder}/Note.md", "text")
    assert {check["status"] for check in box.json("doctor", "--fix")["checks"]} == {"ok", "off"}
    assert env.stat().st_mode & 0o777 == 0o600 and (box.root / "builder-inbox/todo").is_dir()
    assert "builder" in said(box, "services") and box.json("doctor", "--fix")["fixed"] == []


def test_a_fix_that_fails_hides_neither_the_others_nor_the_report(box, manager):
    manager.does('[ "$2" = show-environment ]')
    report = box.json("doctor", "--fix", status=1)
    assert "The fix failed" in report["checks"][-1]["message"] and len(report["checks"]) > len(doctor.rows())
    assert len(report["fixed"]) == 2 and (box.root / "inbox").is_dir()


def test_the_probe_tells_no_key_a_bad_key_and_no_endpoint_apart(box, endpoint, monkeypatch):
    assert "fail: The endpoint needs a key" in said(box, "claude")
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "sk-another-key")
    assert "fail: The endpoint rejected the key" in said(box, "claude")
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", KEY)
    assert "ok: The endpoint accepts the key" in said(box, "claude")
    endpoint.shutdown()
    endpoint.server_close()
    assert "fail: 127.0.0.1 cannot be reached" in said(box, "claude")


def test_features_are_examined_at_the_same_time(box, monkeypatch):
    both = threading.Barrier(2, timeout=30)
    check = Check("slow", "checks:slow")
    check.load = lambda: lambda vault: [doctor.Finding("ok", f"{both.wait()}")]
    monkeypatch.setattr(doctor, "rows", lambda: {"one": [check], "other": [check]})
    found = dict(doctor.examine(box.vault()))
    assert {found["one"].message, found["other"].message} == {"0", "1"}


def test_the_example_settings_are_valid():
    example("settings.example.json", "settings.json")
    settings = load_settings()
    assert not settings.warnings and settings.private == ("Journal", "Health")
