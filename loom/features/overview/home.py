"""What Loom.md says. It does not say what time it is, so an idle day does not rewrite it."""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice

from loom.agent import budget
from loom.bus import events
from loom.bus.item import CLOCK_SLACK, Item
from loom.bus.queue import FAILED, WORKING
from loom.changes import record as records
from loom.changes.undo import can_be_undone
from loom.core.settings.values import CHAT_SERVICES
from loom.features.builder.replies import question_in
from loom.features.overview.bases import base_paths
from loom.features.overview.status import queues
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.complaints import TODO, WAITING, Complaints, kind_of
from loom.work.proposals import Proposals, is_action, keeper_of
from loom.work.schedules import Schedules

MOST_LINES = 10


def home_content(gate: Gate) -> str:
    vault = gate.vault
    complaints = Complaints(vault).queue
    gaps = sorted(complaints.items(TODO, WORKING), key=lambda item: (-item.number("count", 1), item.id))
    parts = {
        "Needs you": _needs(gate) or "Nothing.",
        "Messages": _listed(_messages(gate)),
        "Recent changes": "\n".join(_changes(gate)),
        "Open gaps": _listed(f"{_linked(gate, item, item.text)}: {kind_of(item)}{_times(item)}" for item in gaps),
        "Spending": _spending(vault),
        "More": " · ".join(wikilink(path) for path in [vault.layout["logbook"], *base_paths(vault).values()]),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in parts.items() if text)


def _needs(gate: Gate) -> str:
    """Each kind has its own share of the lines, so that a flood of one hides none of the others."""
    vault = gate.vault
    pending, views = _in_order(Proposals(vault).pending()), base_paths(vault)
    proposals = (f"Approve or dismiss: {_linked(gate, item, item.title)}" for item in pending if not keeper_of(item))
    waiting = sorted(_in_order(Complaints(vault).queue.items(WAITING)), key=lambda item: -item.number("count", 1))
    questions = (f"Answer: {_linked(gate, item, question_in(item))}{_times(item)}" for item in waiting)
    cards = sorted(filter(keeper_of, reversed(pending)), key=lambda card: (not is_action(card), -_confidence(card)))
    decisions = (
        f"{'Ready to go out' if is_action(card) else 'Decide'}: {_linked(gate, card, card.title)}" for card in cards
    )
    lists = (
        _listed(_troubles(gate), MOST_LINES, "`loom doctor`"),
        _listed(proposals, MOST_LINES, wikilink(views["Proposals"], "Proposals")),
        _listed(questions, MOST_LINES, wikilink(views["Complaints"], "Complaints")),
        _listed(decisions, MOST_LINES, f"{wikilink(views['Proposals'], 'Proposals')} or `loom loop web`"),
    )
    return "\n".join(filter(None, lists))


def _confidence(card: Item) -> float:
    try:
        return float(card.note.get("confidence"))
    except ValueError:
        return 0


def _troubles(gate: Gate) -> Iterator[str]:
    vault = gate.vault
    if notice := missing_folder_notice(vault):
        yield notice
    for schedule in Schedules(vault).all():
        if schedule.problem and not schedule.paused:
            why = literal(schedule.problem.replace("`", "")) if gate.shows_item(schedule.item.note) else ""
            yield f"{_linked(gate, schedule.item, schedule.item.title)} never fires. {why}"
    for name, queue in queues(vault).items():
        if failed := queue.count(FAILED):
            yield f"{failed} failed in {name}. `loom queue {name}` says why."


def _messages(gate: Gate) -> Iterator[str]:
    vault = gate.vault
    without_an_app = (name for name in transcripts.channels(vault) if not name.startswith(CHAT_SERVICES))
    sent = [message for channel in without_an_app for message in transcripts.messages(vault, channel)]
    latest = (vault.now() + CLOCK_SLACK).timestamp()  # what a wrong clock dated ahead must not crowd out the rest
    for message in sorted(sent, key=lambda message: (message.at <= latest, message.time))[:-6:-1]:
        words = message.text.partition("\n- “")[0]  # the citations are one click away
        if message.is_secluded or not gate.shows_message(message.text, message.sources, message.at):
            words = "A private message, which loom status shows."
        yield f"{wikilink(message.path, message.time)} {literal(one_line(words, 200))}"


def _changes(gate: Gate) -> Iterator[str]:
    for record in islice(filter(can_be_undone, islice(records.newest_first(gate.vault), 100)), MOST_LINES):
        time = record.note.get("created")[:16].replace("T", " ")
        if gate.shows_item(record.note):
            yield f"- [ ] Undo “{literal(record.summary)}” ({wikilink(record.note.path, time)}) %%{record.id}%%"
        else:
            yield f"- [ ] Undo a private change ({time}, `loom diff {record.id}`) %%{record.id}%%"


def _spending(vault: Vault) -> str:
    if not budget.has_model(vault):
        return "Loom has no model of its own, so it spends nothing."
    days: dict[str, float] = {}
    if newest := next(events.newest_first(vault), None):
        since = events.time_of(newest).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=6)
        for run in events.newest_first(vault, since=since, type=budget.RUN_EVENT):
            day = f"{events.time_of(run):%Y-%m-%d}"
            days[day] = days.get(day, 0) + (run["cost_usd"] if isinstance(run.get("cost_usd"), int | float) else 0)
    lines = [f"- {day}: \\${cost:.2f}" for day, cost in days.items()]
    return "\n".join([f"The budget is \\${vault.settings.daily_budget:.2f} a day.", *lines])


def _in_order(items: list[Item]) -> list[Item]:
    return sorted(items, key=lambda item: (item.note.get("created"), item.id))


def _linked(gate: Gate, item: Item, label: str) -> str:
    if not gate.shows_item(item.note):
        return f"a private item, {item.id}"  # even its file's name would tell
    return wikilink(item.path, re.sub(r"[<>`]|%(?=%)", "", one_line(label, 120)))


def _times(item: Item) -> str:
    return f" (asked {count} times)" if (count := item.number("count", 1)) > 1 else ""


def _listed(lines: Iterable[str], most: int = 2 * MOST_LINES, rest_in: str = "") -> str:
    every = list(lines)
    more = [f"and {len(every) - most:,} more{rest_in and f': see {rest_in}'}"] if len(every) > most else []
    return "\n".join(f"- {line}" for line in [*every[:most], *more])
