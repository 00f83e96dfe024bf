"""A change, and the note in ops/history/ that records it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loom.changes import citation
from loom.changes.citation import Citation
from loom.changes.edit import Edit, diff, lightened, pack, unpack
from loom.errors import NotFound, Refused, UsageError
from loom.vault import files, markdown
from loom.vault.authorship import inert
from loom.vault.names import SHORTEST_ID_PREFIX, has_text, id_in, name_with_id, one_line
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.index import Index

PENDING = "pending"
STAMP = "%Y%m%dT%H%M%S%f"
MOVE = "Move"  # starts the summary of a rename, so that its record is known by its name


class Change(NamedTuple):
    actor: str
    summary: str
    edits: Sequence[Edit]
    reason: str = ""
    evidence: Sequence[Citation] = ()
    undoes: str = ""
    sources: Sequence[str] = ()  # notes that its text came from, where the quotes are no longer at hand
    private: bool = False  # for a rename, whose edit holds no text to tell by

    def provenance(self) -> dict[str, object]:
        """The properties by which a record or a proposal is private whenever a note that it shows is."""
        texts = (edit for edit in self.edits if has_text(edit.path))
        sides = (Note(edit.path, data) for edit in texts for data in (edit.before, edit.after) if data)
        is_private = self.private or any(note.marked_private for note in sides)  # it may be in .trash/ by then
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
        return self.note.get("summary")

    @property
    def paths(self) -> list[str]:
        return self.note.get_list("paths")

    @property
    def edits(self) -> list[Edit]:
        return unpack(self.note)

    def as_json(self) -> dict[str, object]:
        facts = {key: self.note.get(key) or None for key in ("created", "actor", "undone", "undoes")}
        return {"id": self.id, "summary": self.summary, "paths": self.paths, **facts}


def shows_private(note: Note, index: "Index") -> bool:
    """Whether a record or a proposal holds text from a note that is private now."""
    paths = [*note.get_list("paths"), *note.get_list("sources")]
    return note.marked_private or any(map(index.stands_for_private, with_later_names(index.vault, paths)))


def with_later_names(vault: Vault, paths: Sequence[str]) -> set[str]:
    """The paths, and those that `loom move` has given to their files since."""
    names = set(paths)
    if not all((vault.root / path).exists() for path in paths):
        for month, name in reversed(list(_listing(vault, f" {MOVE} "))):
            with suppress(FileNotFoundError, Refused):
                names |= {edit.path for edit in read_record(vault, month / name).edits if edit.origin in names}
    return names


def history_folder(vault: Vault) -> Path:
    return vault.root / vault.layout["history"]


def pending_record(vault: Vault, id: str, change: Change) -> Record:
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
        f"## Diff\n{markdown.fenced(vault.redact(diff(edits)), 'diff')}",
    ]
    body = vault.redact("\n".join(filter(None, parts))) + "\n" + pack(edits)
    if len(body.encode()) >= files.MAX_RECORD_BYTES - files.MAX_NOTE_BYTES:  # the rest is room for its properties
        raise Refused("This change is too large to be recorded and undone, so Loom changed nothing. Make it in parts.")
    return Record(id, Note.from_text(vault.relative(history_folder(vault) / PENDING / name), compose(properties, body)))


def _next_stamp(vault: Vault) -> str:
    """The time in UTC, but always after the newest record's, so that names sort as made even if a clock was wrong."""
    now = vault.now().astimezone(UTC)
    for _, name in _listing(vault):
        with suppress(ValueError):  # a record that was renamed by hand
            newest = datetime.strptime(name.partition(" ")[0], STAMP).replace(tzinfo=UTC)
            return max(now, newest + timedelta(microseconds=1)).strftime(STAMP)
    return now.strftime(STAMP)


def read_record(vault: Vault, file: Path) -> Record:
    return Record(id_in(file.name) or "", Note(vault.relative(file), files.read_note(file, files.MAX_RECORD_BYTES)))


def newest_first(vault: Vault) -> Iterator[Record]:
    for month, name in _listing(vault):
        with suppress(FileNotFoundError):
            yield read_record(vault, month / name)


def lookup(vault: Vault, id: str) -> Record | None:
    return next((read_record(vault, month / name) for month, name in _listing(vault, f" ~{id}.md")), None)


def find(vault: Vault, id: str) -> Record:
    """Look a change up by its id, or by the start of it."""
    id = id.strip().lstrip("~").lower()
    found = [month / name for month, name in _listing(vault, f" ~{id}")]
    if not found or len(id) < SHORTEST_ID_PREFIX:
        raise NotFound(f"There is no change {id!r}. `loom changes` lists them.")
    if len(found) > 1:
        raise UsageError(f"Several changes start with {id}. Type more of the id.")
    return read_record(vault, found[0])


def _listing(vault: Vault, part_of_name: str = "") -> Iterator[tuple[Path, str]]:
    history = history_folder(vault)
    for month in sorted(set(files.names_in(history)) - {PENDING}, reverse=True):
        folder = history / month
        names = (name for name in files.names_in(folder) if part_of_name in name and id_in(name))
        yield from ((folder, name) for name in sorted(names, reverse=True))
