import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from loom.core.errors import Conflict
from loom.vault import files, locks

HOLD_FOR_EVER = """
import pathlib, sys, time
from loom.vault import locks
with locks.hold(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    time.sleep(600)
"""


def test_of_many_creators_one_wins_and_nothing_is_left_over(box):
    file = box.root / "new/A.md"
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(files.create, file, bytes([number]) * 9999) for number in range(8)]

    (winner,) = [number for number, attempt in enumerate(attempts) if not attempt.exception()]
    assert box.snapshot() == {"new/A.md": bytes([winner]) * 9999}


def test_a_file_in_place_of_the_folder_is_not_mistaken_for_the_note(box):
    blocker, source = box.write("inbox", ""), box.write("A.md", "a")

    with pytest.raises(NotADirectoryError):
        files.create(blocker / "A.md", b"a")
    with pytest.raises(NotADirectoryError):
        files.move(source, blocker / "A.md")
    assert files.read(blocker / "A.md") is None


def test_replace_keeps_the_mode(box):
    file = box.write("A.md", "old")
    file.chmod(0o640)

    files.replace(file, b"new", b"old")

    assert (box.snapshot(), file.stat().st_mode & 0o777) == ({"A.md": b"new"}, 0o640)


@pytest.mark.parametrize(
    ("meddle", "error"),
    [
        (lambda file: file.write_text("theirs"), Conflict),
        (lambda file: file.unlink(), Conflict),
        (lambda file: file.chmod(0o444), PermissionError),
    ],
)
def test_replace_leaves_a_changed_or_locked_file_alone(box, meddle, error):
    file = box.write("A.md", "old")
    meddle(file)
    before = box.snapshot()

    with pytest.raises(error, match=r"A\.md"):
        files.replace(file, b"new", b"old")
    assert box.snapshot() == before


def test_a_move_never_overwrites(box):
    source, target = box.write("A.md", "a"), box.write("B.md", "b")
    (box.root / "B 2.md").symlink_to("nowhere")

    with pytest.raises(FileExistsError):
        files.move(source, target)
    files.move(source, files.free_name(target))

    assert box.snapshot() == {"B.md": b"b", "B 3.md": b"a"}


def test_a_lock_admits_one_at_a_time_and_leaves_no_file(box):
    counter = box.write("count", "0")

    def count(_):
        with locks.hold(box.root / "lock"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(300)))

    assert (counter.read_text(), os.listdir(box.root)) == ("300", ["count"])


def test_a_killed_holder_frees_its_lock(box):
    lock = box.root / "lock"
    holder = box.start("-c", HOLD_FOR_EVER, str(lock), command=[sys.executable])
    assert holder.stdout.readline() == "held\n"
    with locks.hold(lock, wait=False) as held:
        assert not held

    holder.kill()
    holder.wait()

    with locks.hold(lock, wait=False) as held:
        assert held
