"""The calendar's background work. The rest of the package loads only when there is some."""

from datetime import UTC

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, SettingError, UsageError, explain
from loom.vault.cache import has_looked, note_look
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import TaskKind, reported
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome, Worker

STUDY_BLOCKS = "study_blocks"  # the proposal's type and the task's kind
SHOW, PLAN, REFRESH = "calendar_view", "study_plan", "calendar"


def refresh_hourly(worker: Worker) -> None:
    """Only the cache changes, so this is done on the spot, and leaves no task in the vault."""
    vault = worker.vault
    hour = f"{vault.now().astimezone(UTC):%Y-%m-%dT%H}"
    if vault.settings.calendar and not has_looked(vault, REFRESH, hour) and worker.may_start():
        try:
            note_look(vault, REFRESH, hour)
            _refresh(vault)
        except (LoomError, PermissionError) as error:
            worker.notice(f"The calendars were not refreshed. {explain(error)}")


def _refresh(vault: Vault) -> None:
    if vault.settings.calendar:
        from loom.features.calendar import sources, sync

        if sources.sources(vault):
            sync.sync(vault)


def _refresh_as_task(vault: Vault, task: Item) -> Outcome:
    _refresh(vault)
    return Outcome()


def shown(vault: Vault, caller: Caller, view: str, first: str, last: str) -> str:
    from loom.features.calendar import views

    if view == "exams":
        return views.as_markdown(views.exams(vault, caller))
    show = views.free if view == "free" else views.events
    return views.as_markdown(show(vault, caller, *views.span(vault, first, last)))


def _show(vault: Vault, task: Item) -> Outcome:
    from loom.features.calendar import sync

    caller = Caller.remote_owner()
    try:
        vault.settings.require("calendar")
        sync.catch_up(vault)
        text = shown(vault, caller, *map(task.note.get, ("view", "first", "last")))
    except LoomError as error:  # an answer that came hours later would be of no use
        raise UsageError(str(error)) from None
    outbox.deliver(vault, outbox.reply_to(task), text, f"{task.id} result", caller.read)
    return Outcome()


def _plan(vault: Vault, task: Item) -> Outcome:
    from loom.features.calendar.study import Wish, propose

    wish = Wish(task.text.strip(), task.note.get("action") or "add", before=task.note.get("before"))
    if wish.action not in ("add", "move", "clear"):
        raise UsageError("The action is add, move or clear.")
    wish = wish._replace(hours=float(task.note.get("hours") or wish.hours))
    caller = Caller.remote_owner()
    try:
        proposal, reason = propose(vault, caller, wish, reply_to=outbox.reply_to(task), key=task.id)
    except (NotFound, SettingError) as error:
        raise UsageError(str(error)) from None
    return reported(vault, task, f"{reason} /show {proposal.id} has the times." if proposal else reason, caller.read)


KINDS = {
    SHOW: TaskKind(_show),
    PLAN: TaskKind(_plan),
    REFRESH: TaskKind(_refresh_as_task),
}
UPKEEP: dict[str, Upkeep] = {}
