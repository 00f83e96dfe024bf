"""The calendar in a chat. What needs a fetch is queued, and reports back."""

import re
from datetime import timedelta
from functools import partial

from loom.chat.command import Command
from loom.chat.received import Received, Reply
from loom.core.errors import UsageError
from loom.life.calendar import jobs
from loom.vault.names import id_for
from loom.work.tasks import add_task

STUDY = re.compile(
    r"(?:(?P<action>move|clear) )?(?P<subject>.+?)(?: (?P<hours>\d{1,3}(?:\.\d+)?) ?(?:h|hours?))?"
    r"(?: before (?P<before>\S+))?",
    re.IGNORECASE,
)


def _show(message: Received, words: str, view: str) -> Reply:
    from loom.life.calendar import agenda, sources, sync, views

    vault, days = message.vault, [word for word in words.lower().split() if word not in ("to", "from", "this")]
    if not sources.sources(vault):
        raise UsageError(sync.NO_CALENDAR)
    if days[2:]:
        raise UsageError("Give a day, such as tomorrow or 2030-03-01, or a first and a last day, or “week”.")
    if view == "exams":
        first, last = (today := vault.now().date()), today + timedelta(days=agenda.EXAM_DAYS)
    else:
        first, last = views.span(vault) if days == ["week"] else views.span(vault, *days, days=1)
    asked = {"view": view, "first": str(first), "last": str(last)}
    if agenda.is_ready(vault, first, last):
        return Reply(jobs.shown(vault, message.caller, **asked))
    add_task(vault, jobs.SHOW, "Show the calendar", asked | {"reply_to": message.chat}, id=id_for(view, message.id))
    return Reply("Loom is reading your calendars, and will answer here.")


def _study(message: Received, words: str) -> Reply:
    message.vault.settings.require("calendar")
    if not (asked := STUDY.fullmatch(" ".join(words.split())[:300])):
        raise UsageError("Send /blocks SUBJECT")
    wish = {"action": (asked["action"] or "add").lower(), "hours": asked["hours"], "before": asked["before"]}
    id = id_for(jobs.PLAN, message.id)
    add_task(message.vault, jobs.PLAN, asked["subject"], wish | {"reply_to": message.chat}, id=id)
    return Reply("Loom is looking at your calendars, and will propose something here.")


COMMANDS = {
    "agenda": Command(partial(_show, view="events"), "[DAY]", "show a day, or the week", True, "calendar"),
    "free": Command(partial(_show, view="free"), "[DAY]", "show your free time", True, "calendar"),
    "exams": Command(partial(_show, view="exams"), "", "count the days to each exam", True, "calendar"),
    "blocks": Command(_study, "SUBJECT", "propose study blocks before an exam", switch="calendar_write"),
}
