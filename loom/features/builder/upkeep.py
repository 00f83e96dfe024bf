"""The daily `loom check`: a repaired question that no longer finds its notes becomes a complaint again."""

from loom.bus.item import Item, result_section
from loom.features.builder import proof
from loom.index.index import Index
from loom.vault.vault import Vault
from loom.work.complaints import Complaints
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome


def lapsed(vault: Vault) -> list[proof.Repaired]:
    repaired = proof.repaired_questions(vault)
    if not repaired:
        return []
    with Index(vault) as index:
        return [each for each in repaired if not each.holds_in(index)]


def reopen(vault: Vault, item: Item) -> Outcome:
    complaints, reopened = Complaints(vault), []
    for repaired in lapsed(vault):
        old = complaints.queue.find(repaired.id)
        new = complaints.file_again(old, repaired.question, key=f"lapsed {old.id}")
        complaints.queue.update(old, {"finds": None, "reopened_as": new})
        reopened.append(f"- {old.id} no longer finds its notes" + (f", and is open again as {new}." if new else "."))
    return Outcome(text=result_section("\n".join(reopened) or "Every repaired question still finds its notes."))


CHECK = Upkeep(
    "daily 04:00",
    "Check that repaired questions still find their notes",
    lambda vault: bool(lapsed(vault)),
    TaskKind(reopen),
)
