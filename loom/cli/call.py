"""One run of one command: its arguments, its vault and its output."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from loom.cli.commands import SLOW
from loom.core.errors import UsageError
from loom.core.result import Result
from loom.operation.terminal import Terminal

NOT_A_FLAG = "\0"  # no argument can hold it, so it can shield one that starts with a dash from argparse


class Parser(argparse.ArgumentParser):
    def _get_formatter(self) -> argparse.HelpFormatter:
        return argparse.HelpFormatter(self.prog, width=100)  # asking the terminal would import shutil on every run

    def error(self, message: str) -> NoReturn:
        message = message.replace(NOT_A_FLAG, "")
        is_a_sentence = re.match(r"unrecognized arguments: [^-]", message)  # as in: loom check the oven
        hint = " To save it as a thought, put it all in quotes." if is_a_sentence else ""
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.{hint}")


class Call(Terminal):
    status = 0

    def start(self, name: str, about: str, arguments: Sequence[str]) -> "Call":
        self.parser = Parser(f"loom {name}".strip(), description=about, allow_abbrev=False)
        self.add = self.parser.add_argument
        self.add("--vault", metavar="PATH", help="the vault's folder")
        self.add("--read-only", action="store_true", help="write nothing to the vault")
        self.add("--json", action="store_true", help="print one JSON object")
        self.arguments = arguments
        self.args = argparse.Namespace()
        self.warns_of_missing_folder = name != "tool"
        return self

    def parse(self) -> argparse.Namespace:
        shielded = [NOT_A_FLAG * bool(re.match(r"-(?!h$|-[a-z-]*(=|$))", each)) + each for each in self.arguments]
        parsed = vars(
            self.parser.parse_intermixed_args(shielded) if "--" not in shielded else self.parser.parse_args(shielded)
        )
        self.args = argparse.Namespace(**{name: _unshielded(value) for name, value in parsed.items()})
        self.vault_flag, self.read_only_flag = self.args.vault, self.args.read_only
        if label := SLOW.get(self.parser.prog.removeprefix("loom ")):
            self.busy(label)
        return self.args

    def text(self, words: Sequence[str]) -> str:
        return self.text_of(" ".join(words) if words else "-")

    def report(self, data: Mapping[str, Any] | Result, text: str = "") -> None:
        super().report(data if isinstance(data, Result) else Result(data, text))


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("use a whole number above 0")
    return min(int(text), sys.maxsize)


def _unshielded(value: Any) -> Any:
    if isinstance(value, list):
        return [_unshielded(each) for each in value]
    return value.removeprefix(NOT_A_FLAG) if isinstance(value, str) else value
