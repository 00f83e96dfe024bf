"""Show the status, the event log, and the story that the log tells."""

from datetime import datetime
from itertools import chain, islice
from typing import Annotated, Any

from loom.bus import events
from loom.bus.events import Event
from loom.bus.queue import FAILED
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, dim
from loom.core.wording import plural
from loom.features.overview import story
from loom.features.overview.status import status_of
from loom.operation.request import HOST, TERMINAL, Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.vault.names import one_line
from loom.when import forms
from loom.work import chats, outbox, transcripts, web_server

ENVELOPE = ("id", "ts", "actor", "type")
MOST_MESSAGES = 20


def status(request: Request) -> Result:
    """Show queues, workers, the index and spending.

    It also gives the latest results of work that an MCP host asked for.
    """
    vault, messages = request.vault, _messages(request)  # first, since it may bring the index up to date
    with Gate(vault, request.caller) as gate:
        facts = status_of(gate)
    ticks = [f"{worker} {_ago(vault.now(), time)}" for worker, time in facts["last_ticks"].items()]
    spending, notes = facts["spending"], facts["index"]["notes"]
    rows = {"Vault": vault.root.name}
    if request.caller.sees_private:
        server, unusual = web_server.running(vault), vault.layout.unusual()
        facts |= {"folders": unusual, "server": server.url if server else None}
        rows["Vault"] = str(vault.root) if vault.is_home else f"{vault.root} (home is {vault.home})"
        if unusual:
            rows["Folders"] = ", ".join(f"{path} for {usual}" for usual, path in unusual.items())
        rows["Server"] = f"running at {server.url}" if server else "not running. `loom loop web` starts and opens it."
    rows["Model"] = vault.settings.provider
    on_a_phone = request.most_listed is not None
    carry_this_reply = {queue.name for queue in chats.queues(vault)} if on_a_phone else set()
    for name, counts in facts["queues"].items():
        if name in carry_this_reply and not counts[FAILED]:
            continue
        rows[name.capitalize()] = ", ".join(f"{each} {state}" for state, each in counts.items() if each) or dim("empty")
    rows["Last ticks"] = ", ".join(ticks) or "none yet. `loom service install` or `loom up` starts the workers."
    if request.caller.sees_private:  # it counts private notes too
        rows["Index"] = "not built yet" if notes is None else plural(notes, "note")
    rows["Spending"] = f"${spending['today_usd']:.2f} of ${spending['daily_budget_usd']:.2f} today"

    def text() -> list[str]:
        width = 0 if on_a_phone else max(map(len, rows)) + 1
        lines = [f"{bold(f'{name}:'.ljust(width))} {value}" for name, value in rows.items()]
        # Only showing a message to the owner uses it up. A script that polls takes none.
        taken = outbox.take_unread(vault, TERMINAL) if request.caller.sees_private else []
        return lines + [f"\n{dim(message.time)} {message.text}" for message in taken]

    return Result({**facts, "messages": messages}, text)


def _messages(request: Request) -> list[dict[str, Any]]:
    """List what Loom has sent to a caller who has no chat app to show it."""
    if request.caller.sees_private:
        return [message._asdict() for message in outbox.unread(request.vault, TERMINAL)]
    if not request.caller.is_model:
        return []
    with request.notes() as notes:
        return [
            {"time": message.time, "text": message.text}
            for message in transcripts.messages(request.vault, HOST)[-MOST_MESSAGES:]
            if not message.is_secluded and notes.shows_message(message.text, message.sources, message.at)
        ]


def _ago(now: datetime, time: str) -> str:
    seconds = max(0, (now - datetime.fromisoformat(time)).total_seconds())
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return f"{seconds // 1:.0f} s ago"


def log(
    terminal: Terminal,
    *,
    limit: Annotated[int, Arg("How many of the latest events.", least=1)] = 30,
    follow: Annotated[bool, Arg("Keep printing new ones; with --json, one object a line.")] = False,
) -> Result | None:
    """Show the event log."""
    coming = events.follow(terminal.vault) if follow else None
    latest = list(islice(events.newest_first(terminal.vault), limit))[::-1]
    if coming is None:
        return Result({"events": latest}, [*map(_line_for, latest)] or "Nothing has happened yet.")
    shown = {event["id"] for event in latest}
    for event in chain(latest, (event for event in coming if event["id"] not in shown)):
        terminal.report(Result(event, _line_for(event)))
    return None


def _line_for(event: Event) -> str:
    details = (f"{key}={one_line(_text(value), 70)}" for key, value in event.items() if key not in ENVELOPE and value)
    time = f"{events.time_of(event):%Y-%m-%d %H:%M:%S}"
    return f"{dim(time)} {event['actor']} {bold(event['type'])} {' '.join(details)}"


def _text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def replay(
    terminal: Terminal,
    about: Annotated[str, Words("An id, or words from a question. With none, everything in the period.")] = "",
    *,
    since: Annotated[
        str, Arg("A date, a time, today, yesterday, or 90m, 12h, 3d. Default: 24h.", shown_as="WHEN")
    ] = "",
) -> Result:
    """Tell the story of one question, or of a period."""
    vault = terminal.vault
    start = forms.past_moment(since or "24h", vault.now())
    told = story.thread(vault, about, start if since else None) if about else story.period(vault, start)
    return Result(
        {"events": [{**event, "sentence": story.sentence(event)} for event in told]},
        [f"{dim(f'{events.time_of(event):%Y-%m-%d %H:%M}')}  {story.sentence(event)}" for event in told]
        or f"Nothing has happened since {start:%Y-%m-%d %H:%M}.",
    )
