"""Propose study blocks before an exam, or to move or clear them, and write them once they are approved.

Code lays them out. The payload names no calendar, so nothing can go outside Loom's own.
"""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import closing, suppress
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, NothingDone, Refused, Unavailable, UsageError
from loom.core.wording import plural
from loom.features.accounts.google import CalendarApi
from loom.features.calendar import CalendarSettings, agenda, cache, google, sources, views
from loom.features.calendar.blocks import USUAL_HOURS, USUAL_MINUTES, Block, free_blocks, part_of, spread
from loom.features.calendar.cache import EXAM_DAYS
from loom.operation.request import TERMINAL
from loom.vault.names import digest, fold, new_id
from loom.vault.vault import Vault
from loom.when import forms
from loom.work.decisions import Action
from loom.work.proposals import PENDING, Proposals, payload_in
from loom.work.tasks import reported
from loom.work.worker import Outcome

STUDY_BLOCKS = "study_blocks"  # the proposal's type and the task's kind
LONGEST_SUBJECT, MOST_HOURS, MOST_A_DAY, DAYS_BEFORE = 80, 100, 3, 21
SHORTEST_MINUTES, LONGEST_MINUTES = 15, 240

LEFT_ALONE = "Left out {}: past by now, or changed since the proposal."


class StudyRequest(NamedTuple):
    subject: str
    action: str = "add"  # or move, or clear
    hours: float = USUAL_HOURS  # in all, with the blocks that are there already
    minutes: int = USUAL_MINUTES  # of one block
    before: str = ""  # a day, in place of the exam's


class _BlockChanges(NamedTuple):
    title: str
    reason: str
    changes: list[dict[str, Any]]  # each has `to` if it adds, `id` and `from` if it removes, and all if it moves


def propose(
    vault: Vault,
    caller: Caller,
    asked: StudyRequest,
    *,
    actor: str = "owner",
    reply_to: str = TERMINAL,
    key: str = "",
) -> tuple[Item | None, str]:
    """File a proposal, unless there is nothing to change, and give the reason. One that waits is not filed twice."""
    vault.settings.require("calendar")
    vault.settings.require("calendar_write")
    asked = _checked(asked._replace(subject=vault.redact(" ".join(asked.subject.split()))))
    vault.require_writable()
    standing = _blocks_of(vault, asked.subject)
    plan = {"add": _add, "move": _move, "clear": _clear}[asked.action](vault, caller, asked, standing)
    if not plan.changes:
        return None, plan.reason
    payload, proposals = {"subject": asked.subject, "changes": plan.changes}, Proposals(vault)
    for waiting in proposals.queue.items(PENDING):
        if waiting.note.get("type") == STUDY_BLOCKS and _asks_for(waiting, payload):
            return waiting, plan.reason
    heading = f"“Study: {asked.subject}”, in the Google calendar “{google.TITLE}”, which Loom makes if need be:"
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


def _checked(asked: StudyRequest) -> StudyRequest:
    if not 0 < len(asked.subject) <= LONGEST_SUBJECT:
        raise UsageError(f"Name the subject, in at most {LONGEST_SUBJECT} characters.")
    if not 0 < asked.hours <= MOST_HOURS or not SHORTEST_MINUTES <= asked.minutes <= LONGEST_MINUTES:
        limits = f"{MOST_HOURS} hours, in blocks of {SHORTEST_MINUTES} to {LONGEST_MINUTES} minutes"
        raise UsageError(f"Ask for more than none and at most {limits}.")
    return asked


def _asks_for(proposal: Item, payload: dict[str, Any]) -> bool:
    try:
        return payload_in(proposal.note).values == payload
    except Refused:
        return False


def _blocks_of(vault: Vault, subject: str) -> dict[str, Block]:
    """Fetch a subject's blocks that are yet to begin, by id."""
    now, signed = vault.now(), "=".join(*google.SIGNATURE.items())
    with closing(CalendarApi(vault.settings)) as api:
        calendar = google.own_calendar(api)
        events = api.events(calendar, now, now + cache.AHEAD, signed=signed) if calendar else []
    ours = (each for each in events if fold(google.private_properties(each).get("subject", "")) == fold(subject))
    blocks = {str(each["id"]): block_in(google.row_of(each)._asdict()) for each in ours}
    return {id: block for id, block in blocks.items() if block.start > now}


def _add(vault: Vault, caller: Caller, asked: StudyRequest, standing: dict[str, Block]) -> _BlockChanges:
    deadline, goal = _deadline(vault, caller, asked)
    length, blocks = timedelta(minutes=asked.minutes), [each for each in standing.values() if each.end <= deadline]
    planned = sum((block.length for block in blocks), timedelta())
    if (wanted := -((planned - timedelta(hours=asked.hours)) // length)) <= 0:
        return _BlockChanges(
            "", f"{views.length_of(planned)} are planned already before {goal}. Ask for more hours.", []
        )
    free = _free_until(vault, deadline)
    if not (chosen := spread(free, wanted, length, _room(free, blocks))):
        raise Refused(f"No {asked.minutes} minutes are free before {goal}. Shorten them, or widen LOOM_CALENDAR_HOURS.")
    reason = f"{views.length_of(length * len(chosen))} of study, in your free time before {goal}."
    if len(chosen) < wanted:
        reason += f" Only {len(chosen)} of the {wanted} blocks fit."
    changes = [{"to": views.edges(block)} for block in chosen]
    return _BlockChanges(
        f"Add {counted(len(chosen))} for {asked.subject}", reason + _doubts(vault, caller, deadline), changes
    )


def _move(vault: Vault, caller: Caller, asked: StudyRequest, standing: dict[str, Block]) -> _BlockChanges:
    deadline, goal = _deadline(vault, caller, asked)
    events = agenda.events_between(vault, caller, vault.now().date(), deadline.date())
    others = [each for each in events if each.is_busy and not each.is_looms]
    in_the_way = {
        id: block for id, block in standing.items() if block.end > deadline or free_blocks(others, *block) != [block]
    }
    if not in_the_way:
        return _BlockChanges("", f"No block for {asked.subject} clashes with an event or comes after {goal}.", [])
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
    if len(changes) < len(in_the_way):
        reason += f" No time is free for {len(in_the_way) - len(changes)}."
    return _BlockChanges(
        f"Move {counted(len(changes))} for {asked.subject}", reason + _doubts(vault, caller, deadline), changes
    )


def _clear(vault: Vault, caller: Caller, asked: StudyRequest, standing: dict[str, Block]) -> _BlockChanges:
    changes = [{"id": id, "from": views.edges(block)} for id, block in standing.items()]
    reason = "Those that have begun stay." if changes else f"Loom has no block for {asked.subject} still to come."
    return _BlockChanges(f"Remove {counted(len(changes))} for {asked.subject}", reason, changes)


def _deadline(vault: Vault, caller: Caller, asked: StudyRequest) -> tuple[datetime, str]:
    """Read the calendars afresh, and find when the owner must be ready. Returns that, and words for it."""
    for source, copy in cache.sync(vault):
        if not copy.fetched or (copy.failure and source.is_google):
            raise Refused(f"Loom cannot tell when you are free. {source.name}: {copy.failure}")
    now = vault.now()
    if asked.before:
        day = forms.day(asked.before, now, lean="future")
        if not 0 < (day - now.date()).days <= EXAM_DAYS:
            raise UsageError("Give a day after today and within a year.")
        return part_of(day).start, views.day_label(day)
    for exam in agenda.exams(vault, caller):
        if exam.start > now and _words(asked.subject) and _words(asked.subject) <= _words(exam.title):
            return exam.start, f"“{exam.title}” on {views.day_label(exam.start.date())}"
    raise NotFound(
        f"No coming exam has “{asked.subject}” in its title. Use its words, or give the day to be ready before."
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def _free_until(vault: Vault, deadline: datetime) -> dict[date, list[Block]]:
    """List the free time before a deadline. The day of the exam itself is used only if it is today."""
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
    verb = "Add" if "to" in change else "Remove"
    if "to" in change and "from" in change:
        verb = "Move"
    return f"{verb} " + " to ".join(f"{views.day_label(block.start.date())}, {views.clock(block)}" for block in blocks)


def perform(vault: Vault, task: Item, payload: dict[str, Any]) -> Outcome:
    if not (CalendarSettings.of(vault.settings).calendar and CalendarSettings.of(vault.settings).calendar_write):
        raise Refused("Nothing was written, since LOOM_CALENDAR or LOOM_CALENDAR_WRITE is off.")
    done: Counter[str] = Counter()
    with closing(CalendarApi(vault.settings)) as api:
        try:
            calendar = google.own_calendar(api)
            changes = [each for each in payload["changes"] if _still_holds(vault, api, calendar, each)]
        except Unavailable as error:
            raise NothingDone(str(error), error.retry_seconds) from None
        try:
            if changes and not calendar:
                calendar = api.make_calendar(google.TITLE, google.DESCRIPTION)["id"]
            for change in changes:
                done[_apply(api, calendar, task, payload["subject"], change)] += 1
        except (NothingDone, Refused) as error:
            if done:  # these two would claim that nothing was written
                raise LoomError(f"It stopped after {counted(done.total())}. {error}") from None
            raise
    with suppress(LoomError):  # the next sync shows them
        cache.sync(vault, [sources.google(vault)])
    said = [f"{verb} {counted(count)} in the calendar “{google.TITLE}”." for verb, count in done.items()]
    if skipped := len(payload["changes"]) - len(changes):
        said.append(LEFT_ALONE.format(counted(skipped)))
    return reported(vault, task, " ".join(said), task.note.get_list("sources"))


def _still_holds(vault: Vault, api: CalendarApi, calendar: str, change: dict[str, Any]) -> bool:
    if block_in(change.get("to") or change["from"]).end <= vault.now():
        return False
    if "id" not in change:
        return True
    try:
        event = api.event(calendar, change["id"]) if calendar else {}
    except NotFound:
        return False
    if not google.is_signed(event) or event.get("status") == "cancelled":
        return False
    return block_in(google.row_of(event)._asdict()) == block_in(change["from"])


def _apply(api: CalendarApi, calendar: str, task: Item, subject: str, change: dict[str, Any]) -> str:
    if "to" not in change:
        api.delete(calendar, change["id"])
        return "Removed"
    times = {edge: {"dateTime": change["to"][edge]} for edge in ("start", "end")}
    if "id" in change:
        api.patch(calendar, change["id"], times)
        return "Moved"
    signed = {"extendedProperties": {"private": google.SIGNATURE | {"subject": subject}}}
    id = digest(f"{task.id} {change['to']['start']}".encode())  # so that another try adds nothing twice
    api.insert(calendar, id, {"summary": f"Study: {subject}", **times, **signed})
    return "Added"


KIND = Action(perform)
