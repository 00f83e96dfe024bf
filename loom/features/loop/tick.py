"""A tick: pull from every account at once, and triage what is new. With nothing new, it writes nothing to the vault."""

import time
from collections.abc import Sequence
from contextlib import suppress

from loom.core.errors import UsageError
from loom.features.loop import notices, signals
from loom.features.loop.cards import Cards
from loom.features.loop.local_signals import recent_insights, take_dropped
from loom.features.loop.platforms import connected
from loom.features.loop.platforms.platform import Json, Signal
from loom.features.loop.pulling import LONGEST_REST_SECONDS, Pull, is_still_running, read_state, save_state
from loom.features.loop.report import Report
from loom.features.loop.shapes import checked
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.proposals import PENDING

TOGETHER_SECONDS = 5  # platforms that answer within this share one triage and one notice
LOOK_SECONDS = 1


def analyze(vault: Vault) -> Report:
    """Triage what was injected or dropped, and pull nothing."""
    vault.require_home()
    report = Report()
    take_dropped(vault, report.problems)
    triage_waiting(vault, report)
    Cards(vault).prune(vault.settings.loop_max_cards)
    return report


def triage_waiting(vault: Vault, report: Report, deadline: float = 0) -> None:
    if signals.batches(vault) and (notice := missing_folder_notice(vault)):
        report.problems.append(f"The signals wait. {notice}")  # or each sender would be taken for a stranger
    elif signals.batches(vault):
        from loom.features.loop.triage import triage

        triage(vault, report, deadline or time.monotonic() + vault.settings.loop_tick_seconds)
    notices.announce(vault)


def tick(vault: Vault, typing_seconds: float | None = None) -> Report:
    """A slow platform delays only its own signals, and is left behind at the time limit."""
    vault.require_home()
    report, started = Report(), time.monotonic()
    deadline = started + vault.settings.loop_tick_seconds
    with vault.lock("pulling", wait=False) as held:
        if not held:
            report.problems.append("Another tick is pulling from the accounts, so this one did not.")
        state, names = read_state(vault), connected(vault.settings)
        pulls = _start(vault, names, state, report) if held else []
        signals.take(vault, recent_insights(vault, names))
        until = started + TOGETHER_SECONDS
        while True:
            is_late = time.monotonic() >= deadline
            for pull in list(pulls):
                pull.join(max(0, min(until, deadline) - time.monotonic()))
                if is_late or not pull.is_alive():
                    pulls.remove(pull)
                    _finish(vault, pull, state, report)
            take_dropped(vault, report.problems, typing_seconds)
            triage_waiting(vault, report, deadline)
            if not pulls:
                break
            until = time.monotonic() + LOOK_SECONDS
        if held:
            save_state(vault, state)
    Cards(vault).prune(vault.settings.loop_max_cards)
    return report


def due_in(vault: Vault) -> float:
    """Seconds until the next tick. A clock that was set back makes it due."""
    since: float = vault.now().timestamp() - read_state(vault)["ticked"]
    return max(0, vault.settings.loop_interval - since) if since >= 0 else 0


def _start(vault: Vault, names: Sequence[str], state: Json, report: Report) -> list[Pull]:
    now = state["ticked"] = vault.now().timestamp()
    state["platforms"] = {name: state["platforms"].get(name, {}) for name in names}
    save_state(vault, state)  # so that a tick which fails is not tried again at once
    cards, pulls = Cards(vault).all(PENDING) if names else [], []
    for name, last in state["platforms"].items():
        # A longer rest was noted under a wrong clock.
        if 0 < last.get("rests_until", 0) - now <= LONGEST_REST_SECONDS or is_still_running(vault, name):
            report.down[name] = last.get("problem", "")
        else:
            pulls.append(Pull(vault, name, last.get("cursor", {}), cards))
            pulls[-1].start()
    return pulls


def _finish(vault: Vault, pull: Pull, state: Json, report: Report) -> None:
    late = f"It did not answer within {vault.settings.loop_tick_seconds} seconds. The next tick tries again."
    problem, last = vault.redact(late if pull.is_alive() else pull.problem), state["platforms"][pull.platform]
    partly: list[str] = []
    if pulled := pull.pulled:
        partly += map(vault.redact, pulled.problems)
        usable: list[Signal] = []
        for signal in pulled.signals:
            with suppress(UsageError):
                usable.append(signals.of_allowed_size(checked(signal._asdict())))
        if left_out := len(pulled.signals) - len(usable):
            partly.append(f"Signals that were malformed or too large: {left_out}.")
        report.pulled[pull.platform] = len(signals.take(vault, usable).ids)
        last["cursor"] = dict(pulled.cursor)
    cards = Cards(vault)
    for card in pull.settled:
        report.closed += [card.id] * (cards.close(card, "It was settled elsewhere.").status != PENDING)
    last["problem"] = problem or " ".join(partly)
    last["rests_until"] = pull.rest_seconds and vault.now().timestamp() + pull.rest_seconds
    report.problems += [f"{pull.platform}: {each}" for each in partly]
    if problem:
        report.down[pull.platform] = problem
