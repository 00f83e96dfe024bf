"""The index follows the files, shares itself between processes, and mends itself."""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from loom.index.database import index_cache
from loom.index.index import Index
from tests.support.sandbox import LOOM


def found(box, query="walrus", **options):
    with Index(box.vault(), **options) as index:
        return sorted(match.hit.path for match in index.search(query, limit=500))


def index_files(box):
    return [file for file in box.vault().cache_folder.iterdir() if file.is_file()]


def test_each_query_sees_edits_moves_and_deletions(box):
    file = box.write("A.md", "walrus")
    assert found(box) == ["A.md"]

    times = file.stat()
    file.write_text("badger")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))  # as sync tools do
    assert (found(box), found(box, "badger")) == ([], ["A.md"])

    moved = file.rename(box.root / "B.md")
    assert found(box, "badger") == ["B.md"]

    moved.unlink()
    assert found(box, "badger") == []


def test_only_changed_notes_are_counted(box):
    for path in ("A.md", "B.md", "picture.png"):
        box.write(path, "walrus")
    assert box.json("index").items() >= {"notes": 2, "changed": 2, "problems": []}.items()

    box.write("A.md", "walrus")
    box.write("B.md", "badger")

    assert box.json("index")["changed"] == 1


def test_a_staged_view_is_seen_by_nobody_else(box):
    box.write("A.md", "walrus")

    assert found(box, staged={"A.md": None, "B.md": b"walrus"}) == ["B.md"]
    assert found(box) == ["A.md"]


def overwrite(file, start, length):
    data = bytearray(file.read_bytes())
    data[start : start + length] = random.Random(start).randbytes(len(data[start : start + length]))
    file.write_bytes(data)


DAMAGE = {
    "garbage": lambda file: file.write_bytes(b"garbage " * 999),
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "second half overwritten": lambda file: overwrite(file, file.stat().st_size // 2, 10**9),
    "first page overwritten": lambda file: overwrite(file, 3000, 900),
    "deleted": lambda file: file.unlink(),
    "folder deleted": lambda file: shutil.rmtree(file.parent, ignore_errors=True),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(box, damage):
    paths = sorted(box.write(f"{number}.md", f"walrus {number} " * 50).name for number in range(40))
    assert found(box) == paths

    for file in index_files(box):
        DAMAGE[damage](file)

    assert found(box) == paths


def test_damage_to_any_one_page_ends_in_no_error(box):
    paths = sorted(box.write(f"{number}.md", f"walrus {number} " * 50).name for number in range(40))
    found(box)
    (file,) = index_files(box)
    sound = file.read_bytes()

    for start in range(0, len(sound), 2048):
        file.write_bytes(sound[:start] + bytes(1024) + sound[start + 1024 :])
        assert set(found(box)) <= set(paths)


def tamper(box, statement):
    with closing(sqlite3.connect(index_cache(box.vault()).file)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE passages SET by_loom = 'much'",
        "UPDATE passages SET text = NULL",
        "UPDATE passages SET text = CAST(x'ff00fe' AS TEXT)",
        "UPDATE files SET valid_from = 99999999",
        "UPDATE languages SET passages = NULL",
        "UPDATE passage_terms_content SET c2 = 7",
        "DELETE FROM passages",
        "DELETE FROM files WHERE path = 'A.md'",
        "DROP TABLE titles",
    ],
)
def test_stored_values_that_make_no_sense_are_rebuilt(box, statement):
    for path in ("A.md", "B.md"):
        box.write(path, "walrus")
    with Index(box.vault()) as index:
        tamper(box, statement)
        assert sorted(match.hit.path for match in index.search("walrus")) == ["A.md", "B.md"]


@pytest.mark.parametrize(
    ("bug", "error"),
    [
        (lambda index: len(None), TypeError),
        (lambda index: int("x"), ValueError),
        (lambda index: {}["x"], KeyError),
        (lambda index: index.rows("SELECT nothing_here FROM files"), sqlite3.OperationalError),
        (lambda index: index.rows("SELECT ?"), sqlite3.ProgrammingError),
    ],
)
def test_a_bug_is_an_error_and_leaves_the_index_alone(box, bug, error):
    notes = {
        "A.md": "---\nvalid-from: 2020-01-01\narchived: true\ntags: [sea]\n---\n# 2020-02-02\nwalrus [[B]] map.png",
        "B.md": "Das Walross ist nicht hier, und es ist auch nicht dort. %%loom%%",
        "private/Gone.md": "a secret that has left",
        "Empty.md": "",
        "map.png": "picture",
    }
    for path, text in notes.items():
        box.write(path, text)
    found(box)
    (box.root / "private/Gone.md").unlink()
    with Index(box.vault()) as index, pytest.raises(error):
        index.ranked(lambda ranking: bug(index), "walrus")

    with Index(box.vault()) as index:
        assert index.changed == 0
        assert [each.path for each in index.departures()] == ["private/Gone.md"]  # a new index would not know it


def test_an_index_deleted_while_in_use_harms_neither_reader(box):
    box.write("A.md", "walrus")
    with Index(box.vault()) as earlier:
        max(index_files(box), key=lambda file: file.suffix == ".sqlite").unlink()
        box.write("B.md", "walrus")

        assert found(box) == ["A.md", "B.md"]
        assert "A.md" in earlier.notes()
    assert found(box) == ["A.md", "B.md"]


@pytest.mark.parametrize("damaged", [False, True])
def test_several_processes_build_and_search_at_once(box, damaged):
    for number in range(150):
        box.write(f"{number}.md", f"walrus {number}")
    if damaged:
        found(box)
        for file in index_files(box):
            DAMAGE["garbage"](file)

    searches = [box.start("search", "walrus", "--limit", "500", "--json") for _ in range(4)]

    assert [len(json.loads(search.communicate()[0])["hits"]) for search in searches] == [150] * 4


def test_bookkeeping_stays_out_and_the_owners_ops_notes_stay_in(box):
    box.settle_names()
    theirs = ["Work/ops/history/a.md", "builder-inbox ideas.md", "ops/Runbook.md", "ops/history of outages/a.md"]
    looms = ["builder-inbox/todo/a.md", "ops/history/a.md", "ops/chats/a.md", "ops/queues/x/todo/a.md"]
    for path in theirs + looms:
        box.write(path, "walrus")
    box.write("Loom.md", "---\nloom: page\n---\nwalrus")
    box.write("ops/Vault.md", box.read("ops/Vault.md") + "walrus")

    assert found(box) == theirs


def test_linked_folders_are_followed_once(box, tmp_path):
    box.write("Inside/A.md", "walrus")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/B.md").write_text("walrus")
    for name, target in {"Shared": tmp_path / "outside", "Again": box.root / "Inside", "Up": tmp_path}.items():
        (box.root / name).symlink_to(target)

    assert found(box) == ["Inside/A.md", "Shared/B.md"]


def test_search_needs_no_state_folder(box, tmp_path, monkeypatch):
    box.write("A.md", "walrus")
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file/state"))

    assert found(box) == ["A.md"]


def test_search_goes_on_with_no_cache_folder_and_says_so(box, tmp_path, monkeypatch):
    box.write("A.md", "walrus")
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file/cache"))

    ran = box.run("search", "walrus")

    assert "A.md" in ran.stdout and "cannot be saved" in ran.stderr
    assert "XDG_CACHE_HOME" in box.run("index", status=1).stderr


def test_a_disk_with_no_room_stops_no_search_and_harms_no_index(box):
    box.write("A.md", "walrus")
    found(box)
    (file,) = index_files(box)
    saved = file.read_bytes()
    box.write("B.md", "walrus")

    search = box.start("search", "walrus", command=["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *LOOM])

    shown = search.communicate()[0]
    assert "A.md" in shown and "B.md" in shown and "cannot be saved" in shown
    assert file.read_bytes() == saved
