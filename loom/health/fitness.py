"""The doctor's row for fitness. Oura and Strava have their own, as accounts."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault.vault import Vault

MOST_PROBLEMS = 5


def _log(vault: Vault) -> Iterator[Finding]:
    from loom.features.fitness.history import whole_history
    from loom.features.fitness.reports import warnings

    history = whole_history(vault)
    if history.activities or history.nights:
        yield Finding(OK, f"Activities in the log: {len(history.activities):,}. Nights: {len(history.nights):,}.")
    yield from (Finding(WARN, each) for each in (*warnings(history), *history.problems[:MOST_PROBLEMS]))


FEATURES: tuple[Feature, ...] = (Feature("fitness", (_log,), lambda settings: settings.fitness, "LOOM_FITNESS=1"),)
