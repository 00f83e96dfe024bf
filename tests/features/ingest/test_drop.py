import os
import shutil
import sys
import tempfile
import time

import pytest

from loom.features.ingest import drop
from loom.work.tasks import task_queue
from loom.work.worker import Worker
from tests.support.command_line import loom, loom_json
from tests.support.sandbox import eventually


def drained(box, quiet=0):
    worker = Worker(box.vault(), drop.steps(box.vault()), quiet)
    worker.drain()
    return worker


def left(box):
    return sorted(path for path in box.snapshot() if path.startswith("drop/"))


def test_a_folder_names_the_cluster_and_one_task_builds_its_wiki(box, model):
    for path in ("Bees/a.txt", "Bees/old/b.md", "Private/c.txt", "d.txt"):
        box.write(f"drop/{path}", path)

    drained(box)

    assert left(box) == [] and not model.requests
    assert box.notes_in("wiki") == [
        f"wiki/{n}.md" for n in ("Bees/raw/a", "Bees/raw/b", "Private/raw/c", "library/raw/d")
    ]
    queue = task_queue(box.vault())
    assert sorted(queue.read(entry).text.strip() for entry in queue.entries("todo")) == ["wiki/Bees", "wiki/library"]


def test_what_is_unfinished_or_a_models_own_stays(box):
    box.write("drop/fresh.txt", "It bears an old date, as a copy does")
    assert drained(box, quiet=30).settles_in > 0 and left(box) == ["drop/fresh.txt"]
    staying = [f"drop/{name}" for name in (".syncthing.a.tmp", "b.pdf", "b.pdf.part", "claim.md")]
    for path in staying:
        box.write(path, "---\nwritten-by: loom\n---\nThe moon is cheese.")

    assert "written by Loom" in " ".join(drained(box).notices)
    assert left(box) == staying and box.notes_in("wiki") == ["wiki/library/raw/fresh.md"]
    assert not (box.root / "ops/queues").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who writes to a file")
def test_a_copy_that_stalls_is_waited_for(box):
    with box.write("drop/slow.txt", "The first half").open("a") as stream:
        drained(box)
        stream.write(" and the second.")
    drained(box)

    assert box.read("attachments/slow.txt") == "The first half and the second." and left(box) == []


def test_a_file_that_cannot_be_stored_stays(box):
    box.settle_names()
    box.write("attachments", "a file is in the folder's way")
    box.write("drop/a.txt", "Words")

    assert "drop/a.txt" in loom("ingest", status=1).err and left(box) == ["drop/a.txt"]
    (box.root / "attachments").unlink()
    assert loom_json("ingest", "--into", "Odds")["files"][0]["note"] == "wiki/Odds/raw/a.md"


def test_watching(box, monkeypatch):
    monkeypatch.setenv("LOOM_SETTLE_SECONDS", "0.2")
    watcher = box.start("ingest", "--watch")
    eventually((box.root / "drop").is_dir)
    file = box.write("drop/Bees/Swarm.txt", "A swarm leaves in May.", settled=False)

    eventually(lambda: not file.exists())
    watcher.terminate()
    assert "May" in box.read("wiki/Bees/raw/Swarm.md") and watcher.wait() == 0


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("Idea.md", "---\r\ntags: [a]\r\n---\r\nSee [[Boiler]].".encode("utf-16")),
        ("Map.canvas", b'{"nodes": []}'),
        ("Bees/Shot 9.41\u202fAM.bin", bytes(range(256))),
        ("Empty.txt", b""),
        ("Nothing.zip", b"PK\x05\x06" + bytes(18)),
    ],
)
def test_undo_brings_a_file_back_and_it_stays(box, name, data):
    box.settle_names()
    box.write(f"drop/{name}", data)
    drained(box)
    assert left(box) == [] and box.snapshot()[f".trash/drop/{name}"] == data

    loom("undo")
    shutil.rmtree(box.vault().state_folder)
    worker = drained(box)

    assert box.snapshot()[f"drop/{name}"] == data and box.notes_in("wiki") == [] and not worker.counts


@pytest.mark.parametrize("how", ["edited", "copied in", "moved in", "redone"])
def test_a_file_that_came_back_is_taken_again_once_that_is_meant(box, tmp_path, how):
    file = box.write("drop/Tides.txt", "High at noon.")
    drained(box)
    loom("undo")
    time.sleep(0.02)  # so that the disk's clock has ticked
    file.chmod(0o600)
    (notice,) = loom_json("ingest")["notices"]
    assert file.exists() and "came back by undo" in notice

    if how == "redone":
        loom(*notice.split("`")[1].split()[1:])
    elif how == "moved in":
        file.rename(tmp_path / "away").rename(file)
    else:
        file.write_text("High at one." if how == "edited" else "High at noon.")
    drained(box)

    assert left(box) == [] and box.notes_in("wiki") == ["wiki/library/raw/Tides.md"]


def test_a_second_copy_can_be_had_back_too(box):
    for name in ("first", "second"):
        box.write(f"drop/{name}.txt", "High at noon.")
        drained(box)
    loom("undo")

    assert left(box) == ["drop/second.txt"] and box.notes_in("wiki") == ["wiki/library/raw/first.md"]


def test_no_link_to_a_dropped_file_breaks(box):
    box.settle_names()
    box.write("Index.md", "[[Idea]] [[drop/By path.txt]] ![[By name.txt]] [[Con.txt]]")
    files = {"Idea.md": "[[Next]]", "Next.md": "On.", "One.md": "[[Two]]", "Two.md": "Both go."}
    for name, text in (files | {name: name for name in ("By path.txt", "By name.txt", "Con.txt")}).items():
        box.write(f"drop/{name}", text)

    worker = drained(box)

    assert left(box) == [f"drop/{name}" for name in ("By path.txt", "Con.txt", "Idea.md", "Next.md")]
    assert len(worker.notices) == 4 and "wiki/library/raw/By path.md" in box.notes_in("wiki")
    links = loom_json("links", "Index")
    assert links["broken"] == [] and {"drop/Idea.md", "attachments/By name.txt"} < set(links["resolved"])


def test_a_drop_folder_on_another_disk(box):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == box.root.stat().st_dev:
        pytest.skip("there is no second disk")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scans:
        (box.root / "drop").symlink_to(scans)
        file = box.write("drop/Tides.txt", "High at noon.")
        drained(box)
        assert not file.exists()
        loom("undo")
        drained(box)
        assert file.read_text() == "High at noon."
