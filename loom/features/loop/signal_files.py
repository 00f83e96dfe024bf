"""Read signals from a file that is injected or dropped: JSON, a mail message, a calendar or a note."""

import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from loom.changes import disk
from loom.convert.ics_rows import rejoined
from loom.core.errors import UsageError, explain
from loom.features.ingest.drop import UNFINISHED
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.record_files import signals_folder
from loom.features.loop.signal_fields import EXAMPLE, NOTE, checked_signal
from loom.features.loop.signals import VAULT_NOTE, Taken, of_allowed_size, take
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.names import is_note, stem
from loom.vault.note import decode
from loom.vault.vault import Vault

MOST_BYTES, MOST_SIGNALS, DEEPEST = 25_000_000, 10_000, 20
QUIET_SECONDS = 1
SPACE = re.compile(r"[\s\ufeff]*")
MAIL_HEADER = re.compile(r"From |[A-Za-z][\w-]*:")


def inject(vault: Vault, data: bytes, name: str = "the input", note: str = "") -> Taken:
    """Store the signals of a JSON, .eml or .ics file: all of them or, with an error, none.

    An event that cannot be read costs only itself, and is named in the result.
    If the file is a `note` of the vault, they turn private with it.
    """
    problems: list[str] = []
    found = signals_in(data, name, LoopSettings.of(vault.settings).mail_address, problems)
    found = [each._replace(payload={**each.payload, VAULT_NOTE: note}) for each in found] if note else found
    return take(vault, list(map(of_allowed_size, found)))._replace(problems=problems)


def take_dropped(vault: Vault, problems: list[str], typing_seconds: float | None = None) -> float:
    """Take the files in the signals folder. Returns the seconds until one that is still arriving may be whole.

    Without `typing_seconds`, the owner has asked for it now, and whatever can be read is taken.
    """
    folder, wait = signals_folder(vault), math.inf
    for name in sorted(files.names_in(folder)):
        file = folder / name
        if name[0] == "." or name.lower().endswith(UNFINISHED) or file.is_symlink() or not file.is_file():
            continue
        with suppress(FileNotFoundError), vault.lock("dropped signals"):
            quiet = max(QUIET_SECONDS, typing_seconds or 0) if is_note(name) else QUIET_SECONDS
            if (age := abs(time.time() - file.stat().st_mtime)) < quiet and typing_seconds is not None:
                wait = min(wait, quiet - age + 0.05)
            elif file.stat().st_size:  # an empty one has yet to be written
                problems += _take_file(vault, file)
    return wait


def _take_file(vault: Vault, file: Path) -> list[str]:
    path = vault.relative(file)
    try:
        with Judge(vault) as judge:
            is_private = is_note(path) and judge.file(path) is PRIVATE
        if is_private:
            return [f"A note in {vault.layout['signals']} is private, so it is no signal. Move it."]
        with file.open("rb") as stream:
            taken = inject(vault, stream.read(MOST_BYTES + 1), file.name)
    except PermissionError as error:
        return [explain(error)]
    except UsageError as error:
        target = files.free_name(file.parent / "failed" / file.name)
        files.move(file, target)
        files.create(
            files.free_name(target.with_name(f"{target.name[:60]} (why).md")), vault.redact(f"{error}\n").encode()
        )
        return [f"{error} It is now in {vault.relative(target.parent)}."]
    disk.trash(vault, path)
    return [f"{file.name}: {problem}" for problem in taken.problems]


def signals_in(data: bytes, name: str, own_address: str, problems: list[str]) -> list[Signal]:
    """Read all the signals in a file, or raise. The contents decide its kind, since a pipe has no name."""
    if len(data) > MOST_BYTES:
        raise UsageError(f"{name} is larger than {MOST_BYTES // 1_000_000} MB. Split it.")
    try:
        given = _entries(data, name, own_address, problems)
        if len(given) > MOST_SIGNALS:
            raise UsageError(f"It has more than {MOST_SIGNALS:,} signals. Split it.")
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    signals = []
    for number, each in enumerate(given, 1):
        try:
            _require_shallow(each)
            signals.append(checked_signal(each))
        except UsageError as error:
            place = f"{name}, signal {number}" if len(given) > 1 else name
            raise UsageError(f"{place}: {error}") from None
    return signals


def _entries(data: bytes, name: str, own_address: str, problems: list[str]) -> list[Any]:
    text, encoding = decode(data) if data else ("", "")
    if not (start := text.lstrip("\ufeff \t\r\n")):
        raise UsageError("It is empty.")
    if "\0" in start[:100]:
        raise UsageError("It is binary data, or UTF-16 with no byte-order mark. Save it as UTF-8.")
    if name.lower().endswith((".md", ".txt")) and not re.match(r'[\[\s]*\{\s*"', start):
        return [
            {"source": "file", "type": NOTE, "payload": {"title": stem(name), "text": "\n".join(text.splitlines())}}
        ]
    if start[0] in "{[":
        return [each for value in _json_values(text) for each in (value if isinstance(value, list) else [value])]
    if start[:15].upper() == "BEGIN:VCALENDAR":
        from loom.features.loop.platforms.calendar_file import signals_from_ics

        start = decode(rejoined(data))[0]
        return [signal._asdict() for signal in signals_from_ics(start, own_address, problems)]
    if MAIL_HEADER.match(start):
        from loom.features.loop.platforms.mail_message import signal_from_eml

        return [signal_from_eml(text.encode() if encoding.startswith(("utf-16", "utf-32")) else data)._asdict()]
    raise UsageError(f"It is not JSON, a mail message (.eml) or a calendar (.ics). A signal looks like {EXAMPLE}.")


def _json_values(text: str) -> Iterator[Any]:
    # Numbers stay text: a Slack `ts` would not survive a float, nor a long id a JSON reader.
    decoder, at = json.JSONDecoder(parse_float=str, parse_int=_whole, parse_constant=str), 0
    try:
        while (space := SPACE.match(text, at)) and space.end() < len(text):
            value, at = decoder.raw_decode(text, space.end())
            yield json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        raise UsageError(f"It is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except RecursionError:
        raise UsageError("Its JSON is nested too deeply.") from None


def _whole(digits: str) -> int | str:
    return int(digits) if len(digits) < 16 else digits


def _require_shallow(value: Any, depth: int = 0) -> None:
    if depth > DEEPEST:
        raise UsageError("Its JSON is nested too deeply.")
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _require_shallow(inner, depth + 1)
