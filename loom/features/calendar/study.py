"""Propose study blocks: new ones before an exam, new times for those that clash, or none. Code lays them out."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.wording import plural
from loom.features.accounts.google import CalendarApi
from loom.features.calendar import agenda, google, sync, views
from loom.features.calendar.blocks import USUAL_HOURS, USUAL_MINUTES, Block, free_blocks, part_of, spread
from loom.features.calendar.jobs import STUDY_BLOCKS
from loom.operation.request import TERMINAL
from loom.vault.names import fold, new_id
from loom.vault.vault import Vault
from loom.when import forms
from loom.work.payloads import payload_in
from loom.work.proposals import PENDING, Proposals

LONGEST_SUBJECT, MOST_HOURS, MOST_A_DAY, DAYS_BEFORE = 80, 100, 3, 21
SHORTEST_MINUTES, LONGEST_MINUTES = 15, 240


class StudyRequest(NamedTuple):
    subject: str
    action: str = "add"  # or move, or clear
    hours: float = USUAL_HOURS  # in all, with the blocks that are there already
    minutes: int = USUAL_MINUTES  # of one block
    before: str = ""  # a day, in place of the exam's


class _Plan(NamedTuple):
    title: str
    reason: str
    changes: list[dict[str, Any]]  # each has `to` if it adds, `id` and `from` if it removes, and all if it moves


def propose(
    vault: Vault,
    caller: Caller,
    wish: StudyRequest,
    *,
    actor: str = "owner",
    reply_to: str = TERMINAL,
    key: str = "",
) -> tuple[Item | None, str]:
    """The proposal, unless there is nothing to change, and why. The same one is asked once while it waits."""
    vault.settings.require("calendar")
    vault.settings.require("calendar_write")
    wish = _checked(wish._replace(subject=vault.redact(" ".join(wish.subject.split()))))
    vault.require_writable()
    standing = _blocks_of(vault, wish.subject)
    plan = {"add": _add, "move": _move, "clear": _clear}[wish.action](vault, caller, wish, standing)
    if not plan.changes:
        return None, plan.reason
    payload, proposals = {"subject": wish.subject, "changes": plan.changes}, Proposals(vault)
    for waiting in proposals.queue.items(PENDING):
        if waiting.note.get("type") == STUDY_BLOCKS and _asks_for(waiting, payload):
            return waiting, plan.reason
    heading = f"“Study: {wish.subject}”, in the Google calendar “{google.TITLE}”, which Loom makes if need be:"
    shown = "\n".join([heading, "", *map(_in_words, plan.changes)])
    more = {"actor": actor, "reply_to": reply_to}
    item = proposals.file_action(
        STUDY_BLOCKS,
        plan.title,
        plan.reason,
        payload,
        shown,
        key=key or new_id(),
        sources=sorted(caller.read),
        properties=more,
    )
    return item, plan.reason


def block_in(edges: dict[str, str]) -> Block:
    return Block(*(datetime.fromisoformat(edges[edge]).astimezone() for edge in ("start", "end")))


def counted(count: int) -> str:
    return plural(count, "study block")


def _checked(wish: StudyRequest) -> StudyRequest:
    if not 0 < len(wish.subject) <= LONGEST_SUBJECT:
        raise UsageError(f"Name the subject, in at most {LONGEST_SUBJECT} characters.")
    if not 0 < wish.hours <= MOST_HOURS or not SHORTEST_MINUTES <= wish.minutes <= LONGEST_MINUTES:
        limits = f"{MOST_HOURS} hours, in blocks of {SHORTEST_MINUTES} to {LONGEST_MINUTES} minutes"
        raise UsageError(f"Ask for more than none and at most {limits}.")
    return wish


def _asks_for(proposal: Item, payload: dict[str, Any]) -> bool:
    try:
        return payload_in(proposal.note).values == payload
    except Refused:
        return False


def _blocks_of(vault: Vault, subject: str) -> dict[str, Block]:
    """Those yet to begin, by id, as Google has them now."""
    now, signed = vault.now(), "=".join(*google.SIGNATURE.items())
    with closing(CalendarApi(vault.settings)) as api:
        calendar = google.own_calendar(api)
        events = api.events(calendar, now, now + sync.AHEAD, signed=signed) if calendar else []
    ours = (each for each in events if fold(google.private_properties(each).get("subject", "")) == fold(subject))
    blocks = {str(each["id"]): block_in(google.row_of(each)._asdict()) for each in ours}
    return {id: block for id, block in blocks.items() if block.start > now}


def _add(vault: Vault, caller: Caller, wish: StudyRequest, standing: dict[str, Block]) -> _Plan:
    deadline, goal = _deadline(vault, caller, wish)
    length, blocks = timedelta(minutes=wish.minutes), [each for each in standing.values() if each.end <= deadline]
    planned = sum((block.length for block in blocks), timedelta())
    if (wanted := -((planned - timedelta(hours=wish.hours)) // length)) <= 0:
        return _Plan("", f"{views.length_of(planned)} are planned already before {goal}. Ask for more hours.", [])
    free = _free_until(vault, deadline)
    if not (chosen := spread(free, wanted, length, _room(free, blocks))):
        raise Refused(f"No {wish.minutes} minutes are free before {goal}. Shorten them, or widen LOOM_CALENDAR_HOURS.")
    reason = f"{views.length_of(length * len(chosen))} of study, in your free time before {goal}."
    reason += f" Only {len(chosen)} of the {wanted} blocks fit." * (len(chosen) < wanted)
    changes = [{"to": views.edges(block)} for block in chosen]
    return _Plan(f"Add {counted(len(chosen))} for {wish.subject}", reason + _doubts(vault, caller, deadline), changes)


def _move(vault: Vault, caller: Caller, wish: StudyRequest, standing: dict[str, Block]) -> _Plan:
    deadline, goal = _deadline(vault, caller, wish)
    events = agenda.events_between(vault, caller, vault.now().date(), deadline.date())
    others = [each for each in events if each.is_busy and not each.is_looms]
    in_the_way = {
        id: block for id, block in standing.items() if block.end > deadline or free_blocks(others, *block) != [block]
    }
    if not in_the_way:
        return _Plan("", f"No block for {wish.subject} clashes with an event or comes after {goal}.", [])
    free, changes = _free_until(vault, deadline), []
    kept = [block for id, block in standing.items() if id not in in_the_way]
    for id, block in in_the_way.items():
        room = _room(free, kept)
        for day in sorted(free, key=lambda day: (abs(day - block.start.date()), day)):
            gaps = [gap for whole in free[day] for gap in free_blocks(kept, *whole)]
            if found := spread({day: gaps}, 1, block.length, room):
                kept += found
                changes.append({"id": id, "from": views.edges(block), "to": views.edges(found[0])})
                break
    reason = f"{counted(len(in_the_way))} would clash with an event or come after {goal}."
    reason += f" No time is free for {len(in_the_way) - len(changes)}." * (len(changes) < len(in_the_way))
    return _Plan(f"Move {counted(len(changes))} for {wish.subject}", reason + _doubts(vault, caller, deadline), changes)


def _clear(vault: Vault, caller: Caller, wish: StudyRequest, standing: dict[str, Block]) -> _Plan:
    changes = [{"id": id, "from": views.edges(block)} for id, block in standing.items()]
    reason = "Those that have begun stay." if changes else f"Loom has no block for {wish.subject} still to come."
    return _Plan(f"Remove {counted(len(changes))} for {wish.subject}", reason, changes)


def _deadline(vault: Vault, caller: Caller, wish: StudyRequest) -> tuple[datetime, str]:
    """And what it is, in words. The calendars are read afresh first."""
    for source, copy in sync.sync(vault):
        if not copy.fetched or (copy.failure and source.is_google):
            raise Refused(f"Loom cannot tell when you are free. {source.name}: {copy.failure}")
    now = vault.now()
    if wish.before:
        day = forms.day(wish.before, now, lean="future")
        if not 0 < (day - now.date()).days <= agenda.EXAM_DAYS:
            raise UsageError("Give a day after today and within a year.")
        return part_of(day).start, views.day_label(day)
    for exam in agenda.exams(vault, caller):
        if exam.start > now and _words(wish.subject) and _words(wish.subject) <= _words(exam.title):
            return exam.start, f"“{exam.title}” on {views.day_label(exam.start.date())}"
    raise NotFound(
        f"No coming exam has “{wish.subject}” in its title. Use its words, or give the day to be ready before."
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def _free_until(vault: Vault, deadline: datetime) -> dict[date, list[Block]]:
    """The day of the exam itself is used only if it is today."""
    today = vault.now().date()
    last = max(today, deadline.date() - timedelta(days=1))
    days = views.free_by_day(vault, max(today, last - timedelta(days=DAYS_BEFORE - 1)), last, timedelta())
    return {day: [Block(gap.start, min(gap.end, deadline)) for gap in gaps] for day, gaps in days.items()}


def _room(days: Collection[date], blocks: Collection[Block]) -> dict[date, int]:
    used = Counter(block.start.date() for block in blocks)
    return {day: MOST_A_DAY - used[day] for day in days}


def _doubts(vault: Vault, caller: Caller, deadline: datetime) -> str:
    return "".join(f" {each}" for each in agenda.problems(vault, caller, vault.now().date(), deadline.date()))


def _in_words(change: dict[str, Any]) -> str:
    blocks = [block_in(change[end]) for end in ("from", "to") if end in change]
    verb = "Move" if blocks[1:] else "Add" if "to" in change else "Remove"
    return f"{verb} " + " to ".join(f"{views.day_label(block.start.date())}, {views.clock(block)}" for block in blocks)
