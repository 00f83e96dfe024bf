"""Spread a correction: mark what rests on a quote that its source no longer has, and tell the builder."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loom.bus.item import Item, result_section, section
from loom.bus.queue import DONE
from loom.changes import journal
from loom.changes import record as records
from loom.changes.evidence import Sources, Support, supports_in
from loom.changes.record import Change
from loom.core.errors import Conflict, Refused
from loom.index.index import Index
from loom.vault.authorship import STALE_MARK
from loom.vault.cache import has_looked, note_look
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.note import Note
from loom.vault.properties import Splice
from loom.vault.vault import Vault
from loom.work.complaints import Complaints
from loom.work.worker import Outcome

# A claim that is corrected with no quote under it could not go stale again.
ADVICE = (
    f"Correct the claim that rests on each quote that is marked {STALE_MARK}: the sentence with that footnote, or else "
    "the one above it. Put the source's present words in place of the quote, without the mark. If the source no longer "
    "covers it, remove both."
)


class Outdated(NamedTuple):
    notes: list[tuple[Note, list[Support]]]  # each with the quotes whose mark must be set or cleared
    answers: list[Item]


def outdated(index: Index) -> Outdated:
    sources = Sources(index)
    derived = filter(None, map(index.read_if_present, index.with_looms_text()))
    notes = [(note, [each for each in supports_in(note) if each.is_marked == sources.hold(each)]) for note in derived]
    answers = [item for item, supports in repaired_answers(index.vault) if not all(map(sources.hold, supports))]
    return Outdated([pair for pair in notes if pair[1]], [item for item in answers if _still_counts(index.vault, item)])


def repaired_answers(vault: Vault) -> Iterator[tuple[Item, list[Support]]]:
    for item in Complaints(vault).queue.items(DONE):
        if supports := list(supports_in(item.note, anywhere=True)):
            yield item, supports


def spread_corrections(vault: Vault) -> list[str]:
    """Mark text whose quote has gone, and clear the mark where it is back. Returns the paths that changed."""
    vault.require_home()
    complaints, changed = Complaints(vault), []
    with Index(vault) as index:
        found = outdated(index)
    for note, supports in found.notes:
        with suppress(Conflict, Refused):  # it is being edited, and the next look sees the result
            edited = _with_marks_turned(note, supports)
            if gone := list(dict.fromkeys(wikilink(each.target) for each in supports if not each.is_marked)):
                text = f"Loom's text in {wikilink(note.path)} rests on words that are no longer in {', '.join(gone)}."
                # Filed first, since nothing would notice it again once the mark is set.
                complaints.file(f"{text} {ADVICE}", "dislike", note.path, by_model=True, key=note.version)
            summary = f"{'Mark' if gone else 'Clear'} stale text in {note.title}"
            journal.commit(vault, Change("garden", summary, [Edit(note.path, note.data, edited.data)]))
            changed.append(note.path)
    for item in found.answers:
        again = complaints.file_again(item, item.text, key=f"stale {item.id}")
        told = "A quote in the proof is no longer in its note."
        if again:
            told += f" The question is open again as {again}."
        complaints.queue.update(item, {"stale": True, "finds": None, "reopened_as": again}, section("Stale", told))
        changed.append(item.path)
    return changed


def _with_marks_turned(note: Note, supports: list[Support]) -> Note:
    return note.with_splices(Splice(*each.mark, "" if each.is_marked else f" {STALE_MARK}") for each in supports)


def _still_counts(vault: Vault, item: Item) -> bool:
    change = records.lookup(vault, item.note.get("change")) if item.note.get("change") else None
    return not (item.note.get("stale") or item.note.get("reopened_as") or (change and change.note.get("undone")))


def has_work(vault: Vault) -> bool:
    with Index(vault) as index:
        state = str(index.fingerprint)
        if not has_looked(vault, "stale-fingerprint", state) and any(outdated(index)):
            return True
    note_look(vault, "stale-fingerprint", state)
    return False


def mark_stale(vault: Vault, item: Item) -> Outcome:
    return Outcome(text=result_section(f"{len(spread_corrections(vault))} marked or cleared."))
