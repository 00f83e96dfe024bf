"""The doctor's row for each platform. The chat services have their own, which say more."""

from collections.abc import Iterator
from functools import partial

from loom.core.finding import OK, WARN, Finding
from loom.core.settings.values import CHAT_SERVICES
from loom.features.loop.accounts import ACCOUNTS, Account
from loom.health.feature import Feature
from loom.net.token_store import token_file
from loom.vault.vault import Vault


def _feature(account: Account) -> Feature:
    def answers(vault: Vault) -> Iterator[Finding]:
        yield Finding(OK, " ".join([f"It answers: {account.check(vault.settings)}.", *account.limits(vault.settings)]))

    def is_kept_close(vault: Vault) -> Iterator[Finding]:
        if (file := token_file(account.name)).is_file() and file.stat().st_mode & 0o077:
            yield Finding(WARN, f"Other users can read {file}.", partial(file.chmod, 0o600))

    checks, switch = [is_kept_close, answers], f"`loom connect {account.name}`"
    return Feature(account.name, checks, lambda settings: bool(account.is_connected(settings)), switch)


FEATURES = tuple(_feature(account) for account in ACCOUNTS if account.name not in CHAT_SERVICES)
