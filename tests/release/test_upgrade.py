"""A vault of format 1 becomes one of format 2."""

import shutil

import pytest

from loom.core.errors import Refused
from loom.vault import files
from tests.release.frozen import id_of, opened, run

OWN = {
    "Ops/Proposals/Approved/Acme contract.md": "[[Roof]] zebra1\n",
    "Ops/Proposals/failed/Bolt contract ~h3j4k5m6n7.md": "---\nattempts: 1\n---\n[[Roof]] zebra2\n",
    "Ops/History/Founding.md": "[[Roof]] zebra3\n",
    "Ops/Events/Launch.md": "[[Roof]] zebra4\n",
    "Ops/Schedules/Rota.md": "[[Roof]] zebra5\n",
    "Ops/Tasks/Stocktake.md": "[[Roof]] zebra6\n",
    "Ops/Chats/Standup/2026-01-05.md": "[[Roof]] zebra7\n",
    "Ops/Skills/Welding.md": "[[Roof]] zebra8\n",
    "Drop/Idea.md": "[[Roof]] zebra9\n",
}
SHARED = ("proposals", "history", "events", "schedules", "tasks", "chats", "skills")
LISTS = ("proposals", "changes --limit 100", "jobs", "kanban list --all", "skills", "log --limit 1000")


@pytest.fixture(autouse=True)
def vault(box, monkeypatch):
    with opened(box, monkeypatch):
        yield


@pytest.fixture
def moved_in(box):
    """As format 1 leaves a vault that had an `Ops/` before Loom came."""
    shutil.rmtree(box.root / "ops/history/pending")
    sizes = {line: size_of(run(line, "--read-only")) for line in LISTS}
    (box.root / "ops").rename(box.root / "Ops")
    for old, new in [*((name, name.title()) for name in SHARED), ("Proposals/approved", "Proposals/Approved")]:
        (box.root / "Ops" / old).rename(box.root / "Ops" / new)
    for path, data in box.snapshot().items():
        for name in SHARED:
            data = data.replace(f"ops/{name}".encode(), f"Ops/{name.title()}".encode())
        box.write(path, data)
    for path, text in OWN.items():
        box.write(path, text)
    return sizes


def size_of(result):
    return len(next(value for value in result.values() if isinstance(value, list)))


def test_only_the_vault_note_changes(box):
    before = box.snapshot()
    box.vault().require_writable()

    assert box.snapshot() == before | {"ops/Vault.md": before["ops/Vault.md"].replace(b"format: 1", b"format: 2")}


def test_a_folder_in_another_case_is_kept_if_loom_has_files_in_it(box):
    for name in ("inbox", "memory", "wiki"):
        (box.root / name).rename(box.root / name.title())
        box.write(f"{name.title()}/Mine.md", "Mine.")
    shutil.rmtree(box.root / "study")
    box.write("Study/French.md", "Mine.")
    box.vault().require_writable()

    layout = box.vault().layout
    assert [layout[name] for name in ("inbox", "memory", "wiki", "study")] == ["Inbox", "Memory", "Wiki", "loom-study"]


def test_the_owners_notes_in_ops_become_searchable_and_safe(box, moved_in):
    box.vault().require_writable()
    assert {line: size_of(run(line, "--read-only")) for line in LISTS} == moved_in
    assert 'inFolder("Ops/loom-proposals/pending")' in box.read("Ops/Proposals.base")
    assert "- Ops/loom-chats/telegram" in box.read("memory/said/Said 2026-03-02 ~f4ax2agws8.md")
    assert "[[Ops/loom-history/" in box.read("builder-inbox/done/2026-03/Where is the stopcock ~aszpp7r8dc.md")
    run("builder")
    run("ingest")

    assert {path: box.read(path) for path in OWN} == OWN
    assert [run(f"search zebra{number}")["hits"][0]["path"] for number in range(1, len(OWN) + 1)] == list(OWN)
    assert "The shed is grey" in box.read("Home/Shed.md")
    run("undo", id_of("Note the service"))
    run("move Roof Slates")
    assert all("[[Slates]]" in box.read(path) for path in OWN)


def test_the_first_command_writes_where_the_files_have_gone(box, moved_in):
    run("jobs add 'daily 07:00' Bins")

    assert box.notes_in("Ops/Schedules") == ["Ops/Schedules/Rota.md"]
    assert size_of(run("jobs")) == moved_in["jobs"] + 1


@pytest.mark.parametrize("variable", ["LOOM_READ_ONLY=1", "LOOM_MACHINE=laptop"])
def test_nothing_moves_in_read_only_mode_or_away_from_home(box, moved_in, monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    before = box.snapshot()

    assert size_of(run("changes --limit 100")) == moved_in["changes --limit 100"] and box.snapshot() == before


@pytest.mark.parametrize("moves", [0, 1, 30, 45, 70])
def test_a_crash_is_gone_on_from(box, moved_in, monkeypatch, tmp_path, moves):
    shutil.copytree(box.root, tmp_path / "copy")
    box.vault().require_writable()
    expected = box.snapshot()
    shutil.rmtree(box.root)
    (tmp_path / "copy").rename(box.root)
    move, left = files.move, iter(range(moves))

    def crashing(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as crash, pytest.raises(KeyboardInterrupt):
        crash.setattr(files, "move", crashing)
        box.vault()
    box.vault().require_writable()

    assert box.snapshot() == expected


def test_no_file_moves_out_of_a_private_folder(box, moved_in, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "Ops/Chats")
    before = box.snapshot()

    with pytest.raises(Refused, match="Ops/loom-chats"):
        box.vault().require_writable()
    assert box.snapshot() == before


def test_a_newer_format_is_refused(box):
    box.write("ops/Vault.md", box.read("ops/Vault.md").replace("format: 1", "format: 3"))
    before = box.snapshot()

    with pytest.raises(Refused, match="Upgrade Loom"):
        box.vault().require_writable()
    assert box.snapshot() == before
