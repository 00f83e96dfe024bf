"""The signals in a file: JSON, a mail message or a calendar."""

import json
import re
from collections.abc import Iterator
from typing import Any

from loom.core.errors import UsageError
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import EXAMPLE, NOTE, checked
from loom.vault.names import stem
from loom.vault.note import decode

MOST_BYTES, MOST_SIGNALS, DEEPEST = 25_000_000, 10_000, 20
SPACE = re.compile(r"[\s\ufeff]*")
MAIL_HEADER = re.compile(r"From |[A-Za-z][\w-]*:")


def signals_in(data: bytes, name: str, own_address: str = "") -> list[Signal]:
    """All of them, or an error. The contents decide what kind of file it is, since a pipe has no name."""
    if len(data) > MOST_BYTES:
        raise UsageError(f"{name} is larger than {MOST_BYTES // 1_000_000} MB. Split it.")
    try:
        given = _entries(data, name, own_address)
        if len(given) > MOST_SIGNALS:
            raise UsageError(f"It has more than {MOST_SIGNALS:,} signals. Split it.")
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    signals = []
    for number, each in enumerate(given, 1):
        try:
            _require_shallow(each)
            signals.append(checked(each))
        except UsageError as error:
            raise UsageError(f"{name}{f', signal {number}' * (len(given) > 1)}: {error}") from None
    return signals


def _entries(data: bytes, name: str, own_address: str) -> list[Any]:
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

        return [signal._asdict() for signal in signals_from_ics(start, own_address)]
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
