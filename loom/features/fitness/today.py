"""The day's training, for other parts of Loom."""

from datetime import date
from typing import NamedTuple

from loom.features.fitness.places import plan_home
from loom.privacy.gate import Gate


class Training(NamedTuple):
    title: str
    minutes: int  # 0 on a rest day
    path: str


def training_for(notes: Gate, day: date) -> Training | None:
    """From the day's note as it stands. None if there is none that the caller may see."""
    if not (note := notes.read_if_shown(path := plan_home(notes.vault, day))):
        return None
    minutes, title = note.get("minutes"), notes.masked(note.get("session"), path) or "Training"
    return Training(title, int(minutes) if minutes.isdecimal() and len(minutes) < 4 else 0, path)
