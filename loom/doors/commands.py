"""The commands of the shell, as a tree that is made from the declarations, and the parser and help of each."""

import argparse
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from loom.core import registry
from loom.core.errors import UsageError
from loom.core.feature import Op
from loom.core.parameters import Parameter, Text, parameters_of
from loom.operation.terminal import Terminal

ROOT = "loom"
COMMON_FLAGS = ("--vault", "--read-only", "--json")
EVERYWHERE = (*COMMON_FLAGS, "--help")
NOT_A_FLAG = "\0"  # no argument can hold it, so it can shield one that starts with a dash from argparse
SCREEN_WIDTH = 80
USAGE = """\
Loom, a second brain in your Obsidian vault.

  loom "a question?"    answer it from your notes, with checked quotes
  loom "a thought"      save it, or do it: "add milk to my shopping list"
  loom                  talk to it
  loom setup            choose your vault and model
"""
MORE = """
loom [--vault PATH] [--read-only] COMMAND [--json]
`loom help COMMAND` explains one, and `loom help --all` gives a line on each."""


class Command:
    """A word on the command line. It has an operation, or actions such as `add` and `--push`, or both."""

    def __init__(self, name: str, group: str = "") -> None:
        self.name, self.group = name, group  # as in "loom kanban add"
        self.op: Op | None = None
        self.actions: dict[str, Command] = {}
        self.declared_about = ""

    @property
    def about(self) -> str:
        return self.declared_about or (self.op.summary if self.op else "")

    @property
    def default(self) -> str:
        """The action that is meant when none is named."""
        return next((word for word, action in self.actions.items() if self.op and action.op is self.op), "")

    @property
    def is_other_spelling(self) -> bool:
        return bool(self.op and not self.actions and self.name != f"loom {self.op.cli[0]}")


@cache
def tree() -> Command:
    root = Command(ROOT)
    for op in registry.operations():
        for spelling in op.cli:
            command = root
            for word in spelling.split():
                if word not in command.actions:
                    command.actions[word] = Command(f"{command.name} {word}", op.group)
                command = command.actions[word]
            command.op = op
    for feature in registry.features():
        for name, about in {feature.name: feature.about, **feature.commands}.items():
            command, rest = find(root, name.split())
            if command.actions and not rest:
                command.declared_about, command.group = about, feature.group
    return root


def find(command: Command, arguments: Sequence[str]) -> tuple[Command, list[str]]:
    """Follow the actions that the arguments name. Returns the last one, and the arguments that are left."""
    rest = list(arguments)
    at = first_word(rest)
    if at < len(rest) and not rest[at].startswith("-") and rest[at] in command.actions:
        return find(command.actions[rest.pop(at)], rest)
    flags = rest[: rest.index("--")] if "--" in rest else rest
    chosen = [at for at, each in enumerate(flags) if each[:2] == "--" and each.partition("=")[0] in command.actions]
    if chosen[1:]:
        raise UsageError(f"Choose one of {', '.join(word for word in command.actions if word.startswith('--'))}.")
    if not chosen:
        at = _after_own_flags(command, flags)
        if at < len(flags) and flags[at] in command.actions:  # as in: loom jobs --prompt add
            return find(command.actions[rest.pop(at)], rest)
        return command, rest
    flag, equals, value = rest[chosen[0]].partition("=")
    rest[chosen[0] : chosen[0] + 1] = [value] if equals else []
    return command.actions[flag], rest


def _after_own_flags(command: Command, arguments: Sequence[str]) -> int:
    """Skip the flags of a command and of its actions too, each with its value."""
    at = first_word(arguments)
    may_follow = command.name != ROOT and any(each in command.actions for each in arguments[at + 1 :])
    if not may_follow or not arguments[at].startswith("--"):
        return len(arguments)
    ops = (each.op for each in (command, *command.actions.values()) if each.op)
    parameters = (each for op in ops for each in parameters_of(op.load()) if each.is_flag)
    with_a_value = {"--vault", *(each.flag for each in parameters if each.kinds != [bool])}
    while at < len(arguments) and arguments[at].startswith("--"):
        at += 2 if arguments[at] in with_a_value else 1
    return at


def first_word(arguments: Sequence[str]) -> int:
    """Skip the flags that every command has."""
    at = 0
    while at < len(arguments) and (arguments[at] in COMMON_FLAGS or arguments[at].startswith("--vault=")):
        at += 2 if arguments[at] == "--vault" else 1
    return at


def without_common_flags(arguments: Sequence[str]) -> list[str]:
    kept, rest = [], list(arguments)
    while (rest := rest[first_word(rest) :]) and rest[0] != "--":
        kept.append(rest.pop(0))
    return kept + rest[1:]


class Parser(argparse.ArgumentParser):
    """The flags and arguments of one operation."""

    def __init__(self, command: Command) -> None:
        super().__init__(command.name, description=command.op.summary if command.op else "", allow_abbrev=False)
        self.add_argument("--vault", metavar="PATH", help="The vault's folder.")
        self.add_argument("--read-only", action="store_true", help="Write nothing to the vault.")
        self.add_argument("--json", action="store_true", help="Print one JSON object.")
        every = parameters_of(command.op.load()) if command.op else []
        self.parameters = [each for each in every if each.can_be_typed]
        ordered = [each for each in self.parameters if not each.is_flag]
        self._last = ordered[-1] if ordered else None
        for parameter in self.parameters:
            self._add(parameter)

    def _add(self, parameter: Parameter) -> None:
        options: dict[str, Any] = {"default": None, "help": _help_for(parameter)}
        if parameter.kinds == [bool]:
            flag = parameter.flag
            if parameter.default is None:
                options["action"] = argparse.BooleanOptionalAction
            elif parameter.default:
                flag, options["action"] = parameter.arg.flag or f"--no-{flag[2:]}", "store_false"
            else:
                options["action"] = "store_true"
            self.add_argument(flag, dest=parameter.name, **options)
            return
        choices = [each for each in parameter.choices if each and str not in parameter.kinds]
        options["metavar"] = f"{{{','.join(choices)}}}" if choices else parameter.placeholder
        if parameter.is_flag:
            options |= {"dest": parameter.name, "required": parameter.is_required}
            if parameter.is_words:
                options["nargs"] = "+"
            elif parameter.is_list:
                options["action"] = "append"
            self.add_argument(parameter.flag, **options)
            return
        if parameter.is_words or parameter.is_list:
            options["nargs"] = "+" if parameter.is_required and not self._may_be_piped(parameter) else "*"
        elif not parameter.is_required:
            options["nargs"] = "?"
        self.add_argument(parameter.name, **options).required = options.get("nargs") not in ("*", "?")

    def _may_be_piped(self, parameter: Parameter) -> bool:
        return parameter.is_words and parameter.is_required and parameter is self._last

    def read(self, arguments: Sequence[str], terminal: Terminal) -> dict[str, Any]:
        """Give the flags that every command has to the terminal, and return the operation's own arguments."""
        shielded = [NOT_A_FLAG + each if _only_looks_like_a_flag(each) else each for each in arguments]
        if not {"-h", "--help"} & set(arguments):
            self.usage = self.prog  # or argparse would lay it out in full, in case it is asked for
        parsed = vars(self.parse_args(shielded) if "--" in shielded else self.parse_intermixed_args(shielded))
        terminal.vault_flag, terminal.read_only_flag = _unshielded(parsed["vault"]), parsed["read_only"]
        values = {}
        for parameter in self.parameters:
            typed = _unshielded(parsed.get(parameter.name))
            if typed not in (None, []):
                values[parameter.name] = self._value(parameter, typed, terminal)
            elif self._may_be_piped(parameter):
                values[parameter.name] = self._value(parameter, ["-"], terminal)
        return values

    def _value(self, parameter: Parameter, typed: Any, terminal: Terminal) -> Any:
        if isinstance(typed, bool):
            return typed
        if parameter.is_words:
            typed = " ".join(typed)
        if isinstance(parameter.arg, Text):
            typed = terminal.text_of(typed)
        elif typed == "" and not (parameter.is_flag or parameter.is_required):
            # It is likely a variable that is not set, and `loom undo "$id"` must not take back the newest change.
            self.error(f"argument {parameter.placeholder}: it is empty. Give one, or leave it out")
        try:
            return [parameter.parse(each) for each in typed] if parameter.is_list else parameter.parse(typed)
        except ValueError as error:
            self.error(f"argument {parameter.flag if parameter.is_flag else parameter.placeholder}: {error}")

    def _get_formatter(self) -> argparse.HelpFormatter:
        return argparse.HelpFormatter(self.prog, width=100)  # asking the terminal would import shutil on every run

    def error(self, message: str) -> NoReturn:
        message = message.replace(NOT_A_FLAG, "")
        is_a_sentence = re.match(r"unrecognized arguments: [^-]", message)  # as in: loom check the oven
        hint = " To save it as a thought, put it all in quotes." if is_a_sentence else ""
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.{hint}")


def _help_for(parameter: Parameter) -> str:
    about, default = parameter.arg.about, parameter.default
    if type(default) in (int, float, str) and default:
        about += f" Default: {default}."
    if parameter.is_list and parameter.is_flag:
        about += " It may be repeated."
    return about.strip().replace("%", "%%")


def _only_looks_like_a_flag(argument: str) -> bool:
    return argument.startswith("-") and not re.match(r"-(h$|-[a-z-]*(=|$))", argument)


def _unshielded(value: Any) -> Any:
    if isinstance(value, list):
        return [_unshielded(each) for each in value]
    return value.removeprefix(NOT_A_FLAG) if isinstance(value, str) else value


def actions_explained(command: Command) -> str:
    """List a command's actions, after its own arguments if it takes any without one."""
    if command.op and not command.default:
        lines = [Parser(command).format_help(), "actions:"]
    else:
        lines = [f"usage: {command.name} ACTION [--json] [--help]", "", command.about, ""]
    width = max(map(len, command.actions)) + 2
    for word, action in command.actions.items():
        lines.append(f"  {word:<{width}}{action.about}{' (default)' if word == command.default else ''}")
    return "\n".join([*lines, "", f"`{command.name} ACTION --help` gives an action's arguments."])


def overview() -> str:
    """Name every command, on a screen of 80 by 24. This imports none of them."""
    from textwrap import fill

    groups = _by_group()
    indent = max(map(len, groups)) + 2
    lines = (
        fill(" ".join(commands), SCREEN_WIDTH, initial_indent=group.ljust(indent), subsequent_indent=" " * indent)
        for group, commands in groups.items()
    )
    return "\n".join([USAGE, *lines, MORE])


def each_explained() -> str:
    lines = [USAGE]
    for group, commands in _by_group().items():
        lines += [group, *(f"  {word:<12}{command.about}" for word, command in commands.items())]
    return "\n".join(lines)


def _by_group() -> dict[str, dict[str, Command]]:
    groups: dict[str, dict[str, Command]] = {feature.group: {} for feature in registry.features()}
    for word, command in tree().actions.items():
        if not command.is_other_spelling:
            groups.setdefault(command.group, {})[word] = command
    return {group: commands for group, commands in groups.items() if commands}
