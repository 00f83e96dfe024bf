"""The doctor's row for the day plan."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault.vault import Vault


def _sources(vault: Vault) -> Iterator[Finding]:
    from loom.core.caller import Caller
    from loom.features.dayplan.sources import FAILING, gather
    from loom.privacy.gate import Gate

    with Gate(vault, Caller.remote_owner()) as notes:
        states = gather(notes, vault.now().date()).states
    yield Finding(OK, f"Sources: {', '.join(f'{name} {state}' for name, (state, _) in states.items())}.")
    yield from (Finding(WARN, f"{name}: {why}") for name, (state, why) in states.items() if state == FAILING)


FEATURES: tuple[Feature, ...] = (Feature("dayplan", (_sources,), lambda settings: settings.dayplan, "LOOM_DAYPLAN=1"),)
