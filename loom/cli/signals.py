"""The actions of `loom loop` that bring signals in and triage them."""

import os
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from loom.cli.call import Call, positive
from loom.core.caller import Caller
from loom.core.errors import NotFound, SettingError, UsageError
from loom.core.result import dim
from loom.core.settings.fields import all_fields
from loom.core.settings.store import save_settings
from loom.core.wording import plural
from loom.vault.names import is_note

if TYPE_CHECKING:
    from loom.features.loop.report import Report

MOST_LINES = 30


def inject(call: Call) -> None:
    from loom.features.loop import signals
    from loom.features.loop.signal_files import MOST_BYTES

    call.add("file", metavar="FILE", help="a JSON, .eml or .ics file, or - for what is piped in")
    name = call.parse().file
    vault, file, note = call.vault, Path(name).expanduser(), ""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("Nothing is piped in. Pipe a signal, or give a file.")
        data = sys.stdin.buffer.read(MOST_BYTES + 1)
    elif not file.exists() or file.is_dir():
        raise NotFound(f"There is no file {name}. Give a JSON, .eml or .ics file.")
    else:
        if file.resolve().is_relative_to(vault.root):
            note = _note_to_follow(call, vault.relative(file.resolve()), name)
        with file.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    taken = signals.inject(vault, data, "The input" if name == "-" else file.name, note)
    lines = [f"Stored {plural(len(taken.ids), 'signal')}."] + [f"Seen before: {taken.repeats}."] * bool(taken.repeats)
    lines += ["`loom loop analyze` makes the cards."] * bool(taken.ids and not call.settings.loop)
    call.report({"stored": len(taken.ids), "ids": taken.ids, "repeats": taken.repeats}, " ".join(lines))


def _note_to_follow(call: Call, path: str, name: str) -> str:
    """Refuse a private file of the vault. Returns the path if it is a note, which may yet turn private."""
    from loom.privacy.gate import Gate

    with Gate(call.vault) as notes:
        notes.require_open()
        # Of Loom's own files only the notes can be judged, and a signal that failed may be injected again.
        is_kept = call.vault.layout.is_bookkeeping(path) and not is_note(path)
        if not (notes.shows_place(f"{os.path.dirname(path)}/") if is_kept else notes.shows(path)):
            raise UsageError(f"{name} is private, and a signal is shown to models and on the page. Move it first.")
        return path if is_note(path) and notes.index.is_searched(path) else ""


def analyze(call: Call) -> None:
    from loom.features.loop.tick import analyze

    call.parse()
    _tell(call, analyze(call.vault))


def tick(call: Call) -> None:
    from loom.features.loop.tick import tick

    call.parse()
    _tell(call, tick(call.vault))


def listing(call: Call) -> None:
    from loom.features.loop.signals import stored
    from loom.privacy.gate import Gate

    call.add("--limit", type=positive, default=30, help="how many to show")
    limit = call.parse().limit
    found = stored(Gate(call.vault, Caller.terminal()), limit)
    lines = (
        f"{each.get('outcome', ''):<8} {each.get('title')}  {dim(each.get('card') or each.get('reason', ''))}"
        for each in found
    )
    call.report({"signals": found}, "\n".join(lines) or "There are no signals.")


def schedule(call: Call) -> None:
    from loom.features.loop.tick import due_in

    call.add("--interval", help="seconds, or a time such as 10m or 2h")
    if (interval := call.parse().interval) is not None:
        _set(call, "loop_interval", interval)
    seconds, is_on = call.settings.loop_interval, call.settings.loop
    every = plural(seconds // 60, "minute") if seconds % 60 == 0 else f"{seconds} seconds"
    state = "while Loom runs (`loom up`)" if is_on else "once it is on: `loom loop config loop 1`, then `loom up`"
    facts = {"interval": seconds, "enabled": is_on, "due_in": round(due_in(call.vault)) if is_on else None}
    call.report(facts, f"The Loop ticks every {every} {state}.")


def config(call: Call) -> None:
    call.add("words", nargs="*", metavar="NAME [VALUE]", help="a setting to show, or to set; an empty value resets it")
    words = call.parse().words
    words = words[1:] if words[:1] in (["get"], ["set"]) else words
    words = words[0].split("=", 1) if len(words) == 1 else words
    ours = {name.removeprefix("loop_"): name for name in all_fields() if name == "loop" or name.startswith("loop_")}
    if words:
        short = words[0].lower().replace("-", "_").removeprefix("loom_").removeprefix("loop_")
        if short not in ours or len(words) > 2:
            raise UsageError(f"Give one of these, and a value to set it: {', '.join(ours)}.")
        ours = {short: ours[short]}
        if words[1:]:
            _set(call, ours[short], words[1])
    given = {short: call.settings.given.get(name, all_fields()[name].default) for short, name in ours.items()}
    lines = (f"{short:<14}{given[short]:<7} {dim(all_fields()[name].about)}" for short, name in ours.items())
    call.report({"config": {short: call.settings.value(name) for short, name in ours.items()}}, "\n".join(lines))


def _set(call: Call, name: str, value: str) -> None:
    field, value = all_fields()[name], value.strip()
    try:
        field.check(value or field.default, "as given")
    except SettingError as error:
        raise UsageError(str(error)) from None
    save_settings({name: value})
    call.forget_settings()
    if value and call.settings.given.get(name) != value:
        call.warn(f"It is saved, but {field.variable} in the environment overrides it.")


def _tell(call: Call, report: "Report") -> None:
    for warning in report.warnings:
        call.warn(warning)
    lines = [f"{card.id}  {card.type:<12} {card.title}" for card in report.cards[:MOST_LINES]]
    reasons = Counter(each["reason"] for each in report.skipped).most_common(MOST_LINES)
    lines += [dim(f"No card for {count}: {reason}") for reason, count in reasons]
    counts = [plural(len(report.records), "signal"), plural(len(report.cards), "new card")]
    counts += [f"{len(ids)} {what}" for what, ids in (("updated", report.updated), ("closed", report.closed)) if ids]
    summary = f"{', '.join(counts)}." if report.records or report.closed else "Nothing new."
    call.report(report.as_json(), "\n".join([*lines, summary]))
