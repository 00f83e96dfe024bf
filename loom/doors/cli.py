"""The `loom` command: find out what was meant, run it, and turn any failure into one message."""

import os
import re
import signal
import sys
from collections.abc import Sequence

import loom
from loom.core.errors import LoomError, UsageError, explain
from loom.core.result import Result
from loom.doors import commands
from loom.doors.commands import Command, Parser
from loom.operation.request import perform
from loom.operation.terminal import Terminal

FAILURE, MISUSE, INTERRUPTED = 1, 2, 130
HELP, VERSION = ("--help", "-h", "help", "?"), ("--version", "-V", "-v", "version")
FLAG = r"[-–—]{1,2}[A-Za-z][A-Za-z-]*(=\S*)?"  # phones and word processors turn -- into a long dash
OFTEN_TYPED = {"ask": "retrieve", "save": "capture", "find": "search", "history": "changes", "config": "setup"}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    terminal = Terminal()
    terminal.as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    # Raised as an exception, so that a worker hands its item back on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        result = _run(terminal, arguments)
        if result:
            terminal.report(result)
        _finish_upgrade(terminal)
        return FAILURE if result and result.failed else 0
    except KeyboardInterrupt:
        _report_failure(terminal, "Interrupted.", "interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return 0
    except Exception as error:
        known = error if isinstance(error, LoomError) else LoomError()
        _report_failure(terminal, explain(error), known.code, **known.details)
        terminal.warn(explain(error))
        if os.environ.get("LOOM_DEBUG", "").lower() in ("1", "true", "yes", "on"):
            import traceback

            terminal.warn(traceback.format_exc())
        return MISUSE if isinstance(error, UsageError) else FAILURE
    finally:
        terminal.idle()


def _run(terminal: Terminal, arguments: list[str]) -> Result | None:
    at = commands.first_word(arguments)
    word = arguments[at] if at < len(arguments) else ""
    rest = [each for each in arguments[at + 1 :] if each != "--json"]
    if word in HELP and rest and rest[0] in commands.tree().actions:
        return _run(terminal, [*rest, "--help"])
    if word in HELP + VERSION and (word.startswith("--") or rest in ([], ["--all"])):
        return _describe(terminal, word, in_full="--all" in rest)
    command, rest = commands.find(commands.tree(), arguments)
    if command is commands.tree():
        return _run_free_text(terminal, command, arguments)
    if (root := commands.tree()).op and _is_a_sentence(command, commands.without_common_flags(rest)):
        return perform(root.op, terminal, Parser(root).read(arguments, terminal))
    return _run_command(terminal, command, rest)


def _is_a_sentence(command: Command, words: Sequence[str]) -> bool:
    """Tell `loom add milk to my shopping list` from the command `add`."""
    word = command.op.sentence_with if command.op else ""
    return bool(word) and word in words[1:-1] and not any(each.startswith("--") for each in words)


def _run_command(terminal: Terminal, command: Command, arguments: list[str]) -> Result | None:
    at = commands.first_word(arguments)
    word = arguments[at] if at < len(arguments) else ""
    if command.actions and (word in ("--help", "-h") or not (word or command.op)):
        listed = [{"name": name, "description": action.about} for name, action in command.actions.items()]
        return Result({"actions": listed}, commands.actions_explained(command))
    if not command.op or (command.default and word and not word.startswith("-")):
        raise _no_such_action(command, word)
    try:
        values = Parser(command).read(arguments, terminal)
    except UsageError as error:
        if not command.op.is_hook:
            raise
        terminal.warn(str(error))
        return Result({"error": str(error), "code": error.code}, "")
    if command.op.busy:
        terminal.busy(command.op.busy)
    return perform(command.op, terminal, values)


def _no_such_action(command: Command, word: str) -> UsageError:
    from difflib import get_close_matches

    nearest = get_close_matches(word, command.actions, 1)
    guess = f"Did you mean `{command.name} {nearest[0]}`?" if nearest else f"Use one of: {', '.join(command.actions)}."
    return UsageError(f"{word[:40]!r} is not an action of `{command.name}`. {guess}")


def _describe(terminal: Terminal, word: str, *, in_full: bool) -> Result:
    if word in VERSION:
        return Result({"version": loom.__version__}, f"loom {loom.__version__}")
    every = commands.tree().actions if terminal.as_json else {}
    listed = [{"name": name, "description": command.about} for name, command in every.items()]
    return Result({"commands": listed}, commands.each_explained if in_full else commands.overview)


def _run_free_text(terminal: Terminal, root: Command, arguments: list[str]) -> Result | None:
    """Take words that name no command. With none, open the REPL."""
    words = commands.without_common_flags(arguments)
    if not words and root.op and sys.stdin and sys.stdin.isatty() and not terminal.as_json:
        from loom.doors.repl import Repl

        Parser(Command(root.name)).read(arguments, terminal)
        Repl(terminal, root.op).run()
        return None
    try:
        _refuse_mistyped_command(words)
    except UsageError as doubt:
        if not root.op or any(word.startswith("-") for word in words):
            raise
        terminal.mistyped = doubt
    return perform(root.op, terminal, Parser(root).read(arguments, terminal)) if root.op else None


def _refuse_mistyped_command(words: Sequence[str]) -> None:
    """Refuse a bare word that is alone, or close to a command. A quoted sentence is never a command."""
    if not words or not (re.fullmatch(FLAG, words[0]) or re.fullmatch(r"[A-Za-z][A-Za-z-]*", words[0])):
        return
    import shlex
    from difflib import get_close_matches

    from loom.operation.conversation import ONE_WORD_TURNS

    word = words[0].lower()
    if word in ONE_WORD_TURNS:
        return
    if re.fullmatch(FLAG, word):
        raise UsageError(f"{words[0]} is not an option. `loom --help` lists them.")
    nearest = [OFTEN_TYPED[word]] if word in OFTEN_TYPED else []
    nearest += get_close_matches(word, commands.tree().actions, n=1, cutoff=0.75 if words[1:] else 0.6)
    if nearest or not words[1:]:
        guess = f"Did you mean `loom {nearest[0]}`?" if nearest else "`loom --help` lists them."
        raise UsageError(f"{words[0]!r} is not a command. {guess} To save it, use: loom capture {shlex.join(words)}")


def _finish_upgrade(terminal: Terminal) -> None:
    """Put away the private records that an older Loom kept among the others, since the owner may run no worker."""
    if terminal.has_opened_vault and terminal.vault.was_upgraded:
        from loom.work.steps import put_private_files_away

        for problem in put_private_files_away(terminal.vault):
            terminal.warn(problem)


def _report_failure(terminal: Terminal, message: str, code: str, **details: object) -> None:
    try:
        if not terminal.has_reported:
            terminal.report(Result({"error": message, "code": code, **details}, ""))
        print(end="", flush=True)
    except OSError:  # stdout itself is what failed
        _drop_output()


def _drop_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would complain
