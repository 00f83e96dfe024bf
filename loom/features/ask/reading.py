"""Have the reader look for the answer in the best passages, and find the sentence that it stands in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from loom.bus.queue import DONE
from loom.changes.evidence import overlaps
from loom.features.ask.asking import OpenQuestion, terms_in
from loom.features.ask.passages import Span, asked_spans, unseen_spans
from loom.features.ask.stand_ins import with_stand_ins
from loom.index.blocks import TextBlock, blocks_in
from loom.index.entries import day_of
from loom.index.languages import knows
from loom.index.retelling import FIELD, FIRST_PERSON, OWNER, SOMEONE_ELSE, Retold, retold_question, runs_on, speaker_at
from loom.index.scores import Match, Rating
from loom.index.update import day_comes_first
from loom.privacy.gate import Gate
from loom.privacy.judge import is_second_hand
from loom.vault import markdown
from loom.vault.authorship import SOURCE_HASH, loom_spans
from loom.vault.links import wikilink
from loom.vault.note import Note
from loom.vault.properties import ENTRY
from loom.vault.sentences import unwrapped_spans
from loom.vault.vault import Vault
from loom.work.complaints import Complaints
from loom.work.conventions import Templates

if TYPE_CHECKING:
    from loom.ondevice.jobs import Reader

MOST_READ = 4  # passages, at about 50 ms each
LONGEST_ITEM = 300  # a longer list item is quoted by the sentence
NAMED_TWICE = re.compile(r"(.+): \1")  # a speaker, and their "I"
BARE_REPLY = re.compile(r"(?i)\S+(?: \S+)?|(?:in|on|at|under|behind|beside|by|with|from|to|because) .*")
LOOK_BACK = 5000  # characters, for the dated entry that a passage stands under


@dataclass
class ReadPassage:
    """One passage, and what the reader found in it."""

    question: OpenQuestion
    note: Note
    match: Match
    rating: Rating
    hidden: Sequence[Span]
    day_first: bool | None
    span: Span | None = None  # the answer's place in the note
    words: str = ""  # the answer, as it was retold
    margin: float = 0
    is_masked: bool = False  # `note` has a stand-in for something that is withheld

    @cached_property
    def is_properties(self) -> bool:
        return self.rating.start < self.note.front.body_start

    @cached_property
    def author(self) -> str:
        return SOMEONE_ELSE if is_second_hand(self.note) else OWNER

    def retell(self, start: int, end: int, without: Sequence[Span] = ()) -> Retold:
        subject, hidden = self.note.title if self.is_properties else "", [*self.hidden, *without]
        return Retold(self.note.text, start, end, subject=subject, author=self.author, hidden=hidden)

    @cached_property
    def retold(self) -> Retold:
        """The passage, without the rows of a table that are about something else. A reader slips between rows."""
        rows = [block[:2] for block in self.blocks if block.is_row and not self.is_properties]
        others = [(start, end) for start, end in rows if not self.question.terms & terms_in(self.note.text[start:end])]
        return self.retell(self.rating.start, self.rating.end, others if len(others) < len(rows) else ())

    @cached_property
    def blocks(self) -> list[TextBlock]:
        note, (start, end) = self.note, self.rating[1:]
        day = day_of(note, self.day_first)
        if self.is_properties:
            entries = ENTRY.finditer(note.text, note.front.start, note.front.end)
            return [TextBlock(each.start(), each.start() + len(each[0].rstrip()), "", True) for each in entries]
        first = max(note.front.body_start, note.text.rfind("\n", 0, max(0, start - LOOK_BACK)) + 1)
        last = note.text.find("\n", end) + 1 or len(note.text)
        near = " " * max(0, first - 1) + "\n" * min(1, first) + markdown.blank(note.text[first:last], "comment")
        blocks = _unwrapped(note.text, blocks_in(note, day, self.day_first, near))
        return [each for each in blocks if each.end > start and each.start < end]

    @cached_property
    def block(self) -> TextBlock | None:
        at = self.span[0] if self.span else -1
        return next((each for each in self.blocks if each.start <= at < each.end), None)

    @cached_property
    def sentence(self) -> Span:
        """The sentence, short item, row or property that has the answer."""
        assert self.span and self.block
        touched = [
            (start, end) for start, end in self.sentences_of(self.block) if start < self.span[1] and end > self.span[0]
        ]
        return (touched[0][0], touched[-1][1]) if touched else self.span

    def sentences_of(self, block: TextBlock) -> list[Span]:
        end = block.start + len(self.note.text[block.start : block.end].rstrip())
        if block.is_row or (block.is_item and end - block.start <= LONGEST_ITEM):
            return [(block.start, end)]
        return unwrapped_spans(
            self.note.text, max(block.start, self.rating.start - LOOK_BACK), min(end, self.rating.end + LOOK_BACK)
        )

    @cached_property
    def said(self) -> str:
        return self.retell(*self.sentence).text

    def dated_sentences(self) -> Iterator["ReadPassage"]:
        """Give each sentence that has a day, as if it were the answer."""
        for block in self.blocks:
            for span in self.sentences_of(block) if block.day else ():
                if self.rating.start <= span[0] < self.rating.end:
                    entry = replace(self, span=span, words="")
                    entry.blocks = self.blocks
                    yield entry

    @property
    def is_a_field(self) -> bool:
        return bool(self.block and (self.block.is_row or FIELD.match(self.note.text, self.block.start)))

    @property
    def is_open_task(self) -> bool:
        return bool(self.block and ("[ ]" in self.block.lead or "[-]" in self.block.lead))

    @property
    def has_records(self) -> bool:
        return any(block.day or block.is_row or block.is_item for block in self.blocks)

    @property
    def is_conversation(self) -> bool:
        turns = (block for block in self.blocks if FIRST_PERSON.search(self.note.text, block.start, block.end))
        return any(speaker_at(self.note.text, block.end) for block in turns)

    @cached_property
    def share_of_words(self) -> float:
        """The share of the question's words that the passage has, with its heading and its note's names."""
        return self.question.share_in(self.terms)

    @cached_property
    def share_in_answer(self) -> float:
        """The same for an answer. One property or row says nothing of another, as one sentence does of the next."""
        return self.question.share_in(self._terms_with(self.said)) if self.is_a_field else self.share_of_words

    @property
    def is_field_asked_for(self) -> bool:
        """Whether the question names this very property or row, and has no other word."""
        return self.is_a_field and self.share_in_answer == 1 and self.question.share_in(self._terms_with("")) < 1

    @cached_property
    def speakers(self) -> set[str]:
        """The terms of the names of those who speak in the passage, if it is a conversation."""
        return terms_in(" ".join(speaker_at(self.note.text, block.end) for block in self.blocks))

    @property
    def day(self) -> date | None:
        return self.block.day if self.block else None

    @cached_property
    def place(self) -> str:
        """The note's names and the passage's heading, which say what the passage is about."""
        heading = markdown.heading_at(self.note.text, self.rating.start, self.note.front.body_start)
        return ". ".join(dict.fromkeys(filter(None, [self.note.title, heading])))

    @cached_property
    def terms(self) -> set[str]:
        return self._terms_with(self.retold.text)

    def _terms_with(self, text: str) -> set[str]:
        return terms_in(" ".join([*self.note.names, self.place, text]), with_light=True)


def readings_of(notes: Gate, reader: "Reader", question: OpenQuestion, matches: Sequence[Match]) -> list[ReadPassage]:
    templates, day_first = Templates(notes.vault), day_comes_first(notes.vault)
    usable = [
        match
        for match in matches
        if match.hit.path not in templates and not {"lapsed", "archived"} & match.reasons.keys()
    ]
    rated = sorted(((match, rating) for match in usable for rating in match.ratings), key=_promise, reverse=True)
    paths = dict.fromkeys(match.hit.path for match, _ in rated[:MOST_READ])
    shown = {path: _as_shown_to_reader(notes, note) for path in paths if (note := notes.read_if_shown(path))}
    readings = []
    for match, rating in (each for each in rated[:MOST_READ] if each[0].hit.path in shown):
        note, hidden, is_masked = shown[match.hit.path]
        if rating.end <= len(note.text):
            readings.append(ReadPassage(question, note, match, rating, hidden, day_first, is_masked=is_masked))
    readings = [each for each in readings if knows(reader, each.retold.text) and not _is_only_bookkeeping(each)]
    leads = [_lead_of(notes.vault, each) for each in readings]
    asked = [_as_asked_of(each) for each in readings]
    passages = [lead + each.retold.text for lead, each in zip(leads, readings, strict=True)]
    for each, lead, found in zip(readings, leads, reader.spans(list(zip(asked, passages, strict=True))), strict=True):
        each.margin = found.margin
        start, end = found.start - len(lead), found.end - len(lead)
        if end > 0:
            start = max(0, start)
        else:  # it took the note's name, which the passage may have too
            words = lead[found.start : found.end]
            start = each.retold.text.find(words)
            end = start + len(words)
        if twice := NAMED_TWICE.fullmatch(each.retold.text[start:end]):
            end = start + len(twice[1])
        if 0 <= start < end:
            each.span, each.words = each.retold.source_span(start, end), each.retold.text[start:end]
    return readings


def _as_shown_to_reader(notes: Gate, note: Note) -> tuple[Note, list[Span], bool]:
    """Give a note with its stand-ins, the spans that no answer may have, and whether it has a stand-in."""
    masked = with_stand_ins(notes, note)
    return masked, [*unseen_spans(notes, note), *loom_spans(note)], masked is not note


def _unwrapped(text: str, blocks: Iterable[TextBlock]) -> list[TextBlock]:
    """Join the lines of a sentence that was wrapped however narrowly. Half of one may say the opposite."""
    joined: list[TextBlock] = []
    for block in blocks:
        above = joined[-1] if joined and not (joined[-1].is_row or block.is_row or block.is_item) else None
        if above and text.count("\n", above.end, block.start) == 1 and runs_on(text, above.end):
            joined[-1] = above._replace(end=block.end)
        else:
            joined.append(block)
    return joined


def _promise(rated: tuple[Match, Rating]) -> float:
    match, rating = rated
    return match.hit.score + (rating.logit - match.ratings[0].logit) / 3


def _is_only_bookkeeping(reading: ReadPassage) -> bool:
    """Tell whether these are the properties that Loom gave a reply or a file's text."""
    return reading.is_properties and bool(asked_spans(reading.note) or reading.note.get(SOURCE_HASH))


def _as_asked_of(reading: ReadPassage) -> str:
    """Word the question for a passage. Code compares the days, and a property or a row never names the owner."""
    question, blocks = reading.question, reading.blocks
    text = question.timeless if any(block.day for block in blocks) else question.text
    return retold_question(text, only_possessions=reading.author == OWNER and all(block.is_row for block in blocks))


def _lead_of(vault: Vault, reading: ReadPassage) -> str:
    """Give what the reader is told before a passage.

    A reply of a word or two needs its question. With it, the reader takes anything for the answer, even "Forgot",
    so such a reply must have a figure, or the owner's yes.
    """
    above = [span for span in asked_spans(reading.note) if overlaps(span, [reading.rating[1:]])]
    for start, end in above[:1]:
        asked = reading.note.text[start:end].partition("\n")[2].lstrip("> ")
        reply = reading.note.text[above[-1][1] : reading.rating.end].strip()
        is_meant = BARE_REPLY.fullmatch(reply) and (re.search(r"\d", reply) or _has_closed_a_gap(vault, reading.note))
        return f"Question: {retold_question(asked)} Answer: " if is_meant else ""
    return "" if reading.is_properties else f"{reading.place}. "


def _has_closed_a_gap(vault: Vault, reply: Note) -> bool:
    return any(wikilink(reply.path) in item.note.get_list("finds") for item in Complaints(vault).queue.items(DONE))
