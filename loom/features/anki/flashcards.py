"""Read and write the cards under study/anki/ and their ledger, and mark a card stale once its quote has gone."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from loom.changes import journal
from loom.changes.citation import Citation, as_markdown
from loom.changes.evidence import Sources, Support, supports_in
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused, UsageError
from loom.features.anki import AnkiSettings
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import files, markdown
from loom.vault.authorship import STALE_MARK, inert
from loom.vault.edit import Edit
from loom.vault.names import SYNC_CONFLICT, fold, id_for, is_note, one_line
from loom.vault.note import Note
from loom.vault.private_folders import with_its_shelter
from loom.vault.properties import Splice
from loom.vault.tables import join_row, split_row
from loom.vault.vault import Vault
from loom.work.flashcards import LONGEST_TOPIC

BLOCK_ID = re.compile(r"\^([a-z][0-9a-z]{9})\b")
SLOTS = {"<": "\1", "!": "\2", "%": "\3"}
SPARED = re.compile(r"<(?!%)|!(?=\[)|(?<!<)%(?=%)")  # Templater runs `<%` even in code
# A fence at the margin that no plugin draws, or a span that no table could cut.
PLAIN_CODE = re.compile(r"```(?!dataview|mermaid)[a-z+#]*\n|`(?!``)[^|\n]*\Z")
MAY_NOT_BE_CODE = re.compile(r"[$`<\0]|\\ |\]\(")  # math, a stray or escaped tick, a tag or a link could swallow one
ACTOR = "anki"
WAITING, HELD, SENT, REFUSED, SUSPENDED, DELETED = "waiting", "held", "sent", "refused", "suspended", "deleted"
LEDGER_HEAD = """\
---
loom: page
written-by: loom
---
Loom's record of your Anki cards, by the id at the end of each. Delete a row to let that card be made or sent again.

| Card | State | Fact | Wording | Sent | Rewrite |
|---|---|---|---|---|---|
"""


class Flashcard(NamedTuple):
    id: str
    question: str
    answer: str
    support: Support | None
    start: int
    end: int  # of its quote's line, so that what the owner adds below is left alone

    @property
    def wording(self) -> str:
        return id_for(self.question, self.answer)

    @property
    def fact(self) -> str:
        """A digest that is the same for a card that only words the question differently."""
        return id_for(_plain(self.answer), self.support and _plain(self.support.quote))


def id_of(question: str) -> str:
    return id_for("card", _plain(question))


def compose_card(question: str, answer: str, cited: Citation, id: str = "") -> tuple[Flashcard, str]:
    """Turn a model's question and answer into a card, and into its text for a note."""
    question, answer = _harmless(" ".join(question.split())), _harmless("\n".join(answer.strip().splitlines()))
    text = f"## {question}\n\n{answer}\n\n{as_markdown([cited]).rstrip()} ^{id or id_of(question)}"
    card, *others = _cards_in(Note.from_text("", text))
    if others or card.end != len(text) or not card.support or markdown.ends_in_open_fence(answer):
        raise Refused("An answer cannot hold a heading, a quote's line or an unclosed code block.")
    return card, text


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
        found = [(card, note) for note in self.notes for card in _cards_in(note)]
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

    def stale_mark_edits(self) -> dict[Note, list[Splice]]:
        splices: dict[Note, list[Splice]] = {}
        for each in self.public:
            if (support := each.card.support) and support.is_marked != each.is_stale:
                mark = f" {STALE_MARK}" if each.is_stale else ""
                splices.setdefault(each.note, []).append(Splice(*support.mark, mark))
        return splices

    def update_stale_marks(self) -> None:
        for note, splices in self.stale_mark_edits().items():
            edit = Edit(note.path, note.data, note.with_splices(splices).data)
            summary = one_line(f"Mark which cards are stale in {note.title}")
            journal.commit(self.vault, Change(ACTOR, summary, [edit], sources=self.sources_in(note.path)))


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
                text = LEDGER_HEAD + "".join(f"{join_row((id, *row))}\n" for id, row in rows.items())
                files.write(file, text.encode(), files.read(file))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("’", "'").split()).rstrip("?.？。 ")


def _cards_in(note: Note) -> Iterator[Flashcard]:
    # No-break spaces come with pasted text. The offsets stay the same.
    note = Note.from_text(note.path, re.sub("[\xa0\u202f]", " ", note.text))
    shown, supports = markdown.blank(note.text, "comment"), list(supports_in(note, anywhere=True))
    headings = [each for each in markdown.headings(note.text, note.front.body_start) if each.level <= 2]
    for heading, end in zip(headings, [*(each.start for each in headings[1:]), len(shown)], strict=False):
        if heading.level == 1:
            continue
        question = " ".join(shown[heading.start : heading.end].split()[1:])
        support = next((each for each in supports if heading.end < each.mark[0] < end + 1), None)
        answer_end = note.text.rfind("\n", 0, support.mark[0]) if support else end
        line_end = min(end, answer_end + 1 + len(note.text[answer_end + 1 : end].partition("\n")[0].rstrip("\r")))
        block_id = BLOCK_ID.search(note.text, support.mark[0], line_end) if support else None
        answer = "\n".join(line.rstrip() for line in shown[heading.end : answer_end].split("\n")).strip()
        question, answer = (unicodedata.normalize("NFC", text) for text in (question, answer))
        yield Flashcard(
            block_id[1] if block_id else id_of(question), question, answer, support, heading.start, line_end
        )


def _harmless(text: str) -> str:
    """Make a model's text inert, and escape a `<vector>`, which Obsidian would take for a tag and hide."""
    text = re.sub("[\0-\3]", "", text)
    prose = markdown.without_math(markdown.blank(text, "fence", "span"))
    text = re.sub(r"\\*<(?=[^\s%])", lambda found: "\0" if prose[found.end() - 1] == "<" else found[0], text)
    text = inert(_code_set_aside(text))
    return text.translate({0: r"\<", **{ord(slot): mark for mark, slot in SLOTS.items()}})


def _code_set_aside(text: str) -> str:
    """Shield what is surely code from `inert`, which would put a space into `<div id=…>` and `vec![1]`."""
    code = list(markdown.spans(text, "fence", "span"))
    if not code or MAY_NOT_BE_CODE.search(markdown.blanked(text, code)):
        return text
    for start, end in code:
        if PLAIN_CODE.match(text, start, end):
            spared = SPARED.sub(lambda found: SLOTS[found[0]], text[start:end])
            text = text[:start] + spared + text[end:]
    return text


def _notes(vault: Vault) -> list[Note]:
    folders = (vault.root / folder for folder in with_its_shelter(vault, folder_of(vault)))
    with vault.lock("changes"):  # a note that the sweep moved meanwhile would look deleted
        return _read_all(vault, [file for folder in folders for file in sorted(folder.rglob("*"))])


def _read_all(vault: Vault, listed: list[Path]) -> list[Note]:
    found = {vault.relative(file): file for file in listed}
    paths = (path for path in found if is_note(path) and "/." not in path and not SYNC_CONFLICT.search(path))
    return [Note(path, files.read_note(found[path])) for path in paths if found[path].is_file()]
