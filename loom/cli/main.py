"""The `loom` command: find out what was meant, run it, and turn any failure into one message."""

import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

import loom
from loom.cli.call import Call
from loom.cli.commands import COMMANDS, each_explained, overview
from loom.core.errors import LoomError, UsageError, explain

FAILURE, MISUSE, INTERRUPTED = 1, 2, 130
HELP, VERSION = ("--help", "-h", "help", "?"), ("--version", "-V", "-v", "version")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    at = _first_word(arguments)
    word = arguments[at] if at < len(arguments) else ""
    rest = [each for each in arguments[at + 1 :] if each != "--json"]
    if word in HELP and rest and rest[0] in COMMANDS:
        return main([rest[0], "--help"])
    if word in HELP + VERSION and (word.startswith("--") or rest in ([], ["--all"])):
        call = Call("", "", arguments)
        return guarded(call, lambda: _describe(call, word))
    if command := COMMANDS.get(word):
        call = Call(word, command.about, arguments[:at] + arguments[at + 1 :])
        return guarded(call, lambda: getattr(import_module(f"loom.cli.{command.module}"), word)(call))
    call = Call("", "", arguments)
    return guarded(call, lambda: _free_text(call))


def run_program() -> int:
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    status = main()
    gc.freeze()  # nor is there any use in collecting it on the way out
    return status


def by_program_name() -> int:
    """`loom-mcp` and its like are `loom mcp`."""
    return main([os.path.basename(sys.argv[0]).removeprefix("loom-"), *sys.argv[1:]])


def guarded(call: Call, run: Callable[[], int | None]) -> int:
    # Raised as an exception, so that a worker hands its item back on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        status = run() or 0
        _finish_upgrade(call)
        return status
    except KeyboardInterrupt:
        _report_failure(call, "Interrupted.", "interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return 0
    except Exception as error:
        _report_failure(call, explain(error), error.code if isinstance(error, LoomError) else "failed")
        call.warn(explain(error))
        if os.environ.get("LOOM_DEBUG", "").lower() in ("1", "true", "yes", "on"):
            import traceback

            call.warn(traceback.format_exc())
        return MISUSE if isinstance(error, UsageError) else FAILURE
    finally:
        call.idle()


def _finish_upgrade(call: Call) -> None:
    """An older Loom kept private records among the others, and the owner may run no worker to put them away."""
    if "vault" in vars(call) and call.vault.was_upgraded:
        from loom.app import put_private_files_away

        for problem in put_private_files_away(call.vault):
            call.warn(problem)


def _report_failure(call: Call, message: str, code: str) -> None:
    try:
        if not call.has_reported:
            call.report({"error": message, "code": code}, "")
        print(end="", flush=True)
    except OSError:  # stdout itself is what failed
        _drop_output()


def _drop_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would complain


def _describe(call: Call, word: str) -> None:
    commands = [{"name": name, "description": command.about} for name, command in COMMANDS.items()]
    if word in VERSION:
        call.report({"version": loom.__version__}, f"loom {loom.__version__}")
    else:
        call.report({"commands": commands}, each_explained() if "--all" in call.arguments else overview())


def _first_word(arguments: Sequence[str]) -> int:
    at = 0
    while at < len(arguments) and re.match(r"--(json|read-only|vault(=.*)?)$", arguments[at], re.DOTALL):
        at += 2 if arguments[at] == "--vault" else 1
    return at


def _free_text(call: Call) -> None:
    from loom.capture.intent import is_question
    from loom.cli import intent

    call.add("words", nargs="*")
    try:
        words = call.parse().words
    except UsageError:
        intent.refuse_mistyped_command(call.arguments[_first_word(call.arguments) :])
        raise
    if not words and sys.stdin and sys.stdin.isatty() and not call.as_json:
        from loom.cli.repl import Repl

        return Repl(call).run()
    intent.refuse_mistyped_command(words)
    text = call.text(words)
    if not text.strip():
        raise UsageError(
            'There is nothing to save or ask. Try `loom "a thought"`, `loom "a question?"` or `loom --help`.'
        )
    if is_question(text):
        from loom.cli.asking import ask

        return ask(call, text, is_guess=True)
    from loom.cli.saving import save

    return save(call, text)
