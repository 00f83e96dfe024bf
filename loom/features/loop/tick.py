"""Pull from every account at once, and triage what is new. With nothing new, a tick writes nothing to the vault."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import orjson

from loom.bus.queue import DONE
from loom.core.errors import Unavailable, UsageError, explain
from loom.core.result import Json
from loom.features.loop import LoopSettings, notices, signals
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.loop.platforms import ACCOUNTS, connected, open_platform, platform_named
from loom.features.loop.platforms.platform import Pulled, Signal
from loom.features.loop.report import TickReport
from loom.features.loop.signal_fields import INSIGHT, bare, checked_signal
from loom.features.loop.signal_files import take_dropped
from loom.features.memory.insights.insight import insights_folder
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.proposals import PENDING
from loom.work.worker import Chore, Duty, Worker

LONGEST_REST_SECONDS = 3600
TOGETHER_SECONDS = 5  # platforms that answer within this share one triage and one notice
LOOK_SECONDS = 1
RECENT_DAYS, MOST_INSIGHTS = 2, 50


class Pull(threading.Thread):
    """Pulls from one platform on a daemon thread, which nobody has to wait for. Only the tick's own thread writes."""

    def __init__(self, vault: Vault, platform: str, cursor: Json, cards: Sequence[Card]) -> None:
        super().__init__(name=_thread_name(vault, platform), daemon=True)
        self.platform, self._settings, self._cursor = platform, vault.settings, cursor
        self._cards = [card for card in cards if platform_named(card.signal.get("source", "")) == platform]
        self.pulled: Pulled | None = None
        self.settled: list[Card] = []
        self.problem, self.rest_seconds = "", 0.0

    def run(self) -> None:
        try:
            with open_platform(self.platform, self._settings) as platform:
                self.pulled = platform.pull(self._cursor)
                asked = [Signal(*map(card.signal.__getitem__, Signal._fields)) for card in self._cards]
                settled = platform.settled(asked) if asked else []
                self.settled = [card for card, signal in zip(self._cards, asked, strict=True) if signal in settled]
        except Exception as error:  # whatever is wrong with one connector, the others go on
            self.problem = explain(error)
            self.rest_seconds = min(error.retry_seconds, LONGEST_REST_SECONDS) if isinstance(error, Unavailable) else 0


def steps(vault: Vault) -> list[Duty | Chore]:
    """Give the loop worker its step: take up signals as they arrive, and tick when that is due."""
    return [_work]


def _work(worker: Worker) -> None:
    vault = worker.vault
    if not worker.may_start():
        return
    report = TickReport() if due_in(vault) else tick(vault, worker.quiet)
    worker.settles_in = min(worker.settles_in, take_dropped(vault, report.problems, worker.quiet))
    _triage_waiting(vault, report)
    worker.due_in = min(worker.due_in, max(1, due_in(vault)))
    if report.records:
        worker.counts["loop", "done"] += len(report.records)
    for warning in report.warnings:
        worker.notice(warning)


def tick(vault: Vault, typing_seconds: float | None = None) -> TickReport:
    """Pull and triage. A slow platform delays only its own signals, and is left behind at the time limit."""
    vault.require_home()
    report, started = TickReport(), time.monotonic()
    deadline = started + LoopSettings.of(vault.settings).loop_tick_seconds
    with vault.lock("pulling", wait=False) as held:
        if not held:
            report.problems.append("Another tick is pulling from the accounts, so this one did not.")
        state, names = read_state(vault), connected(vault.settings)
        pulls = _start(vault, names, state, report) if held else []
        signals.take(vault, _recent_insights(vault, names))
        until = started + TOGETHER_SECONDS
        while True:
            is_late = time.monotonic() >= deadline
            for pull in list(pulls):
                pull.join(max(0, min(until, deadline) - time.monotonic()))
                if is_late or not pull.is_alive():
                    pulls.remove(pull)
                    _finish(vault, pull, state, report)
            take_dropped(vault, report.problems, typing_seconds)
            _triage_waiting(vault, report, deadline)
            if not pulls:
                break
            until = time.monotonic() + LOOK_SECONDS
        if held:
            save_state(vault, state)
    Cards(vault).prune(LoopSettings.of(vault.settings).loop_max_cards)
    return report


def analyze(vault: Vault) -> TickReport:
    """Triage what was injected or dropped, and pull nothing."""
    vault.require_home()
    report = TickReport()
    take_dropped(vault, report.problems)
    _triage_waiting(vault, report)
    Cards(vault).prune(LoopSettings.of(vault.settings).loop_max_cards)
    return report


def due_in(vault: Vault) -> float:
    """Count the seconds until the next tick. A clock that was set back makes it due."""
    since: float = vault.now().timestamp() - read_state(vault)["ticked"]
    return max(0, LoopSettings.of(vault.settings).loop_interval - since) if since >= 0 else 0


def is_overdue(settings: LoopSettings, seconds_since_tick: float) -> bool:
    return bool(seconds_since_tick > 2 * settings.loop_interval + settings.loop_tick_seconds)


def _triage_waiting(vault: Vault, report: TickReport, deadline: float = 0) -> None:
    if signals.batches(vault) and (notice := missing_folder_notice(vault)):
        report.problems.append(f"The signals wait. {notice}")  # or each sender would be taken for a stranger
    elif signals.batches(vault):
        from loom.features.loop.triage import triage

        triage(vault, report, deadline or time.monotonic() + LoopSettings.of(vault.settings).loop_tick_seconds)
    notices.announce(vault)


def _start(vault: Vault, names: Sequence[str], state: Json, report: TickReport) -> list[Pull]:
    now = state["ticked"] = vault.now().timestamp()
    state["platforms"] = {name: state["platforms"].get(name, {}) for name in names}
    save_state(vault, state)  # so that a tick which fails is not tried again at once
    cards = [card for card in Cards(vault).all(PENDING) if not card.kept_open] if names else []
    pulls = []
    for name, last in state["platforms"].items():
        # A longer rest was noted under a wrong clock.
        if 0 < last.get("rests_until", 0) - now <= LONGEST_REST_SECONDS or _is_still_running(vault, name):
            report.down[name] = last.get("problem", "")
        else:
            pulls.append(Pull(vault, name, last.get("cursor", {}), cards))
            pulls[-1].start()
    return pulls


def _finish(vault: Vault, pull: Pull, state: Json, report: TickReport) -> None:
    limit = LoopSettings.of(vault.settings).loop_tick_seconds
    late = f"It did not answer within {limit} seconds. The next tick tries again."
    problem, last = vault.redact(late if pull.is_alive() else pull.problem), state["platforms"][pull.platform]
    partly: list[str] = []
    if pulled := pull.pulled:
        partly += map(vault.redact, pulled.problems)
        usable: list[Signal] = []
        for signal in pulled.signals:
            with suppress(UsageError):
                usable.append(signals.of_allowed_size(checked_signal(signal._asdict())))
        if left_out := len(pulled.signals) - len(usable):
            partly.append(f"Signals that were malformed or too large: {left_out}.")
        report.pulled[pull.platform] = len(signals.take(vault, usable).ids)
        last["cursor"] = dict(pulled.cursor)
    cards = Cards(vault)
    for card in pull.settled:
        if cards.close(card, "It was settled elsewhere.").status != PENDING:
            report.closed.append(card.id)
    last["problem"] = problem or " ".join(partly)
    last["rests_until"] = vault.now().timestamp() + pull.rest_seconds if pull.rest_seconds else 0
    report.problems += [f"{pull.platform}: {each}" for each in partly]
    if problem:
        report.down[pull.platform] = problem


def _thread_name(vault: Vault, platform: str) -> str:
    return f"pull {platform} for {vault.root}"


def _is_still_running(vault: Vault, platform: str) -> bool:
    return any(thread.name == _thread_name(vault, platform) for thread in threading.enumerate())


def read_state(vault: Vault) -> Json:
    """Read when the last tick began, and each platform's cursor and problem. Losing it costs only time."""
    with suppress(ValueError, TypeError, LookupError):
        state = orjson.loads(files.read(_state_file(vault)) or b"")
        return {"ticked": float(state["ticked"]), "platforms": dict(state["platforms"])}
    return {"ticked": 0, "platforms": {}}


def save_state(vault: Vault, state: Json) -> None:
    file = _state_file(vault)
    files.private_folder(file.parent)
    files.write(file, orjson.dumps(state), files.read(file), 0o600)


def _state_file(vault: Vault) -> Path:
    return vault.state_folder / "loop.json"


def _recent_insights(vault: Vault, connected: Collection[str]) -> list[Signal]:
    """Make signals of the recent insights on each channel with no connector, except any that came from a card."""

    if not (vault.root / insights_folder(vault)).is_dir():
        return []
    channels = [name for each in ACCOUNTS if each.name not in connected for name in (each.name, *each.aliases)]
    found, today = [], vault.now().date()
    finished = cache(lambda: Cards(vault).all(DONE))
    with Index(vault) as index:
        insights = Insights(Gate(index))
        for channel in channels:
            for each in insights.select(limit=MOST_INSIGHTS, channel=channel, days=RECENT_DAYS, as_of=today):
                people = (name.strip("[]").rpartition("|")[2].rpartition("/")[2] for name in each.people)
                payload = {"id": each.id, "title": each.title, "text": each.description, "from": next(people, None)}
                payload |= {"kind": each.type, "urgency": each.urgency, "path": each.path}
                if not (each.by_loom and _is_from_a_card(each.source, finished)):
                    found.append(checked_signal({"source": channel, "type": INSIGHT, "payload": payload}))
    return found


def _is_from_a_card(source: str, finished: Callable[[], list[Card]]) -> bool:
    """Tell whether an insight's source is a card, or the message of one."""
    if not source or source.startswith("card "):
        return bool(source)
    places = (str(card.facts.get(field, "")) for card in finished() for field in ("url", "message_id"))
    return any(bare(place).startswith(bare(source)) for place in places)
