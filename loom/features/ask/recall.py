"""Answer with no language model: by the sentence that says it, by passages in doubt, or by a gap if that is sure.

docs/performance.md has how the weights and limits here were chosen. They are logits of the default models.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from loom.changes.evidence import overlaps
from loom.features.ask import asking, marking
from loom.features.ask.answer import NOT_IN_NOTES, ONLY_PASSAGES, Answer
from loom.features.ask.asking import OpenQuestion, terms_in, written_out
from loom.features.ask.doubts import doubt_about
from loom.features.ask.passages import MOST_PASSAGES, passages_among
from loom.features.ask.reading import ReadPassage, readings_of
from loom.index.languages import knows
from loom.index.reranking import Rater
from loom.index.retelling import OWNER, opens_with_a_deed, retold_question
from loom.index.scores import Match
from loom.ondevice.models import Models
from loom.operation.conversation import GAP, PASSAGES
from loom.privacy.gate import Gate
from loom.vault.names import stem
from loom.when.dates import times_in

if TYPE_CHECKING:
    from loom.ondevice.jobs import Reader, Reranker

ALL_WORDS = 18  # what a passage gains by having every word of the question
IN_CONVERSATION = 8  # what it loses if people talk in it, since they come back to a subject and leave much unsaid
SURE_OF_AN_ANSWER, SURE_OF_A_GAP = 14, -4
LONG_QUESTION, LEAST_MARGIN_IF_LONG = 4, -6  # so many terms pin a sentence down, even where the reader wavers
CLEAR_LEAD = 5  # over another answer
CLOSER_BY = 0.5  # a passage with this much more of the question's words is the one that is meant
NEAR_RECORDS = 0.5  # of the question's words. The reader finds nothing in a list that answers as a whole
IN_OTHER_WORDS = 0.4  # the cosine from which a passage with no word of the question may still say the same
LEAST_EMBEDDED = 0.9  # of the passages. Without its vector, one that says it in other words is missed
LOOKED_AT_FOR_A_GAP = 3  # notes


def recall(notes: Gate, question: str) -> Answer:
    """Answer from what the gate shows. A gap is reported, and not filed."""
    models = Models(notes.vault.settings)
    reranker = models.reranker
    matches = notes.search(question, 2 * MOST_PASSAGES, rater=Rater(reranker) if reranker else None)
    reader = models.reader if reranker else None
    if reranker and reader and knows(reranker, question) and knows(reader, question):
        answer = _Recall(notes, question, matches, reader, reranker).answer()
    else:
        answer = _passages(notes, question, matches)
    return answer._replace(notice=models.notice or notes.index.notice if models.are_wanted else None)


def can_read(notes: Gate, *texts: str) -> bool:
    """Tell whether the models that `recall` needs are there, and know the language of these texts."""
    models = Models(notes.vault.settings)
    return all(model and all(knows(model, text) for text in texts) for model in (models.reranker, models.reader))


def _passages(notes: Gate, question: str, matches: Sequence[Match]) -> Answer:
    passages = passages_among(notes, question, matches)
    return Answer(PASSAGES, ONLY_PASSAGES, passages) if passages else Answer(GAP, NOT_IN_NOTES)


class _Recall:
    def __init__(
        self, notes: Gate, question: str, matches: Sequence[Match], reader: "Reader", reranker: "Reranker"
    ) -> None:
        self._notes, self._matches, self._reranker = notes, matches, reranker
        found = "\n".join(f"{stem(match.hit.path)}\n{match.text}" for match in matches)
        self._question = OpenQuestion(written_out(question, found), notes.vault.now().date())
        self._read = readings_of(notes, reader, self._question, matches) if self._question.has_one_answer else []

    def answer(self) -> Answer:
        if found := self._surest() or self._day_of_a_deed():
            return Answer.by_reader(marking.marked(found), marking.cited(found))
        if self._is_sure_of_a_gap():
            return Answer(GAP, NOT_IN_NOTES)
        # The reranker has not ruled these out, so they count even with no word of the question.
        doubtful = {each.note.path for each in self._read if self._may_say_it(each)}
        matches = [each._replace(is_to_the_point=True) if each.hit.path in doubtful else each for each in self._matches]
        return _passages(self._notes, self._question.text, matches)

    def _surest(self) -> ReadPassage | None:
        sound = [each for each in self._read if not doubt_about(self._question, each)]
        # The reader underrates a property or a cell, where the words of the question leave no choice anyway.
        least = LEAST_MARGIN_IF_LONG if len(self._question.terms) >= LONG_QUESTION else 0
        found = [each for each in sound if each.margin > least or each.is_field_asked_for]
        ratings = self._rated([f"{each.place}. {each.said}" for each in found])
        ranked = sorted(zip(map(_confidence, found, ratings), found, strict=True), key=lambda each: -each[0])
        if not ranked:
            return None
        confidence, best = ranked[0]
        rival = max([0, *(other.margin for other in sound if _disagree(best, other))])
        is_disputed = any(_disagree(best, other) and own > confidence - CLEAR_LEAD for own, other in ranked)
        is_off_the_subject = any(other.share_of_words > best.share_of_words + CLOSER_BY for other in self._read)
        if is_disputed or is_off_the_subject or confidence - rival <= SURE_OF_AN_ANSWER:
            return None
        return None if best.day and len(self._entries_with_all_words()) > 1 else best

    def _day_of_a_deed(self) -> ReadPassage | None:
        """Answer "when did I…" by the day of the one line in a diary that tells of it."""
        question = self._question
        if not (question.matches(asking.FOR_A_DAY) and question.matches(asking.ABOUT_THE_PAST)) or question.times:
            return None
        entries = self._entries_with_all_words()
        if len(entries) != 1 or question.over_records:
            return None
        (entry,) = entries
        is_bare = entry.author == OWNER and opens_with_a_deed(entry.note.text[slice(*entry.sentence)])
        named = times_in(entry.said, entry.day) if entry.day else []
        is_of_that_day = all(when.words.lower() == "today" for when in named) and not entry.is_open_task
        return entry if is_bare and is_of_that_day and not overlaps(entry.sentence, entry.hidden) else None

    def _entries_with_all_words(self) -> list[ReadPassage]:
        """List the dated sentences that could each be the one that is meant."""
        question = self._question
        dated = (entry for each in self._read for entry in each.dated_sentences())
        timely = (
            each for each in dated if each.day and all(when.holds(each.day.toordinal()) for when in question.times)
        )
        return [each for each in timely if question.terms and question.terms <= terms_in(each.said, with_light=True)]

    def _is_sure_of_a_gap(self) -> bool:
        question = self._question
        if not (self._read and question.terms) or self._notes.index.embedded_share < LEAST_EMBEDDED:
            return False
        if any(not match.ratings and not match.led_from for match in self._matches[:LOOKED_AT_FOR_A_GAP]):
            return False  # it is in another language
        is_for_several = question.matches(asking.FOR_A_COUNT, asking.FOR_SEVERAL)
        needs_several = is_for_several or question.over_records or question.times
        records = [each for each in self._read if each.has_records and each.share_of_words]
        if any(needs_several or (each.share_of_words >= NEAR_RECORDS and not each.is_properties) for each in records):
            return False  # no sentence says it, and yet a query could
        if any(each.is_properties and "title" in each.match.reasons for each in self._read):
            return False  # it names the note, whose properties may go by other words: `maker` for "designed"
        return all(each.share_of_words < 1 and not self._may_say_it(each) for each in self._read)

    def _may_say_it(self, read: ReadPassage) -> bool:
        # The first rating was of all its words, and would give away a guess at those that are withheld.
        is_masked = read.is_masked or overlaps((read.rating.start, read.rating.end), read.hidden)
        rating = self._rated([f"{read.place}. {read.retold.text}"])[0] if is_masked else read.rating.logit
        is_reworded = not (read.share_of_words or is_masked) and read.match.cosine >= IN_OTHER_WORDS and rating > 0
        return is_reworded or read.margin + rating + ALL_WORDS * read.share_of_words >= SURE_OF_A_GAP

    def _rated(self, texts: Sequence[str]) -> list[float]:
        return self._reranker.scores(retold_question(self._question.text), texts)


def _confidence(read: ReadPassage, rating_of_sentence: float) -> float:
    return read.margin + rating_of_sentence + ALL_WORDS * read.share_in_answer - IN_CONVERSATION * read.is_conversation


def _disagree(one: ReadPassage, other: ReadPassage) -> bool:
    first, second = (terms_in(each.words, with_light=True) for each in (one, other))
    return not (first <= second or second <= first)
