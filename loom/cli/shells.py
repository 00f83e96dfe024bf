"""`loom completion`. The candidates are read from each command's own help, so they cannot fall behind it."""

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module

from loom.cli.actions import BY_DEFAULT
from loom.cli.call import Call
from loom.cli.commands import COMMANDS

EVERYWHERE = ("--vault", "--read-only", "--json", "--help")


def candidates(typed: Sequence[str]) -> list[str] | None:
    if typed and typed[-1] == "--vault":
        return []
    words = [word for before, word in zip(["", *typed], typed, strict=False) if before != "--vault"]
    name, *rest = [word for word in words if not word.startswith("-")] or [""]
    if name not in COMMANDS:
        return None
    chosen: list[str] = []
    while (actions := actions_of(name, *chosen)) and rest and rest[0] in actions:
        chosen.append(rest.pop(0))
    return [*(() if rest else actions or choices_of(name, *chosen)), *flags_of(name, *chosen)]


def actions_of(name: str, *chosen: str) -> list[str]:
    text = _help_of(name, *chosen)
    return re.findall(r"(?m)^  ([a-z][a-z-]*)  ", text) if " ACTION [--json]" in text.partition("\n")[0] else []


def choices_of(name: str, *chosen: str) -> list[str]:
    """What the first argument may be, where the help shows that as `{one,two}`."""
    listed = re.search(r"positional arguments:\n  \{([a-z,-]+)\}", _help_of(name, *chosen))
    return listed[1].split(",") if listed else []


def flags_of(name: str, *chosen: str) -> list[str]:
    text = _help_of(name, *chosen)
    if default := re.search(rf"(?m)^  ([a-z][a-z-]*)  .*{re.escape(BY_DEFAULT)}$", text):
        return flags_of(name, *chosen, default[1])
    options = re.findall(r"(?m)^  (-.*?)(?:  |$)", text)
    return list(dict.fromkeys([*re.findall(r"--[a-z][a-z-]*", " ".join(options)), *EVERYWHERE]))


def _help_of(name: str, *chosen: str) -> str:
    command = COMMANDS[name]
    with redirect_stdout(io.StringIO()) as text, suppress(SystemExit):
        getattr(import_module(f"loom.cli.{command.module}"), name)(
            Call().start(name, command.about, [*chosen, "--help"])
        )
    return text.getvalue()
