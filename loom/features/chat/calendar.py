"""The calendar in a chat. What needs a fetch is queued, and reports back."""

import re
from datetime import datetime, timedelta
from functools import partial

from loom.core.errors import UsageError
from loom.features.calendar import jobs
from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply
from loom.vault.names import id_for
from loom.when import forms
from loom.work.tasks import add_task

STUDY = re.compile(
    r"(?:(?P<action>move|clear) )?(?P<subject>.+?)(?: (?P<hours>\d{1,3}(?:\.\d+)?) ?(?:h|hours?))?"
    r"(?: before (?P<before>(?:(?! before ).)+))?",
    re.IGNORECASE,
)


def _show(message: Received, words: str, view: str) -> Reply:
    from loom.features.calendar import agenda, sources, sync, views

    vault = message.vault
    if not sources.sources(vault):
        raise UsageError(sync.NO_CALENDAR)
    if view == "exams":
        first, last = (today := vault.now().date()), today + timedelta(days=agenda.EXAM_DAYS)
    else:
        first, last = views.span(vault, *_first_and_last(words, vault.now()))
    asked = {"view": view, "first": str(first), "last": str(last)}
    if agenda.is_ready(vault, first, last):
        return Reply(jobs.shown(vault, message.caller, **asked))
    add_task(vault, jobs.SHOW, "Show the calendar", asked | {"reply_to": message.chat}, id=id_for(view, message.id))
    return Reply("Loom is reading your calendars, and will answer here.")


def _first_and_last(text: str, now: datetime) -> tuple[str, str]:
    """Split the words of /agenda into those of the first day and those of the last. One period gives both."""
    words = " ".join(text.lower().split()).removeprefix("from ") or "today"
    if words in ("week", "this week"):
        return "", ""
    if forms.maybe_period(words, now, lean="future"):
        return words, words
    first, to, last = words.partition(" to ")
    if to:
        return first, last
    match [word for word in words.split() if word not in ("to", "this")]:
        case [only]:
            return only, only
        case [first, last] if forms.maybe_period(last, now, lean="future") and not first.isdecimal():
            return first, last
    return words, words


def _study(message: Received, words: str) -> Reply:
    message.vault.settings.require("calendar")
    if not (asked := STUDY.fullmatch(" ".join(words.split())[:300])):
        raise UsageError("Send /blocks SUBJECT")
    subject, before = asked["subject"], asked["before"]
    is_phrase = before and " " in before and not asked["hours"]
    if is_phrase and not forms.maybe_period(before, message.vault.now(), lean="future"):
        subject, before = f"{subject} before {before}", None  # "Europe before the war"
    wish = {"action": (asked["action"] or "add").lower(), "hours": asked["hours"], "before": before}
    id = id_for(jobs.PLAN, message.id)
    add_task(message.vault, jobs.PLAN, subject, wish | {"reply_to": message.chat}, id=id)
    return Reply("Loom is looking at your calendars, and will propose something here.")


COMMANDS = {
    "agenda": Command(partial(_show, view="events"), "[DAY]", "show a day, or the week", True, "calendar"),
    "free": Command(partial(_show, view="free"), "[DAY]", "show your free time", True, "calendar"),
    "exams": Command(partial(_show, view="exams"), "", "count the days to each exam", True, "calendar"),
    "blocks": Command(_study, "SUBJECT", "propose study blocks before an exam", switch="calendar_write"),
}
