"""Clip a link of the owner's as one note: their words, and then the page's main text.

A clip is a raw note, wherever it is kept, so its text is never taken for the owner's.
"""

import re
from hashlib import sha256
from typing import NamedTuple

from loom.changes import journal
from loom.changes.record import Change, Record
from loom.convert import formats
from loom.convert.formats import Extracted, Figure, Unreadable
from loom.convert.readers import with_figures_read
from loom.core.caller import Caller
from loom.core.errors import Conflict, Refused
from loom.features.ingest import fetching, places, raw_note
from loom.features.ingest.addresses import has_credential, page_of, without_tracking, would_act
from loom.features.ingest.clip_habit import Habit, habit_of
from loom.features.ingest.fetching import Download
from loom.features.ingest.sources import Filed
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.authorship import ORIGINAL, SOURCE_HASH
from loom.vault.edit import Edit
from loom.vault.names import id_for, is_under, stem
from loom.vault.note import Note, note_at
from loom.vault.properties import Splice, compose
from loom.vault.vault import Vault

WOULD_ACT = "It looks like a link that signs in, confirms or unsubscribes, so Loom did not open it."


class Sent(NamedTuple):
    """The capture that a link came in."""

    note: Note
    link: str  # as it is written there
    key: str  # of the change
    goes: bool  # its words are all in the clip, so it leaves the inbox in the same change

    @property
    def words(self) -> str:
        return self.note.text.strip()


def clip(
    vault: Vault, typed: str, *, cluster: str = "", sent: Sent | None = None, caller: Caller | None = None
) -> Filed:
    """Clip a page, or ingest a file, unless the vault has it. With a `cluster` it goes to that one's raw folder."""
    vault.require_home()
    caller, address = caller or Caller.terminal(), without_tracking(fetching.checked(vault, typed))
    if would_act(address) or has_credential(typed):
        raise Refused(WOULD_ACT)
    with vault.lock(f"clip-{id_for(page_of(address))}"):
        _require_unchanged(vault, sent)
        if known := _known(vault, address):
            return _joined(vault, known, sent, caller)
        got = fetching.download(vault, address, check=_require_idle)
        _require_unchanged(vault, sent)
        if got.page and not got.page.text.strip():
            raise Unreadable("The page has no main text. It may need JavaScript or a sign-in.")
        if not has_credential(got.url) and page_of(got.url) != page_of(address):
            address = without_tracking(got.url)
            if known := _known(vault, address):
                return _joined(vault, known, sent, caller)
        with Index(vault) as index:
            notes = Gate(index)
            habit = None if cluster else habit_of(notes)
            folder = habit.folder if habit else places.raw_folder(vault, cluster)
            if got.page and not cluster and notes.shows_place(f"{folder}/"):
                return _Clip(notes, got, address, folder).save(got.page, habit, sent)
        return _joined(vault, fetching.store(vault, got, address, cluster), sent, caller)


def note_of(record: Record) -> str:
    """Give the note that a clip's change made, or added the owner's words to."""
    kept = (edit.path for edit in reversed(record.edits) if edit.origin or edit.after is not None)
    return next(kept, next(iter(record.sources), ""))


def _require_idle(address: str) -> None:
    if would_act(address):
        raise Refused("It leads on to a page that signs in, confirms or unsubscribes, so Loom stopped there.")


def _require_unchanged(vault: Vault, sent: Sent | None) -> None:
    """Stop before each step that cannot be taken back, since the owner may have made the message private."""
    if sent and getattr(note_at(vault.root, sent.note.path), "data", None) != sent.note.data:
        raise Conflict("Its note was changed meanwhile.")


def _known(vault: Vault, address: str) -> Filed | None:
    """Find the page among the raw notes and the owner's clippings. Any other note with its address is only about it."""
    with Index(vault) as index:
        found = list(fetching.notes_from(index, address))
        habit = habit_of(Gate(index)) if found else None
        for note in found:
            is_clipping = habit and is_under(note.path, habit.folder)
            if is_clipping or (note.get(SOURCE_HASH) and not note.get(raw_note.PROBLEM)):
                return fetching.as_known(index, note)
    return None


def _joined(vault: Vault, filed: Filed, sent: Sent | None, caller: Caller) -> Filed:
    """Move the owner's words to a note that is there already."""
    with Gate(vault, caller) as notes:
        if filed.note and not notes.shows(filed.note):
            raise Refused("Clip it from the terminal.")
    if not (sent and filed.note and (note := note_at(vault.root, filed.note))):
        return filed
    is_said = f"\n{sent.words}\n" in f"\n{note.body}\n".replace("\r", "")
    if is_said or sent.words == sent.link:
        after = note
    elif note.get(SOURCE_HASH):
        after = note.spliced(Splice(note.front.body_start, note.front.body_start, _above_the_page(sent)))
    else:
        after = note.appended(f"{sent.words}\n")
    edits = [Edit(note.path, note.data, after.data)] if after is not note else []
    if sent.goes:
        edits.append(Edit(sent.note.path, sent.note.data, None))
    if edits:
        _require_unchanged(vault, sent)
        journal.commit(vault, Change("ingest", f"Clip: {stem(note.path)}", edits, sources=[note.path]), sent.key)
    return filed


def _above_the_page(sent: Sent) -> str:
    return f"{sent.words}\n\n---\n\n"


class _Clip:
    def __init__(self, notes: Gate, got: Download, address: str, folder: str) -> None:
        self.notes, self.vault, self.got, self.address, self.folder = notes, notes.vault, got, address, folder
        self.shelf = places.Shelf(notes.index)
        self.name = places.portable(self.vault.redact(stem(got.name)))
        self.original = self._store(self.name, ".html", got.data)
        self.writer = raw_note.Writer(self.original, self.vault.settings.secrets, self._store_figure)

    def save(self, page: Extracted, habit: Habit | None, sent: Sent | None) -> Filed:
        page = raw_note.within_limit(with_figures_read(self.vault.settings, page))
        body = (_above_the_page(sent) if sent else "") + self.writer.body(page)
        facts = self.writer.properties(page.facts._replace(url=self.address))
        today = self.vault.now().date()
        said = habit.spelt(facts, today, self._link_to_author) if habit else facts
        kept = {ORIGINAL: raw_note.link(self.original), SOURCE_HASH: sha256(self.got.data).hexdigest()}
        data = compose(said | kept, body).encode()
        title = " ".join(self.vault.redact(page.facts.title).split())
        with self.vault.lock("source-names"):
            path = self.shelf.free_path(self.folder, places.portable(title) if title else self.name, ".md")
            edits = [Edit(path, None, data)]
            if sent and sent.goes:  # the clip has all its lines, so what rests on the capture follows it there
                edits.append(Edit(sent.note.path, sent.note.data, None))
            _require_unchanged(self.vault, sent)
            change = Change("ingest", f"Clip: {stem(path)}", edits, sources=[self.original])
            journal.commit(self.vault, change, sent.key if sent else "")
        return Filed(self.original, path, page.problem and self.writer.line(page.problem, 600), True)

    def _link_to_author(self, name: str) -> str:
        """Link a name, unless the page could so point at a file or a private note."""
        path = self.notes.index.resolve(name, self.folder)
        is_a_name = re.fullmatch(r"[^\[\]|#^/\\:<>%`]{1,80}", name) and not formats.format_of(name)
        return f"[[{name}]]" if is_a_name and (not path or self.notes.shows(path)) else name

    def _store(self, name: str, suffix: str, data: bytes) -> str:
        folder = places.attachment_folder(self.vault, self.folder, is_private=False)
        return self.shelf.store(folder, name, suffix, data)

    def _store_figure(self, figure: Figure, number: int) -> str:
        return self._store(f"{self.name} figure {number}", figure.suffix, figure.data)
