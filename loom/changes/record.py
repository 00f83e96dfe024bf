"""Describe a change, and write and find the note in ops/history/ that records it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import dropwhile, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loom.changes import citation
from loom.changes.citation import Citation
from loom.core.errors import Refused
from loom.privacy.judge import Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import files, markdown
from loom.vault.authorship import inert
from loom.vault.edit import Edit, diff, lightened, pack, renames_first, unpack
from loom.vault.lookup import pick, typed_id
from loom.vault.names import has_text, id_in, is_under, name_with_id, one_line
from loom.vault.note import Note
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import compose
from loom.vault.quiet import quieted, restored
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.index import Index

PENDING = "pending"
CHANGE_CODE_LENGTH = 6  # there are far more changes than open proposals
UNDO = "Undo: "  # starts the summary of an undo
STAMP = "%Y%m%dT%H%M%S%f"


class Change(NamedTuple):
    actor: str
    summary: str
    edits: Sequence[Edit]
    reason: str = ""
    evidence: Sequence[Citation] = ()
    undoes: str = ""
    sources: Sequence[str] = ()  # notes that its text came from, where the quotes are no longer at hand
    private: bool = False  # it follows from a private record or proposal

    def provenance(self) -> dict[str, object]:
        """The properties by which a record or a proposal is private whenever a note that it shows is."""
        texts = (edit for edit in self.edits if has_text(edit.path))
        sides = (Note(edit.path, data) for edit in texts for data in (edit.before, edit.after) if data)
        is_private = self.private or any(says_private(note.text) for note in sides)  # it may be in .trash/ by then
        return {
            "paths": list(dict.fromkeys(path for edit in self.edits for path in edit.paths)),
            "sources": list(dict.fromkeys([*(cited.path for cited in self.evidence), *self.sources])) or None,
            "loom": "private" if is_private else None,
        }


class Record(NamedTuple):
    id: str
    note: Note

    @property
    def summary(self) -> str:
        return restored(self.note.get("summary"))

    @property
    def paths(self) -> list[str]:
        return [*map(restored, self.note.get_list("paths"))]

    @property
    def sources(self) -> list[str]:
        return [*map(restored, self.note.get_list("sources"))]

    @property
    def edits(self) -> list[Edit]:
        return unpack(self.note)

    @property
    def made_at(self) -> float:
        """When it was made, more exactly than `created` says. 0 if it was renamed by hand."""
        with suppress(ValueError):
            return _stamp_in(self.note.path.rpartition("/")[2]).timestamp()
        return 0

    def is_kept_private(self, vault: Vault) -> bool:
        return is_under(self.note.path, f"{vault.layout['history']}/{PRIVATE_FOLDER}")

    def as_json(self) -> dict[str, object]:
        facts = {key: self.note.get(key) or None for key in ("created", "actor", "undone", "undoes")}
        return {"id": self.id, "summary": self.summary, "paths": self.paths, **facts}


def as_title(summary: str) -> str:
    """Word a summary for people: an undo of an undo is a redo."""
    undone = summary
    while undone.startswith(UNDO):
        undone = undone.removeprefix(UNDO)
    times = (len(summary) - len(undone)) // len(UNDO)
    if not times:
        return summary
    return f"{UNDO}{undone}" if times % 2 else f"Redo: {undone}"


def history_folder(vault: Vault) -> Path:
    return vault.root / vault.layout["history"]


def pending_folders(vault: Vault) -> tuple[Path, Path]:
    """Where the journals are: of public changes, and of those that show a private note."""
    history = history_folder(vault)
    return history / PENDING, history / PRIVATE_FOLDER / PENDING


def pending_record(vault: Vault, id: str, change: Change, index: "Index | None" = None) -> Record:
    summary = one_line(vault.redact(change.summary), 120)
    name = f"{_next_stamp(vault)} {name_with_id(summary, id)}"
    properties = {
        "id": id,
        "created": vault.timestamp(),
        "actor": change.actor,
        "summary": summary,
        **change.provenance(),
        "undoes": change.undoes or None,
    }
    edits = list(map(lightened, change.edits))
    parts = [
        f"## Why\n{markdown.quoted(inert(change.reason or summary))}",
        f"## Evidence\n{citation.as_markdown(change.evidence)}" if change.evidence else "",
        f"## Diff\n{markdown.fenced(vault.redact(diff(renames_first(edits))), 'diff')}",
    ]
    body = vault.redact("\n".join(filter(None, parts))) + "\n" + pack(edits)
    if len(body.encode()) >= files.MAX_RECORD_BYTES - files.MAX_NOTE_BYTES:  # the rest is room for its properties
        raise Refused("This change is too large to be recorded and undone, so Loom changed nothing. Make it in parts.")
    public, private = (vault.relative(folder / name) for folder in pending_folders(vault))
    note = Note.from_text(public, quieted(compose(properties, body)))
    with Judge(index or vault) as judge:
        note.path = private if judge.bookkeeping.item(note) is PRIVATE else public
    return Record(id, note)


def _next_stamp(vault: Vault) -> str:
    """Make a UTC stamp that is later than the newest record's, so that names sort as made even if a clock was wrong."""
    now = vault.now().astimezone(UTC)
    for _, name in _listing(vault):
        with suppress(ValueError):  # a record that was renamed by hand
            return max(now, _stamp_in(name) + timedelta(microseconds=1)).strftime(STAMP)
    return now.strftime(STAMP)


def _stamp_in(name: str) -> datetime:
    return datetime.strptime(name.partition(" ")[0], STAMP).replace(tzinfo=UTC)


def read_record(vault: Vault, file: Path) -> Record:
    return Record(id_in(file.name) or "", Note(vault.relative(file), files.read_note(file, files.MAX_RECORD_BYTES)))


def newest_first(vault: Vault, before: str = "") -> Iterator[Record]:
    """Yield the records from the newest back, or from the one that was made `before` the change with that id."""
    listed = _listing(vault)
    if before:
        listed = islice(dropwhile(lambda each: not each[1].endswith(f" ~{before}.md"), listed), 1, None)
    for month, name in listed:
        with suppress(FileNotFoundError):
            yield read_record(vault, month / name)


def lookup(vault: Vault, id: str) -> Record | None:
    return next((read_record(vault, month / name) for month, name in _listing(vault, f" ~{id}.md")), None)


def find(vault: Vault, id: str) -> Record:
    """Look a change up by its id, or by the start of it."""
    named = (month / name for month, name in _listing(vault, f" ~{typed_id(id)}"))
    file = pick(named, id, "change", "`loom changes` lists them.", id_of=lambda file: id_in(file.name) or "")
    return read_record(vault, file)


def _listing(vault: Vault, part_of_name: str = "") -> Iterator[tuple[Path, str]]:
    history = history_folder(vault)
    places = (history, history / PRIVATE_FOLDER)
    months = {month for place in places for month in files.names_in(place)} - {PENDING, PRIVATE_FOLDER}
    for month in sorted(months, reverse=True):
        folders = [place / month for place in places]
        named = [(name, folder) for folder in folders for name in files.names_in(folder) if part_of_name in name]
        named.sort(key=itemgetter(0), reverse=True)
        yield from ((folder, name) for name, folder in named if id_in(name))
