"""Which machine is home."""

import os
import shutil

import pytest

from loom.core.errors import Refused
from loom.vault import vault_note


@pytest.fixture
def machine(box, monkeypatch, tmp_path):
    def become(name, state, system):
        monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", name, "", "", "")))
        monkeypatch.setattr(vault_note, "system_id", lambda: system)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / state))
        return box.vault()

    return become


@pytest.mark.parametrize(
    ("name", "state", "system", "is_home"),
    [
        ("adas-mbp.lan", "first", "one", True),  # renamed by the network
        ("Adas-Mac", "lost", "one", True),
        ("Adas-Mac", "first", "two", True),  # a system that makes its id at each start
        ("Adas-Mac", "second", "two", False),  # another machine of that name
        ("desk", "first", "two", False),  # a synced home folder
        ("desk", "second", "one", False),  # a clone of the system
        ("desk", "second", "two", False),
        ("container-2", "first", "", True),
        ("Adas-Mac", "lost", "", True),
        ("desk", "second", "", False),
    ],
)
def test_two_of_three_signs_make_a_machine_home(box, machine, name, state, system, is_home):
    machine("Adas-Mac.local", "first", "one").require_home()
    note, vault = box.read("ops/Vault.md"), machine(name, state, system)

    assert vault.is_home == is_home
    vault.require_writable()
    assert vault.is_home == is_home and (is_home or box.read("ops/Vault.md") == note)


def test_home_survives_one_change_after_another(box, machine):
    for name, state in (("a", "first"), ("b", "first"), ("b", "lost"), ("c", "lost")):
        machine(name, state, "one").require_home()

    assert "home: c\n" in box.read("ops/Vault.md")


@pytest.mark.parametrize("systems", [("one", "two"), ("", "")])
def test_home_moves_between_machines_of_one_name(machine, systems):
    machine("mac", "first", systems[0]).require_home()
    machine("mac", "second", systems[1]).move_home_here()

    machine("mac", "second", systems[1]).require_home()
    with pytest.raises(Refused, match="another of that name"):
        machine("mac", "first", systems[0]).require_home()


def test_a_vault_of_format_1_gets_its_id_when_home_writes(box, machine):
    box.write("ops/Vault.md", old := "---\nformat: 1\nhome: mac\n---\nMy line.\n")
    machine("laptop", "second", "two").require_writable()
    assert box.read("ops/Vault.md") == old

    machine("mac", "first", "one").require_writable()
    machine("renamed", "first", "one").require_home()
    assert "format: 2\n" in box.read("ops/Vault.md") and box.read("ops/Vault.md").endswith("My line.\n")


def test_a_given_name_decides_alone(box, machine, monkeypatch):
    machine("mac", "first", "one").require_home()
    monkeypatch.setenv("LOOM_MACHINE", "laptop")
    assert not box.vault().is_home
    monkeypatch.setenv("LOOM_MACHINE", "MAC")
    assert machine("desk", "second", "two").is_home


def test_a_real_command_goes_on_after_the_state_folder_is_lost(box):
    box.run("tick")
    shutil.rmtree(box.vault().state_folder)

    box.run("tick")
    assert (box.vault().state_folder / "machine-id").read_text() in box.read("ops/Vault.md")
