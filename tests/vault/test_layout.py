"""Loom takes over no folder or note that it did not make."""

import errno
import os
import shutil
import time
from pathlib import Path

import pytest

from loom.changes.scope import require_in_scope
from loom.core.errors import Refused
from loom.features.ingest.places import cluster_folder
from loom.vault.layout import USUAL
from tests.support.command_line import loom, loom_json, tool

OWN = {
    "Ops/Proposals/Approved/Acme contract.md": "Signed: [[Boiler]] ![[plan.png]] zebra1\n",
    "Ops/Events/Launch.md": "[[Boiler]] zebra2\n",
    "Ops/Vault.md": "The bank's vault, by the [[Boiler]]. zebra3\n",
    "Drop/Idea.md": "[[Boiler]] zebra4\n",
    "Builder-Inbox/todo/Call the builder.md": "[[Boiler]] zebra5\n",
    "inbox/Unsorted.md": "[[Boiler]] zebra6\n",
    "wiki/Bees/Bees.md": "[[Boiler]] zebra7\n",
    "Memory/Profile.md": "[[Boiler]] zebra8\n",
    "study/lessons/French.md": "[[Boiler]] zebra9\n",
    "life/Goals.md": "[[Boiler]] zebra10\n",
    "Loom.md": "Weaving, by the [[Boiler]]. zebra11\n",
}


def found(word, *flags):
    return [hit["path"] for hit in loom_json("search", word, *flags)["hits"]]


def age(*files, days=30):
    for file in files:
        os.utime(file, (time.time() - days * 86400,) * 2)


def test_the_owners_folders_stay_theirs(box):
    own = OWN | {"Attachments/plan.png": "png", "events.jsonl": '{"party": "May"}\n', "Boiler.md": "Old.\n"}
    for path, text in own.items():
        box.write(path, text)
    before = box.snapshot()
    assert set(found("Boiler", "--limit", "20", "--read-only")) == {*OWN, "Boiler.md"} and box.snapshot() == before

    box.write("loom-drop/Tides.txt", "High at noon.")
    captured = loom_json("capture", "A thought")["path"]
    loom("complain", "Where is the stopcock?")
    loom("tick")

    after = box.snapshot()
    assert {path: after[path] for path in before} == before and captured.startswith("loom-inbox/")
    assert {path.partition("/")[0] for path in set(after) - set(before) - {".trash/loom-drop/Tides.txt"}} == {
        *(f"loom-{name}" for name in ("ops", "inbox", "wiki", "attachments", "builder-inbox")),
        *("loom-home.md", "loom-events.jsonl"),
    }
    assert all(found(f"zebra{number}")[:1] == [path] for number, path in enumerate(OWN, 1))
    loom("move", "Boiler", "Gas boiler")
    assert {path: box.read(path) for path in OWN} == {
        path: text.replace("[[Boiler]]", "[[Gas boiler]]") for path, text in OWN.items()
    }


def test_names_are_remembered_in_the_vault(box, monkeypatch, tmp_path):
    for path in ("Ops/a.md", "loom-ops/a.md", "Inbox/a.md"):
        box.write(path, "Mine.")
    loom("tick")
    for folder in ("Ops", "loom-ops", "Inbox"):
        shutil.rmtree(box.root / folder)
    monkeypatch.setenv("HOME", str(tmp_path / "another device"))
    monkeypatch.setenv("LOOM_MACHINE", "laptop")

    assert loom_json("capture", "A thought")["path"].startswith("loom-inbox/")
    assert loom_json("status")["folders"] == {"ops": "loom-ops-2", "inbox": "loom-inbox"}


def test_status_doctor_and_set_up_name_the_folder(box):
    box.write("Drop/Idea.md", "Mine.")

    assert "loom-drop for drop" in loom("status").out
    assert "loom-drop in place of drop" in box.run("doctor").stdout
    assert "loom-drop in place of drop" in loom("setup", "--yes").out
    assert "/loom-drop." in loom("ingest").out


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("drop/Boiler/Manual.pdf", "%PDF"),
        ("drop/Article.md", "---\ntitle: Tides\n---\nHigh at noon."),
        ("builder-inbox/todo/Gap.md", "Where is it?"),
        ("ops/skills/weekly.md", "Sum up."),
        ("ops/schedules/Bins.md", "---\nwhen: daily 07:00\n---\nBins"),
        ("ops/queues/questions/todo/Ask.md", "Where is it?"),
        ("ops/tasks/todo/Paint.md", ""),
        ("ops/signals/one.json", "{}"),
        ("ops/loop-types/Invoice.md", "Bills"),
        ("ops/.DS_Store", ""),
        ("memory/Profile.md", "I live in York."),
        ("memory/insights/Slate.md", "The roof is slate."),
        ("memory/schemas/templates/travel.md", "## Trips"),
        ("study/learners/Biology.md", "| Concept |"),
        ("life/Budgets.md", "- Reading: 2h"),
        ("life/fitness/log/Old runs.md", "| Date |"),
        ("wiki/Tides/raw/Paper.md", "High at noon."),
        ("attachments/scan.pdf", "%PDF"),
        ("Loom.md", ""),
    ],
)
def test_what_the_docs_say_to_put_there_leaves_the_name_to_loom(box, path, text):
    box.write(path, text)
    box.settle_names()

    assert box.vault().layout.unusual() == {}


@pytest.mark.parametrize(
    "path",
    ["ops/Runbook.md", "ops/schedules/Rota.md", "ops/tasks/Acme.md", "ops/Skills/Welding.md", "ops/history/1990.md"],
)
def test_a_lower_case_ops_with_other_notes_is_the_owners(box, path):
    box.write(path, "zebra")
    loom("tick")

    assert found("zebra") == [path] and box.notes_in("ops") == [path]


@pytest.mark.parametrize("sign", ["canvas", "links", "tags", "old note", "old file", "linked", "linked from a canvas"])
def test_a_lower_case_drop_of_the_owners_is_theirs(box, sign):
    scan, note = box.write("drop/scan.txt", "Words"), box.write("drop/Note.md", "Words")
    {
        "canvas": lambda: box.write("drop/Map.canvas", "{}"),
        "links": lambda: note.write_text("See [[Boiler]].", "utf-16"),
        "tags": lambda: note.write_text("---\r\ntags: [a]\r\n---\r\nWords"),
        "old note": lambda: age(note),
        "old file": lambda: age(scan, scan.parent),
        "linked": lambda: box.write("Index.md", "![a scan](drop/scan.txt)"),
        "linked from a canvas": lambda: box.write(
            "Map.canvas", '{"nodes": [{"type": "file", "file": "drop/Note.md"}]}'
        ),
    }[sign]()
    before = box.snapshot()
    loom("tick")

    assert before.items() <= box.snapshot().items() and box.vault().layout["drop"] == "loom-drop"


def test_an_old_document_that_was_just_moved_in_is_dropped(box):
    age(box.write("drop/Manual.txt", "Words"))

    assert box.vault().layout["drop"] == "drop"


def test_an_empty_folder_will_do_only_where_loom_just_adds(box):
    for name in ("Inbox", "Drop", "Ops", "wiki"):
        (box.root / name).mkdir()
    box.settle_names()
    box.write("Inbox/Mine.md", "Mine.")

    layout = box.vault().layout
    assert [layout[name] for name in ("inbox", "drop", "ops", "wiki")] == ["Inbox", "loom-drop", "loom-ops", "wiki"]


@pytest.mark.parametrize("name", sorted(set(USUAL) - {"ops", "home_note", "event_log"}))
def test_a_folder_that_is_made_later_in_another_case_is_the_owners(box, name):
    vault = box.vault()
    vault.require_writable()
    parent, _, usual = vault.layout[name].rpartition("/")
    box.write(f"{parent or '.'}/{usual.title()}/Mine.md", "zebra")

    assert vault.layout[name] == f"{parent}/loom-{usual}".lstrip("/") and len(found("zebra")) == 1
    vault.require_writable()
    assert f": loom-{usual}\n" in box.read("ops/Vault.md")


def test_a_folder_beside_looms_own_is_the_owners(box):
    loom("tick")
    (box.root / "drop").mkdir()
    if (box.root / "Drop").exists():
        pytest.skip("this disk ignores case")
    own = [box.write(path, "zebra") for path in ("Drop/a.md", "Ops/History/b.md", "Ops/Vault.md")]
    box.write("drop/c.txt", "Words")
    loom("tick")

    assert len(found("zebra")) == 3 and all(file.exists() for file in own) and not (box.root / "drop/c.txt").exists()
    assert loom_json("ingest", str(own[0]))["files"][0]["note"] == "Drop/a.md"


def test_looms_own_folders_are_followed_through_a_change_of_case(box):
    loom("capture", "A thought")
    for name in ("ops", "inbox"):
        (box.root / name).rename(box.root / name.title())

    assert loom_json("capture", "Another")["path"].startswith("Inbox/") and len(loom_json("changes")["changes"]) == 2


def test_a_lost_vault_note_loses_no_folder(box):
    for path in ("Ops/a.md", "Drop/a.md", "Inbox/a.md"):
        box.write(path, "Mine.")
    loom("capture", "A thought")
    box.write("loom-inbox/Mine too.md", "Mine.")
    before = loom_json("status")["folders"]
    (box.root / "loom-ops/Vault.md").unlink()
    loom("tick")

    assert loom_json("status")["folders"] == before == {name: f"loom-{name}" for name in ("ops", "drop", "inbox")}


def test_a_setting_is_the_owners_wish_only_while_it_is_set(box, monkeypatch):
    box.write("Inbox/Mine.md", "Mine.")
    box.write("drop/Map.canvas", "{}")
    with monkeypatch.context() as wish:
        wish.setenv("LOOM_INBOX_DIR", "inbox")
        wish.setenv("LOOM_DROP_DIR", "Scans")
        assert loom_json("capture", "A thought")["path"].startswith("Inbox/")

    assert box.vault().layout["drop"] == "loom-drop"


def test_obsidians_attachment_folder_takes_originals(box, tmp_path):
    box.write(".obsidian/app.json", '{"attachmentFolderPath": "Attachments"}')
    box.write("Attachments/plan.png", "png")
    (tmp_path / "Tides.txt").write_text("High at noon.")

    assert loom_json("ingest", str(tmp_path / "Tides.txt"))["files"][0]["source"] == "Attachments/Tides.txt"
    assert loom_json("status")["folders"] == {}


@pytest.mark.parametrize("name", ["..", "/etc", ".obsidian", "Home/../.."])
def test_a_remembered_name_cannot_lead_out_of_the_vault(box, name):
    box.write("ops/Vault.md", f"---\nformat: 2\ndrop: {name}\n---\n")

    assert box.vault().layout["drop"] == "drop"


@pytest.mark.parametrize("path", ["Ops/Vault.md", "loom-ops-2/Vault.md", "loom-drop/a.md", "Builder-Inbox/todo/a.md"])
def test_no_agent_can_plant_a_folder_for_loom_to_take(box, path):
    box.write("Ops/Runbook.md", "Mine.")
    box.settle_names()

    with pytest.raises(Refused):
        require_in_scope(box.vault(), path)


def test_a_cluster_can_be_named_as_the_docs_do(box):
    box.write("wiki/Mine.md", "Mine.")

    assert cluster_folder(box.vault(), "wiki/Bees") == "loom-wiki/Bees"


def test_a_page_that_cannot_be_read_for_now_keeps_its_name(box, monkeypatch):
    loom("tick")
    opened = Path.open

    def offloaded(file, *more, **options):
        if file.name == "Loom.md":
            raise OSError(errno.EDEADLK, "Resource deadlock avoided")
        return opened(file, *more, **options)

    monkeypatch.setattr(Path, "open", offloaded)
    assert box.vault().layout["home_note"] == "Loom.md"


@pytest.mark.parametrize(
    ("owners", "setting", "is_found"), [("inbox", "inbox", False), ("Inbox", "inbox", False), ("Inbox", "Inbox", True)]
)
def test_a_folder_of_looms_that_is_set_private_stays_so_under_another_name(box, monkeypatch, owners, setting, is_found):
    box.write(f"{owners}/Mine.md", "My own note.\n")
    monkeypatch.setenv("LOOM_PRIVATE", setting)

    assert loom_json("capture", "The marmot is ill.")["path"].startswith("loom-inbox/")
    assert bool(tool("search", query="marmot")["hits"]) == is_found
