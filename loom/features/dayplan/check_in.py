"""Check in once, later on the day of a dump. It is a schedule, which goes to the trash once it has fired."""

from contextlib import suppress
from datetime import datetime, time, timedelta

from loom.bus.item import Item, moment
from loom.core.caller import Caller
from loom.core.errors import NotFound
from loom.features.dayplan import DayplanSettings
from loom.features.dayplan.plan_note import read_plan
from loom.features.dayplan.planner import Planned
from loom.features.dayplan.summary import MOST_IN_CHAT, listed, summarise
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.when.timing import Once
from loom.work import outbox
from loom.work.day_sources import EVENT
from loom.work.schedules import Schedules
from loom.work.worker import Outcome

CHECK_IN = "dayplan-check-in"
SOONEST = timedelta(hours=2)


def arrange(vault: Vault, reply_to: str) -> datetime | None:
    """Schedule the check-in, unless the day would be over by then. Several dumps share one."""
    now, schedules = vault.now().astimezone(), Schedules(vault)
    usual = DayplanSettings.of(vault.settings).dayplan_check_in
    if usual is None:
        return None
    at = max(datetime.combine(now.date(), time(*divmod(usual, 60))).astimezone(), now + SOONEST).astimezone()
    id = id_for(CHECK_IN, now.date())
    with vault.lock("schedules"):
        with suppress(NotFound):
            existing = schedules.find(id)
            slot = None if existing.problem else existing.next(now)
            return slot.at.astimezone() if slot else None
        if at.date() != now.date():
            return None
        schedules.add(Once(at).when, "Check in on the plan", {"kind": CHECK_IN, "reply_to": reply_to}, id)
    return at


def check_in(vault: Vault, item: Item) -> Outcome:
    today, schedules = vault.now().astimezone().date(), Schedules(vault)
    day = (moment(item.note.get("due")) or vault.now()).date()
    if DayplanSettings.of(vault.settings).dayplan and day == today and (note := read_plan(vault, day)):
        summary = summarise(vault, Caller.remote_owner(), Planned(day, note, {}))
        if left := [line for line in [*summary.blocks, *summary.unfit] if line.is_open and line.key[:1] != EVENT]:
            text = "\n".join(["Checking in. Still unticked today:", *map(literal, listed(left, MOST_IN_CHAT))])
            outbox.deliver(
                vault, outbox.reply_to(item), text, f"{item.id} check-in", summary.sources, {"unprompted": True}
            )
    with vault.lock("schedules"), suppress(NotFound):
        schedules.remove(schedules.find(id_for(CHECK_IN, day)))
    return Outcome()
