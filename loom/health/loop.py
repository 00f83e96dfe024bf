"""The doctor's row for the Loop."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault import files
from loom.vault.vault import Vault


def _ticks(vault: Vault) -> Iterator[Finding]:
    from loom.features.loop.platforms import connected
    from loom.features.loop.pulling import read_state

    state, names = read_state(vault), connected(vault.settings)
    since = vault.now().timestamp() - state["ticked"]
    if not names:
        yield Finding(OK, "No account is connected, so it reads dropped signals and recent insights.")
    if not state["ticked"]:
        yield Finding(OK, "It has not ticked yet. `loom up` runs it.")
    elif since > 2 * vault.settings.loop_interval + vault.settings.loop_tick_seconds:
        yield Finding(WARN, f"The last tick was {since // 60:.0f} minutes ago. Start the workers with `loom up`.")
    else:
        yield Finding(OK, f"The last tick was {max(0, since) // 60:.0f} minutes ago.")
    for name in names:
        if problem := state["platforms"].get(name, {}).get("problem"):
            yield Finding(WARN, f"At the last tick, {name}: {problem}")


def _inputs_and_notices(vault: Vault) -> Iterator[Finding]:
    from loom.features.loop.ledger import signals_folder
    from loom.features.loop.notices import way_to_notify
    from loom.features.loop.types import broken_types

    yield from (Finding(WARN, problem) for problem in broken_types(vault))
    if any(name[0] != "." for name in files.names_in(signals_folder(vault) / "failed")):
        yield Finding(WARN, f"Files in {vault.layout['signals']}/failed could not be read. Mend or delete them.")
    if not way_to_notify(vault) and vault.settings.loop_notify != "none":
        yield Finding(WARN, "New cards cannot be announced. Connect a chat, or install notify-send.")


FEATURES: tuple[Feature, ...] = (
    Feature("loop", (_ticks, _inputs_and_notices), lambda settings: settings.loop, "LOOM_LOOP=1"),
)
