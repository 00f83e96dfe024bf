"""The doctor's row for each platform. The chat services have their own, which say more."""

from collections.abc import Iterator

from loom.health.feature import Feature
from loom.health.finding import OK, Finding
from loom.loop.accounts import ACCOUNTS, Account
from loom.settings.fields import CHAT_SERVICES
from loom.vault.vault import Vault


def _feature(account: Account) -> Feature:
    def answers(vault: Vault) -> Iterator[Finding]:
        yield Finding(OK, f"It answers: {account.check(vault.settings)}.")

    switch = f"`loom connect {account.name}`"
    return Feature(account.name, [answers], lambda settings: bool(account.is_connected(settings)), switch)


FEATURES = tuple(_feature(account) for account in ACCOUNTS if account.name not in CHAT_SERVICES)
