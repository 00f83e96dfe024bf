"""List the owner's open tasks: their checkboxes, and the cards of a board."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from loom.core import registry
from loom.core.feature import Hook
from loom.privacy.gate import Gate, masked_by_line
from loom.privacy.judge import is_plan
from loom.query.store import with_task_tables
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.checkboxes import PRIORITIES, Checkbox, checkboxes_in, without_facts
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.work.conventions import Templates

ID_LENGTH = 6
URGENCY = [*PRIORITIES.values()]
URGENCY.insert(URGENCY.index("low"), "normal")
# A converted document's checkboxes are somebody else's.
CHECKBOXES = """
SELECT path, line, text, status, due, scheduled, priority, heading FROM tasks JOIN notes USING (path)
WHERE open = ? AND NOT by_loom AND path NOT IN (SELECT path FROM properties WHERE key = 'source-hash')
ORDER BY path, line
"""


class Todo(NamedTuple):
    id: str
    path: str
    line: int
    text: str
    status: str
    due: date | None
    scheduled: date | None = None
    priority: str | None = None
    heading: str = ""
    path_when_done: Callable[[], str] | None = None  # of a card, which is ticked by moving it there

    @property
    def label(self) -> str:
        """Its words, without its dates, priority and rule."""
        return without_facts(self.text)

    @property
    def day(self) -> date | None:
        """The first day on which it asks for attention."""
        return min(filter(None, (self.due, self.scheduled)), default=None)

    def timing(self, today: date) -> str:
        if not (day := self.due or self.scheduled):
            return ""
        word = "due" if self.due else "scheduled"
        if day == today:
            return f"{word} today"
        return f"was {word} {day}" if day < today else f"{word} {day:%a} {day}"

    def as_json(self) -> dict[str, Any]:
        days = {name: day and day.isoformat() for name, day in (("due", self.due), ("scheduled", self.scheduled))}
        place = {"id": self.id, "path": self.path, "line": self.line, "heading": self.heading}
        return {**place, "text": self.text, "status": self.status, **days, "priority": self.priority}


def open_todos(notes: Gate) -> list[Todo]:
    """List what is open, earliest due first."""
    return sorted([*checkboxes(notes, are_open=True), *_cards(notes)], key=_rank)


def pressing_todos(notes: Gate, day: date) -> list[Todo]:
    """List what is due or scheduled by a day. It reads only the notes that have some, since a worker asks often."""
    notes.require_open()
    todos, templates = _cards(notes), Templates(notes.vault)
    for path in notes.index.with_tasks_by(day):
        note = None if path in templates or is_plan(notes.vault, path) else notes.read_if_shown(path)
        if note and not (wholly_by_loom(note) or note.get(SOURCE_HASH)):
            shown = Note.from_text(path, masked_by_line(note.text, notes.withheld_spans(note.text, path)))
            todos += [as_todo(shown, box, box.text) for box in checkboxes_in(shown.with_plain_spaces()) if box.is_open]
    return sorted((each for each in todos if each.day and each.day <= day), key=_rank)


def as_todo(note: Note, box: Checkbox, text: str) -> Todo:
    days = (box.dates.get("due"), box.dates.get("scheduled"))
    return Todo(id_of(note.path, text), note.path, note.line_at(box.start), text, box.status, *days, box.priority)


def _cards(notes: Gate) -> list[Todo]:
    return [card for listed in registry.hooked(Hook.TASK_CARDS, notes.vault.settings) for card in listed(notes)]


def checkboxes(notes: Gate, *, are_open: bool) -> list[Todo]:
    rows = with_task_tables(notes, lambda database: database.execute(CHECKBOXES, (are_open,)).fetchall())
    templates, seen = Templates(notes.vault), Counter[tuple[str, str]]()
    unwanted = {path for path in {row[0] for row in rows} if path in templates or is_plan(notes.vault, path)}
    todos = []
    for path, line, text, status, due, scheduled, priority, heading in rows:
        if path not in unwanted and re.search(r"\w", text):
            days = (date.fromisoformat(due) if due else None, date.fromisoformat(scheduled) if scheduled else None)
            todos.append(Todo(id_of(path, text, seen[path, text]), path, line, text, status, *days, priority, heading))
            seen[path, text] += 1
    return todos


def id_of(path: str, text: str, twins_above: int = 0) -> str:
    """Name a checkbox by its words, so that the id holds when lines above it come and go."""
    return id_for("todo", path, text, twins_above)[:ID_LENGTH]


def _rank(todo: Todo) -> tuple[date, date, int]:
    urgency = URGENCY.index(todo.priority if todo.priority in URGENCY else "normal")
    return todo.due or date.max, todo.scheduled or date.max, urgency
