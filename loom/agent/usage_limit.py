"""Keep a provider's usage or spend limit on disk, so that the queues of every process wait for it to reset.

A question that the owner asks directly is still tried, and a reply to it ends the wait.
"""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from loom.agent.endpoint import chosen_endpoint
from loom.core.errors import ModelUnavailable
from loom.vault import files
from loom.vault.names import digest
from loom.vault.vault import Vault

LONGEST_WAIT = timedelta(hours=6)  # the owner may raise a monthly limit, and nothing would tell Loom
WAIT_FOR_UNKNOWN_RESET = timedelta(hours=1)


class UsageLimit(ModelUnavailable):
    def __init__(self, now: datetime, resets: datetime | None) -> None:
        self.resets = resets if resets and resets > now else None
        if self.resets:
            when = f"It resets on {self.resets.astimezone():%Y-%m-%d at %H:%M}, and queued work waits until then."
            wait = min(self.resets - now, LONGEST_WAIT)
        else:
            when, wait = "Queued work waits until it resets or you raise it.", WAIT_FOR_UNKNOWN_RESET
        super().__init__(f"The model's account has reached its usage limit. {when}", wait.total_seconds())


def remember(vault: Vault, limit: UsageLimit) -> None:
    met = {"account": _account(vault), "at": vault.timestamp(), "seconds": limit.retry_seconds, "message": str(limit)}
    with suppress(OSError):  # then the next process finds the limit out for itself
        files.private_folder(vault.state_folder)
        _file(vault).write_text(json.dumps(met))


def forget(vault: Vault) -> None:
    with suppress(OSError):
        _file(vault).unlink()


def check(vault: Vault) -> None:
    """Raise `ModelUnavailable` while the limit that a run met with this endpoint and key still holds."""
    try:
        met = json.loads(_file(vault).read_text())
    except (OSError, ValueError):
        return
    waited = (vault.now() - datetime.fromisoformat(met["at"])).total_seconds()
    if 0 <= waited < met["seconds"] and met["account"] == _account(vault):
        raise ModelUnavailable(met["message"], met["seconds"] - waited)


def _account(vault: Vault) -> str:
    return digest(json.dumps(chosen_endpoint(vault.settings)).encode())


def _file(vault: Vault) -> Path:
    return vault.state_folder / "usage-limit.json"
