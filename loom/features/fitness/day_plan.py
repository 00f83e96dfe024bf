"""Give the day's training to the day plan."""

from datetime import date
from typing import NamedTuple

from loom.core.errors import NotFound
from loom.features.fitness.log import plan_home
from loom.privacy.gate import Gate
from loom.work.day_sources import DayDraft, DaySource, Fixture, Wish, key_for, labelled


class Training(NamedTuple):
    title: str
    minutes: int  # 0 on a rest day
    path: str


def training_for(notes: Gate, day: date) -> Training | None:
    """Read the day's training note as it stands, if there is one that the caller may see."""
    if not (note := notes.read_if_shown(path := plan_home(notes.vault, day))):
        return None
    minutes, title = note.get("minutes"), notes.masked(note.get("session"), path) or "Training"
    return Training(title, int(minutes) if minutes.isdecimal() and len(minutes) < 4 else 0, path)


def add_training(draft: DayDraft) -> None:
    if not (training := training_for(draft.notes, draft.day)):
        raise NotFound("There is no training note for this day. `loom fitness plan` writes one.")
    text, key = f"Training: {labelled(training.path, training.title)}", key_for("w")
    if training.minutes:
        draft.wishes.append(Wish(key, text, training.minutes))
    else:
        draft.fixtures.append(Fixture(key, text))


SOURCE = DaySource("training", 20, add_training)
