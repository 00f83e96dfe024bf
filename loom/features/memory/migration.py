"""Move the files that memory kept in a vault of format 1 into their private folders.

This runs in each full sweep, not once: sync can bring an old file back, and the note that names the active set moves
only once that set is private.
"""

from contextlib import suppress

from loom.changes import journal
from loom.core.errors import Refused
from loom.features.memory.episodes import reports
from loom.features.memory.schemas import active, turns
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import id_for, id_in
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.schedules import Schedules
from loom.work.upkeep import RETIRED


def migrate(vault: Vault) -> None:
    for channel in transcripts.channels(vault):
        folder = f"{vault.layout['chats']}/{channel}/{reports.FOLDER}"
        for name in filter(id_in, files.names_in(vault.root / folder)):
            reports.put_away(vault, f"{folder}/{name}")
        with vault.lock("schema-turns"):
            turns.put_away(vault, channel)
    with suppress(Refused):  # odd YAML
        _shelter_active_note(vault)
    with vault.lock("schedules"):
        schedules = Schedules(vault)
        for schedule in schedules.all():
            if schedule.kind in RETIRED and schedule.item.id == id_for(schedule.kind):
                schedules.remove(schedule)


def _shelter_active_note(vault: Vault) -> None:
    """Mark and shelter an unmarked note that names the active set, once that set is private."""
    if not (note := active.stored(vault)) or wholly_by_loom(note):
        return
    marked = active.as_looms(note)
    with Judge(vault) as judge:
        if judge.named_in(marked) is not PRIVATE:
            return
    with journal.exclusive(vault):
        files.write(vault.root / note.path, marked.data, note.data)
    shelter.move_in(vault, note.path)
