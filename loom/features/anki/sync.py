"""Bring Anki up to date with the cards in the vault. Loom never deletes a card there."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from loom.core.errors import LoomError, NothingDone
from loom.features.anki.flashcards import (
    DELETED,
    HELD,
    REFUSED,
    SENT,
    SUSPENDED,
    WAITING,
    CardBox,
    CardRecord,
    FiledCard,
    ledger_path,
    open_ledger,
)
from loom.features.anki.note_type import FIELDS, fields_of
from loom.vault.names import id_for, one_line
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.features.anki.client import Anki, AnkiNote

WHAT_LEAVES = "Flashcards, with their quotes, go to Anki, and on to AnkiWeb if you sync there."
DECK = "deck"
PARTS = (*FIELDS[:-1], DECK)


@dataclass
class Pushed:
    added: int = 0
    updated: int = 0
    suspended: int = 0
    skipped: int = 0
    synced: bool = False
    warnings: list[str] = field(default_factory=list)

    def as_text(self) -> str:
        counts = {"added": self.added, "updated": self.updated, "suspended": self.suspended, "skipped": self.skipped}
        done = ", ".join(f"{number} {word}" for word, number in counts.items() if number)
        text = f"In Anki: {done}." if done else "Anki is up to date."
        return f"{text} Synced." if self.synced else text


def connect(vault: Vault) -> "closing[Anki]":
    from loom.features.anki.client import Anki

    return closing(Anki(vault.settings))


def notes_in(anki: "Anki", vault: Vault, rows: Mapping[str, CardRecord]) -> "dict[str, AnkiNote]":
    """Fetch Loom's notes, and refuse a wrong profile, where every card would look deleted."""
    notes = anki.looms_notes()
    if not notes and any(row.state == SENT for row in rows.values()) and not anki.has_note_type():
        advice = f"Open the one that has, or delete {ledger_path(vault)} to send them all to this one."
        raise NothingDone(f"This Anki profile has never had Loom's cards. {advice}")
    return notes


def trouble_with_anki(vault: Vault, rows: Mapping[str, CardRecord]) -> str:
    """Say why a push could not go ahead, or nothing if it could."""
    try:
        with connect(vault) as anki:
            notes_in(anki, vault, rows)
            if anki.has_note_type():
                anki.prepare([])
    except LoomError as error:
        return str(error)
    return ""


def unsent(box: CardBox, rows: Mapping[str, CardRecord]) -> list[str]:
    """List the ids of the cards that a push has work for, without asking Anki."""
    removed = [id for id, row in rows.items() if row.state == SENT and id not in box.ids]
    return removed + [
        each.card.id for each in box.public if _is_due(box.vault, each, rows.get(each.card.id, CardRecord()))
    ]


def _is_due(vault: Vault, each: FiledCard, row: CardRecord) -> bool:
    if row.state == SENT or (row.state == REFUSED and not each.is_stale):
        return bool(_changed(_parts(vault, each), row))
    return row.state == SUSPENDED or (row.state == WAITING and not each.is_stale)


def _parts(vault: Vault, each: FiledCard) -> dict[str, str]:
    return {**fields_of(vault, each), DECK: each.deck}


def _changed(parts: Mapping[str, str], row: CardRecord) -> dict[str, str]:
    """Pick the parts to send. An edit in Anki so lasts until that same side changes in the vault."""
    sent = dict(zip(PARTS, row.sent.split(), strict=False))
    return {name: parts[name] for name in PARTS if name in parts and id_for(parts[name]) != sent.get(name)}


def _digests(parts: Mapping[str, str], row: CardRecord) -> str:
    sent = dict(zip(PARTS, row.sent.split(), strict=False))
    return " ".join(id_for(parts[name]) if name in parts else sent.get(name, "-") for name in PARTS)


def push(vault: Vault, *, held_too: bool = False) -> Pushed:
    require_private_folders(vault)  # the cards may have been moved with it, and would look deleted
    pushed = Pushed()
    with open_ledger(vault) as rows:
        if held_too:
            rows |= {
                id: row._replace(state=WAITING, sent="") for id, row in rows.items() if row.state in (HELD, REFUSED)
            }
        with connect(vault) as anki:
            _push(anki, CardBox(vault), rows, pushed)
            if held_too or pushed.added or pushed.updated or pushed.suspended:
                try:
                    anki.sync()
                    pushed.synced = True
                except LoomError as error:
                    pushed.warnings.append(f"The cards are in Anki, but it did not sync. {error} Press Sync there.")
    return pushed


def _push(anki: "Anki", box: CardBox, rows: dict[str, CardRecord], pushed: Pushed) -> None:
    from loom.net.service import Rejected

    notes = notes_in(anki, box.vault, rows)
    for id, row in rows.items():
        if row.state in (SENT, SUSPENDED) and id not in notes:
            rows[id] = row._replace(state=DELETED)
        elif row.state in (WAITING, HELD, DELETED) and id in notes:  # imported, restored, or added before a crash
            rows[id] = row._replace(state=SENT)
    due = unsent(box, rows)
    if decks := {box.cards[id].deck for id in due if id not in notes}:
        anki.prepare(sorted(decks))
    for id in due:
        row, each, note = rows.get(id, CardRecord()), box.cards.get(id), notes.get(id)
        if not each:
            anki.suspend(notes[id])
            rows[id] = row._replace(state=SUSPENDED)
            pushed.suspended += 1
            continue
        parts, state = _parts(box.vault, each), SENT
        try:
            if note:
                _update(anki, note, _changed(parts, row), row)
                pushed.updated += 1
            else:
                anki.add(each.deck, fields_of(box.vault, each))
                pushed.added += 1
        except Rejected as error:
            state = REFUSED
            pushed.skipped += 1
            pushed.warnings.append(f"“{one_line(each.card.question, 60)}” was skipped. {error}")
        rows[id] = row._replace(state=state, sent=_digests(parts, row), fact=row.fact or each.card.fact)


def _update(anki: "Anki", note: "AnkiNote", changed: dict[str, str], row: CardRecord) -> None:
    if (deck := changed.pop(DECK, None)) and row.sent:  # an imported card stays where the owner put it
        anki.move(note, deck)
    if changed:
        anki.update(note, changed)
    if row.state == SUSPENDED:
        anki.unsuspend(note)
