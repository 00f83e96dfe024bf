"""Gather the answers that an account needs: from flags, from the person at the terminal, or from a pipe."""

import sys
from collections.abc import Sequence
from getpass import getpass

from loom.core.errors import SettingError, UsageError
from loom.core.settings import Settings
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name
from loom.features.accounts.account import Account, SettingQuestion, with_answers
from loom.operation.terminal import Terminal

LONGEST_SECRET = 10_000


def answers_for(account: Account, terminal: Terminal, pairs: Sequence[str]) -> dict[str, str]:
    """Ask each question that applies, and that none of the NAME=VALUE pairs answers."""
    answers = dict(_from_flag(account, pair) for pair in pairs)
    is_asking = bool(sys.stdin) and sys.stdin.isatty()
    for question in account.questions:
        so_far = with_answers(terminal.settings, answers)
        if question.setting not in answers and question.applies(so_far):
            answers[question.setting] = _asked(terminal, question, so_far) if is_asking else _piped(question, so_far)
    return answers


def _from_flag(account: Account, pair: str) -> tuple[str, str]:
    key, is_pair, value = pair.partition("=")
    name = next(
        (each for each in (field_name(key), f"{account.name}_{field_name(key)}") if each in account.settings), ""
    )
    if not is_pair or not name:
        plain = ", ".join(name for name in account.settings if not all_fields()[name].secret)
        raise UsageError(f"--set takes NAME=VALUE, and for {account.name} the names are {plain}.")
    if all_fields()[name].secret:
        raise UsageError(
            f"{all_fields()[name].variable} is a secret, which a command line shows to others. Pipe it in."
        )
    return name, _checked(name, value)


def _checked(name: str, value: str) -> str:
    try:
        if value := value.strip():
            all_fields()[name].check(value, "as given")
    except SettingError as error:
        raise UsageError(str(error)) from None
    if all_fields()[name].secret and not value.isprintable():
        raise UsageError(f"{all_fields()[name].variable} has characters that cannot be typed. Give it as UTF-8 text.")
    return value


def _asked(terminal: Terminal, question: SettingQuestion, settings: Settings) -> str:
    field, current = all_fields()[question.setting], settings.given.get(question.setting, "")
    offered = "kept" if current and field.secret else current or field.default
    prompt = f"{question.text}{f' [{offered}]' if offered else ''}: "
    while True:
        if not field.secret:
            print(prompt, end="", file=sys.stderr, flush=True)
        try:
            value = _checked(field.name, (getpass(prompt) if field.secret else input()).strip() or current)
        except EOFError:
            raise UsageError("No answer came, so nothing was saved.") from None
        except UsageError as error:
            terminal.warn(str(error))
            continue
        if value or field.default or not question.is_needed:
            return value


def _piped(question: SettingQuestion, settings: Settings) -> str:
    """Read a secret from standard input, and anything else from the settings."""
    field = all_fields()[question.setting]
    line = sys.stdin.readline(LONGEST_SECRET).removeprefix("\ufeff").strip() if field.secret and sys.stdin else ""
    value = _checked(field.name, line or settings.given.get(field.name, ""))
    if question.is_needed and not (value or field.default):
        how = "Pipe it in" if field.secret else f"Give it with --set {field.name}=…"
        raise UsageError(f"{field.variable} is missing: {question.text}. {how}, or run this in a terminal.")
    return value
