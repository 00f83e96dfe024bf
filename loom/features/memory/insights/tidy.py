"""Archive Loom's idle insights, and propose merging those that repeat each other and trashing the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from loom.bus.item import moment
from loom.bus.queue import DONE, FAILED
from loom.changes import journal
from loom.changes.evidence import NEGATION
from loom.changes.record import Change
from loom.changes.scope import is_behind_link
from loom.core.errors import Refused
from loom.features.memory import formulas
from loom.features.memory.changes import as_looms_own, is_looms_own
from loom.features.memory.insights.changes import with_section_text
from loom.features.memory.insights.insight import DETAILS, EVIDENCE, TIMELINE, Insight
from loom.features.memory.insights.queries import Insights
from loom.features.memory.insights.value import Valued, valued
from loom.features.memory.usage import ARCHIVIST, MERGED
from loom.index.index import Index
from loom.index.terms import analyzer, is_unspaced, language_of_text, words_in
from loom.index.validity import INSIGHT
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import fold, id_for, is_under
from loom.vault.vault import Vault
from loom.work.proposals import DISMISSED, Proposals, remark_in

ARCHIVE, MERGE, TRASH = "archive", "merge-insights", "trash-insights"
MOST_ARCHIVED, MOST_MERGED, MOST_TRASHED = 500, 10, 25
BETWEEN_PROPOSALS = timedelta(days=6)  # under a week, since a machine that slept runs its slot late
IN_TRASH = "What goes to .trash/ comes back with `loom restore`."
DESCRIPTIONS = {
    ARCHIVE: (
        ARCHIVIST,
        "Archive {count} idle {insights}",
        f"These have been idle for {formulas.ARCHIVE_DAYS} days or more, and their value is low or falling.",
    ),
    MERGE: (
        "memory",
        "Merge {count} repeated {insights}",
        f"In each pair, one says all that the other does, and takes over its details and evidence. {IN_TRASH}",
    ),
    TRASH: (
        "memory",
        "Trash {count} idle {insights}",
        f"These are archived, and have been idle for {formulas.TRASH_DAYS} days or more. {IN_TRASH}",
    ),
}
ALIKE = 0.7  # the share of the longer text's words that the shorter one has
MOST_COMPARED = 20
FILLERS = frozenset(["a", "an", "the", "is", "are"])
# Words that change a claim as a digit or a "not" does.
DECISIVE = re.compile(
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh"
    r"|nine)ty|hundreds?|thousands?|[mb]illions?|dozens?|half|twice|first|second|third|non|ex|former(ly)?|stopped"
    r"|quit|except|unless|until|rarely|hardly|cancell?ed|refus\w+|denie[sd]|dont|doesnt|didnt|isnt|wont|cant"
)
FIGURE = re.compile(r"[-−+<>]?\d+(?:[.,:/]\d+)*|[$€£¥%]")


class TidyStep(NamedTuple):
    """One insight's part in a change."""

    id: str
    line: str
    edits: list[Edit]


def tidy(vault: Vault, *, preview: bool = False) -> dict[str, Any]:
    if not preview:
        vault.require_home()
    with vault.lock("tidy"), Index(vault) as index:
        plan, proposals = TidyPlan(Gate(index)), []
        asking = {MERGE: plan.merges(), TRASH: plan.trashings()}
        archiving = plan.archivings()
        for kind, steps in asking.items():
            if steps:
                change = plan.change(kind, steps)
                id = None if preview else plan.file(kind, change, steps)
                paths = [edit.path for edit in change.edits]
                proposals.append({"id": id, "type": kind, "title": change.summary, "paths": paths})
        record = journal.commit(vault, plan.change(ARCHIVE, archiving)) if archiving and not preview else None
    archived = [step.edits[0].path for step in archiving]
    return {"archived": archived, "change": record and record.id, "proposals": proposals, "waiting": plan.waiting}


class TidyPlan:
    """What one pass would do. Private insights are left alone, since the proposals and records could show them."""

    def __init__(self, notes: Gate) -> None:
        self._index, self._vault, self._proposals = notes.index, notes.vault, Proposals(notes.vault)
        self._own = [each for each in valued(Insights(notes))[::-1] if self._is_tended(each.insight)]
        self._read = cache(notes.index.read)  # so the text that was judged is the text that an edit presents
        self.waiting: list[str] = []
        self._resting: set[str] = set()  # the kinds of proposal that must wait
        self._asked: set[tuple[str, str]] = set()
        self._taken: set[str] = set()  # one note is in one change at a time, or the first would spoil the second
        self._recall()

    def _is_tended(self, insight: Insight) -> bool:
        is_exempt = insight.favourite or insight.importance == "high"
        return insight.by_loom and not is_exempt and not is_behind_link(self._vault, insight.path)

    def _is_free(self, insight: Insight) -> bool:
        return insight.path not in self._taken and is_looms_own(self._read(insight.path))

    def _recall(self) -> None:
        queue = self._proposals.queue
        for item in queue.items(*queue.open_states, DONE, DISMISSED):
            if (kind := item.note.get("type")) not in (MERGE, TRASH):
                continue
            # After a yes too: an insight that is there again was brought back on purpose.
            self._asked.update((kind, mark) for mark in remark_in(item).split())
            if item.state not in (DONE, DISMISSED):
                self.waiting.append(item.id)
                self._taken.update(item.note.get_list("paths"))
                self._resting.add(kind)
            elif (filed := moment(item.note.get("created"))) and self._vault.now() - filed < BETWEEN_PROPOSALS:
                self._resting.add(kind)

    def merges(self) -> list[TidyStep]:
        if MERGE in self._resting:
            return []
        among = [each.insight for each in self._own if not each.insight.archived]
        among = [each for each in among if not (each.supersedes or each.superseded_by or each.path in self._taken)]
        sharing = Counter(map(_facts, among))
        among = [each for each in among if sharing[_facts(each)] > 1]
        # The oldest first, so that it is the one kept of two that are alike.
        among.sort(key=lambda each: (each.created.timestamp() if each.created else 0, each.path))
        phrasings = [phrasing_of(f"{each.title} {each.description}", _facts(each)) for each in among]
        pairs = ((among[kept], among[spare]) for kept, spare in repeats_among(phrasings))
        steps = (
            step
            for kept, spare in pairs
            if self._is_free(kept) and self._may_trash(MERGE, spare)
            for step in self._merging(kept, spare)
        )
        return self._take(steps, MOST_MERGED)

    def _merging(self, kept: Insight, spare: Insight) -> Iterator[TidyStep]:
        before, gone = self._read(kept.path), self._read(spare.path)
        with suppress(Refused):  # odd YAML, or an encoding that cannot hold the text
            note, has, adds = before, Insight.of(before), Insight.of(gone)
            lists = {
                MERGED: [adds.id, *gone.get_list(MERGED)],
                "channels": adds.channels,
                SAID_IN: gone.get_list(SAID_IN),
            }
            for key, items in lists.items():
                for item in items:
                    note = note.with_list_item(key, item)
            source = f", from {adds.source}" if adds.source not in ("", has.source) else ""
            timeline = f"{adds.timeline}\n- {self._vault.now().date()}: merged with {adds.id}{source}".lstrip()
            for section, text in ((EVIDENCE, adds.evidence), (DETAILS, adds.details), (TIMELINE, timeline)):
                note = with_section_text(note, section, text) if text not in note.text else note
            edits = [Edit(kept.path, before.data, as_looms_own(note).data), Edit(spare.path, gone.data, None)]
            yield TidyStep(spare.id, f"{wikilink(spare.path)} into {wikilink(kept.path)}", edits)

    def trashings(self) -> list[TidyStep]:
        idle = (each.insight for each in self._own if each.insight.archived and each.idle_days >= formulas.TRASH_DAYS)
        steps = (
            TidyStep(each.id, wikilink(each.path), [Edit(each.path, self._read(each.path).data, None)])
            for each in idle
            if self._may_trash(TRASH, each)
        )
        return [] if TRASH in self._resting else self._take(steps, MOST_TRASHED)

    def _may_trash(self, kind: str, insight: Insight) -> bool:
        if (kind, _mark(insight.id)) in self._asked or not self._is_free(insight):
            return False
        linking = filter(self._index.is_searched, self._index.links(insight.path).backlinks)
        return all(is_under(path, self._vault.layout["memory"]) for path in linking)

    def archivings(self) -> list[TidyStep]:
        steps = (step for each in self._own if self._is_due(each) for step in self._archiving(each))
        return self._take(steps, MOST_ARCHIVED)

    def _is_due(self, each: Valued) -> bool:
        insight, today = each.insight, self._vault.now().date()
        # One that was archived before and is not now was brought back by the owner.
        if insight.archived or each.was_archived:
            return False
        is_to_come = bool(insight.valid_from and insight.valid_from > today)
        is_idle = formulas.is_due_for_archive(each.idle_days, each.value, each.trend)
        return is_idle and not is_to_come and self._is_free(insight)

    def _archiving(self, each: Valued) -> Iterator[TidyStep]:
        before = self._read(each.insight.path)
        with suppress(Refused):
            note = before.with_property("archived", True)
            note = note if note.get("kind") else note.with_property("kind", INSIGHT)  # so that search ranks it lower
            line = f"{wikilink(note.path)}: value {each.value:.0f}, {each.trend}"
            yield TidyStep(each.insight.id, line, [Edit(note.path, before.data, note.data)])

    def _take(self, steps: Iterable[TidyStep], most: int) -> list[TidyStep]:
        taken = []
        for step in islice(steps, most):
            taken.append(step)
            self._taken.update(edit.path for edit in step.edits)
        return taken

    def change(self, kind: str, steps: list[TidyStep]) -> Change:
        actor, title, why = DESCRIPTIONS[kind]
        edits = [edit for step in steps for edit in step.edits]
        sources = sorted({path for edit in edits for path in self._index.links(edit.path).resolved})
        title = title.format(count=len(steps), insights="insights" if len(steps) > 1 else "insight")
        return Change(
            actor, title, edits, f"{why}\n\n" + "".join(f"- {step.line}\n" for step in steps), sources=sources
        )

    def file(self, kind: str, change: Change, steps: list[TidyStep]) -> str:
        key = id_for(kind, change.edits, self._proposals.queue.count(FAILED))  # a failure is no answer
        return self._proposals.file(change, type=kind, key=key, remark=" ".join(_mark(step.id) for step in steps)).id


def _facts(insight: Insight) -> tuple[object, ...]:
    people = frozenset(map(fold, insight.people))
    return insight.type, insight.urgency, insight.valid_from, insight.valid_until, fold(insight.subject), people


def _mark(id: str) -> str:
    """Make a digest of an id for a proposal's remark, since a hand-written id may hold anything."""
    return id_for(fold(id))


class Phrasing(NamedTuple):
    terms: tuple[str, ...]
    firm: frozenset[str]  # the terms that may be names, and so may not be what the other text leaves out
    same: Hashable  # what both texts must have alike


def phrasing_of(text: str, facts: Hashable) -> Phrasing:
    english, stem = language_of_text(text) == "english", analyzer("english").stem
    words = [word for word in words_in(re.sub(r"['’]s\b", "", text)) if word not in FILLERS]
    names = words_in(" ".join(word for word in re.findall(r"\w+", text) if word != word.lower()))
    decisive = (*FIGURE.findall(text), len(NEGATION.findall(text)), *filter(DECISIVE.fullmatch, words))
    # The denials of other languages are not known, so there no word may differ.
    foreign = [word for word in words if not english or not word.isascii() or is_unspaced(word)]
    terms = tuple(map(stem, words)) if english else tuple(words)
    return Phrasing(terms, frozenset(map(stem, [*names, *foreign])) if english else frozenset(terms), (facts, decisive))


def repeats_among(phrasings: Sequence[Phrasing]) -> Iterator[tuple[int, int]]:
    """Pair each text that repeats another with the one to keep. Of two that are as long, the earlier is kept."""
    counts = Counter((each.same, term) for each in phrasings for term in set(each.terms))
    holders: dict[tuple[Hashable, str], list[int]] = defaultdict(list)
    for number in sorted(range(len(phrasings)), key=lambda number: -len(phrasings[number].terms)):
        phrasing = phrasings[number]
        keys = [(phrasing.same, term) for term in dict.fromkeys(phrasing.terms)]
        # A text that holds this one has its rarest word too.
        candidates = holders[min(keys, key=counts.__getitem__)][-MOST_COMPARED:] if keys else []
        kept = next((other for other in candidates if _holds(phrasings[other], phrasing)), None)
        if kept is not None:
            yield kept, number
        else:
            for key in keys:
                holders[key].append(number)


def _holds(longer: Phrasing, shorter: Phrasing) -> bool:
    rest = iter(longer.terms)
    return (
        len(shorter.terms) >= ALIKE * len(longer.terms)
        and all(term in rest for term in shorter.terms)
        and longer.firm.isdisjoint(Counter(longer.terms) - Counter(shorter.terms))
    )
