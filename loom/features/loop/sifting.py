"""The first step of triage: of each thread, the one signal that may need a card. It decides, and writes nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from loom.core.settings import Settings
from loom.features.loop import rules
from loom.features.loop.cards.card import Card
from loom.features.loop.identity import thread_of, time_of, version_of
from loom.features.loop.platforms.platform import Json, Signal
from loom.features.loop.shapes import EMAIL
from loom.features.loop.signals import SETTLED, SKIPPED, Waiting, record_of

OVERTAKEN = "The thread has a newer message."


@dataclass
class Sifted:
    passed: dict[str, Waiting] = field(default_factory=dict)  # by thread
    closing: list[tuple[Card, str]] = field(default_factory=list)
    records: list[Json] = field(default_factory=list)  # of the others


def signal_of(card: Card) -> Signal:
    return Signal(card.signal.get("source", ""), card.signal["type"], card.signal["payload"])


def sift(waiting: Sequence[Waiting], cards: Sequence[Card], earlier: Sequence[Json], settings: Settings) -> Sifted:
    """`cards` are the open ones, and `earlier` the records of what was triaged before."""
    sifted, open_cards = Sifted(), {card.thread: card for card in cards}
    latest = {record["thread"]: record["at"] for record in earlier if record.get("at") and record.get("thread")}
    for thread, signals in _by_thread(waiting, earlier).items():
        for each in signals:
            signal, card, passed = each.signal, open_cards.get(thread), sifted.passed.get(thread)
            settled = rules.why_settled(signal, settings)
            if card and rules.is_no_longer_asked(signal):
                settled = settled or "It no longer waits for you."
            if not settled and (reason := rules.why_skipped(signal, settings)):
                sifted.records.append(record_of(each, SKIPPED, reason, thread=thread))
            elif 0 < time_of(signal) < latest.get(thread, 0):
                sifted.records.append(record_of(each, SKIPPED, settled or OVERTAKEN, thread=thread))
            elif settled:
                if passed and rules.speaks_for(signal, passed.signal):
                    sifted.records.append(record_of(sifted.passed.pop(thread), SKIPPED, settled, thread=thread))
                if closes := bool(card and rules.speaks_for(signal, signal_of(card))):
                    sifted.closing.append((open_cards.pop(thread), settled))
                sifted.records.append(
                    record_of(each, SETTLED if closes else SKIPPED, settled, thread=thread, at=each.at)
                )
            elif (
                passed and passed.signal.payload.get("recurring_id") and version_of(passed.signal) == version_of(signal)
            ):
                sifted.records.append(record_of(each, SKIPPED, "One card stands for the series.", thread=thread))
            else:
                sifted.records += [record_of(passed, SKIPPED, OVERTAKEN, thread=thread)] if passed else []
                sifted.passed[thread] = each
    return sifted


def _by_thread(waiting: Sequence[Waiting], earlier: Sequence[Json]) -> Mapping[str, list[Waiting]]:
    """Each in the order of writing. A reply that names only its parent joins the parent's thread."""
    threads: dict[str, list[Waiting]] = defaultdict(list)
    parents = {_own_id(record.get("payload", {})): record.get("thread") for record in earlier}
    for each in sorted(waiting, key=lambda each: each.at) if all(each.at for each in waiting) else waiting:
        payload = each.signal.payload
        parent = payload.get("in_reply_to", "").strip("<>") if each.signal.type == EMAIL else ""
        thread = parents[_own_id(payload)] = (parent and parents.get(parent)) or thread_of(each.signal)
        threads[thread].append(each)
    for signals in threads.values():
        if all(each.at for each in signals):
            signals.sort(key=lambda each: (each.at, time_of(each.signal)))
    return threads


def _own_id(payload: Json) -> str:
    return str(payload.get("message_id", "")).strip("<>")
