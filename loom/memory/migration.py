"""Bring the files of memory that an earlier Loom stored to where, and how, they are kept now."""

from contextlib import suppress

from loom.changes import journal
from loom.errors import Refused
from loom.memory.episodes import reports
from loom.memory.schemas import active, turns
from loom.vault import files
from loom.vault.names import id_for, id_in
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.schedules import Schedules

RETIRED_UPKEEP = "said"  # the sweep does its work


def migrate(vault: Vault) -> None:
    for channel in transcripts.channels(vault):
        folder = f"{vault.layout['chats']}/{channel}/{reports.FOLDER}"
        for name in filter(id_in, files.names_in(vault.root / folder)):
            reports.put_away(vault, f"{folder}/{name}")
        with vault.lock("schema-turns"):
            turns.put_away(vault, channel)
    with suppress(Refused), journal.exclusive(vault):  # odd YAML
        if note := active.stored(vault):
            files.write(vault.root / note.path, active.as_looms(note).data, note.data)
    with vault.lock("schedules"):
        schedules = Schedules(vault)
        for schedule in schedules.all():
            if schedule.kind == RETIRED_UPKEEP and schedule.item.id == id_for(RETIRED_UPKEEP):
                schedules.remove(schedule)
