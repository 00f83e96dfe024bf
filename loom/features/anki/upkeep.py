"""Follow the notes that cards rest on: flag a card whose quote is gone, and ask a model, once, to correct it."""

from loom.agent import budget
from loom.features.anki.jobs import CORRECT
from loom.features.anki.ledger import DELETED, CardRecord, may_rewrite, open_ledger, read_ledger
from loom.features.anki.pushing import trouble_with_anki, unsent
from loom.features.anki.shelf import Shelf, Shelved
from loom.vault.names import id_for
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.tasks import add_task


def has_work(vault: Vault) -> bool:
    """Anki is asked only when something waits for it, and while it is closed nothing is written."""
    if missing_folder_notice(vault):
        return False
    shelf, rows = Shelf(vault), read_ledger(vault)
    if shelf.marks_to_turn() or _to_correct(shelf, rows):
        return True
    return bool(unsent(shelf, rows)) and not trouble_with_anki(vault, rows)


def follow_sources(vault: Vault) -> None:
    with open_ledger(vault) as rows:
        shelf = Shelf(vault)
        shelf.turn_marks()
        stale = _to_correct(shelf, rows)
        for topic in dict.fromkeys(each.topic for each in stale):
            id = id_for(CORRECT, [(each.card.id, each.card.fact) for each in stale if each.topic == topic])
            sources = sorted({each.note.path for each in stale if each.topic == topic})
            add_task(vault, CORRECT, f"Correct the stale cards on {topic}", {"topic": topic, "sources": sources}, id=id)
        rows |= {each.card.id: rows[each.card.id]._replace(rewrite=each.card.fact) for each in stale}


def _to_correct(shelf: Shelf, rows: dict[str, CardRecord]) -> list[Shelved]:
    stale = ((each, rows[each.card.id]) for each in shelf.public if may_rewrite(each, rows))
    untried = [each for each, row in stale if row.rewrite != each.card.fact and row.state != DELETED]
    return untried if budget.has_model(shelf.vault) else []
