"""Read and change the board's tasks, each with its due day, priority and length.

The board is a queue with no worker. A task's folder is all its state, so a move by hand is a whole move.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple, TypeVar

from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import DONE, WORKING, Queue
from loom.core.caller import Caller
from loom.core.errors import UsageError, explain
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN, Judge
from loom.privacy.origins import as_origins
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.given_text import as_line, as_text
from loom.vault.links import without_links
from loom.vault.lookup import BY_ID, only, with_id
from loom.vault.names import fold, id_for
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter, with_its_shelter
from loom.vault.timestamps import as_local
from loom.vault.vault import Vault
from loom.when import forms

PRIORITIES = HIGH, NORMAL, LOW = "high", "normal", "low"
OTHER_NAMES = {"urgent": HIGH, "highest": HIGH, "1": HIGH, "medium": NORMAL, "2": NORMAL, "3": LOW, "lowest": LOW}


T = TypeVar("T")
TODO = "todo"
COLUMNS, OPEN = (TODO, WORKING, DONE), (TODO, WORKING)


class BoardTask(NamedTuple):
    id: str
    title: str
    state: str
    due: date | None
    priority: str
    minutes: int | None
    path: str
    is_private: bool = False
    problem: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"due": self.due and self.due.isoformat()}

    def facts(self, today: date) -> str:
        facts = []
        if self.due and self.state != DONE:
            if self.due == today:
                facts.append("due today")
            else:
                facts.append(f"was due {self.due}" if self.due < today else f"due {self.due}")
        if self.priority != NORMAL:
            facts.append(f"{self.priority} priority")
        if self.minutes:
            facts.append(forms.length_text(self.minutes))
        return ", ".join(facts)


class _Tasks(Queue):
    def announce(self, item: Item, actor: str, type: str, **details: Any) -> None:
        """Log an event, privately if the task links to a private note, though the task itself may be public."""
        with Judge(self.vault) as judge:
            is_private = judge.bookkeeping.item(item.note) is PRIVATE
        events.announce(self.vault, actor, type, private=is_private, queue=self.name, item=item.id, **details)

    def belongs_in_private(self, note: Note) -> bool:
        with Judge(self.vault) as judge:
            return judge.note(note) is PRIVATE


class Board:
    """The board as a caller sees it. All but the terminal get no private task, and no link to a private note."""

    def __init__(self, vault: Vault, caller: Caller) -> None:
        self.vault, self.caller, self.today = vault, caller, vault.now().date()
        folders = with_its_shelter(vault, vault.layout["tasks"])
        self.queue, self._sheltered = (
            _Tasks(vault, "kanban", folder, COLUMNS, quiets_finished=False) for folder in folders
        )

    def add(
        self,
        title: str,
        *,
        due: str = "",
        priority: str = "",
        minutes: str = "",
        text: str = "",
        id: str = "",
    ) -> BoardTask:
        by_model = self.caller.is_model
        if not (title := as_line(self.vault, title, by_model)):
            raise UsageError("A task needs a title, such as “Renew the passport”.")
        properties: dict[str, object] = {
            "title": title,
            "due": forms.day(due, self.vault.now(), lean="future", last=True) if due else None,
            "priority": priority_in(priority),
            "minutes": forms.minutes(minutes) if minutes else None,
        }
        if by_model:
            properties |= {**WRITTEN_BY_LOOM, SAID_IN: as_origins(self.vault, sorted(self.caller.read)) or None}
        body = as_text(self.vault, text, by_model)
        item = self.queue.add(without_links(title), body, properties, id=id)
        with Judge(self.vault) as judge:
            return self._task(item, judge)

    def tasks(self, *columns: str) -> list[BoardTask]:
        """List the tasks in these columns, or in all, most pressing first."""
        with Judge(self.vault) as judge, Gate(self.vault, self.caller) as notes:
            return sorted(self._read(columns or COLUMNS, judge, notes), key=self._rank)

    def top(self, limit: int) -> list[BoardTask]:
        return self.tasks(*OPEN)[:limit]

    def find(self, name: str) -> BoardTask:
        """Find a task by its id, the start of that, or its whole title."""
        wanted, tasks = fold(" ".join(name.split()).lstrip("~")), self.tasks()
        named = [task for task in tasks if fold(task.title) == wanted]
        found = [task for task in named if task.state != DONE] or named or with_id(tasks, name)
        return only(found, name, "task", "Give an id or a whole title from the list.", label=BY_ID)

    def move(self, name: str, column: str) -> BoardTask:
        """Move a task. Its note keeps its name and its bytes, so links to it still hold."""
        column = column_in(column)
        self.vault.require_writable()
        with self.vault.lock(f"queue-{self.queue.name}"):
            task = self.find(name)
            if task.state == column:
                return task
            path = self.path_in(task, column)
            files.move(self.vault.root / task.path, self.vault.root / path)
        events.announce(self.vault, "kanban", "task.moved", item=task.id, state=column)
        return next(each for each in self.tasks(column) if each.path == path)

    def path_in(self, task: BoardTask, column: str) -> str:
        """Choose a task's path in another column. Its subfolder goes along, since that may be what makes it private."""
        queue = self.queue if outside_shelter(self.vault, task.path) == task.path else self._sheltered
        within = (self.vault.root / task.path).relative_to(queue.state_folder(task.state))
        path = self.vault.relative(files.free_name(queue.state_folder(column) / within))
        place = Judge(self.vault).place
        if place(task.path) is PRIVATE and place(path) is not PRIVATE:
            raise UsageError(f"That would take the task out of a private folder. Move {task.path} by hand.")
        return path

    def _read(self, columns: tuple[str, ...], judge: Judge, notes: Gate) -> Iterator[BoardTask]:
        taken: set[str] = set()
        states = COLUMNS if DONE in columns else OPEN
        entries = [*self.queue.entries(*states), *self._sheltered.entries(*states)]
        for entry in sorted(entries, key=lambda entry: (COLUMNS.index(entry.state), entry.file)):
            path = self.vault.relative(entry.file)
            # The queue's id for a plain note changes with each edit. This one goes by its name alone.
            id = id_for(fold(entry.file.name)) if entry.dropped else entry.id
            taken.add(id := id_for(path) if id in taken else id)
            try:
                item = self.queue.read(entry._replace(id=id)) if entry.state in columns else None
            except OSError as error:
                if self.caller.sees_private:
                    unread = self._task(Item(id, entry.state, Note.from_text(path, "")), judge)
                    yield unread._replace(is_private=True, problem=explain(error))
                continue
            if item and notes.shows_note(item.note):
                task = self._task(item, judge)
                if task.problem and not self.caller.sees_private:  # it repeats the value
                    task = task._replace(problem="A property is unreadable.")
                yield task._replace(title=notes.masked(task.title, path))

    def _task(self, item: Item, judge: Judge) -> BoardTask:
        note = item.note
        problems = ["Its properties are not valid YAML. Correct them."] if note.front.problem else []

        def read(key: str, parse: Callable[[str], T]) -> T | None:
            try:
                return parse(note.get(key)) if note.get(key) else None
            except UsageError as error:
                problems.append(str(error))
                return None

        due = read("due", lambda text: forms.written_day(as_local(text), last=True))
        priority, minutes = read("priority", priority_in), read("minutes", forms.minutes)
        is_private = judge.note(note) is PRIVATE
        title, problem = " ".join(item.title.split()), " ".join(problems) or None
        return BoardTask(item.id, title, item.state, due, priority or NORMAL, minutes, item.path, is_private, problem)

    def _rank(self, task: BoardTask) -> tuple[object, ...]:
        due = task.due or date.max
        pressing = due if due <= self.today + timedelta(days=1) else date.max
        return pressing, task.state != WORKING, PRIORITIES.index(task.priority), due, fold(task.title), task.id


def column_in(word: str) -> str:
    with suppress(KeyError):
        return {**{name: name for name in COLUMNS}, "doing": WORKING}[word.strip().lower()]
    raise UsageError(f"{word[:40]!r} is not a column. Use todo, working or done.")


def priority_in(text: str) -> str:
    word = text.strip().lower() or NORMAL
    if (word := OTHER_NAMES.get(word.removeprefix("p"), word)) not in PRIORITIES:
        raise UsageError(f"{text[:40]!r} is not a priority. Use high, normal or low.")
    return word
