import stat

import pytest

from loom.core.settings import load_settings
from loom.core.settings.store import settings_file
from tests.changes.children import files_up_to, in_child
from tests.support.command_line import exit_status, loom, loom_json, on_terminal

KEY = "dummy-key-for-tests"


@pytest.fixture
def vault(box, monkeypatch):
    monkeypatch.delenv("LOOM_VAULT")
    (box.root / "Journal").mkdir()
    return str(box.root)


def interview(*exchanges):
    terminal, shown = on_terminal("setup"), ""
    for question, reply in (*exchanges, ("Fetch them now [yes]: ", "no")):
        terminal.expect_exact(question)
        shown += terminal.before
        terminal.sendline(reply)
    assert exit_status(terminal) == 0
    return shown + terminal.before


def test_unattended_it_saves_only_what_was_given_for_this_user_alone(box, vault):
    told = loom_json("setup", "--vault", vault, "--private", "Journal,Helth")
    assert told["provider"] == "none" and "No note leaves" in told["leaves"][0]
    assert ["Helth" in warning for warning in told["warnings"]] == [True]

    ran = loom("setup", "--set", "LOOM_JOBS=1", "--set", "private=", "--secret", "anthropic_key", input=KEY.encode())

    assert load_settings().given == {"vault": vault, "jobs": "1", "anthropic_key": KEY}
    assert stat.S_IMODE(settings_file().stat().st_mode) == 0o600
    assert KEY not in ran.out + ran.err and box.snapshot() == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vault", "/unmounted/vault"], "no folder"),
        (["--provider", "openai"], "claude, hermes or none"),
        (["--set", "LOOM_JOB=1"], "nearest is LOOM_JOBS"),
        (["--set", "jobs"], "NAME=VALUE"),
        (["--secret", "anthropic_key"], "No value came"),
        (["--read-only"], "cannot be read-only"),
    ],
)
def test_a_mistake_leaves_the_settings_as_they_were(vault, arguments, cause):
    loom("setup", "--vault", vault, "--secret", "anthropic_key", input=KEY.encode())
    before = settings_file().read_bytes()

    assert cause in loom("setup", *arguments, status=2).err
    assert settings_file().read_bytes() == before


def test_a_full_disk_leaves_the_settings_as_they_were(vault):
    loom("setup", "--vault", vault)
    before = settings_file().read_bytes()

    assert "disk is full" in in_child(lambda: loom("setup", "--provider", "hermes", status=1).err, files_up_to(0))
    assert [file.read_bytes() for file in settings_file().parent.iterdir()] == [before]


def test_what_leaves_the_machine_is_told_from_the_settings_in_force(vault, monkeypatch):
    monkeypatch.setenv("LOOM_PROVIDER", "claude")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")

    told = loom_json("setup", "--vault", vault, "--provider", "none")

    assert "go to http://127.0.0.1:1" in told["leaves"][0]
    assert told["warnings"] == ["LOOM_PROVIDER is set in this shell, and wins over the file."]


def test_mathpix_is_said_to_get_scans_whenever_it_would(vault):
    def is_told(*options):
        return "go to Mathpix" in " ".join(loom_json("setup", "--vault", vault, *options)["leaves"])

    assert not is_told()
    assert is_told("--set", "mathpix_app_id=loom", "--set", f"mathpix_app_key={KEY}")
    assert not is_told("--extraction", "local")


def test_clearing_a_setting_that_the_env_file_also_has_says_so(vault):
    loom("setup", "--vault", vault)
    settings_file().with_name("env").write_text("LOOM_JOBS=1")

    assert "LOOM_JOBS is still set" in loom("setup", "--set", "jobs=").err


def test_the_interview_asks_again_after_a_mistake_and_a_second_one_offers_the_answers(vault):
    shown = interview(
        ("folder []: ", "/unmounted/vault"),
        ("folder []: ", vault.replace(" ", "\\ ")),  # as when it is dragged in
        ("[claude]: ", ""),
        ("[empty]: ", KEY),
        ("[2]: ", "5"),
        ("commas []: ", "Journal"),
        ("[auto]: ", ""),
    )
    first = load_settings()
    assert (first.vault, first.provider, first.daily_budget, first.anthropic_key) == (vault, "claude", 5, KEY)

    offers = (vault, "claude", "set", "5", "Journal", "auto")
    shown += interview(*((f"[{offer}]: ", "") for offer in offers))

    assert load_settings().given == first.given
    assert KEY not in shown


def test_an_interview_that_is_cut_short_saves_nothing(vault):
    terminal = on_terminal("setup", "--vault", vault)
    terminal.expect_exact("[claude]: ")
    terminal.sendeof()

    assert exit_status(terminal) == 2
    assert not settings_file().exists()


def test_the_first_steps_are_shown_once(box):
    assert "loom service install" in loom("setup", "--yes").out
    assert "loom service install" not in loom("setup", "--yes", "--set", "LOOM_JOBS=1").out


def test_anki_is_named_among_what_leaves_the_machine(box):
    assert "No note leaves" in loom_json("setup")["leaves"][0]
    leaves = " ".join(loom_json("setup", "--set", "LOOM_ANKI=1")["leaves"])
    assert "AnkiWeb" in leaves and "No note leaves" not in leaves
