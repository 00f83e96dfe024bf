"""Give the most pressing tasks to the day plan."""

import os

from loom.features.kanban.board import Board
from loom.work.day_sources import USUAL_MINUTES, DayDraft, DaySource, Wish, key_for, labelled, linked_notes


def add_tasks(draft: DayDraft) -> None:
    for task in Board(draft.notes.vault, draft.notes.caller).top(draft.most_tasks):
        # Linked by its name alone, so that the link follows the note from column to column.
        text = labelled(os.path.basename(task.path), task.title)
        if facts := task._replace(minutes=None).facts(draft.day):
            text += f" ({facts})"
        text += linked_notes(draft.notes, task.title, task.path)
        draft.wishes.append(Wish(key_for("t", task.id), text, task.minutes or USUAL_MINUTES))


SOURCE = DaySource("tasks", 30, add_tasks)
