import json
import shutil
from pathlib import Path

import pytest

from loom.core.errors import SettingError
from loom.core.redact import Redactor
from loom.core.settings import load_settings, user_folder
from loom.core.settings.manual import manual
from tests.support.sandbox import CHECKOUT

JSON = '{\n  "private": ["Journal", "Santé"],\n  "env": {"LOOM_MAX_TURNS": 12}\n}\n'
ENV = "# Mine\nLOOM_PRIVATE=Journal,Santé\nLOOM_MAX_TURNS=12\n"


def save(name, content):
    user_folder("config").mkdir(parents=True, exist_ok=True)
    (user_folder("config") / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_each_source_wins_over_those_before_it(monkeypatch):
    assert (load_settings().vault, load_settings().provider) == ("", "none")
    save("env", "LOOM_VAULT=env file\nVAULT=bare line")
    assert load_settings().vault == "env file"
    save("settings.json", '{"vault": "json"}')
    assert load_settings().vault == "json"
    monkeypatch.setenv("LOOM_VAULT", "variable")
    assert load_settings().vault == "variable"
    assert load_settings(vault="flag").vault == "flag"


@pytest.mark.parametrize(("kind", "usual"), [("config", ".config"), ("cache", ".cache"), ("state", ".local/state")])
def test_an_absolute_xdg_variable_moves_the_folder(monkeypatch, tmp_path, kind, usual):
    monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", "relative")
    assert user_folder(kind) == Path.home() / usual / "loom"
    monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(tmp_path))
    assert user_folder(kind) == tmp_path / "loom"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.json", JSON),
        ("settings.json", JSON.replace("\n", "\r\n").encode("utf-8-sig")),
        ("settings.json", JSON.encode("utf-16")),
        ("settings.json", '{"Private": " Journal , Santé/", "max-turns": "12"}'),
        ("env", ENV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("env", "export LOOM_PRIVATE = 'Journal, Santé'\nloom_max_turns=12  # enough"),
        ("env", ENV.replace("LOOM_", "")),
    ],
)
def test_files_as_people_save_them_read_alike(name, content):
    save(name, content)

    settings = load_settings()

    assert (settings.private, settings.max_turns, settings.warnings) == (("Journal", "Santé"), 12, ())


@pytest.mark.parametrize("names", [["Smith, Ada"], ["Health", 'The "odd" one', "a, b"]])
def test_a_private_folder_may_have_a_comma_in_its_name(names):
    save("settings.json", json.dumps({"private": names}))

    assert load_settings().private == tuple(names)


def test_home_is_expanded_in_paths():
    save("env", "LOOM_VAULT=$HOME/Notes\nLOOM_PRIVATE=${HOME}/Notes/A,~/Notes/B")

    settings, notes = load_settings(), f"{Path.home()}/Notes"

    assert (settings.vault, settings.private) == (notes, (f"{notes}/A", f"{notes}/B"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("settings.json", '{"vault": "a",}', "settings.json is not valid JSON .*line 1"),
        ("settings.json", "[]", "must hold one object"),
        ("settings.json", '{"env": []}', "must be objects"),
        ("settings.json", '{"private": {"Journal": true}}', '"private" cannot be an object'),
        ("settings.json", '{"private": "A", "private": "B"}', '"private" two values'),
        ("settings.json", '{"provider": "openai"}', r"settings.json\) cannot be 'openai': use claude, hermes or none"),
        ("settings.json", '{"daily_budget": NaN}', "use a number"),
        ("settings.json", '{"private_folders": ["Journal"]}', "would not be private"),
        ("env", "LOOM_PRIVAT=Journal", "nearest is LOOM_PRIVATE"),
        ("env", "LOOM_JOBS=1\nanvil_private=Journal", "does not read ANVIL_PRIVATE .*migrate-to-loom.sh"),
        ("env", "LOOM_JOBS=1\nLOOM_PRIVATE: Journal", "Line 2 of"),
        ("env", "LOOM_JOBS=1\n\n\nLOOM_PRIVATE: Journal", "Line 4 of"),
        ("env", ENV.encode("cp1252"), "not UTF-8"),
        ("env", "LOOM_DAILY_BUDGET=2,5", "such as 2 or 0.5"),
        ("env", "LOOM_MAX_TURNS=0", "above 0"),
        ("env", "LOOM_READ_ONLY=maybe", "use 1 or 0"),
        ("env", "LOOM_ANTHROPIC_URL=localhost", "starts with http"),
        ("env", "LOOM_INBOX_DIR=../outside", "inside the vault"),
    ],
)
def test_a_bad_file_or_value_is_refused_with_its_cause(name, content, cause):
    save(name, content)

    with pytest.raises(SettingError, match=cause):
        load_settings()


def test_a_misspelt_name_is_reported_and_another_programs_variable_is_not(monkeypatch):
    monkeypatch.setenv("LOOM_PROVIDR", "claude")
    monkeypatch.setenv("ANVIL_PORT", "8545")

    assert load_settings().warnings == (
        "LOOM_PROVIDR (in the environment) is not a setting. The nearest is LOOM_PROVIDER.",
    )


def test_a_folder_that_is_private_only_under_the_old_name_is_shown_to_nobody(box, monkeypatch):
    box.write("Journal/Monday.md", "The quokka bit me.")
    monkeypatch.setenv("ANVIL_PRIVATE", "Journal")

    refusal = box.tool("search", query="quokka", status=1)

    assert refusal["code"] == "bad_setting" and "migrate-to-loom.sh" in refusal["error"]


def test_an_old_name_has_no_effect_once_the_setting_has_its_own(monkeypatch):
    monkeypatch.setenv("ANVIL_PRIVATE", "Old")
    save("settings.json", '{"private": ["New"]}')

    assert (load_settings().private, load_settings().warnings) == (("New",), ())


def test_overridden_and_misnamed_secrets_are_masked_too(monkeypatch):
    save("env", "LOOM_ANTHROPIC_KEY=first-secret\nANTHROPIC_API_KEY=second-secret")
    save("settings.json", '{"anthropic_key": "third-secret", "secrets": {"mine": "fourth-secret"}}')
    monkeypatch.setenv("ANTHROPIC_API_KEY", "fifth-secret")

    masked = Redactor(load_settings().secrets)("first-secret second-secret third-secret fourth-secret fifth-secret")

    assert masked.split() == ["[secret]"] * 5


@pytest.mark.parametrize(("example", "name"), [("settings.example.json", "settings.json"), ("loom.env.example", "env")])
def test_the_examples_load(example, name):
    save(name, "")
    shutil.copy(CHECKOUT / "deploy" / example, user_folder("config") / name)

    assert (load_settings().private, load_settings().warnings) == (("Journal", "Health"), ())


def test_the_settings_page_is_current():
    assert (CHECKOUT / "docs" / "settings.md").read_text(encoding="utf-8") == manual()
