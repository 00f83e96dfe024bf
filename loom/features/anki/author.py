"""Have a model write flashcards, check each against its quote, and add them to their topic's note."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from pydantic import Field

from loom.agent import budget
from loom.agent.referee import rule_on
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments, Tool, find_tool
from loom.changes import journal, scope
from loom.changes.citation import Citation
from loom.changes.claims import Claim, require_supported
from loom.changes.evidence import cite, grounds_of
from loom.changes.record import Change, newest_first
from loom.core.errors import NotFound, Refused
from loom.core.result import Json
from loom.features.anki import AnkiSettings
from loom.features.anki.flashcards import (
    ACTOR,
    BLOCK_ID,
    DELETED,
    HELD,
    WAITING,
    CardBox,
    CardRecord,
    Flashcard,
    checked_name,
    compose_card,
    deck_of,
    folder_of,
    id_of,
    may_rewrite,
    open_ledger,
    topic_of,
)
from loom.features.anki.overview import listed
from loom.features.search.tools import FOR_READING, passages_for
from loom.index.index import Index
from loom.operation.request import Progress
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.vault.authorship import WRITTEN_BY_LOOM, inert
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import fold, one_line, safe_name
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.properties import Splice, compose
from loom.vault.vault import Vault

WRITE = "Write cards on"  # starts the summary of a change, so that its record is known by its name
MOST_CARDS = 40
INTRODUCTION = "Each heading is a card. Edit or delete one here, and Anki follows.\n"


class NewCard(Arguments):
    question: str = Field(pattern=r"\S", max_length=300, description="One question that stands on its own.")
    answer: str = Field(pattern=r"\S", max_length=500, description="One fact, in the quote's words. Math goes in $…$.")
    path: str = Field(description="The note that says so.")
    quote: str = Field(description="One unbroken passage of that note, copied exactly.")
    replaces: str = Field("", description="The id of the stale card that this one corrects, if any.")


@dataclass
class CardsWritten:
    added: int = 0
    rewritten: int = 0
    duplicates: int = 0
    refused: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)


def add_cards(
    session: Session,
    topic: Annotated[str, Field(description="A few words. It names the note that holds the cards.")],
    cards: Annotated[list[NewCard], Field(min_length=1, max_length=MOST_CARDS)],
    deck: Annotated[str, Field(description="Only if the owner named one.")] = "",
) -> Json:
    """Save flashcards for Anki.

    Each needs a quote from the owner's text or a raw source that supports its answer. Those that pass are kept, known
    ones are skipped, and `refused` says what is wrong with the rest.
    """
    return asdict(write_cards(session, topic, deck, cards))


def write_cards(
    session: Session, topic: str, deck: str, cards: Sequence[NewCard], *, hold: bool = False, origin: str = ""
) -> CardsWritten:
    """Add the cards that pass their check, and report those that fail."""
    topic, deck = checked_name(topic), checked_name(deck) if deck.strip() else ""
    vault = session.vault
    cited, faults = _checked(session, cards)  # before the ledger is locked, since a review takes seconds
    with open_ledger(vault) as rows, Index(vault) as index:
        batch = _CardBatch(CardBox(vault), Gate(index), rows)
        for at in cited:
            try:
                batch.take(cards[at], cited[at])
            except Refused as fault:
                faults[at] = str(fault)
        batch.written.refused = [f"Card {at + 1}: {fault}" for at, fault in sorted(faults.items())]
        if edits := batch.edits(topic, deck, origin):
            sources = [path for edit in edits for path in batch.box.sources_in(edit.path)]
            summary = one_line(f"{WRITE} {topic}")
            journal.commit(vault, Change(ACTOR, summary, edits, evidence=batch.evidence, sources=sources))
            batch.written.paths = [edit.path for edit in edits if batch.notes.shows_place(edit.path)]
        for card in batch.cards:
            row = rows.get(card.id, CardRecord())
            if card.id not in batch.box.ids and row.state in (WAITING, HELD):
                row = row._replace(state=HELD if hold else WAITING)
            rows[card.id] = row._replace(fact=card.fact, wording=card.wording)
    return batch.written


def _checked(session: Session, cards: Sequence[NewCard]) -> tuple[dict[int, Citation], dict[int, str]]:
    """Give the quote of each card that stands, and the fault of each other, by the card's place."""
    claims, faults = {}, {}
    with session.notes() as notes:
        for at, new in enumerate(cards):
            try:
                cited = cite(notes, new.path, new.quote, as_evidence=True)
                if notes.withheld_spans(f"{new.question}\n{new.answer}"):
                    raise Refused("Write the question and the answer without links.")
                require_supported(new.question, [cited], new.question)  # its figures and denials
                claims[at] = Claim(new.answer, grounds_of(notes, [cited]), answers=new.question)
            except (Refused, NotFound) as fault:
                faults[at] = str(fault)
    rulings = zip(claims, rule_on(session, list(claims.values())), strict=True)
    faults |= {at: ruling.fault for at, ruling in rulings if ruling.fault}
    return {at: claim.grounds.citations[0] for at, claim in claims.items() if at not in faults}, faults


class _CardBatch:
    def __init__(self, box: CardBox, notes: Gate, rows: dict[str, CardRecord]) -> None:
        self.box, self.notes, self.rows, self.written = box, notes, rows, CardsWritten()
        self.cards: list[Flashcard] = []
        self.evidence: list[Citation] = []
        self._new: list[str] = []
        self._splices: dict[Note, list[Splice]] = {}
        gone = {id for id, row in rows.items() if id not in box.ids and row.state != DELETED}
        standing = rows.keys() - _undone(box.vault, gone)
        self._known = {*box.ids, *standing, *(rows[id].fact for id in standing)}
        self._known |= {key for each in box.cards.values() for key in (each.card.fact, id_of(each.card.question))}

    def take(self, new: NewCard, cited: Citation) -> None:
        card, text = compose_card(new.question, new.answer, cited, new.replaces if new.replaces in self.rows else "")
        if new.replaces:
            old = self.box.cards.get(new.replaces)
            if not old or not may_rewrite(old, self.rows) or any(each.id == card.id for each in self.cards):
                raise Refused("Only a stale card that the owner has not edited can be replaced.")
            if "%%" in old.note.text[old.card.start : old.card.end]:
                raise Refused("The owner has a comment in that card, so it is theirs to correct.")
            self._splices.setdefault(old.note, []).append(Splice(old.card.start, old.card.end, text))
            self.written.rewritten += 1
        elif self._known & {card.id, card.fact}:
            self.written.duplicates += 1
            return
        else:
            self._new.append(text)
            self.written.added += 1
        self._known |= {card.id, card.fact}
        self.cards.append(card)
        self.evidence.append(cited)

    def edits(self, topic: str, deck: str, origin: str) -> list[Edit]:
        before = {note.path: note.data for note in self.box.notes}
        after = {note.path: note.with_splices(splices) for note, splices in self._splices.items()}
        if self._new:
            note = _note_for(self.box, self.notes, topic, deck, origin)
            after[note.path] = after.get(note.path, note).appended("\n\n".join(self._new) + "\n")
        for path in after:
            scope.require_in_scope(self.box.vault, outside_shelter(self.box.vault, path))
        return [Edit(path, before.get(path), note.data) for path, note in after.items()]


def _undone(vault: Vault, gone: set[str]) -> set[str]:
    """Find the cards that left by an undo. Unlike deleted ones, they may be made again."""
    undone, unexplained = set[str](), set(gone)
    for record in newest_first(vault) if gone else ():
        if WRITE in record.note.path and record.note.get("actor") == ACTOR:
            made = {id for edit in record.edits for id in _ids(edit.after) - _ids(edit.before)} & unexplained
            undone |= made if record.note.get("undone") else set()
            if not (unexplained := unexplained - made):
                break
    return undone


def _ids(data: bytes | None) -> set[str]:
    return set(BLOCK_ID.findall(Note("", data or b"").text))


def _note_for(box: CardBox, notes: Gate, topic: str, deck: str, origin: str) -> Note:
    """Find or make the note for a topic's new cards. While the topic's note is withheld, they get another."""
    vault, topic = box.vault, inert(topic)
    for note in box.notes:
        is_open = note.get("loom") == "page" and notes.shows_note(note)
        if is_open and fold(topic_of(note)) == fold(topic) and fold(deck) in ("", fold(deck_of(vault, note))):
            return note
    # Named apart from the note on the topic, whose links would otherwise turn ambiguous.
    path = shelter.free_home(vault, vault.layout.existing_case(f"{folder_of(vault)}/{safe_name(topic)} cards.md"))
    deck = inert(deck) or f"{AnkiSettings.of(vault.settings).anki_deck}::{topic}"
    # `loom: page` keeps it out of recall, and the link withholds its name along with the note that gave it.
    properties = {"topic": topic, "deck": deck, "for": wikilink(origin) if origin else None, "loom": "page"}
    return Note.from_text(path, compose({**properties, **WRITTEN_BY_LOOM}, INTRODUCTION))


def generate(
    vault: Vault,
    topic: str,
    deck: str = "",
    progress: Progress = lambda line: None,
    *,
    hold: bool = False,
    only_correct: bool = False,
    origin: str = "",
) -> CardsWritten:
    """Have a model write or correct a topic's cards. `origin` is the note that the topic was taken from."""
    topic, deck, total = checked_name(topic), deck and checked_name(deck), CardsWritten()
    vault.require_home()
    budget.allowance(vault)
    session = Session(vault, ACTOR, progress=progress)
    with session.notes() as notes:
        notes.require_open()
        topic = notes.masked(topic)
        brief = {"topic": topic, **listed(vault, session.caller, topic), "correcting": only_correct}
        brief["passages"] = [] if only_correct else passages_for(notes, topic)
    if only_correct and not brief["correctable"]:
        return total
    if not brief["passages"] and not brief["correctable"]:
        raise NotFound(f"No note is about “{topic}”. Try the words that your notes use.")

    def collect(session: Session, **arguments: Any) -> Json:
        cards = [card for card in arguments["cards"] if card.replaces or not only_correct]
        written = write_cards(session, topic, deck, cards, hold=hold, origin=origin)
        total.added += written.added
        total.rewritten += written.rewritten
        total.duplicates += written.duplicates
        total.refused += written.refused
        total.paths += [path for path in written.paths if path not in total.paths]
        return asdict(written)

    from loom.agent import runner

    tools = [*FOR_READING, find_tool(vault.settings, "anki_status"), Tool.of(add_cards).done_by(collect)]
    runner.run(session, shipped_skill("anki"), tools, json.dumps(brief, ensure_ascii=False))
    return total


def described(written: CardsWritten, where: str) -> str:
    counts = {
        "new": written.added,
        "corrected": written.rewritten,
        "skipped as known": written.duplicates,
        "failed the check against the notes": len(written.refused),
    }
    done = ", ".join(f"{number} {words}" for words, number in counts.items() if number)
    if not done:
        return "The notes gave no new cards."
    return f"Cards: {done}. See {where}." if where else f"Cards: {done}."
