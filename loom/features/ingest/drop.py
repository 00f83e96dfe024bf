"""Take the files in drop/ once they have finished copying or syncing. A folder in it names the cluster."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from loom.agent import budget
from loom.bus.queue import DONE, FAILED
from loom.changes import journal, record
from loom.core.errors import UsageError, explain
from loom.features.ingest.places import cluster_of, in_drop
from loom.index.index import Index
from loom.privacy.judge import Judge
from loom.vault.authorship import has_looms_mark
from loom.vault.edit import stand_in_for
from loom.vault.files import MAX_NOTE_BYTES
from loom.vault.names import has_text, is_note
from loom.vault.note import Note, targets_in
from loom.vault.vault import Vault
from loom.work.tasks import add_task, task_queue
from loom.work.worker import DISK_FULL, Chore, Duty, Worker

if TYPE_CHECKING:
    from loom.features.ingest.filing import Filed, FilingRun

WIKI_TASK = "wiki"
UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".filepart", ".tmp")  # still being fetched or synced
RETRY_SECONDS = 600
SAME_MOMENT_NS = 2_000_000_000
Stamp = tuple[int, int, int]


class Drop:
    def __init__(self, vault: Vault, cluster: str = "", on_filed: "Callable[[Filed], None] | None" = None) -> None:
        """Each file that is taken goes to `on_filed`. With none, a task is queued to build its cluster."""
        self.vault, self.cluster, self.on_filed = vault, cluster, on_filed or self._queue_wiki
        self.arriving: list[Path] = []  # what the last pass left to settle
        self.returned: dict[str, str] = {}  # the files that an undo brought back, with its id
        self._left: dict[Path, tuple[Stamp, float]] = {}  # with when to look at each again
        self._filed: list[Filed] = []  # in this pass

    def take_settled(self, worker: Worker) -> None:
        self.vault.layout.look_again()  # not every disk tells by its times that the owner has made a `Drop/`
        folder = self.vault.root / self.vault.layout["drop"]
        self.arriving = []
        if waiting := list(_files_in(folder)):
            from loom.features.ingest.filing import FilingRun
            from loom.features.ingest.sources import tied_up

            self._filed = []
            with FilingRun(self.vault) as batch:
                self._take_all(worker, batch, folder, waiting)
            tied_up(self.vault, self._filed, worker.notice)

    def _take_all(self, worker: Worker, batch: "FilingRun", folder: Path, waiting: list[Path]) -> None:
        for file in waiting:
            with suppress(FileNotFoundError), self.vault.lock("drop", wait=False) as held:
                stamp = _stamp(file)
                left_as, retry_at = self._left.get(file, (None, 0))
                if not held or (left_as == stamp and time.monotonic() < retry_at):
                    continue
                if not _has_settled(worker, file):
                    self.arriving.append(file)
                elif worker.may_start():
                    first, *deeper = file.relative_to(folder).parts
                    state = self._take(worker, batch, file, first if deeper else self.cluster)
                    if state:
                        worker.counts["drop", state] += 1
                    if file.exists():
                        self._left[file] = (stamp, time.monotonic() + RETRY_SECONDS)

    def _take(self, worker: Worker, batch: "FilingRun", file: Path, cluster: str) -> str | None:
        """Ingest one file. Returns done or failed, or None for a file that is left on purpose."""
        from loom.features.ingest.filing import Dropped
        from loom.features.ingest.sources import ingest_dropped

        path = self.vault.relative(file)
        try:
            _require_no_model_text(file)
            key, undo = _next_key(self.vault, path)
            if undo:
                self.returned[path] = undo
                return None
            linked = f"{path} stays, since notes link to it there. `loom move` moves it and mends the links."
            links = _links_to(batch.shelf().index, path)
            if links and has_text(path):  # its raw note would take over some links, and the rest would break
                worker.notice(linked)
                return None
            results = ingest_dropped(batch, Dropped(path, key, links), cluster)
            self._filed += results
            for filed in results:
                self.on_filed(filed)
            if not results[0].source:
                worker.notice(results[0].problem or "")
                return FAILED
            if links and file.exists():
                worker.notice(linked)
                return None
        except (UsageError, OSError) as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                raise
            worker.notice(f"{path}: {explain(error)}")
            return FAILED
        return DONE

    def _queue_wiki(self, filed: "Filed") -> None:
        """Queue a task to build the file's cluster, unless one is waiting already."""
        if folder := cluster_to_build(self.vault, filed):
            queue = task_queue(self.vault)
            waiting = filter(None, map(queue.read, queue.entries(queue.ready)))
            if not any(item.note.get("kind") == WIKI_TASK and item.text.strip() == folder for item in waiting):
                add_task(self.vault, WIKI_TASK, folder)


def steps(vault: Vault) -> list[Duty | Chore]:
    return [Drop(vault).take_settled]


def cluster_to_build(vault: Vault, filed: "Filed") -> str | None:
    if not filed.note or not budget.has_model(vault):
        return None
    return None if Judge(vault).place_or_mark(filed.note) else cluster_of(filed.note)


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filter(_is_whole, folders))
        unfinished = {os.path.splitext(name)[0] for name in names if not _is_whole(name)}  # Firefox makes both at once
        files = (Path(parent, name) for name in sorted(names) if _is_whole(name) and name not in unfinished)
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def _is_whole(name: str) -> bool:
    from loom.convert.archives import is_litter

    return not is_litter(name) and not name.lower().endswith(UNFINISHED)


def _stamp(file: Path) -> Stamp:
    facts = file.stat()
    return facts.st_ino, facts.st_size, facts.st_ctime_ns


def _has_settled(worker: Worker, file: Path) -> bool:
    """Whether a file has stopped changing. This goes by the change time, since a copy can keep an old date."""
    age = time.time() - file.stat().st_ctime
    if abs(age) < worker.quiet:  # far in the future is a file server's clock
        worker.settles_in = min(worker.settles_in, worker.quiet - age + 0.05)
        return False
    return not _is_being_written(file)


def _is_being_written(file: Path) -> bool:
    """Whether a stalled copy still has the file open. Linux gives no lease on a file that is open for writing."""
    if sys.platform == "linux":
        try:
            with file.open("rb") as stream:
                fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # a writer that comes just now would send SIGIO
                fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def _require_no_model_text(file: Path) -> None:
    """Refuse a note that an agent wrote, since as a source its words would count as evidence."""
    is_readable_note = is_note(file.name) and file.stat().st_size <= MAX_NOTE_BYTES
    if is_readable_note and has_looms_mark(Note(file.name, file.read_bytes())):
        raise UsageError("It is marked as written by Loom, so it is no source. Move it, or remove the marks.")


def _next_key(vault: Vault, path: str) -> tuple[str, str]:
    """Give the key for the change that takes a file, and the id of the undo that brought it back, if one did.

    Both are read from the records, so they survive the loss of the state folder.
    """
    if path.encode(errors="replace").decode() != path:
        raise UsageError("Its name is not valid UTF-8, so no undo could bring it back. Rename it.")
    file, undo = vault.root / path, None
    contents = stand_in_for(file)
    keys = (f"drop {path} {contents!r} {number}" for number in count())
    while taken := journal.made_for(vault, key := next(keys)):
        undone_by = taken.note.get("undone")
        undo = record.lookup(vault, undone_by) if undone_by else None
    if undo and not _was_dropped_after(file, vault.root / undo.note.path):
        return key, undo.id
    return key, ""


def _was_dropped_after(file: Path, undo_record: Path) -> bool:
    """Whether a file was written or moved in after an undo.

    A file that is moved in keeps its date, and changes with its folder. A backup tool changes only the file.
    """
    undone, facts, folder = undo_record.stat().st_ctime_ns, file.stat(), file.parent.stat().st_mtime_ns
    was_written = min(facts.st_mtime_ns, facts.st_ctime_ns) > undone
    was_moved_in = min(folder, facts.st_ctime_ns) > undone and abs(folder - facts.st_ctime_ns) < SAME_MOMENT_NS
    return was_written or was_moved_in


def _links_to(index: Index, path: str) -> list[str]:
    """List the targets by which the notes that will stay link to a dropped file."""
    notes = filter(None, map(index.read_if_present, _staying_sources(index, path, {path})))
    return [target for note in notes for target in targets_in(note) if index.resolve(target, note.path) == path]


def _staying_sources(index: Index, path: str, seen: set[str]) -> list[str]:
    """List the notes that link to a file and will stay. Dropped notes go too, unless an outside note links to them."""
    vault, found = index.vault, []
    pages = (vault.layout["home_note"], vault.layout["logbook"])
    for source in index.links(path).backlinks:
        if source in pages or (source in seen and in_drop(vault, source)):
            continue
        seen.add(source)
        if not in_drop(vault, source) or _staying_sources(index, source, seen):
            found.append(source)
    return found
