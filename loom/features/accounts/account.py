"""An account at an outside service: what it asks for, how it is checked, and how it is forgotten."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from loom.core import registry
from loom.core.errors import UsageError
from loom.core.feature import Hook
from loom.core.settings import Settings
from loom.core.settings.addresses import secrets_left_behind
from loom.core.settings.fields import all_fields
from loom.core.settings.store import save_settings, stored_settings
from loom.net import token_store

Tell = Callable[[str], object]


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
