"""Bring signals in and triage them, set the Loop up, and look up contacts and notices."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from loom.core.errors import NotFound, SettingError, UsageError
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, dim
from loom.core.settings.store import save_settings
from loom.core.wording import plural
from loom.features.loop import LoopSettings, notices, signal_files, signals, tick
from loom.features.loop.card_types import broken_types
from loom.features.loop.contacts import people_named
from loom.features.loop.platforms import connected
from loom.features.loop.record_files import signals_folder
from loom.features.loop.report import TickReport
from loom.features.memory.entities.queries import Entities
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.names import is_note
from loom.vault.vault import Vault

MOST_LINES, USUAL_SIGNALS = 30, 100


def run_tick(request: Request) -> Result:
    """Pull from every account, and make cards."""
    return _reported(request, tick.tick(request.vault))


def analyze(request: Request) -> Result:
    """Make cards of the stored signals."""
    return _reported(request, tick.analyze(request.vault))


def _reported(request: Request, report: TickReport) -> Result:
    for warning in report.warnings:
        request.warn(warning)
    lines = [f"{card.id}  {card.type:<12} {card.title}" for card in report.cards[:MOST_LINES]]
    reasons = Counter(each["reason"] for each in report.skipped).most_common(MOST_LINES)
    lines += [dim(f"No card for {count}: {reason}") for reason, count in reasons]
    counts = [plural(len(report.records), "signal"), plural(len(report.cards), "new card")]
    counts += [f"{len(ids)} {what}" for what, ids in (("updated", report.updated), ("closed", report.closed)) if ids]
    summary = f"{', '.join(counts)}." if report.records or report.closed else "Nothing new."
    return Result(report.as_json(), [*lines, summary])


def inject(
    terminal: Terminal,
    name: Annotated[str, Arg("A JSON, .eml or .ics file, or - for what is piped in.", shown_as="FILE")],
) -> Result:
    """Store a signal from a JSON, .eml or .ics file."""
    vault, file, note = terminal.vault, Path(name).expanduser(), ""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("Nothing is piped in. Pipe a signal, or give a file.")
        data = sys.stdin.buffer.read(signal_files.MOST_BYTES + 1)
    elif not file.exists() or file.is_dir():
        raise NotFound(f"There is no file {name}. Give a JSON, .eml or .ics file.")
    else:
        if file.resolve().is_relative_to(vault.root):
            note = _note_to_follow(vault, vault.relative(file.resolve()), name)
        with file.open("rb") as stream:
            data = stream.read(signal_files.MOST_BYTES + 1)
    taken = signal_files.inject(vault, data, "The input" if name == "-" else file.name, note)
    said = [f"Stored {plural(len(taken.ids), 'signal')}."]
    if taken.repeats:
        said.append(f"Seen before: {taken.repeats}.")
    if taken.ids and not LoopSettings.of(terminal.settings).loop:
        said.append("`loom loop analyze` makes the cards.")
    facts = {"stored": len(taken.ids), "ids": taken.ids, "repeats": taken.repeats, "problems": list(taken.problems)}
    return Result(facts, [" ".join(said), *taken.problems])


def _note_to_follow(vault: Vault, path: str, name: str) -> str:
    """Refuse a private file of the vault. Returns the path if it is a note, which may yet turn private."""
    with Gate(vault) as notes:
        notes.require_open()
        # Of Loom's own files only the notes can be judged, and a signal that failed may be injected again.
        is_kept = vault.layout.is_bookkeeping(path) and not is_note(path)
        if not (notes.shows_place(f"{os.path.dirname(path)}/") if is_kept else notes.shows(path)):
            raise UsageError(f"{name} is private, and a signal is shown to models and on the page. Move it first.")
        return path if is_note(path) and notes.index.is_searched(path) else ""


def list_signals(
    request: Request, *, limit: Annotated[int | None, Arg("How many, newest first.", least=1)] = None
) -> Result:
    """List the last signals, and what became of each."""
    with request.notes() as notes:
        found = signals.stored(notes, limit or USUAL_SIGNALS)
    lines = [
        f"{each.get('outcome', ''):<8} {each.get('title')}  {dim(each.get('card') or each.get('reason', ''))}"
        for each in found[: limit or MOST_LINES]
    ]
    return Result({"signals": found}, lines or "There are no signals.")


def schedule(
    terminal: Terminal, *, interval: Annotated[str | None, Arg("Seconds, or a time such as 10m or 2h.")] = None
) -> Result:
    """Show or set how often the Loop ticks."""
    if interval is not None:
        _set(terminal, "loop_interval", interval)
    settings = LoopSettings.of(terminal.settings)
    seconds, is_on = settings.loop_interval, settings.loop
    every = plural(seconds // 60, "minute") if seconds % 60 == 0 else f"{seconds} seconds"
    state = "while Loom runs (`loom up`)" if is_on else "once it is on: `loom loop config loop 1`, then `loom up`"
    facts = {"interval": seconds, "enabled": is_on, "due_in": round(tick.due_in(terminal.vault)) if is_on else None}
    return Result(facts, f"The Loop ticks every {every} {state}.")


def config(
    terminal: Terminal,
    words: Annotated[
        Sequence[str], Arg("A setting to show, and a value to set it. An empty one resets it.", shown_as="NAME [VALUE]")
    ] = (),
) -> Result:
    """Show or change the Loop's settings."""
    words = words[1:] if words and words[0] in ("get", "set") else words
    words = words[0].split("=", 1) if len(words) == 1 else words
    fields = LoopSettings.fields()
    ours = {name.removeprefix("loop_"): name for name in fields if name == "loop" or name.startswith("loop_")}
    if words:
        short = words[0].lower().replace("-", "_").removeprefix("loom_").removeprefix("loop_")
        if short not in ours or len(words) > 2:
            raise UsageError(f"Give one of these, and a value to set it: {', '.join(ours)}.")
        ours = {short: ours[short]}
        if words[1:]:
            _set(terminal, ours[short], words[1])
    given = {short: terminal.settings.given.get(name, fields[name].default) for short, name in ours.items()}
    lines = (f"{short:<14}{given[short]:<7} {dim(fields[name].about)}" for short, name in ours.items())
    return Result({"config": {short: terminal.settings.value(name) for short, name in ours.items()}}, lines)


def _set(terminal: Terminal, name: str, value: str) -> None:
    field, value = LoopSettings.fields()[name], value.strip()
    try:
        field.check(value or field.default, "as given")
    except SettingError as error:
        raise UsageError(str(error)) from None
    save_settings({name: value})
    terminal.forget_settings()
    if value and terminal.settings.given.get(name) != value:
        terminal.warn(f"It is saved, but {field.variable} in the environment overrides it.")


def contacts(
    request: Request, name: Annotated[str, Words("A name, a part of one, an alias or an address.", least=1, most=1000)]
) -> Result:
    """Look a person's addresses up.

    It gives all the people of that name. Each of their `routes` can be given to propose_send.
    """
    if not name.strip():
        raise UsageError("Give a name, a part of one, an alias or an address.")
    with request.notes() as notes:
        found = people_named(Entities(notes), name)
    lines = [f"{each['name']} ({each['path']})\n  {', '.join(each['addresses']) or 'no address'}" for each in found]
    return Result({"contacts": found}, lines or "Nobody has that name. `loom entities add` adds a person.")


def notifications(request: Request) -> Result:
    """List the notices that Loom has raised, newest first."""
    with request.notes() as notes:
        shown = [each for each in notices.recent(request.vault) if notices.is_shown(notes, each)]
    return Result({"notifications": shown})


def notify(request: Request, title: str, body: str = "") -> Result:
    """Tell the owner, on the desktop or in the home chat."""
    return Result({"ok": True, **notices.notify(request.vault, title, body)})


def check(vault: Vault) -> Iterator[Finding]:
    settings = LoopSettings.of(vault.settings)
    state, names = tick.read_state(vault), connected(vault.settings)
    since = vault.now().timestamp() - state["ticked"]
    if not names:
        yield Finding(OK, "No account is connected, so it reads dropped signals and recent insights.")
    if not state["ticked"]:
        yield Finding(OK, "It has not ticked yet. `loom up` runs it.")
    elif tick.is_overdue(settings, since):
        yield Finding(WARN, f"The last tick was {since // 60:.0f} minutes ago. Start the workers with `loom up`.")
    else:
        yield Finding(OK, f"The last tick was {max(0, since) // 60:.0f} minutes ago.")
    for name in names:
        if problem := state["platforms"].get(name, {}).get("problem"):
            yield Finding(WARN, f"At the last tick, {name}: {problem}")
    yield from (Finding(WARN, problem) for problem in broken_types(vault))
    if any(name[0] != "." for name in files.names_in(signals_folder(vault) / "failed")):
        yield Finding(WARN, f"Files in {vault.layout['signals']}/failed could not be read. Mend or delete them.")
    if not notices.way_to_notify(vault) and settings.loop_notify != "none":
        yield Finding(WARN, "New cards cannot be announced. Connect a chat, or install notify-send.")
