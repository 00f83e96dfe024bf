"""What a day could hold. Each source is optional, and one that fails costs only itself."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime

from loom.core.errors import LoomError, NotFound, explain
from loom.core.wording import plural
from loom.features.dayplan.budgets import Budget, Spent, budgets_in, budgets_path, lines_of, ticked_before
from loom.features.dayplan.layout import Span, Wish
from loom.features.dayplan.plan_note import SCHEDULE, WantedLine, key_for
from loom.features.kanban.board import Board
from loom.privacy.gate import Gate
from loom.vault.links import find_links, wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line, stem
from loom.when import DAY_MINUTES
from loom.when.plan_lines import USUAL_MINUTES

USED, OFF, MISSING, FAILING = "used", "off", "missing", "failing"
EVENT = "e"
MINUTES_A_CARD, MOST_FOR_CARDS, WEAK_ITEMS, STUDY_MINUTES = 5, 45, 2, 25


@dataclass
class Gathered:
    notes: Gate
    day: date
    fetches: bool = False  # whether a calendar that has no copy yet is read first
    events: list[WantedLine] = field(default_factory=list)
    busy: dict[str, Span] = field(default_factory=dict)  # by the key of the event
    wishes: list[Wish] = field(default_factory=list)
    budgets: list[Budget] = field(default_factory=list)
    budget_links: dict[str, str] = field(default_factory=dict)  # by name, from `linked_notes`
    ticked_earlier: Spent = field(default_factory=list)  # this week
    states: dict[str, tuple[str, str]] = field(default_factory=dict)  # of each source, and why


def gather(notes: Gate, day: date, *, fetches: bool = False) -> Gathered:
    found = Gathered(notes, day, fetches)
    for name, (switches, read) in SOURCES.items():
        if not notes.vault.settings.is_on(*switches):
            found.states[name] = OFF, ""
            continue
        try:
            read(found)
            found.states[name] = USED, ""
        except Exception as error:
            found.states[name] = MISSING if isinstance(error, NotFound) else FAILING, explain(error)
    return found


def labelled(path: str, label: str) -> str:
    return wikilink(path, one_line(label, 200).replace("<", "‹"))


def linked_notes(notes: Gate, text: str, source: str) -> str:
    """The links of a text, for a line that has its words without them. It then turns private with those notes."""
    paths = (notes.index.resolve(link.target, source) for link in find_links(text))
    return "".join(f" ({wikilink(path, 'note')})" for path in dict.fromkeys(paths) if path)


def _calendar(found: Gathered) -> None:
    from loom.features.calendar import agenda, sources, sync

    vault, day = found.notes.vault, found.day
    if not sources.sources(vault):
        raise NotFound(sync.NO_CALENDAR)
    if found.fetches:
        with suppress(LoomError):  # it is among the problems below
            sync.catch_up(vault)
    for event in agenda.events_between(vault, found.notes.caller, day, day):
        title, span = literal(one_line(event.title, 200)) or "Event", (_on(day, event.start), _on(day, event.end))
        key = key_for(EVENT, event.title, span)
        title += f" ({wikilink(event.path, 'calendar')})" if event.path else ""
        if event.all_day:
            found.events.append(WantedLine(key, SCHEDULE, f"All day: {title}", has_box=False))
            continue
        found.events.append(WantedLine(key, SCHEDULE, title + " (not busy)" * (not event.is_busy), span))
        found.busy |= {key: span} if event.is_busy else {}
    if problems := agenda.problems(vault, found.notes.caller, day, day):
        raise LoomError(" ".join(problems))


def _on(day: date, moment: datetime) -> int:
    wall = moment.astimezone()
    return min(max(0, (wall.date() - day).days * DAY_MINUTES + wall.hour * 60 + wall.minute), DAY_MINUTES)


def _tasks(found: Gathered) -> None:
    vault = found.notes.vault
    for task in Board(vault, found.notes.caller).top(vault.settings.dayplan_tasks):
        facts = task._replace(minutes=None).facts(found.day)
        # By its name alone, so that the link follows the note from column to column.
        text = labelled(os.path.basename(task.path), task.title) + f" ({facts})" * bool(facts)
        text += linked_notes(found.notes, task.title, task.path)
        found.wishes.append(Wish(key_for("t", task.id), text, task.minutes or USUAL_MINUTES))


def _training(found: Gathered) -> None:
    from loom.features.fitness.today import training_for

    training = training_for(found.notes, found.day)
    if not training:
        raise NotFound("There is no training note for this day. `loom fitness plan` writes one.")
    text, key = f"Training: {labelled(training.path, training.title)}", key_for("w")
    if training.minutes:
        found.wishes.append(Wish(key, text, training.minutes))
    else:
        found.events.append(WantedLine(key, SCHEDULE, text, has_box=False))


def _cards(found: Gathered) -> None:
    """One block, with no titles: they are other people's words, and a card may turn private."""
    from loom.features.loop.cards import Cards
    from loom.work.proposals import PENDING

    cards = Cards(found.notes.vault)
    if count := sum(found.notes.shows_item(card.item.note) for card in cards.all(PENDING)):
        text = f"Decide on {plural(count, 'open card')} (`loom loop inbox`)"
        found.wishes.append(Wish(key_for("c"), text, min(MOST_FOR_CARDS, MINUTES_A_CARD * (count + 1))))


def _study(found: Gathered) -> None:
    from loom.features.tutor.learner import weak_items

    for weak in weak_items(found.notes, WEAK_ITEMS):
        text = f"Study: {literal(one_line(weak.topic, 120))} ({labelled(weak.path, weak.subject or stem(weak.path))})"
        found.wishes.append(Wish(key_for("s", weak.subject, weak.topic), text, STUDY_MINUTES))


def _budgets(found: Gathered) -> None:
    path = budgets_path(found.notes.vault)
    if not (note := found.notes.read_if_shown(path)):
        raise NotFound(f"Write {path}, with lines such as “- Piano: 3h”.")
    shown = note.from_text(path, found.notes.masked(note.text, path))
    found.budgets, unread = budgets_in(shown)
    found.budget_links = {each.name: linked_notes(found.notes, lines_of(each, shown), path) for each in found.budgets}
    found.ticked_earlier = ticked_before(found.notes, found.day)
    if unread or not found.budgets:
        where = f"Line {', '.join(map(str, unread[:10]))} of {path}" if unread else path
        raise LoomError(f"{where} holds no budget that Loom can read. Write one as “- Piano: 3h”.")


# In the order in which they get the day's time.
SOURCES: dict[str, tuple[tuple[str, ...], Callable[[Gathered], None]]] = {
    "calendar": (("calendar",), _calendar),
    "training": (("fitness",), _training),
    "tasks": (("kanban",), _tasks),
    "cards": (("loop",), _cards),
    "study": (("tutor", "feynman", "readiness"), _study),
    "budgets": (("dayplan",), _budgets),
}
