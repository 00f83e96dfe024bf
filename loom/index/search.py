"""Rank notes for a query. docs/search.md explains each signal, and docs/performance.md what it is worth."""

import math
import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from loom.index.candidates import Candidates
from loom.index.database import marks
from loom.index.filters import admitted_by
from loom.index.query import Query, parse_query
from loom.index.scores import CLOSELY_READ, Match, Scored, Scorer
from loom.index.terms import LINE_END, analyzer, words_in
from loom.index.view import FAINT, LIGHT, Shown, ShownNotes, Vocabulary, Word, as_corrected
from loom.vault.names import fold
from loom.when.dates import Period, When, time_named, times_in

if TYPE_CHECKING:
    from loom.index.meaning import Nearness
    from loom.index.reranking import Rater

WEIGHTS = {
    "passage": 0.5,
    "note": 1.0,
    "nearness": 0.4,
    "order": 0.5,
    "wording": 0.6,
    "line": 0.3,
    "title": 1.2,
    "meaning": 2.0,
    "answer": 4.0,
    "subject": 1.0,
    "language": 1.0,
}
CLOSE_LOOKS, BY_MEANING, BY_TIME = 30, 20, 20  # notes
MOST_TIMES = 4
NEARLY_AS_NEAR = 0.15  # how far below the best cosine a note in another language still gains
AS_IF_TRANSLATED = 0.45  # the cosine from which such a note counts as having the subject's words
RIGHT_TIME = 0.5  # the share by which it raises a score
TIME_ALONE = 0.8  # what a note of the right day scores with no word in common; it is less for a longer period
DERIVED, TEMPLATE, LAPSED, ARCHIVED = 0.4, 0.5, 0.6, 0.5  # the share that each loses
VALID = 0.15  # the share that it gains
MOST_SOURCES = 3
# The share of its distance to the source that a neighbour closes. It grows with the words that only it supplies.
WITH_NO_WORD, LEAST_SHARE, MOST_SHARE = 0.4, 0.6, 0.95
MOST_NEIGHBOURS = 8
# A title that more than about one passage in fifty has is an everyday word, and its use is no mention.
RARE_ENOUGH = 3.9
SMALL_VAULT_PASSAGES = 150  # too few to tell
Within = Callable[[str], bool]  # from a path


class Wanted(NamedTuple):
    typed: str
    limit: int
    today: date
    shown: Shown
    since: date | None = None
    until: date | None = None
    guess: bool = False  # look further for a word that no note has
    within: Within | None = None
    rater: "Rater | None" = None


class Asked(NamedTuple):
    """A query as a search has understood it."""

    query: Query
    words: Sequence[Word]
    times: Sequence[When]  # those that it favours
    days: Sequence[Period]  # those that it is limited to, if any


class Ranking:
    def __init__(self, database: sqlite3.Connection, request: Wanted, nearness: "Nearness | None" = None) -> None:
        self._database, self._request, self._view = database, request, ShownNotes(database, request.shown)
        self._vocabulary = Vocabulary(database, self._view)
        self.query = parse_query(request.typed, self._view.has_property)
        text = self.query.text
        named = times_in(re.sub("(?i)as of ", "in ", text), request.today)[:MOST_TIMES]
        self.times = [self._view.with_likeliest_first(when) for when in named if self._has_notes_of(when)]
        self._periods = {
            each: self._view.with_likeliest_first(when).periods[0]
            for each in self.query.filters
            if each.kind == "date" and (when := time_named(each.value, request.today))
        }
        self._days = [period for each, period in self._periods.items() if not each.negated]
        certain = [when.periods[0] for when in named if not when.is_in_doubt]
        self._asked_about = certain or self._days or [Period(request.today, request.today)]
        self.words = self._read_words()
        self._subject = [word for word in self.words if word.importance > LIGHT] or ([] if self.times else self.words)
        days = (request.since, request.until)
        self.admitted = admitted_by(database, self.query.filters, self._periods, days, request.today)
        self._only_filters = self.admitted is not None and not self.words
        if request.within:
            inside = {file for file, path in database.execute("SELECT id, path FROM files") if request.within(path)}
            self.admitted = inside if self.admitted is None else inside & self.admitted
        self._scorer = Scorer(self._vocabulary, self.words, text)
        self._cosines = nearness(text) if nearness and self.words else None
        self._named: dict[int, str] = {}
        meant = as_corrected(text, self.words)
        self._forms = dict.fromkeys(analyzer(language).terms(meant) for language in self._vocabulary.languages)
        for terms in self._forms:
            self._named |= _named_in(database, self._view, terms.split()[:200])

        self._candidates = self._gather()
        self._scored = {file: self._read(file) for file in self._candidates.files}
        self._tops = {
            name: max((note.signals.get(name, 0) for note in self._scored.values()), default=0)
            for name in ("passage", "note", "meaning", "subject")
        }
        for note in self._scored.values():
            self._weigh(note)
        if self.words and request.rater:
            self._rerank(request.rater, text)
        if self.words:
            is_question = text.rstrip().endswith(("?", "？"))
            ranked = self.in_order()
            _lift_neighbours(database, self._vocabulary, self.words, ranked, self.score, is_question=is_question)
            _keep_sources_above(database, self.in_order()[:CLOSE_LOOKS], self._scored)

    @property
    def asked(self) -> Asked:
        return Asked(self.query, self.words, self.times, self._days)

    def in_order(self) -> list[Scored]:
        found = (note for note in self._scored.values() if note.score > 0)
        return sorted(found, key=lambda note: (-note.score, "" if self._only_filters else note.path))

    def matches(self) -> list[Match]:
        best = self.in_order()[: self._request.limit]
        return [
            note.as_match(self._database, self._subject, is_to_the_point=self._is_to_the_point(note)) for note in best
        ]

    def score(self, file: int) -> Scored | None:
        """Score any note that may be shown, whether or not it was a candidate."""
        if file not in self._scored and self._candidates.admit(file):
            self._scored[file] = self._read(file)
            self._weigh(self._scored[file])
        return self._scored.get(file)

    def file_of(self, path: str) -> int:
        return int(self._database.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchone()[0])

    def _rerank(self, rater: "Rater", question: str) -> None:
        ranked = self.in_order()
        signals = rater.signals(self._database, question, ranked)
        if self.times or self._days:
            return  # the reranker knows nothing of days, so its ratings serve only the reader
        for note, signal in zip(ranked, signals, strict=False):
            note.signals["answer"] = signal
            note.best.sort(key=lambda at: -note.ratings[at].logit if at in note.ratings else math.inf)
            self._weigh(note)

    def _is_to_the_point(self, note: Scored) -> bool:
        if self._only_filters or any(word in self._subject and not word.is_guess for word in note.fit.words):
            return True
        if "language" in note.reasons and note.signals["meaning"] >= AS_IF_TRANSLATED:
            return True
        day = note.best_row.day
        return day is not None and any(when.holds(day) and not when.is_in_doubt for when in self.times)

    def _has_notes_of(self, when: When) -> bool:
        return any(self._view.has_days(*days) for days in when.telling_days())

    def _read_words(self) -> list[Word]:
        certain = [when for when in self.times if not when.is_in_doubt]
        light = {word: FAINT if when.is_relative else LIGHT for when in certain for word in words_in(when.words)}
        is_exact = any(each.kind == "phrase" for each in self.query.filters)
        words = self._vocabulary.words(self.query.text, light, correct=not is_exact)
        if self._request.guess and not is_exact and not self.times and not any(word.passages for word in words):
            return [*map(self._vocabulary.nearest, words[:3]), *words[3:]]
        return words

    def _gather(self) -> Candidates:
        candidates, limit = Candidates(self._database, self._view, self.admitted), self._request.limit
        candidates.take_by_words(self.words, max(CLOSE_LOOKS, limit))
        candidates.take_by_validity(self._asked_about, self.words, max(CLOSE_LOOKS, limit))
        for file in sorted(self._named, key=lambda file: -len(self._named[file]))[:MOST_NEIGHBOURS]:
            candidates.admit(file)
        for when in self.times:
            candidates.take_by_time(when.periods, self.words, max(BY_TIME, limit))
        if self._cosines:
            candidates.take_by_content(self._cosines.nearest(), max(BY_MEANING, limit))
        if self._only_filters:
            candidates.take_newest(limit)
        candidates.look_at_days(self._days)
        return candidates

    def _read(self, file: int) -> Scored:
        rows = self._candidates.rows(file)
        fit = self._scorer.fit([row.terms for row in rows])
        cosines = [self._cosines.of(row.content) if self._cosines else None for row in rows]
        top, limited_to = max(fit.passages) or 1, [period.ordinals for period in self._days]

        def worth(at: int) -> float:
            timely = self._timeliness(rows[at].day)
            matched = 0.01 + fit.passages[at] / top + (cosines[at] or 0)
            if timely == 1 and fit.own_words[at] and rows[at].day != rows[0].day:
                matched += 1  # in a log, the day's entry beats a heading that only spells the year
            if (day := rows[at].day) and any(first <= day <= last for first, last in limited_to):
                matched += 2
            return matched * (1 + RIGHT_TIME * timely) * (1 - DERIVED * rows[at].by_loom)

        best = sorted(range(len(rows)), key=worth, reverse=True)[:CLOSELY_READ]
        note = Scored(file, self._candidates.files[file], rows, fit, best)
        signals = note.signals
        if fit.words:
            signals |= {"passage": max(fit.passages[at] for at in best), "note": fit.note}
            signals |= self._scorer.closeness([rows[at].terms for at in sorted(best)])
            signals["title"] = min(
                1, 2 * self._scorer.weight_of(self._name_in_query(file, rows[0].terms.title).split())
            )
        known = [cosine for cosine in cosines if cosine is not None]
        if self._cosines and known and (fit.words or max(known) >= self._cosines.related):
            signals |= {"meaning": max(known), "subject": self._cosines.of_all(row.content for row in rows)}
        return note

    def _name_in_query(self, file: int, title: str) -> str:
        """The note's name, if the query has it.

        Nobody types the date before "2023-09-12 Meeting with Ann", so that may be left out.
        """
        bare = title.lstrip("0123456789. ")
        is_named = bare != title and " " in bare and any(f" {bare} " in f" {terms} " for terms in self._forms)
        return self._named.get(file) or (bare if is_named else "")

    def _timeliness(self, day: int | None) -> float:
        return max(when.timeliness(day) for when in self.times) if day and self.times else 0

    def _in_place_of_words(self, note: Scored) -> float:
        """Let meaning stand in for the query's words in a note that is in another language, and cannot have them."""
        cosines, cosine = self._cosines, note.signals.get("meaning", 0)
        gain = min(1, 1 - (self._tops["meaning"] - cosine) / NEARLY_AS_NEAR)
        if not (cosines and cosines.across_languages and cosine >= cosines.related and gain > 0):
            return 0
        from loom.index.languages import languages_of

        nearest = max(note.rows, key=lambda row: cosines.of(row.content) or 0)
        (text,) = self._database.execute("SELECT text FROM passages WHERE id = ?", (nearest.id,)).fetchone()
        asked_in, written_in = languages_of(self.query.text), languages_of(text)
        return gain if asked_in and written_in and asked_in.isdisjoint(written_in) else 0

    def _weigh(self, note: Scored) -> None:
        if self._only_filters:
            note.reasons = {"filters": 1}
            return
        signals, tops = dict(note.signals), self._tops
        for name in {"passage", "note"} & signals.keys():
            signals[name] /= max(tops[name], signals[name], 1e-9)
        if self._cosines and "meaning" not in signals:  # its vector is still to be made, which is no fault of the note
            signals |= {name: tops[name] * signals.get("passage", 0) for name in ("meaning", "subject")}
        elif gain := self._in_place_of_words(note):
            signals["language"] = gain
        # A question that has only light words, such as "what did I write yesterday", is decided by its time.
        stress = 1.0
        if self.times and self._named.get(note.file) not in self._forms:  # unless it is this note's very name
            stress = max((word.importance for word in self.words if word.passages), default=1) ** 2
        note.reasons = {name: WEIGHTS[name] * value * stress for name, value in signals.items() if value > 0}
        holds = note.lifetime.holds_in(self._asked_about)
        if holds and (day := note.best_row.day) and (timely := self._timeliness(day)):
            alone = max((TIME_ALONE / when.periods[0].days ** 0.2 for when in self.times if when.holds(day)), default=0)
            note.reasons["time"] = timely * (RIGHT_TIME * note.score + alone)
        if note.lifetime.is_bounded and note.score:
            note.reasons["valid" if holds else "lapsed"] = (VALID if holds else -LAPSED) * note.score
        if note.lifetime.archived:
            note.reasons["archived"] = -ARCHIVED * note.score
        if re.search(r"(?i)(^|/)[\W\d_]*templates/", note.path) and "templat" not in self.query.text.lower():
            note.reasons["template"] = -TEMPLATE * note.score
        if note.best_row.by_loom:
            note.reasons["derived"] = -DERIVED * note.best_row.by_loom * note.score


def _lift_neighbours(
    database: sqlite3.Connection,
    vocabulary: Vocabulary,
    words: Sequence[Word],
    ranked: Sequence[Scored],
    score: Callable[[int], Scored | None],
    *,
    is_question: bool,
) -> None:
    for source, source_score in [(note, note.score) for note in ranked[:MOST_SOURCES] if note.fit.words]:
        lacking = [word for word in words if word.passages and word not in source.fit.words]
        for note in filter(None, map(score, _neighbours_of(database, vocabulary, source))):
            own = note.score - note.reasons.get("link", 0)
            # Where the source has every word that any note has, a note with none of them would only be noise.
            if note is not source and not note.is_set_aside and (own > 0 or lacking or is_question):
                gain = _share(note, lacking) * (source_score - own)
                if gain > note.reasons.get("link", 0):
                    note.reasons["link"], note.led_from = gain, source.path


def _keep_sources_above(database: sqlite3.Connection, ranked: Sequence[Scored], scored: Mapping[int, Scored]) -> None:
    """Lift each source above the note that Loom wrote from it, which is often more to the point, yet proves nothing."""
    for note in ranked:
        if note.best_row.by_loom > 0.9:
            for source in filter(None, map(scored.get, _linked_from(database, note.file, note.path))):
                says_as_much = len(source.fit.words) * 2 > len(note.fit.words)
                if (
                    says_as_much
                    and not source.is_set_aside
                    and source.score <= note.score
                    and source.best_row.by_loom < 0.5
                ):
                    source.reasons["source"] = source.reasons.get("source", 0) + note.score * 1.01 - source.score
                    source.led_from = note.path


def _neighbours_of(database: sqlite3.Connection, vocabulary: Vocabulary, source: Scored) -> list[int]:
    rows = [source.rows[at] for at in source.best]
    texts = database.execute(f"SELECT text FROM passages WHERE id IN ({marks(rows)})", [row.id for row in rows])
    linked = _linked_from(database, source.file, source.path, " ".join(text for (text,) in texts))
    terms = " ".join(row.terms.body for row in rows).split()[:1000]
    return list(dict.fromkeys([*linked, *_mentioned_in(database, vocabulary, terms, source.file)]))


def _share(note: Scored, lacking: Sequence[Word]) -> float:
    if not note.fit.words:
        return WITH_NO_WORD
    wanted = sum(word.weight for word in lacking)
    return LEAST_SHARE + (MOST_SHARE - LEAST_SHARE) * sum(word.weight for word in lacking if word in note.fit.words) / (
        wanted or 1
    )


def _linked_from(database: sqlite3.Connection, file: int, path: str, near: str = "") -> list[int]:
    """List the files that a note links to. If it has many links, list only those in the text `near`."""
    links = database.execute("SELECT target, name FROM links WHERE file = ?", (file,)).fetchall()
    if not links:
        return []
    from loom.vault.links import resolve  # slow to import, and many searches meet no link

    if len(links) > MOST_NEIGHBOURS and (near := fold(near).replace("%20", " ")):
        links = [(target, name) for target, name in links if name in near][:MOST_NEIGHBOURS]
    found = []
    for target, name in links:
        ids = dict(database.execute("SELECT path, id FROM files WHERE name = ? AND language IS NOT NULL", (name,)))
        if resolved := resolve(target, path, lambda _, ids=ids: ids):  # type: ignore[misc]
            found.append(ids[resolved])
    return found


def _named_in(database: sqlite3.Connection, view: ShownNotes, terms: Sequence[str]) -> dict[int, str]:
    """The notes whose whole title or alias stands in these terms. "New York Times" does not name "New York"."""
    text, distinct = f" {' '.join(terms)} ", sorted(set(terms))
    rows = database.execute(f"SELECT file, terms FROM titles WHERE longest IN ({marks(distinct)})", distinct).fetchall()
    rows = [(file, title) for file, title in rows if f" {title} " in text and view[file]]
    found = set()
    for title in sorted({title for _, title in rows}, key=lambda title: (-len(title), title)):
        if f" {title} " in text:
            found.add(title)
            text = text.replace(f" {title} ", f" {LINE_END} ")
    return {file: title for file, title in sorted(rows, key=lambda row: len(row[1])) if title in found}


def _mentioned_in(database: sqlite3.Connection, vocabulary: Vocabulary, terms: Sequence[str], own: int) -> list[int]:
    named = _named_in(database, vocabulary.view, terms)
    least = RARE_ENOUGH if vocabulary.passages > SMALL_VAULT_PASSAGES else 0
    longest_first = ((file, title) for file, title in reversed(named.items()) if title != named.get(own))
    names = ((file, title) for file, title in islice(longest_first, 2 * MOST_NEIGHBOURS) if _is_a_name(title))
    return list(
        islice((file for file, title in names if vocabulary.rarity_of(title.split(), least) > least), MOST_NEIGHBOURS)
    )


def _is_a_name(title: str) -> bool:
    return len([char for char in title if char.isalpha()]) > 2 or (not title.isascii() and len(title) > 1)
