"""The doctor's row for Anki."""

from collections.abc import Iterator

from loom.core.caller import Caller
from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault.vault import Vault


def _cards(vault: Vault) -> Iterator[Finding]:
    from loom.features.anki import overview

    found = overview.status(vault, Caller.terminal())
    yield Finding(WARN, found["trouble"]) if found["trouble"] else Finding(OK, "Anki is open.")
    yield Finding(OK, overview.counted(found))
    if found["stale"]:
        yield Finding(WARN, "Some cards rest on words that their notes no longer have. Look for ==stale== in them.")
    yield from (Finding(WARN, problem) for problem in found["problems"])


FEATURES = (Feature("anki", [_cards], lambda settings: settings.anki, "LOOM_ANKI=1", may_use=["anki_key"]),)
