"""The calendar's background work. The rest of the package loads only when there is some."""

from datetime import UTC

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, SettingError, UsageError, explain
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.vault.cache import has_looked, note_look
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import reported
from loom.work.worker import Chore, Outcome, Worker

SHOW, PLAN, REFRESH = "calendar_view", "study_plan", "calendar"


def steps(vault: Vault) -> list[Chore]:
    return [_refresh_hourly]


def _refresh_hourly(worker: Worker) -> None:
    """Refresh the copies once an hour. Only the cache changes, so it leaves no task in the vault."""
    vault = worker.vault
    hour = f"{vault.now().astimezone(UTC):%Y-%m-%dT%H}"
    if not has_looked(vault, REFRESH, hour) and worker.may_start():
        try:
            note_look(vault, REFRESH, hour)
            _refresh(vault)
        except (LoomError, PermissionError) as error:
            worker.notice(f"The calendars were not refreshed. {explain(error)}")


def _refresh(vault: Vault) -> None:
    from loom.features.calendar import cache, sources

    if sources.sources(vault):
        cache.sync(vault)


def refresh(vault: Vault, task: Item) -> Outcome:
    _refresh(vault)
    return Outcome()


def show(vault: Vault, task: Item) -> Outcome:
    from loom.features.calendar import cache, views

    request = Request(vault, Caller.remote_owner())
    try:
        cache.catch_up(vault)
        days = views.span(vault, task.note.get("first"), task.note.get("last"))
        view = views.named(task.note.get("view"), vault, request.caller, *days)
    except LoomError as error:  # an answer that came hours later would be of no use
        raise UsageError(str(error)) from None
    text = as_markdown("\n\n".join(["\n".join(view.lines(is_cut=True)), *view.problems]), request)
    outbox.deliver(vault, outbox.reply_to(task), text, f"{task.id} result", request.caller.read)
    return Outcome()


def plan_blocks(vault: Vault, task: Item) -> Outcome:
    from loom.features.calendar.study import StudyRequest, propose

    asked = StudyRequest(task.text.strip(), task.note.get("action") or "add", before=task.note.get("before"))
    if asked.action not in ("add", "move", "clear"):
        raise UsageError("The action is add, move or clear.")
    asked = asked._replace(hours=float(task.note.get("hours") or asked.hours))
    caller = Caller.remote_owner()
    try:
        proposal, reason = propose(vault, caller, asked, reply_to=outbox.reply_to(task), key=task.id)
    except (NotFound, SettingError) as error:
        raise UsageError(str(error)) from None
    return reported(vault, task, f"{reason} /show {proposal.id} has the times." if proposal else reason, caller.read)
