"""Move what Loom has kept of a note into a private folder, once that note is private.

Records, items, turns and events stay there. Notes and callouts are put away, and come back when public again.
So do records and items that were only in doubt, as while `git checkout` has taken their note away.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loom.bus import events
from loom.bus.queue import Queue
from loom.changes import disk, journal
from loom.changes import record as records
from loom.core.errors import Conflict, LoomError, Refused, explain
from loom.index.index import Index
from loom.privacy import shelter, traces
from loom.privacy.judge import Judge
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing, strictest
from loom.vault import files, markdown
from loom.vault.authorship import SOURCE_HASH
from loom.vault.layout import BOOKKEEPING, TRASH
from loom.vault.links import wikilink
from loom.vault.names import digest, has_text, id_for, id_in, is_note, is_under
from loom.vault.note import Note, note_at
from loom.vault.private_folders import (
    CALLOUTS,
    PRIVATE_ATTACHMENTS,
    PRIVATE_FOLDER,
    in_shelter,
    missing_folder_notice,
    outside_shelter,
)
from loom.vault.properties import Splice
from loom.vault.scan import current_scan
from loom.vault.vault import Vault
from loom.work import chats, outbox, transcripts
from loom.work.worker import Worker

ATTACHMENTS_TEXT = "A private note used these files, so they stay private. Delete a line to make its file public.\n\n"
MEMO = "swept"  # in the cache: losing it costs one look at everything
STAMP_SLACK = 2  # seconds, for a file system with coarse times
CALLOUT = re.compile(r"^([ \t]*)>[ \t]*\[!loom\][^\r\n]*(?:\r?\n[ \t]*>[^\r\n]*)*", re.MULTILINE | re.IGNORECASE)
EMBED = re.compile(rf"[ \t]*> \[!loom\] Private\r?\n[ \t]*> !\[\[[^\[\]\n]*{CALLOUTS}/(\w+)\]\]")
Doubted = dict[str, str]  # the records and items that were put away on a doubt, each with a digest of its words
Redraw = Callable[[Vault], None]  # draws a page anew, since it may show a note that is private now


class Memo(NamedTuple):
    """What the last sweep saw."""

    state: str = ""  # of all that makes a note private
    time: float = 0
    doubted: Doubted = {}  # noqa: RUF012
    notes: str = ""  # it changes when any note does


def tell_of_missing_folder(worker: Worker) -> None:
    vault = worker.vault
    if notice := missing_folder_notice(vault):
        worker.notice(notice)
        if chats.is_chat(chats.resolved(vault.settings, chats.HOME)):
            outbox.deliver(vault, chats.HOME, notice, f"{vault.now():%Y-%m-%d} {notice}")


def chore(worker: Worker, redraw: Sequence[Redraw]) -> None:
    """Sweep as a worker's step, so that a problem is a notice and stops nothing else."""
    try:
        for problem in sweep(worker.vault, redraw):
            worker.notice(problem)
    except (LoomError, PermissionError) as error:
        worker.notice(f"Loom could not put its private files away. {explain(error)}")


def sweep(vault: Vault, redraw: Sequence[Redraw] = ()) -> list[str]:
    """Put private files away, and redraw if other notes are private than before. Returns what could not be moved."""
    vault.require_home()
    memo, started = vault.cache_folder / MEMO, time.time()
    with vault.lock("sweep"):
        last, notes = Memo(), f"{current_scan(vault).fingerprint} {vault.private_folders}"
        with suppress(OSError, ValueError, TypeError):
            last = Memo(*json.loads(memo.read_bytes()))
        since = max(0, last.time - STAMP_SLACK) if last.time <= started else 0
        if since and notes == last.notes and not _has_changed(_unindexed(vault), since):
            return []
        with Index(vault) as index:
            state, doubted = shelter.state_of(index) + transcripts.state_of(Judge(index)), dict(last.doubted)
            since = since if state == last.state else 0
            done = Sweep(index, since, doubted).run()
            if since and done.moved:  # other things may rest on those
                done = Sweep(index, 0, doubted).run()
            for draw in () if since else redraw:
                draw(vault)
        with suppress(OSError):
            memo.write_text(json.dumps(Memo(state, 0 if done.must_repeat else started, doubted, notes)))
    return done.problems


def last_state(vault: Vault) -> bytes:
    """Give a value that changes whenever a sweep finds that other notes are private than before."""
    return (files.read(vault.cache_folder / MEMO) or b"").partition(b",")[0]


def with_private_callouts(vault: Vault, note: Note) -> Note:
    """Fill a note's private callouts back in. The result is for the owner to read, and not to be saved."""
    embeds = ((embed, found[1]) for found in _callouts(note) if (embed := EMBED.match(note.text, found.start())))
    return note.with_splices(
        Splice(*embed.span(), _indented(kept.text, indent)) for embed, indent in embeds if (kept := _kept(vault, embed))
    )


class Sweep:
    """One look at the files that have changed `since`. All is judged before anything moves."""

    def __init__(self, index: Index, since: float, doubted: Doubted) -> None:
        self.index, self.vault, self.since, self._doubted = index, index.vault, since, doubted
        self.judge, self._started = Judge(index), index.vault.now().timestamp()
        self.moved, self.must_repeat = 0, False
        self.problems: list[str] = []

    def run(self) -> "Sweep":
        if not self.since:
            self._bring_back_doubted()
        vault, bookkeeping = self.vault, self.judge.bookkeeping
        notes, kept = list(self._misplaced_notes()), list(self._private_bookkeeping())
        if not self.since:
            self._remember_attachments()
        self.moved += events.seclude(vault, lambda event: bool(bookkeeping.event(event)), self.since)
        self._sort_out_callouts()
        for folder in (vault.layout["chats"], f"{TRASH}/{vault.layout['chats']}"):
            for path in self._changed_under(folder):
                self.moved += transcripts.seclude(vault, path, self.judge)
        for queue, folder, path, standing in kept:
            target = f"{folder}/{PRIVATE_FOLDER}/{path.removeprefix(f'{folder}/')}"
            is_free = not (vault.root / target).exists()
            self._move(path, target, queue)
            if standing is IN_DOUBT and is_free:
                self._doubted[target] = self._words_in(target)
        for path, target in notes:
            self._move(path, target)
        return self

    def _bring_back_doubted(self) -> None:
        """Bring back what is public again, unless the owner wrote in it meanwhile, trusting the private folder."""
        doubted = self._doubted
        for path in [path for path, words in doubted.items() if not words or words != self._words_in(path)]:
            del doubted[path]
        judge = Judge(self.index, unplaced=frozenset(doubted))
        for path, standing in [(path, judge.file(path)) for path in doubted]:
            if standing is PUBLIC:
                queue = next((each for each in self._queues() if is_under(path, each.folder)), None)
                self._move(path, "/".join(path.rsplit(f"/{PRIVATE_FOLDER}/", 1)), queue)
            elif standing is PRIVATE:
                del doubted[path]

    def _words_in(self, path: str) -> str:
        with suppress(OSError):
            return digest(Note(path, files.read_start(self.vault.root / path)).body.encode(errors="replace"))
        return ""

    def _queues(self) -> list[Queue]:
        vault, layout = self.vault, self.vault.layout
        queues = [Queue(vault, "builder", layout["builder_inbox"]), Queue(vault, "proposals", layout["proposals"])]
        return queues + [Queue.named(vault, name) for name in files.names_in(vault.root / layout["queues"])]

    def _misplaced_notes(self) -> Iterator[tuple[str, str]]:
        changed = {*self.index.changed_since(self.since), *self._changed_under(self.vault.layout["tasks"])}
        for path in shelter.candidates(self.index) if changed else ():
            if path in changed and (target := shelter.proper_place(self.judge, path)) != path:
                yield path, target
        for path in self._changed_under(TRASH):
            former = outside_shelter(self.vault, path.removeprefix(f"{TRASH}/"))
            if shelter.is_needed_for(self.judge, path, former):
                yield path, f"{TRASH}/{PRIVATE_FOLDER}/{former}"

    def _sort_out_callouts(self) -> None:
        changed = set(self.index.changed_since(self.since))
        for path in changed.intersection(_notes_with_callouts(self.index) if changed else ()):
            try:
                self.moved += _move_callouts(self.judge, path)
            except Conflict:  # the owner is typing in it
                self.must_repeat = True
            except (Refused, OSError) as error:
                self.must_repeat = True
                self.problems.append(f"A private callout of Loom's could not be put away. {explain(error)}")

    def _private_bookkeeping(self) -> Iterator[tuple[Queue | None, str, str, Standing]]:
        """List the records and items to put away, each with its queue and the folder that gets a private subfolder."""
        vault, layout = self.vault, self.vault.layout
        queues = self._queues()
        places: list[tuple[Queue | None, str]] = [(None, layout["history"]), (None, layout["schedules"])]
        places += [
            (each, f"{each.folder}/{state}") for each in queues for state in files.names_in(vault.root / each.folder)
        ]
        pending = vault.relative(records.pending_folders(vault)[0])
        for queue, folder in places:
            for path in self._changed_under(folder):
                # With no id it is still the owner's own note.
                if id_in(path) and not path.startswith(pending) and (standing := self.judge.file(path)):
                    yield queue, folder, path, standing

    def _changed_under(self, folder: str) -> Iterator[str]:
        vault = self.vault
        for parent, folders, names in os.walk(vault.root / folder):
            inside = vault.relative(Path(parent))
            if self.judge.place(f"{inside}/") is PRIVATE:
                folders.clear()
                continue
            for name in filter(has_text, names):
                with suppress(FileNotFoundError):
                    if name[0] != "." and os.lstat(f"{parent}/{name}").st_ctime >= self.since:
                        yield f"{inside}/{name}"

    def _move(self, path: str, target: str, queue: Queue | None = None) -> None:
        vault = self.vault
        source, file = vault.root / path, vault.root / target
        is_return = path == in_shelter(vault, target)
        if is_return and file.exists():
            return  # a new note has its name
        try:
            with queue.holding(id_in(path) or "") if queue else journal.exclusive(vault), vault.lock("schedules"):
                if is_under(path, vault.layout["history"]):
                    with suppress(Refused):  # a damaged record
                        disk.seclude_dropped(vault, records.read_record(vault, source).edits)
                files.move(source, files.free_name(file))
            self.moved += 1
            if is_return:
                _remove_empty_folders(source.parent, vault.root / in_shelter(vault, ""))
        except (Conflict, FileNotFoundError):  # a worker has it, or it has moved on
            self.must_repeat = True
        except OSError as error:
            self.must_repeat = True
            self.problems.append(f"A private file of Loom's could not be put away. {explain(error)}")

    def _remember_attachments(self) -> None:
        """Write down in the vault what only the cache or the trash still shows."""
        vault, candidates = self.vault, (path for path in self.index.files() if not has_text(path))
        unplaced = (path for path in candidates if self.judge.place(path) is not PRIVATE)
        if paths := [path for path in unplaced if traces.is_only_remembered(self.judge, path)]:
            path = f"{vault.layout['ops']}/{PRIVATE_ATTACHMENTS}"
            before = note_at(vault.root, path)
            note = before or Note.from_text(path, ATTACHMENTS_TEXT)
            note = note.appended("".join(f"- {wikilink(each, each)}\n" for each in paths))
            files.write(vault.root / path, note.data, before.data if before else None)
        self.index.forget_private_uses(self._started)


def _unindexed(vault: Vault) -> list[str]:
    return [f"{vault.root}/{path}" for path in (TRASH, *(vault.layout[name] for name in BOOKKEEPING))]


def _has_changed(paths: list[str], since: float) -> bool:
    """Tell whether any of these files or folders, or anything in them, has been written or renamed since."""
    for path in paths:
        with suppress(OSError):
            if os.stat(path).st_ctime >= since:
                return True
            with os.scandir(path) as listing:
                entries = list(listing)
            if any(entry.stat(follow_symlinks=False).st_ctime >= since for entry in entries):
                return True
            paths += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return False


def _remove_empty_folders(folder: Path, top: Path) -> None:
    with suppress(OSError):
        while folder.is_relative_to(top):
            folder.rmdir()
            folder = folder.parent


def _notes_with_callouts(index: Index) -> list[str]:
    """List the notes of memory and the wiki that have words of Loom's, and that the shelter does not take."""
    folders = [index.vault.layout[name] for name in ("memory", "wiki")]
    mixed = set(index.with_looms_text()).difference(index.having("written-by", "loom"), index.having(SOURCE_HASH))
    return sorted(path for path in mixed if is_note(path) and any(is_under(path, folder) for folder in folders))


def _move_callouts(judge: Judge, path: str) -> int:
    """Move each callout of a note to where it should be now, and return how many. One that is in doubt stays."""
    vault = judge.vault
    if judge.place(path) is PRIVATE or not (note := note_at(vault.root, path)):
        return 0
    splices, leaving, returning = [], {}, []
    for found in _callouts(note):
        if (embed := EMBED.match(found[0])) and (kept := _kept(vault, embed)):
            if _standing(judge, kept.text, path) is PUBLIC:
                splices.append(Splice(found.start(), found.start() + embed.end(), _indented(kept.text, found[1])))
                returning.append(kept.path)
        elif not embed and _standing(judge, found[0], path) is PRIVATE:
            text = "".join(line.lstrip(" \t") + "\n" for line in re.split(r"\r?\n", found[0]))
            place = _place(vault, id_for(path, text))
            leaving[place] = text
            stub = f"> [!loom] Private\n> ![[{place.removesuffix('.md')}]]"
            splices.append(Splice(*found.span(), _indented(stub, found[1])))
    if splices:
        edited = note.with_splices(splices)
        with journal.exclusive(vault):  # in this order, a crash leaves the words in two places and never in none
            for place, text in leaving.items():
                if not (vault.root / place).exists():
                    files.create(vault.root / place, text.encode())
            files.write(vault.root / path, edited.data, note.data)
            for place in returning:
                (vault.root / place).unlink(missing_ok=True)
    return len(splices)


def _callouts(note: Note) -> Iterator[re.Match[str]]:
    outside_code = markdown.blank(note.text, "fence")
    return (found for found in CALLOUT.finditer(note.text) if "[!" in outside_code[found.start() : found.end()])


def _standing(judge: Judge, text: str, path: str) -> Standing:
    return strictest(standing for _, standing in judge.mentions(text, path))


def _kept(vault: Vault, embed: re.Match[str]) -> Note | None:
    return note_at(vault.root, _place(vault, embed[1]))


def _place(vault: Vault, id: str) -> str:
    return f"{vault.layout['ops']}/{CALLOUTS}/{id}.md"


def _indented(text: str, indent: str) -> str:
    return "\n".join(indent + line for line in re.split(r"\r?\n", text.rstrip("\r\n")))
