"""The queued jobs that make a plan and tell a chat of it."""

from datetime import timedelta

from loom.bus.item import Item, moment
from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.dayplan.dump import TITLE, absorb
from loom.features.dayplan.planner import plan_day
from loom.features.dayplan.summary import summarise
from loom.privacy.gate import Gate
from loom.vault.markdown import literal
from loom.vault.vault import Vault
from loom.when import forms
from loom.work import chats, outbox
from loom.work.worker import Outcome

JUST_SENT = timedelta(minutes=15)


def in_the_morning(vault: Vault, item: Item) -> Outcome:
    now = vault.now().astimezone()
    is_todays = (moment(item.note.get("due")) or now).date() == now.date()
    if vault.settings.dayplan and is_todays and now.hour * 60 + now.minute < vault.settings.dayplan_hours[1]:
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
    vault.settings.require("dayplan")
    paths, to, key = item.note.get_list("dump") or _just_sent(vault, item), outbox.reply_to(item), f"{item.id} plan"
    if not paths:
        advice = "Send /plan and your words, or first a voice note, a screenshot or a link, and then /plan."
        outbox.deliver(vault, to, advice, key)
        return Outcome()
    absorbed = absorb(vault, paths, to)
    summary = summarise(vault, Caller.remote_owner(), absorbed.planned)
    text = "\n".join([*map(literal, absorbed.as_lines()), "", summary.as_text(for_chat=True)])
    with Gate(vault, Caller.remote_owner()) as notes:
        dumps = list(filter(notes.shows, paths))  # nothing was taken from the others
    outbox.deliver(vault, to, text, key, {*summary.sources, *dumps})
    return Outcome()


def _just_sent(vault: Vault, item: Item) -> list[str]:
    """The last capture. It is looked for only now, since a file that came before this job has been read by then."""
    since = (moment(item.note.get("created")) or vault.now()) - JUST_SENT
    dated = (vault.root / vault.layout["inbox"]).glob("????-??-?? ???? *.md")
    recent = [file for file in dated if file.name >= f"{since:%Y-%m-%d %H%M}" and TITLE not in file.name]
    return [vault.relative(max(recent, key=lambda file: file.stat().st_mtime_ns))] if recent else []
