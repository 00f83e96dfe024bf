"""Make a plan in the background, and tell a chat of it."""

from datetime import datetime, timedelta
from pathlib import Path

from loom.bus.item import Item, moment
from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.dayplan import DayplanSettings
from loom.features.dayplan.dump import TITLE, absorb
from loom.features.dayplan.planner import plan_day
from loom.features.dayplan.summary import summarise
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import MARKED
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.when import forms
from loom.work import chats, outbox
from loom.work.slash import CaptionCommand
from loom.work.tasks import add_task
from loom.work.worker import Outcome

ASKED, DUMP = "dayplan-asked", "dayplan-dump"
JUST_SENT = timedelta(minutes=15)
NOTHING_SENT = "Send /plan and your words, or first a voice note, a screenshot or a link, and then /plan."


def queue_dump(vault: Vault, paths: list[str], reply_to: str, key: str) -> Item:
    """Queue planning from the notes that hold a dump. With none, the task takes the last capture."""
    properties = {"dump": paths or None, "reply_to": reply_to}
    return add_task(vault, DUMP, "Add a dump to the plan", properties, id=id_for(DUMP, key) if key else "")


PLAN_CAPTION = CaptionCommand("/plan", queue_dump)


def every_day(vault: Vault) -> bool:
    return True


def in_the_morning(vault: Vault, item: Item) -> Outcome:
    now = vault.now().astimezone()
    is_todays = (moment(item.note.get("due")) or now).date() == now.date()
    if is_todays and now.hour * 60 + now.minute < DayplanSettings.of(vault.settings).dayplan_hours[1]:
        summary = summarise(vault, Caller.remote_owner(), plan_day(vault, now.date()))
        text, key = summary.as_text(for_chat=True), f"plan {now.date()}"
        outbox.deliver(vault, chats.HOME, text, key, summary.sources, {"unprompted": True})
    return Outcome()


def when_asked(vault: Vault, item: Item) -> Outcome:
    try:
        summary = summarise(vault, Caller.remote_owner(), plan_day(vault, forms.written_day(item.note.get("day"))))
    except NotFound as error:
        raise UsageError(str(error)) from None  # trying again would not help
    outbox.deliver(vault, outbox.reply_to(item), summary.as_text(for_chat=True), f"{item.id} plan", summary.sources)
    return Outcome()


def after_dump(vault: Vault, item: Item) -> Outcome:
    to, key = outbox.reply_to(item), f"{item.id} plan"
    # The last capture is looked for only now, since a file that came before this task has been read by then.
    paths = item.note.get_list("dump") or last_capture(vault, moment(item.note.get("created")) or vault.now())
    if not paths:
        outbox.deliver(vault, to, NOTHING_SENT, key)
        return Outcome()
    absorbed = absorb(vault, paths, to)
    summary = summarise(vault, Caller.remote_owner(), absorbed.planned)
    text = "\n".join([*map(literal, absorbed.as_lines()), "", summary.as_text(for_chat=True)])
    with Gate(vault, Caller.remote_owner()) as notes:
        dumps = list(filter(notes.shows, paths))  # nothing was taken from the others
    outbox.deliver(vault, to, text, key, {*summary.sources, *dumps})
    return Outcome()


def last_capture(vault: Vault, asked_at: datetime) -> list[str]:
    """Find the capture that was sent just before, if there is one."""
    since = asked_at - JUST_SENT
    dated = (vault.root / vault.layout["inbox"]).glob("????-??-?? ???? *.md")
    recent = [file for file in dated if file.name >= f"{since:%Y-%m-%d %H%M}" and TITLE not in file.name]
    recent = [file for file in recent if not _is_a_reply(file)]
    return [vault.relative(max(recent, key=lambda file: file.stat().st_mtime_ns))] if recent else []


def _is_a_reply(file: Path) -> bool:
    """Tell an answer to one of Loom's questions, which is in the inbox too, by the question at its top."""
    return bool(MARKED.match(Note("", files.read(file) or b"").body.lstrip()))
