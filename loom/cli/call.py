"""One run of one command: its arguments, its vault and its output."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

from loom.cli.commands import SLOW
from loom.cli.terminal import printable
from loom.core.errors import UsageError
from loom.core.redact import Redactor
from loom.core.settings import Settings, load_settings
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault

MAX_PIPED_BYTES = 4_000_000
NOT_A_FLAG = "\0"  # no argument can hold it, so it can shield one that starts with a dash from argparse


class Parser(argparse.ArgumentParser):
    def _get_formatter(self) -> argparse.HelpFormatter:
        return argparse.HelpFormatter(self.prog, width=100)  # asking the terminal would import shutil on every run

    def error(self, message: str) -> NoReturn:
        message = message.replace(NOT_A_FLAG, "")
        is_a_sentence = re.match(r"unrecognized arguments: [^-]", message)  # as in: loom check the oven
        hint = " To save it as a thought, put it all in quotes." if is_a_sentence else ""
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.{hint}")


class Call:
    def __init__(self, name: str, about: str, arguments: Sequence[str]) -> None:
        self.parser = Parser(f"loom {name}".strip(), description=about, allow_abbrev=False)
        self.add = self.parser.add_argument
        self.add("--vault", metavar="PATH", help="the vault's folder")
        self.add("--read-only", action="store_true", help="write nothing to the vault")
        self.add("--json", action="store_true", help="print one JSON object")
        self.arguments = arguments
        self.as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
        self.redact = Redactor(())
        self.quiet_settings = self.has_reported = False
        self.args = argparse.Namespace()
        self._said_once = ""  # a warning that the command itself would give again
        self._clear_busy_line: Callable[[], None] | None = None

    def parse(self) -> argparse.Namespace:
        shielded = [NOT_A_FLAG * bool(re.match(r"-(?!h$|-[a-z-]*(=|$))", each)) + each for each in self.arguments]
        parsed = vars(
            self.parser.parse_intermixed_args(shielded) if "--" not in shielded else self.parser.parse_args(shielded)
        )
        self.args = argparse.Namespace(**{name: _unshielded(value) for name, value in parsed.items()})
        if label := SLOW.get(self.parser.prog.removeprefix("loom ")):
            self.busy(label)
        return self.args

    def busy(self, label: str) -> None:
        """On a terminal, say what is going on until there is something else to say."""
        self.idle()
        if sys.stderr.isatty():
            from loom.cli.progress import busy_line

            self._clear_busy_line = busy_line(label)

    def idle(self) -> None:
        clear, self._clear_busy_line = self._clear_busy_line, None
        if clear:
            clear()

    def fresh_settings(self) -> Settings:
        if self.args.vault == "":
            raise UsageError("--vault is empty. Give the vault's folder.")
        return load_settings(vault=self.args.vault, read_only="1" if self.args.read_only else None)

    @cached_property
    def settings(self) -> Settings:
        settings = self.fresh_settings()
        self.redact = Redactor(settings.secrets)
        for warning in () if self.quiet_settings else settings.warnings:
            self.warn(warning)
        return settings

    def reload_settings(self) -> bool:
        """For a process that lives long: a folder may have been made private. Returns whether anything changed."""
        fresh = self.fresh_settings()
        if (fresh.given, fresh.secrets) == (self.settings.given, self.settings.secrets):
            return False
        self.forget_settings()
        return True

    def forget_settings(self) -> None:
        for cached in ("settings", "vault"):
            self.__dict__.pop(cached, None)

    @cached_property
    def vault(self) -> Vault:
        vault = Vault(self.settings)
        is_for_owner = not self.quiet_settings and self.parser.prog != "loom tool"
        if is_for_owner and (notice := missing_folder_notice(vault)):
            self.warn(notice)
            self._said_once = notice
        return vault

    def text(self, words: Sequence[str]) -> str:
        """The words that were typed, or with none, what is piped in."""
        if words and list(words) != ["-"]:
            text = " ".join(words)
            if not re.search("[\ud800-\udfff]", text):
                return text
            data = os.fsencode(text)
        elif sys.stdin is None or sys.stdin.isatty():
            return ""
        else:
            data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
        from loom.vault.note import decode

        if len(data) > MAX_PIPED_BYTES:
            raise UsageError(
                f"Piped input can be {MAX_PIPED_BYTES // 1_000_000} MB at most. Copy the file into the vault."
            )
        text = decode(data)[0] if data else ""
        if "\0" in text:
            raise UsageError("The input is binary data, or UTF-16 with no byte-order mark. Send UTF-8 text.")
        return text

    def report(self, data: Mapping[str, Any], text: str) -> None:
        self.has_reported = True
        self.idle()
        if self.as_json:
            print(json.dumps(self.redact.deep(data)), flush=True)
        else:
            self.say(text)

    def say(self, text: str) -> None:
        """A line for a person. With --json it goes to stderr, since stdout holds the one object."""
        self.idle()
        if text:
            stream = sys.stderr if self.as_json else sys.stdout
            print(printable(self.redact(text), stream), file=stream, flush=True)

    def warn(self, message: str) -> None:
        if message == self._said_once:
            return
        self.idle()
        print(printable(f"loom: {self.redact(message)}", sys.stderr), file=sys.stderr, flush=True)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("use a whole number above 0")
    return min(int(text), sys.maxsize)


def _unshielded(value: Any) -> Any:
    if isinstance(value, list):
        return [_unshielded(each) for each in value]
    return value.removeprefix(NOT_A_FLAG) if isinstance(value, str) else value
