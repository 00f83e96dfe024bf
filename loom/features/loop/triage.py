"""Turn the signals that wait into cards: skip by rule, enrich, and choose a type. A cut-off pass is made again."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from loom.agent import budget
from loom.bus import events
from loom.core.errors import Conflict, LoomError, Refused, explain
from loom.core.result import Json
from loom.features.loop import LoopSettings, notices, record_files, signals, skip_rules
from loom.features.loop.card_types import Classification, DecisionType, broken_types, decision_types
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.loop.enrichment import Cases, Enriched, Enricher
from loom.features.loop.platforms.mail_forgery import may_be_forged
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.report import TickReport
from loom.features.loop.signal_fields import (
    EMAIL,
    EVENT,
    FEED,
    INSIGHT,
    ISSUE,
    PULL,
    SLACK,
    moment,
    sender_of,
    thread_of,
    time_of,
    title_of,
    version_of,
)
from loom.features.loop.signals import CARD, NO_CARD, SETTLED, SKIPPED, Waiting, note_behind, record_of
from loom.index.index import Index
from loom.vault.links import wikilink
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work.proposals import PENDING

OVERTAKEN = "The thread has a newer message."
BATCH = 20
LEAST_SECONDS = 3  # a run that has less would be paid for and cut off
WHY = {
    EMAIL: "{} wrote to you, and has had no reply.",
    EVENT: "{} invited you, and you have not answered.",
    SLACK: "{} wrote to you in Slack, and has had no reply.",
    INSIGHT: "It is a recent insight that asks for action.",
    ISSUE: "It is assigned to you.",
}


def triage(vault: Vault, report: TickReport, deadline: float) -> None:
    with vault.lock("triage"):
        if parts := signals.batches(vault):
            Triage(vault, report, deadline, Cards(vault), record_files.Seen(vault)).work_on(signals.waiting_in(parts))
            for part in parts:
                part.unlink(missing_ok=True)


@dataclass
class Triage:
    vault: Vault
    report: TickReport
    deadline: float
    cards: Cards
    seen: record_files.Seen
    _now_seen: dict[str, float] = field(default_factory=dict)
    _records: list[Json] = field(default_factory=list)

    def work_on(self, waiting: Sequence[Waiting]) -> None:
        vault, settings, earlier = self.vault, LoopSettings.of(self.vault.settings), signals.triaged(self.vault)
        fresh = [
            each
            for each in waiting
            if not self.seen.has(skip_rules.seen_as(each.signal, settings), time_of(each.signal))
        ]
        self._now_seen = {skip_rules.seen_as(each.signal, settings): time_of(each.signal) for each in fresh}
        sifted = _sift(fresh, self.cards.all(PENDING), earlier, settings)
        for card, reason in sifted.closing:
            if self.cards.close(card, reason).status != PENDING:
                self.report.closed.append(card.id)
        self._records = sifted.records
        if sifted.passed:
            self._make_cards(sifted.passed)
        order = {each.id: number for number, each in enumerate(fresh)}
        self._records.sort(key=lambda record: order[record["id"]])
        signals.keep(vault, [*(record for record in earlier if record.get("id") not in order), *self._records])
        self.seen.add(self._now_seen)
        self.report.records += self._records
        events.announce(vault, "loop", "signals.triaged", count=len(fresh), cards=len(self.report.cards))

    def _make_cards(self, passed: Mapping[str, Waiting]) -> None:
        with Index(self.vault) as index:
            enricher, cases = Enricher(index), {}
            for thread, each in passed.items():
                note = note_behind(each.signal.type, each.signal.payload)
                if self.seen.has(_mark(thread, each), 0):  # its card may be in the trash by now
                    self._records.append(record_of(each, SKIPPED, "It has had a card already.", thread=thread))
                elif note and not enricher.shows(note):
                    self._records.append(record_of(each, SKIPPED, "Its note is gone or private.", thread=thread))
                else:
                    cases[thread] = (each.signal, enricher.enrich(each.signal))
        self.report.problems += broken_types(self.vault)
        verdicts = _classify(self.vault, cases, self.deadline, self.report.problems)
        new: dict[str, str] = {}
        try:
            with self.cards.batch():
                for thread, verdict in verdicts.items():
                    if card := self._file(thread, passed[thread], cases[thread][1], verdict):
                        new[card.id] = card.type
                        self.report.cards.append(card)
        finally:
            if new:
                notices.owe(self.vault, new)
        # After the cards, so that a second pass over the same signals does not take strangers for known.
        try:
            self.report.remembered += enricher.people.remember()
        except (Conflict, Refused, FileExistsError, PermissionError) as error:
            self.report.problems.append(f"The new senders were not remembered. {explain(error)}")

    def _file(self, thread: str, each: Waiting, enriched: Enriched, verdict: Classification) -> Card | None:
        """File a card for the signal. Returns it if it is a new one."""
        if not verdict.type:
            self._records.append(record_of(each, NO_CARD, verdict.why, thread=thread, notes=list(verdict.notes)))
            return None
        card, is_new = self.cards.file(
            type=verdict.type.name,
            title=title_of(each.signal),
            why=verdict.why + _warning(each.signal, enriched),
            confidence=enriched.confidence,
            memory_refs=list(map(wikilink, enriched.notes)),
            signal=each.signal,
            suggested_action=verdict.type.suggested_action,
            thread=thread,
            version=version_of(each.signal),
        )
        self._now_seen[_mark(thread, each)] = time_of(each.signal)
        self._records.append(record_of(each, CARD, thread=thread, at=each.at, card=card.id))
        if not is_new and card.status == PENDING:
            self.report.updated.append(card.id)
        return card if is_new else None


def _warning(signal: Signal, enriched: Enriched) -> str:
    address = sender_of(signal).address
    if may_be_forged(signal.payload):
        return f" It failed the check that it is really from {address}, and may be forged."
    if enriched.is_lookalike:
        return f" The name is one that you know, but {address} is not on file for it."
    return ""


def _mark(thread: str, each: Waiting) -> str:
    return id_for(CARD, thread, version_of(each.signal))


@dataclass
class Sifted:
    passed: dict[str, Waiting] = field(default_factory=dict)  # by thread
    closing: list[tuple[Card, str]] = field(default_factory=list)
    records: list[Json] = field(default_factory=list)  # of the others


def _signal_of(card: Card) -> Signal:
    return Signal(card.signal.get("source", ""), card.signal["type"], card.signal["payload"])


def _settles(signal: Signal, card: Card) -> bool:
    """Tell whether a settled signal closes a card. One that the owner has kept open takes something new."""
    older = _signal_of(card)
    if not skip_rules.speaks_for(signal, older):
        return False
    if not card.kept_open:
        return True
    if time_of(signal):
        return time_of(signal) > moment(card.kept_open)
    return skip_rules.is_cancelled(signal) or version_of(signal) != version_of(older)


def _sift(waiting: Sequence[Waiting], cards: Sequence[Card], earlier: Sequence[Json], settings: LoopSettings) -> Sifted:
    """Pick the one signal of each thread that may need a card. This only decides, and writes nothing.

    `cards` are the open ones, and `earlier` the records of what was triaged before.
    """
    sifted, open_cards = Sifted(), {card.thread: card for card in cards}
    latest = {record["thread"]: record["at"] for record in earlier if record.get("at") and record.get("thread")}
    for thread, in_order in _by_thread(waiting, earlier).items():
        for each in in_order:
            signal, card, passed = each.signal, open_cards.get(thread), sifted.passed.get(thread)
            settled = skip_rules.why_settled(signal, settings)
            if card and skip_rules.is_no_longer_asked(signal):
                settled = settled or "It no longer waits for you."
            if not settled and (reason := skip_rules.why_skipped(signal, settings)):
                sifted.records.append(record_of(each, SKIPPED, reason, thread=thread))
            elif 0 < time_of(signal) < latest.get(thread, 0):
                sifted.records.append(record_of(each, SKIPPED, settled or OVERTAKEN, thread=thread))
            elif settled:
                if passed and skip_rules.speaks_for(signal, passed.signal):
                    sifted.records.append(record_of(sifted.passed.pop(thread), SKIPPED, settled, thread=thread))
                if closes := bool(card and _settles(signal, card)):
                    sifted.closing.append((open_cards.pop(thread), settled))
                sifted.records.append(
                    record_of(each, SETTLED if closes else SKIPPED, settled, thread=thread, at=each.at)
                )
            elif (
                passed and passed.signal.payload.get("recurring_id") and version_of(passed.signal) == version_of(signal)
            ):
                sifted.records.append(record_of(each, SKIPPED, "One card stands for the series.", thread=thread))
            else:
                if passed:
                    sifted.records.append(record_of(passed, SKIPPED, OVERTAKEN, thread=thread))
                sifted.passed[thread] = each
    return sifted


def _by_thread(waiting: Sequence[Waiting], earlier: Sequence[Json]) -> Mapping[str, list[Waiting]]:
    """Group by thread, in the order of writing. A reply that names only its parent joins the parent's thread."""
    threads: dict[str, list[Waiting]] = defaultdict(list)
    parents = {_own_id(record.get("payload", {})): record.get("thread") for record in earlier}
    for each in sorted(waiting, key=lambda each: each.at) if all(each.at for each in waiting) else waiting:
        payload = each.signal.payload
        parent = payload.get("in_reply_to", "").strip("<>") if each.signal.type == EMAIL else ""
        thread = parents[_own_id(payload)] = (parent and parents.get(parent)) or thread_of(each.signal)
        threads[thread].append(each)
    for members in threads.values():
        if all(each.at for each in members):
            members.sort(key=lambda each: (each.at, time_of(each.signal)))
    return threads


def _own_id(payload: Json) -> str:
    return str(payload.get("message_id", "")).strip("<>")


def _classify(vault: Vault, cases: Cases, deadline: float, problems: list[str]) -> dict[str, Classification]:
    """Classify by rules, and then by a model, which may overrule Loom's rules but not the owner's."""
    types = decision_types(vault)
    verdicts = {key: _classify_by_rules(signal, types) for key, (signal, _) in cases.items()}
    by_owner = {key for key, verdict in verdicts.items() if verdict.type and verdict.type.path}
    asked = [key for key, (signal, _) in cases.items() if key not in by_owner and signal.type != FEED]
    if not (asked and budget.has_model(vault)):
        return verdicts
    from loom.features.loop.model_classifier import by_model  # it loads pydantic

    for start in range(0, len(asked), BATCH):
        if (seconds := int(deadline - time.monotonic())) < LEAST_SECONDS:
            problems.append("There was no time left for the model, so rules classified the rest.")
            break
        try:
            verdicts |= by_model(vault, {key: cases[key] for key in asked[start : start + BATCH]}, types, seconds)
        except LoomError as error:
            problems.append(f"Rules classified instead of the model. {explain(error)}")
            break
    return verdicts


def _classify_by_rules(signal: Signal, types: Sequence[DecisionType]) -> Classification:
    field, named = signal.payload.get, {each.name: each for each in types}
    chosen = next((each for each in types if each.matches(signal)), None)
    if chosen and chosen.path:
        return Classification(chosen, f"It matches your type {chosen.name}.")
    if signal.type == FEED:
        return Classification(None, "No type of yours matches this feed item.")
    if signal.type in (PULL, ISSUE) and not chosen:
        if field("user_is_reviewer") is not None or field("user_is_assignee") is not None:
            return Classification(None, "You are neither its reviewer nor its assignee.")
        return Classification(
            named["review_pr" if signal.type == PULL else "todo"], "It was handed to the Loop, and is open."
        )
    if signal.type == INSIGHT and field("kind") != "action_item" and field("urgency") != "high":
        return Classification(None, "The insight is no action item, and is not urgent.")
    if signal.type == PULL:
        return Classification(chosen, "Your review is requested." if field("user_is_reviewer") else WHY[ISSUE])
    if not chosen and signal.type in (EMAIL, EVENT, SLACK):  # the owner has narrowed the type that it would have had
        return Classification(None, "No type matches it.")
    why = WHY.get(signal.type, "It came in, and no rule skips it.").format(sender_of(signal))
    return Classification(chosen or named["todo"], why)
