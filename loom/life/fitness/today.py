"""The day's training, for other parts of Loom."""

from datetime import date
from typing import NamedTuple

from loom.index.index import Index
from loom.life.fitness.places import plan_path
from loom.privacy.gate import Gate
from loom.vault.vault import Vault


class Training(NamedTuple):
    title: str
    minutes: int  # 0 on a rest day
    path: str


def training_for(vault: Vault, day: date) -> Training | None:
    """From the day's note as it stands. None if there is none, or if it is private or rests on a private note."""
    path = plan_path(vault, day)
    if not (vault.root / path).is_file():
        return None
    with Index(vault) as index:
        notes = Gate(index)
        if not (note := notes.read_if_shown(path)):
            return None
        minutes = note.get("minutes")
        title = notes.masked(note.get("session"), path) or "Training"
    return Training(title, int(minutes) if minutes.isdecimal() and len(minutes) < 4 else 0, path)
