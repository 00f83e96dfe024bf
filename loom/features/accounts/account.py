"""An account at an outside service: the answers that it needs, how it is checked, and how it is forgotten."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from getpass import getpass
from typing import NamedTuple

from loom.core import registry
from loom.core.errors import SettingError, UsageError
from loom.core.feature import Hook
from loom.core.settings import Settings
from loom.core.settings.addresses import secrets_left_behind
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name
from loom.core.settings.store import save_settings, stored_settings
from loom.net import token_store
from loom.operation.terminal import Terminal

Tell = Callable[[str], object]
LONGEST_SECRET = 10_000


class SettingQuestion(NamedTuple):
    """What `loom connect` asks in order to fill one setting."""

    setting: str
    text: str
    is_needed: bool = True
    applies: Callable[[Settings], bool] = lambda settings: True  # given the answers so far


class Account(NamedTuple):
    name: str
    title: str
    switch: str  # the setting that connects it, and that goes with the secrets when it is disconnected
    questions: Sequence[SettingQuestion]
    check: Callable[[Settings], str]  # says whom Loom is signed in as, or raises if the account cannot be used
    next_step: str
    aliases: Sequence[str] = ()
    sign_in: Callable[[Settings, Tell], None] | None = None  # OAuth, whose token is kept under `name`
    limits: Callable[[Settings], list[str]] = lambda settings: []  # what it hides from Loom with no error
    has_own_doctor_row: bool = False

    @property
    def settings(self) -> list[str]:
        prefixes = {self.name, *(question.setting.partition("_")[0] for question in self.questions)}
        return [name for name in all_fields() if name.partition("_")[0] in prefixes]

    def is_connected(self, settings: Settings) -> bool:
        return settings.is_on(self.switch) and (not self.sign_in or token_store.is_signed_in(self.name))

    def connect(self, settings: Settings, answers: Mapping[str, str], tell: Tell) -> str:
        """Sign in, save the answers, and say whom Loom is signed in as. If the check fails, all stays as it was."""
        settings = with_answers(settings, answers)
        with _sign_in_kept_on_failure(self.name):
            if self.sign_in:
                self.sign_in(settings, tell)
            who = self.check(settings)
            save_settings(answers)
        return who

    def disconnect(self) -> None:
        """Forget its secrets. Addresses and allow-lists stay, for the next time."""
        secrets = [name for name in self.settings if all_fields()[name].secret]
        save_settings(dict.fromkeys([self.switch, *secrets], ""))
        token_store.sign_out(self.name)


def all_accounts(settings: Settings) -> list[Account]:
    return [account for given in registry.hooked(Hook.ACCOUNT, settings) for account in given]


def account_named(name: str, settings: Settings) -> Account:
    known = {spelling: account for account in all_accounts(settings) for spelling in (account.name, *account.aliases)}
    if account := known.get(name.strip().lower()):
        return account
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), known, 1, 0.7)
    advice = f"Did you mean {nearest[0]}?" if nearest else "`loom platforms` lists them. Any other comes through `mcp`."
    raise UsageError(f"{name[:40]!r} is not a platform. {advice}")


def with_answers(settings: Settings, answers: Mapping[str, str]) -> Settings:
    """Add the answers to the settings. A secret that was saved for another server is left out, and so asked anew."""
    saved = {name: value for name, value in stored_settings().items() if value == settings.given.get(name)}
    addresses = {name: value for name, value in answers.items() if value != settings.given.get(name, "")}
    left_behind = dict.fromkeys(secrets_left_behind(saved, addresses), "")
    given = {name: value for name, value in {**settings.given, **left_behind, **answers}.items() if value}
    return Settings(
        given, (*settings.secrets, *(value for name, value in answers.items() if all_fields()[name].secret))
    )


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


@contextmanager
def _sign_in_kept_on_failure(name: str) -> Iterator[None]:
    before = token_store.read(name)
    try:
        yield
    except BaseException:
        if not before:
            token_store.sign_out(name)
        elif token_store.read(name) != before:
            with token_store.locked(name):
                token_store.save(name, before)
        raise
