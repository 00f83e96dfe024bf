"""Carry out approved study blocks. The payload names no calendar, so nothing can go outside Loom's own."""

from collections import Counter
from contextlib import closing, suppress
from typing import Any

from loom.bus.item import Item
from loom.core.errors import LoomError, NotFound, NothingDone, Refused, Unavailable
from loom.features.accounts.google import CalendarApi
from loom.features.calendar import CalendarSettings, google, sources, sync
from loom.features.calendar.study import block_in, counted
from loom.vault.names import digest
from loom.vault.vault import Vault
from loom.work.actions import Action
from loom.work.tasks import reported
from loom.work.worker import Outcome

LEFT_ALONE = "Left out {}: past by now, or changed since the proposal."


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
        sync.sync(vault, [sources.google(vault)])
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
