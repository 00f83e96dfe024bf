"""Slash commands, which are the same in a chat and in the REPL. None of them needs a model to be understood."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from loom.agent import budget
from loom.core import registry
from loom.core.errors import UsageError
from loom.core.feature import Op
from loom.core.parameters import Parameter, parameters_of
from loom.core.result import Result
from loom.core.settings import Settings
from loom.operation.request import Request, perform
from loom.vault.vault import Vault
from loom.work.tasks import queue_operation


class Slash(NamedTuple):
    name: str  # as in "/fitness week"
    op: Op

    @property
    def parameters(self) -> list[Parameter]:
        """List the parameters that can be typed. Flags are left out, so nothing in a text can be taken for one."""
        every = parameters_of(self.op.load())
        return [each for each in every if each.can_be_typed and not (each.is_flag or each.arg.terminal_only)]

    @property
    def takes(self) -> str:
        return " ".join(each.placeholder if each.is_required else f"[{each.placeholder}]" for each in self.parameters)

    @property
    def usage(self) -> str:
        return f"{self.op.chat[0]} {self.takes}".strip()


class CaptionCommand(NamedTuple):
    """A slash command that may start the caption of files. It runs once they are saved, unless they are private."""

    name: str  # with its slash
    run: Callable[[Vault, list[str], str, str], object]  # takes the notes that hold them, where to reply, and a key


def offered(settings: Settings) -> list[Slash]:
    return [Slash(op.chat[0], op) for op in registry.operations() if op.chat and settings.is_on(*op.switch)]


def names() -> list[str]:
    """List the first word of every spelling, switched on or not."""
    return list(dict.fromkeys(spelling.split()[0] for op in registry.operations() for spelling in op.chat))


def find(line: str) -> tuple[Slash, str]:
    """Find the command that a line starts with. Returns it, and the words that follow."""
    name, words = _first_word(line)
    action, after_action = _first_word(words)
    every = [Slash(spelling, op) for op in registry.operations() for spelling in op.chat]
    for slash in every:
        if slash.name == f"{name} {action}".lower():
            return slash, after_action
    named = [slash for slash in every if slash.name == name.lower()]
    if fitting := next((slash for slash in named if _fits(slash, words)), None):
        return fitting, words
    if actions := [slash for slash in every if slash.name.startswith(f"{name.lower()} ")]:
        raise UsageError(f"Use: {' or '.join(dict.fromkeys(slash.usage for slash in (*named, *actions)))}")
    if named:
        return named[0], words
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), names(), 1)
    raise UsageError(f"There is no {name}. " + (f"Did you mean {nearest[0]}?" if nearest else "/help lists them."))


def run(request: Request, slash: Slash, words: str) -> Result | None:
    """Run a command. In a chat, one that may take minutes is queued, so that it holds up no other message."""
    op = slash.op
    if op.switch:  # otherwise the settings stay unread, so that an operation can rescue its words if they are broken
        request.settings.require(*op.switch)
    _refuse_shell_flag(slash, _first_word(words)[0])
    arguments = _arguments(slash, words)
    if not op.task or request.can_wait:
        return perform(op, request, arguments)
    task = queue_operation(op, request, arguments)
    if op.needs_model and not budget.has_model(request.vault):
        return Result({"id": task.id}, "That is queued. It needs a model, and waits until there is one.")
    return Result({"id": task.id}, "Loom is on it, and will answer here.")


def _refuse_shell_flag(slash: Slash, word: str) -> None:
    """Refuse a flag that the command has in a shell, or `/anki --push` would make cards on the topic "--push"."""
    commands = {spelling.partition(" --")[0] for spelling in slash.op.cli}
    if not (commands and word.startswith("--")):
        return
    is_action = any(f"{command} {word}" in op.cli for op in registry.operations() for command in commands)
    if is_action or word in (each.flag for each in parameters_of(slash.op.load()) if each.is_flag):
        raise UsageError(f"{word} works only in a shell. Here, use: {slash.usage}")


def _fits(slash: Slash, words: str) -> bool:
    """Choose between two operations of one name, such as /anki and /anki TOPIC."""
    return bool(slash.parameters) if words else not any(each.is_required for each in slash.parameters)


def _arguments(slash: Slash, words: str) -> dict[str, Any]:
    typed, left_over = _shared_out(slash.parameters, words)
    # "/status now" can mean one thing only. After "/new" or "/fitness week", the words may be what was meant.
    only_shows = (slash.op.read_only or slash.op.in_plain_words) and " " not in slash.name
    if (left_over and not only_shows) or any(each.is_required and not text for each, text in typed):
        raise UsageError(f"Use: {slash.usage}")
    try:
        return {
            each.name: [each.parse(word) for word in text.split()] if each.is_list else each.parse(text)
            for each, text in typed
            if text
        }
    except ValueError as error:
        raise UsageError(f"In {slash.usage}, {error}.") from None


def _shared_out(parameters: Sequence[Parameter], words: str) -> tuple[list[tuple[Parameter, str]], str]:
    """Give each parameter a word. The one that takes many, or else the last, gets the rest as it was typed."""
    if not parameters:
        return [], words
    many = next((at for at, each in enumerate(parameters) if each.is_words or each.is_list), len(parameters) - 1)
    typed = []
    for parameter in parameters[:many]:
        word, words = _first_word(words)
        typed.append((parameter, word))
    for parameter in reversed(parameters[many + 1 :]):
        *before, word = words.rsplit(maxsplit=1) or [""]
        typed.append((parameter, word))
        words = "".join(before)
    return [*typed, (parameters[many], words)], ""


def _first_word(text: str) -> tuple[str, str]:
    word, *rest = re.split(r"\s+", text.strip(), maxsplit=1)
    return word, "".join(rest)
