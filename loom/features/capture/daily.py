"""Put a thought in today's daily note, for an owner who keeps them there."""

from loom.changes import journal, scope
from loom.changes.record import Change, Record
from loom.core.errors import Conflict, Refused, SettingError
from loom.vault import additions
from loom.vault.daily_notes import DailyNotes
from loom.vault.edit import Edit
from loom.vault.links import without_links
from loom.vault.names import one_line
from loom.vault.note import note_at
from loom.vault.vault import Vault

LONGEST = 2000


def add_to_today(vault: Vault, text: str, key: str) -> Record | None:
    """Add one paragraph. Returns None for a text that is better off as a note, or if the daily note cannot take it."""
    words, today = text.strip(), vault.now().date()
    if "\n" in words or len(words) > LONGEST:
        return None
    try:
        daily = DailyNotes(vault)
        scope.require_inside(path := daily.path_for(today))
        there = note_at(vault.root, path)
        added = additions.added(there or daily.fresh(path, today), words, is_daily=True)
        edit = Edit(path, there.data if there else None, added.note.data)
        return journal.commit(vault, Change("owner", f"Capture: {one_line(without_links(words), 60)}", [edit]), key)
    except (Conflict, FileExistsError, Refused, SettingError):
        return None
