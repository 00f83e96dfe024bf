"""The cards under study/anki/, each judged by its source as it is now, and the ledger of what became of each.

A ledger row outlives its card, so a card that was deleted, here or in Anki, stays deleted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from loom.changes import journal
from loom.changes.evidence import Sources
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.features.anki import AnkiSettings
from loom.features.anki.flashcard import BLOCK_ID, Flashcard, cards_in, id_of
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import STALE_MARK
from loom.vault.edit import Edit
from loom.vault.names import SYNC_CONFLICT, is_note, one_line
from loom.vault.note import Note
from loom.vault.private_folders import with_its_shelter
from loom.vault.properties import Splice
from loom.vault.tables import join_row, split_row
from loom.vault.vault import Vault
from loom.work.flashcards import LONGEST_TOPIC

ACTOR = "anki"

WAITING, HELD, SENT, REFUSED, SUSPENDED, DELETED = "waiting", "held", "sent", "refused", "suspended", "deleted"
HEAD = """\
---
loom: page
written-by: loom
---
Loom's record of your Anki cards, by the id at the end of each. Delete a row to let that card be made or sent again.

| Card | State | Fact | Wording | Sent | Rewrite |
|---|---|---|---|---|---|
"""


class FiledCard(NamedTuple):
    card: Flashcard
    note: Note
    deck: str
    source: str  # empty when that note is gone
    is_stale: bool
    is_withheld: bool  # from Anki, and from models

    @property
    def topic(self) -> str:
        return topic_of(self.note)


def checked_name(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_TOPIC:
        raise UsageError(f"A topic or a deck needs from 1 to {LONGEST_TOPIC} characters.")
    return " ".join(name.split())


def folder_of(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['study']}/anki")


def topic_of(note: Note) -> str:
    return " ".join(note.get("topic").split()) or note.title


def deck_of(vault: Vault, note: Note) -> str:
    return " ".join(note.get("deck").split()) or f"{AnkiSettings.of(vault.settings).anki_deck}::{topic_of(note)}"


class CardBox:
    def __init__(self, vault: Vault) -> None:
        self.vault, self.notes = vault, _notes(vault)
        self.cards: dict[str, FiledCard] = {}
        self.problems: list[str] = []
        # A card that a slip of the hand has made unreadable has not been deleted.
        self.ids = {id for note in self.notes for id in BLOCK_ID.findall(note.text)}
        found = [(card, note) for note in self.notes for card in cards_in(note)]
        if not found:
            return
        # The owner may copy a card, id and all, to start another. The first owner of the id keeps it.
        originals = {card.id for card, _ in found if card.id == id_of(card.question)}
        with Index(vault) as index:
            notes, sources = Gate(index, Caller.remote_owner()), Sources(index)
            shows_parts_of = cache(notes.shows_parts_of)
            for card, note in found:
                is_copy = card.id in self.cards or card.id in originals
                card = card._replace(id=id_of(card.question)) if is_copy else card
                is_shown = shows_parts_of(note) and not notes.withheld_spans(
                    note.text[card.start : card.end], note.path
                )
                self._add(card, note, sources, is_withheld=not is_shown)

    def _add(self, card: Flashcard, note: Note, sources: Sources, *, is_withheld: bool) -> None:
        self.ids.add(card.id)
        paths = sources.of(card.support) if card.support else []
        if card.support and card.answer:
            deck, is_stale = deck_of(self.vault, note), not sources.hold(card.support)
            self.cards.setdefault(card.id, FiledCard(card, note, deck, next(iter(paths), ""), is_stale, is_withheld))
        elif note.get("deck") and not is_withheld:
            lacks = "an answer" if card.support else "a line like: - “the quote” — [[Its note]]"
            self.problems.append(f"{note.path}, line {note.line_at(card.start)}: this card needs {lacks}")

    @property
    def public(self) -> list[FiledCard]:
        return [each for each in self.cards.values() if not each.is_withheld]

    def sources_in(self, path: str) -> list[str]:
        return [each.source for each in self.cards.values() if each.note.path == path and each.source]

    def marks_to_turn(self) -> dict[Note, list[Splice]]:
        splices: dict[Note, list[Splice]] = {}
        for each in self.public:
            if (support := each.card.support) and support.is_marked != each.is_stale:
                mark = f" {STALE_MARK}" if each.is_stale else ""
                splices.setdefault(each.note, []).append(Splice(*support.mark, mark))
        return splices

    def turn_marks(self) -> None:
        for note, splices in self.marks_to_turn().items():
            edit = Edit(note.path, note.data, note.with_splices(splices).data)
            summary = one_line(f"Mark which cards are stale in {note.title}")
            journal.commit(self.vault, Change(ACTOR, summary, [edit], sources=self.sources_in(note.path)))


def _notes(vault: Vault) -> list[Note]:
    folders = (vault.root / folder for folder in with_its_shelter(vault, folder_of(vault)))
    with vault.lock("changes"):  # a note that the sweep moved meanwhile would look deleted
        return _read_all(vault, [file for folder in folders for file in sorted(folder.rglob("*"))])


def _read_all(vault: Vault, listed: list[Path]) -> list[Note]:
    found = {vault.relative(file): file for file in listed}
    paths = (path for path in found if is_note(path) and "/." not in path and not SYNC_CONFLICT.search(path))
    return [Note(path, files.read_note(found[path])) for path in paths if found[path].is_file()]


class CardRecord(NamedTuple):
    """A card's row in the ledger. All but the state are digests, so nothing here can turn private."""

    state: str = WAITING
    fact: str = ""
    wording: str = ""  # as a model wrote it; any other is the owner's
    sent: str = ""  # a digest for each field, and one for the deck
    rewrite: str = ""  # of the stale quote that a model has been asked about


def may_rewrite(each: FiledCard, rows: dict[str, CardRecord]) -> bool:
    is_as_written = rows.get(each.card.id, CardRecord()).wording == each.card.wording
    return each.is_stale and bool(each.source) and is_as_written and not each.is_withheld


def ledger_path(vault: Vault) -> str:
    return f"{vault.layout['ops']}/Anki record.md"


def read_ledger(vault: Vault) -> dict[str, CardRecord]:
    text = Note("", files.read(vault.root / ledger_path(vault)) or b"").text
    rows = ([cell.strip() for cell in split_row(line)] for line in text.splitlines())
    states = (WAITING, HELD, SENT, REFUSED, SUSPENDED, DELETED)
    return {
        row[0]: CardRecord(*row[1:]) for row in rows if len(row) == len(CardRecord._fields) + 1 and row[1] in states
    }


@contextmanager
def open_ledger(vault: Vault) -> Iterator[dict[str, CardRecord]]:
    """Lock the cards, and give their ledger. Its changes are saved even if an error cuts the work short."""
    vault.require_home()
    with vault.lock("anki"):
        before = read_ledger(vault)
        rows = dict(before)
        try:
            yield rows
        finally:
            if rows != before:
                file = vault.root / ledger_path(vault)
                text = HEAD + "".join(f"{join_row((id, *row))}\n" for id, row in rows.items())
                files.write(file, text.encode(), files.read(file))
