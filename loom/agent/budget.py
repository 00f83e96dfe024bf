"""Decide whether a model may be called now, and how much the run may spend.

Spending is added up from the event of each run. While a run lasts, its cost so far is also kept in a file, its tab,
since a process that is killed cannot log it.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from loom.agent import local_model
from loom.agent.endpoint import chosen_endpoint
from loom.bus import events
from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings
from loom.vault import files
from loom.vault.names import new_id
from loom.vault.vault import Vault

RUN_EVENT = "agent.run"
FOLDER = "runs"


def has_model(vault: Vault) -> bool:
    return vault.settings.provider == "claude"


def require_model(vault: Vault) -> None:
    if not has_model(vault):
        raise ModelUnavailable("Loom has no model of its own. Set LOOM_PROVIDER=claude to give it one.")


def spent_today(vault: Vault) -> float:
    since = _midnight(vault)
    # A read-only run, or one away from home, is logged on this machine instead of in the vault.
    runs = [
        run for local in (False, True) for run in events.newest_first(vault, since=since, type=RUN_EVENT, local=local)
    ]
    return round(sum(cost for run in runs if isinstance(cost := run.get("cost_usd"), int | float)), 6)


def is_metered(settings: Settings, local: local_model.LocalModel | None) -> bool:
    """Say whether runs count against the budgets. Unless a setting decides, only a known local model is free."""
    if settings.metered == "auto":
        return local is None
    return settings.metered == "on"


def allowance(vault: Vault) -> float:
    """Return the dollars that a run of the default model may spend now, or raise `ModelUnavailable`."""
    require_model(vault)
    settings = vault.settings
    local = local_model.find(chosen_endpoint(settings), settings.model) if settings.metered == "auto" else None
    return run_allowance(vault, local, settings.run_budget)


def run_allowance(vault: Vault, local: local_model.LocalModel | None, most: float) -> float:
    """Return the dollars that a run may spend, up to `most`, or infinity if it is not metered."""
    settle_abandoned(vault)
    if not is_metered(vault.settings, local):
        return math.inf
    left = vault.settings.daily_budget - spent_today(vault)
    if left <= 0:
        raise used_up(vault)
    if not vault.settings.run_budget:
        raise ModelUnavailable("LOOM_RUN_BUDGET is 0, so no model may run. Raise it.")
    return min(left, most or vault.settings.run_budget)


def used_up(vault: Vault) -> ModelUnavailable:
    return ModelUnavailable(
        f"Today's budget of ${vault.settings.daily_budget:.2f} is spent. Wait a day or raise LOOM_DAILY_BUDGET.",
        retry_seconds=(_midnight(vault) + timedelta(days=1) - vault.now()).total_seconds(),
    )


def _midnight(vault: Vault) -> datetime:
    return vault.now().replace(hour=0, minute=0, second=0, microsecond=0)


@contextmanager
def open_tab(vault: Vault) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield a function that notes the event to log if the process dies inside the block."""
    tab = files.private_folder(vault.state_folder / FOLDER) / new_id()

    def note(event: Mapping[str, Any]) -> None:
        with suppress(OSError), tab.open("a") as lines:
            print(json.dumps(vault.redact.deep(dict(event))), file=lines)

    with vault.lock(f"run-{tab.name}"):
        try:
            yield note
        finally:
            tab.unlink(missing_ok=True)


def settle_abandoned(vault: Vault) -> None:
    """Log the cost of each run whose process died with its tab open."""
    for name in files.names_in(vault.state_folder / FOLDER):
        tab = vault.state_folder / FOLDER / name
        with vault.lock(f"run-{name}", wait=False) as is_abandoned, suppress(FileNotFoundError):
            if is_abandoned:
                with suppress(ValueError, IndexError):  # a power cut can leave it empty or garbled
                    events.record(vault, type=RUN_EVENT, **json.loads(tab.read_text().split("\n")[-2]))
                tab.unlink()
