"""The cleaner's daily round. Its code is loaded only when it is switched on."""

from loom.bus.item import Item, result_section
from loom.index.index import Index
from loom.vault.vault import Vault
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome


def has_work(vault: Vault) -> bool:
    if not vault.settings.cleaner:
        return False
    from loom.features.garden.cleaner import Cleaner
    from loom.features.garden.survey import Survey

    with Index(vault) as index:
        return bool(Cleaner(Survey(index), unasked=True).groups())


def file_proposals(vault: Vault, item: Item) -> Outcome:
    from loom.features.garden.cleaner import clean
    from loom.features.garden.survey import Survey

    with Index(vault) as index:
        filed = clean(Survey(index), unasked=True) if vault.settings.cleaner else []
    lines = [f"- {proposal.id}: {proposal.title}" for _, proposal in filed]
    return Outcome(text=result_section("\n".join(lines) or "There was nothing to propose."))


UPKEEP = {"cleaner": Upkeep("daily 04:30", "Propose a few tidy-ups", has_work, TaskKind(file_proposals))}


def redraw_pages(vault: Vault) -> None:
    from loom.features.garden import pages

    pages.redraw(vault)
