"""A command that has actions of its own, as in `loom insights add`. Each action parses its own arguments."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import NamedTuple

from loom.cli.call import Call
from loom.core.errors import UsageError

BY_DEFAULT = " (default)"


class Action(NamedTuple):
    run: Callable[[Call], int | None] | str  # or `module.function` in this package, which is then imported only if used
    about: str


def dispatch(call: Call, actions: Mapping[str, Action], default: str = "") -> int | None:
    arguments, at = list(call.arguments), 0
    while arguments[at : at + 1] and arguments[at].partition("=")[0] in ("--vault", "--json", "--read-only"):
        at += 2 if arguments[at] == "--vault" else 1
    word = arguments[at] if at < len(arguments) else ""
    if word in ("--help", "-h") or not (word or default):
        listed = [{"name": name, "description": action.about} for name, action in actions.items()]
        width = max(map(len, actions)) + 2
        lines = [f"  {name:<{width}}{action.about}{BY_DEFAULT * (name == default)}" for name, action in actions.items()]
        heading = f"usage: {call.parser.prog} ACTION [--json] [--help]\n\n{call.parser.description}\n"
        call.report({"actions": listed}, "\n".join([heading, *lines]))
        return None
    name = default if default and word[:1] in ("", "-") else word
    if name not in actions:
        nearest = get_close_matches(name, actions, 1)
        guess = f"Did you mean `{call.parser.prog} {nearest[0]}`?" if nearest else f"Use one of: {', '.join(actions)}."
        raise UsageError(f"{name[:40]!r} is not an action of `{call.parser.prog}`. {guess}")
    call.arguments = arguments[:at] + arguments[at + (name == word) :]
    call.parser.prog, call.parser.description = f"{call.parser.prog} {name}", actions[name].about
    run = actions[name].run
    if isinstance(run, str):
        module, _, function = run.partition(".")
        status: int | None = getattr(import_module(f"loom.cli.{module}"), function)(call)
        return status
    return run(call)
