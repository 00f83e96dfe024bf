"""The conversation in a terminal."""

import shlex
from typing import Annotated

from loom.core.errors import LoomError, UsageError
from loom.core.parameters import Words
from loom.core.result import Result, dim
from loom.features.capture.save import rescuing_typed
from loom.features.conversation import turn
from loom.features.conversation.thread import Thread
from loom.operation.request import Request
from loom.operation.terminal import Terminal

NOT_SAVED = "Taken as a question, so nothing was saved. To keep it as a thought: {}"


def say(terminal: Terminal, words: Annotated[str, Words()]) -> Result:
    """Do what you say, answer a question, or save a thought."""
    if terminal.mistyped and not _is_a_reply(terminal):
        raise terminal.mistyped
    if not words.strip():
        raise UsageError(
            'There is nothing to save or ask. Try `loom "a thought"`, `loom "a question?"` or `loom --help`.'
        )
    with rescuing_typed(terminal, words):
        terminal.vault  # noqa: B018 - words that the vault cannot take are kept elsewhere
    asked_before = terminal.conversation.question_ids() if terminal.conversation else []
    try:
        result = turn.take_as_text(terminal, words) if terminal.has_read_pipe else turn.take(terminal, words)
    except (Exception, KeyboardInterrupt):
        if terminal.conversation and terminal.conversation.question_ids() != asked_before:
            terminal.say(dim(NOT_SAVED.format("/save")))
        raise
    if result.json().get("action") != "recalled":
        return result
    vault = ["--vault", terminal.vault_flag] if terminal.vault_flag else []
    in_a_shell = shlex.join(["loom", *vault, "capture", "--asked", result.json()["id"]])
    hint = dim(NOT_SAVED.format("/save" if terminal.conversation else in_a_shell))
    return Result(result.json() | {"saved": False, "save_with": in_a_shell}, lambda: f"{result.text()}\n\n{hint}")


def _is_a_reply(terminal: Terminal) -> bool:
    """Tell whether Loom has just asked something, which one word may answer."""
    try:
        return turn.awaits_reply(terminal)
    except LoomError:
        return False


def start_afresh(request: Request) -> Result:
    """Start afresh, with no earlier questions."""
    Thread(request, "").clear()
    if request.conversation:
        request.conversation.start_afresh()
    return Result({}, "The next question starts afresh.")
