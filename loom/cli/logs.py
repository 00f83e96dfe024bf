"""`loom log` and `loom replay`."""

from itertools import islice

from loom.bus import events
from loom.cli.call import Call, positive
from loom.core.result import bold, dim
from loom.vault.names import one_line

ENVELOPE = ("id", "ts", "actor", "type")


def log(call: Call) -> None:
    call.add("--limit", type=positive, default=30, metavar="N", help="how many of the latest events (default 30)")
    call.add("--follow", action="store_true", help="keep printing new ones; with --json, one object a line")
    args = call.parse()
    coming = events.follow(call.vault) if args.follow else None
    latest = list(islice(events.newest_first(call.vault), args.limit))[::-1]
    if coming is None:
        return call.report({"events": latest}, "\n".join(map(line_for, latest)) or "Nothing has happened yet.")
    shown = {event["id"] for event in latest}
    for source in (latest, (event for event in coming if event["id"] not in shown)):
        for event in source:
            call.report(event, line_for(event))
    return None


def line_for(event: events.Event) -> str:
    details = (f"{key}={one_line(_text(value), 70)}" for key, value in event.items() if key not in ENVELOPE and value)
    time = f"{events.time_of(event):%Y-%m-%d %H:%M:%S}"
    return f"{dim(time)} {event['actor']} {bold(event['type'])} {' '.join(details)}"


def _text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def replay(call: Call) -> None:
    from loom.features.overview import story
    from loom.when import forms

    call.add("about", nargs="*", help="an id, or words from a question; with none, everything in the period")
    call.add("--since", metavar="WHEN", help="a date, a time, today, yesterday, or 90m, 12h, 3d (default 24h)")
    args = call.parse()
    since = forms.past_moment(args.since or "24h", call.vault.now())
    if args.about:
        told = story.thread(call.vault, " ".join(args.about), since if args.since else None)
    else:
        told = story.period(call.vault, since)
    lines = [f"{dim(f'{events.time_of(event):%Y-%m-%d %H:%M}')}  {story.sentence(event)}" for event in told]
    shown = "\n".join(lines) or f"Nothing has happened since {since:%Y-%m-%d %H:%M}."
    call.report({"events": [{**event, "sentence": story.sentence(event)} for event in told]}, shown)
