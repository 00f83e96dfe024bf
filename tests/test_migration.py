import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from loom.core.settings import load_settings
from tests.support.programs import FakeProgram
from tests.support.sandbox import CHECKOUT

SECRET = "sk-old-secret-value"


@pytest.fixture
def systemctl(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    return FakeProgram("systemctl", monkeypatch)


@pytest.fixture
def config(tmp_path, monkeypatch, systemctl):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "my config"))
    return tmp_path / "my config"


@pytest.fixture
def vault(tmp_path, config):
    """An old install, whose values have the old name in them too."""
    (vault := tmp_path / "anvil notes" / "ANVIL_VAULT").mkdir(parents=True)
    put(config / "anvil/env", f'\ufeff# Mine\r\nexport ANVIL_VAULT="{vault}"\r\nANTHROPIC_API_KEY={SECRET}')
    put(config / "anvil/settings.json", json.dumps({"private": ["anvil"], "env": {"ANVIL_MODEL": "ANVIL_2"}}))
    put(config / "anvil/token.json", "{}")
    put(config / "systemd/user/anvil-tick.service", '[Service]\nEnvironment="ANVIL_MACHINE=anvil 100%%" A=1\n')
    put(config / "systemd/user/anvil-tick.timer", "[Timer]\n")
    put(config / "systemd/user/my-anvil.service", "[Service]\n")
    (config / "systemd/user/timers.target.wants").mkdir()
    (config / "systemd/user/timers.target.wants/anvil-tick.timer").symlink_to("../anvil-tick.timer")
    return vault


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def migrate(*arguments, status=0, **exported):
    command = [CHECKOUT / "migrate-to-loom.sh", *arguments]
    ran = subprocess.run(command, env=os.environ | exported, capture_output=True, text=True)
    assert ran.returncode == status, ran.stdout + ran.stderr
    assert SECRET not in ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def test_an_old_install_is_moved_with_its_values_unchanged(config, vault, systemctl):
    before, odd = contents(config), 'a "b" $c \\'
    migrate(ANVIL_MATHPIX_APP_KEY=odd)

    settings = load_settings()
    assert (settings.vault, settings.private, settings.model) == (str(vault), ("anvil",), "ANVIL_2")
    assert (settings.anthropic_key, settings.mathpix_app_key, settings.machine) == (SECRET, odd, "anvil 100%")
    assert not settings.warnings and not (config / "anvil").exists()
    assert (config / "loom/env").read_text().startswith("# Mine\nexport LOOM_VAULT=")
    assert {(config / "loom" / name).stat().st_mode & 0o777 for name in ("env", "settings.json")} == {0o600}
    assert (config / "loom/token.json").exists()

    units = config / "systemd/user"
    assert [unit.name for unit in units.rglob("*anvil*")] == ["my-anvil.service"]
    assert systemctl.calls[0] == "disable --now anvil-tick.service anvil-tick.timer"
    assert systemctl.calls[-1].startswith("restart loom-")
    assert f'"--vault" "{vault}"' in (units / "loom-builder.service").read_text()

    (backup,) = config.glob("anvil-backup-*")
    assert backup.stat().st_mode & 0o777 == 0o700
    del before["systemd/user/my-anvil.service"], before["systemd/user/timers.target.wants/anvil-tick.timer"]
    assert contents(backup) == {path.replace("systemd/user", "units"): data for path, data in before.items()}

    after = contents(config)
    assert "nothing to migrate" in migrate(ANVIL_MATHPIX_APP_KEY=odd)
    assert contents(config) == after


def test_a_dry_run_changes_nothing(config, vault, systemctl):
    before = contents(config)
    assert "Would stop and disable anvil-tick.service" in migrate("--dry-run", ANVIL_JOBS="1")
    assert contents(config) == before and not systemctl.calls


def test_a_setting_of_looms_is_kept_whichever_file_has_it(config, vault, tmp_path):
    put(config / "loom/env", "LOOM_PRIVATE=Journal\nJOBS=0")
    put(config / "loom/settings.json", json.dumps({"vault": str(tmp_path), "model": ""}))
    assert "LOOM_PRIVATE has a value already" in migrate(ANVIL_JOBS="1")
    settings = load_settings()
    assert (settings.private, settings.value("jobs"), settings.vault) == (("Journal",), False, str(tmp_path))
    assert (settings.model, settings.anthropic_key) == ("ANVIL_2", SECRET)


def test_exported_variables_alone_are_stored(systemctl):
    migrate(ANVIL_PRIVATE="Journal, Health")
    assert (Path.home() / ".config/loom/settings.json").exists()
    assert load_settings().private == ("Journal", "Health")


def test_old_names_in_looms_own_env_file_are_renamed(config):
    put(config / "loom/env", "# Mine\nexport anvil_private='Journal'\nLOOM_MODEL=new\nANVIL_MODEL=old\nJOBS=1\n")
    migrate()
    assert (config / "loom/env").read_text() == "# Mine\nexport LOOM_PRIVATE='Journal'\nLOOM_MODEL=new\nJOBS=1\n"
    assert (load_settings().private, load_settings().model) == (("Journal",), "new")
    assert "nothing to migrate" in migrate()


def test_a_vault_inside_the_old_folder_stays_where_its_setting_says(config):
    put(config / "anvil/notes/Note.md", "mine")
    put(config / "anvil/env", f"ANVIL_VAULT={config}/anvil/notes\n")
    migrate()
    assert contents(Path(load_settings().vault)) == {"Note.md": b"mine"}
    assert "nothing to migrate" in migrate()


def test_without_systemd_the_units_are_only_written(config, vault, systemctl):
    systemctl.does("exit 1")
    assert "systemd is not running" in migrate()
    assert (config / "systemd/user/loom-tick.timer").exists() and not list(config.glob("systemd/**/anvil-*"))
    assert not systemctl.calls


def test_a_run_that_fails_loses_nothing_and_can_be_repeated(config, vault, systemctl):
    systemctl.does('[ "$2" != disable ]')
    assert "failed" in migrate(status=1)
    assert (config / "anvil/env").exists() and (config / "systemd/user/anvil-tick.timer").exists()
    systemctl.does("")
    migrate()
    assert (config / "loom/env").read_text().count("LOOM_VAULT=") == 1 and not (config / "anvil").exists()


def test_broken_settings_stop_it_before_any_change(config, vault):
    put(config / "anvil/settings.json", '{"vault": ')
    before = contents(config)
    assert "settings.json is not valid JSON" in migrate(status=1)
    assert contents(config) == before


def test_settings_in_a_file_that_an_old_unit_loads_are_carried_over(config, vault):
    put(Path.home() / "anvil.env", "ANVIL_INBOX_DIR=Thoughts\n")
    put(
        config / "systemd/user/anvil-tick.service", "[Service]\nEnvironmentFile=-%h/anvil.env\nEnvironmentFile=-/none\n"
    )
    migrate()
    assert json.loads((config / "loom/settings.json").read_text())["env"]["LOOM_INBOX_DIR"] == "Thoughts"


@pytest.mark.parametrize("named", ["$XDG_CONFIG_HOME/anvil/notes", "${XDG_CONFIG_HOME}/anvil/", "~/../my config/anvil"])
def test_a_vault_in_the_old_folder_stays_however_it_is_named(config, named):
    put(config / "anvil/env", f'ANVIL_VAULT="{named}"\n')
    put(config / "anvil/notes/Boiler.md", "Serviced.")
    migrate()
    assert contents(config / "anvil") == {"notes/Boiler.md": b"Serviced."}


def test_a_name_with_the_prefix_wins_over_a_bare_one(config):
    put(config / "anvil/env", "MODEL=theirs\nANVIL_MODEL=ours\n")
    migrate()
    assert load_settings().model == "ours"


def test_a_file_that_is_not_carried_over_is_named(config):
    put(config / "anvil/token.json", "old"), put(config / "loom/token.json", "new")
    assert "has its own token.json" in migrate()
    assert contents(config / "loom") == {"token.json": b"new"}
