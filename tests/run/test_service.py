import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from loom.core.settings.store import save_settings
from loom.run import checks, service, units
from loom.run.logs import log_file
from tests.support.programs import FakeProgram

SERVICES = ["loom-builder.service", "loom-retrieve.service", "loom-tasks.service"]
UNITS = [*SERVICES, "loom-tick.service", "loom-tick.timer"]


@pytest.fixture
def odd_vault(tmp_path, monkeypatch):
    (vault := tmp_path / '100% "my" $5\\notes é').mkdir()
    monkeypatch.setenv("LOOM_VAULT", str(vault))
    return vault


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not here")
def test_systemd_accepts_the_units_and_reads_the_path_as_it_is(box, odd_vault, tmp_path):
    folder = tmp_path / "units"
    assert sorted(box.json("service", "install", "--manager", "systemd", "--dir", folder)["units"]) == UNITS
    verified = subprocess.run(
        ["systemd-analyze", "--user", "verify", "--recursive-errors=no", *(folder / name for name in UNITS)],
        env=os.environ | {"XDG_RUNTIME_DIR": os.environ["TMPDIR"], "SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
    )
    assert verified.returncode == 0, verified.stderr
    assert verified.stdout.count(f"mkdir -p -m 700 {Path.home()}/.cache/loom ") == len(UNITS) - 1
    assert verified.stdout.count(f"ReadWritePaths: {odd_vault} ") == len(UNITS) - 1
    # The dump quotes for a shell, and shows `$$` before systemd turns it into `$`.
    assert '100% \\"my\\" \\$\\$5\\\\notes é" worker builder --watch' in verified.stdout


def test_plists_hold_the_shells_settings_but_no_secret(box, odd_vault, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "R&D")
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "sk-only-here")
    warnings = box.run("service", "install", "--manager", "launchd", "--dir", tmp_path / "agents").stderr
    assert "LOOM_ANTHROPIC_KEY is set only in this shell" in warnings and "this shell's LOOM_PRIVATE" in warnings
    plist = plistlib.loads((tmp_path / "agents/loom-builder.plist").read_bytes())
    assert plist["ProgramArguments"][-4:] == [str(odd_vault), "worker", "builder", "--watch"]
    assert plist["EnvironmentVariables"] == {"LOOM_PRIVATE": "R&D", "TZ": "UTC", "PATH": os.environ["PATH"]}
    assert plist["MaterializeDatalessFiles"] is True
    tick = plistlib.loads((tmp_path / "agents/loom-tick.plist").read_bytes())
    subprocess.run(tick["ProgramArguments"], check=True)
    assert (odd_vault / "Loom.md").exists()


def test_install_status_and_remove_touch_only_looms_own_units(box, monkeypatch):
    (systemctl := FakeProgram("systemctl", monkeypatch)).does('[ "$2" != is-active ] || echo active')
    (folder := Path.home() / ".config/systemd/user").mkdir(parents=True)
    for name in ("loom-mine.service", "loom-tasks.service"):
        (folder / name).write_text("mine")

    def do(action):
        return box.json("service", action, "--manager", "systemd")

    do("install")
    reload, enable, _ = systemctl.calls
    assert reload == "daemon-reload" and sorted(enable.split()) == ["enable", *SERVICES, "loom-tick.timer"]
    assert do("status")["states"] == {**dict.fromkeys(UNITS, "active"), "loom-tick.service": "on its timer"}
    do("remove")
    assert systemctl.calls[-2:] == [f"disable --now {' '.join(UNITS)}", "daemon-reload"]
    assert {file.name: file.read_text() for file in folder.iterdir()} == dict.fromkeys(
        ("loom-mine.service", "loom-tasks.service.bak"), "mine"
    )


def launchctl_prints(*facts):
    """Shell code that answers `launchctl print`. Each job has an endpoint, whose own state is active."""
    lines = ["gui/501/loom = {", *(f"\t{fact}" for fact in facts), "\tendpoints = {", "\t\tstate = active", "\t}", "}"]
    return "[ $1 != print ] || cat <<END\n{}\nEND".format("\n".join(lines))


def test_launchd_loads_each_plist_and_a_real_tick_is_waited_for(box, monkeypatch):
    launchctl = FakeProgram("launchctl", monkeypatch)
    launchctl.does(f'case "$*" in bootstrap*tick.plist) "{sys.executable}" -m loom tick;; esac')
    ran = box.run("service", "install", "--manager", "launchd")
    loaded = [call.split(maxsplit=2)[2] for call in launchctl.calls if call.startswith("bootstrap")]
    assert sorted(map(Path, loaded)) == sorted((Path.home() / "Library/LaunchAgents").iterdir()) and len(loaded) == 4
    assert ran.stdout.startswith("Installed and started") and not ran.stderr


def test_when_the_tick_fails_under_launchd_it_names_the_program_that_needs_access(box, monkeypatch):
    box.run("tick")  # in the terminal, which has access
    FakeProgram("launchctl", monkeypatch).does(launchctl_prints("state = not running", "last exit code = 1"))
    ran = box.run("service", "install", "--manager", "launchd")
    assert "started" not in ran.stdout and os.path.realpath(sys.executable) in ran.stderr
    assert "Full Disk Access" in ran.stderr and str(log_file("tick")) in ran.stderr


def test_a_job_that_hangs_under_launchd_is_not_called_started(box, monkeypatch):
    FakeProgram("launchctl", monkeypatch).does(launchctl_prints("state = running"))
    monkeypatch.setattr(service, "FIRST_TICK_SECONDS", 0)
    (launchd := service.Launchd()).install(box.vault(), ["tasks"])
    assert "No worker has done anything" in launchd.trouble_at_start(box.vault())


@pytest.mark.parametrize(
    ("job", "facts", "state"),
    [
        ("tasks", ["state = running", "pid = 7", "last exit code = 1"], "active"),
        ("tasks", ["state = spawn scheduled", "last exit code = 78: EX_CONFIG"], "failed (78: EX_CONFIG)"),
        ("tasks", ["state = not running", "last terminating signal = Killed: 9"], "failed (Killed: 9)"),
        ("tasks", ["state = not running", "last exit code = (never exited)"], "inactive"),
        ("tick", ["state = not running", "last exit code = 0"], "on its timer"),
        ("tick", ["state = not running", "last exit code = 1"], "failed (1)"),
    ],
)
def test_a_loaded_job_is_active_only_while_it_runs(monkeypatch, job, facts, state):
    FakeProgram("launchctl", monkeypatch).does(launchctl_prints(*facts))
    assert service.Launchd().state(f"loom-{job}.plist") == state


def test_a_tick_shortens_a_long_log_even_when_the_vault_cannot_be_opened(box):
    log_file("tasks").parent.mkdir(parents=True)
    with log_file("tasks").open("a", buffering=1) as log:
        log.write("It failed again.\n" * 100_000)
        box.root.rmdir()
        box.run("tick", status=1)
        log.write("The last word.\n")
    lines = log_file("tasks").read_text().splitlines()
    assert len(lines) < 10_000 and set(lines[:-1]) == {"It failed again."} and lines[-1] == "The last word."


@pytest.mark.parametrize("kind", ["systemd", "launchd"])
def test_units_get_the_way_to_the_network_and_no_token_or_password(box, tmp_path, monkeypatch, kind):
    passed = {"HTTPS_PROXY": "http://127.0.0.1:1", "no_proxy": "localhost", "HF_ENDPOINT": "http://127.0.0.1:2"}
    passed |= {"SSL_CERT_FILE": "/work-ca.pem", "NODE_EXTRA_CA_CERTS": "/node-ca.pem"}
    secret = {"CLAUDE_CODE_OAUTH_TOKEN": "hunter2-a", "ANTHROPIC_AUTH_TOKEN": "hunter2-b"}
    secret |= {"http_proxy": "http://me:hunter2@127.0.0.1:1"}
    for name, value in (passed | secret).items():
        monkeypatch.setenv(name, value)

    warnings = box.run("service", "install", "--manager", kind, "--dir", tmp_path / "units").stderr

    text = next((tmp_path / "units").glob("loom-tasks.*")).read_text()
    assert all(name in text and value in text for name, value in passed.items()) and "hunter2" not in text + warnings
    assert all(f"{name} is set only in this shell" in warnings for name in secret)
    save_settings({"anthropic_key": "a-key-of-looms-own"})
    assert [problem.split()[0] for problem in units.secrets_left_out()] == ["http_proxy"]


@pytest.mark.parametrize("manager", [service.Systemd, service.Launchd])
def test_another_terminals_path_outdates_no_unit_and_a_new_setting_does(box, monkeypatch, manager):
    FakeProgram("systemctl", monkeypatch).does("echo active")
    FakeProgram("launchctl", monkeypatch).does(launchctl_prints("state = running"))
    monkeypatch.setattr(service, "manager", manager)
    manager().install(box.vault(), ["retrieve", "builder", "tasks"])

    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/another")
    assert {found.level for found in checks.service_units(box.vault())} == {"ok"}
    monkeypatch.setenv("NO_PROXY", "localhost")
    assert "out of date" in next(checks.service_units(box.vault())).message


@pytest.mark.parametrize(("calendar", "private"), [("Term.ics", "yes"), ("{tmp}/Term.ics", "no")])
def test_a_unit_has_a_tmp_of_its_own_unless_it_needs_something_in_the_shared_one(box, monkeypatch, calendar, private):
    monkeypatch.setattr(units, "TEMPORARY", [tmp := Path(os.environ["TMPDIR"]).resolve()])
    monkeypatch.setenv("LOOM_CALENDAR_ICS", calendar.format(tmp=tmp))
    assert f"PrivateTmp={private}\n".encode() in units.systemd_units(box.vault(), [])["loom-tick.service"]


def test_without_a_manager_it_points_to_loom_up(box, monkeypatch):
    FakeProgram("systemctl", monkeypatch).does("exit 1")
    assert "loom up" in box.run("service", "install", "--manager", "systemd", status=1).stderr
    assert not (Path.home() / ".config").exists()


def test_a_unit_is_current_whatever_the_order_of_its_variables():
    one, other = b'Environment="LOOM_JOBS=1"\n', b'Environment="LOOM_ANKI=0"\n'
    assert units.is_current(b"[Service]\n" + one + other, b"[Service]\n" + other + one)
    assert not units.is_current(one + other, one + other.replace(b"0", b"1"))
