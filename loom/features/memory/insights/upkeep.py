"""The daily and weekly upkeep of insights. Its code is loaded only in a vault that has some."""

from datetime import timedelta

from loom.bus import events
from loom.bus.item import Item, result_section
from loom.vault import files
from loom.vault.vault import Vault
from loom.work.worker import Outcome


def _has_insights(vault: Vault) -> bool:
    return bool(files.names_in(vault.root / vault.layout["memory"] / "insights"))


def was_used_lately(vault: Vault) -> bool:
    if not _has_insights(vault):
        return False
    from loom.features.memory.usage import used_in

    return any(map(used_in, events.newest_first(vault, since=vault.now() - timedelta(days=1))))


def refresh(vault: Vault, item: Item) -> Outcome:
    from loom.features.memory.usage import query

    query(vault, "SELECT 1")
    return Outcome(text=result_section("The uses are counted. `loom insights analytics` shows the values."))


def needs_tidying(vault: Vault) -> bool:
    if not _has_insights(vault):
        return False
    from loom.features.memory.insights import tidy

    planned = tidy.tidy(vault, preview=True)
    return bool(planned["archived"] or planned["proposals"])


def tidy_up(vault: Vault, item: Item) -> Outcome:
    from loom.features.memory.insights import tidy

    done = tidy.tidy(vault)
    lines = [f"- Archived {len(done['archived'])}: change {done['change']}"] if done["archived"] else []
    lines += [f"- {proposal['id']}: {proposal['title']}" for proposal in done["proposals"]]
    return Outcome(text=result_section("\n".join(lines) or "There was nothing to tidy."))
