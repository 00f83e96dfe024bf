"""The board is a queue with no worker. A task's folder is all its state, so a move by hand is a whole move."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple, TypeVar

from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import DONE, WORKING, Queue
from loom.errors import NotFound, UsageError, explain
from loom.life.kanban.fields import NORMAL, PRIORITIES, day_in, length, minutes_in, priority_in
from loom.memory.writing import as_line, as_text
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.links import without_links
from loom.vault.names import SHORTEST_ID_PREFIX, fold, id_for
from loom.vault.note import Note
from loom.vault.vault import Vault

T = TypeVar("T")
TODO = "todo"
COLUMNS, OPEN = (TODO, WORKING, DONE), (TODO, WORKING)


class Task(NamedTuple):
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
        is_late = bool(self.due and self.due < today)
        due = "due today" if self.due == today else f"{'was ' * is_late}due {self.due}" * bool(self.due)
        priority = f"{self.priority} priority" * (self.priority != NORMAL)
        return ", ".join(
            filter(None, [due if self.state != DONE else "", priority, length(self.minutes or 0) * bool(self.minutes)])
        )


class Board:
    def __init__(self, vault: Vault) -> None:
        self.vault, self.today = vault, vault.now().date()
        self.queue = Queue(vault, "kanban", vault.layout["tasks"], COLUMNS)

    def add(
        self,
        title: str,
        *,
        due: str = "",
        priority: str = "",
        minutes: str = "",
        text: str = "",
        by_model: bool = False,
        id: str = "",
    ) -> Task:
        if not (title := as_line(self.vault, title, by_model)):
            raise UsageError("A task needs a title, such as “Renew the passport”.")
        properties = {
            "title": title,
            "due": day_in(due, self.today) if due else None,
            "priority": priority_in(priority),
            "minutes": minutes_in(minutes) if minutes else None,
            **(WRITTEN_BY_LOOM if by_model else {}),
        }
        body = as_text(self.vault, text, by_model)
        return self._task(self.queue.add(without_links(title), body, properties, id=id))

    def tasks(self, *columns: str, public: bool = True) -> list[Task]:
        """Most pressing first. `public` leaves out private tasks, and masks links to private notes."""
        found = list(self._read(columns or COLUMNS))
        return sorted(self._public(found) if public else found, key=self._rank)

    def top(self, limit: int, public: bool = True) -> list[Task]:
        return self.tasks(*OPEN, public=public)[:limit]

    def find(self, name: str, *, public: bool = True) -> Task:
        """By its id, the start of that, or its whole title."""
        wanted, tasks = fold(" ".join(name.split()).lstrip("~")), self.tasks(public=public)
        named = [task for task in tasks if fold(task.title) == wanted]
        by_id = [task for task in tasks if len(wanted) >= SHORTEST_ID_PREFIX and task.id.startswith(wanted)]
        found = [task for task in named if task.state != DONE] or named or by_id
        if not found:
            raise NotFound(f"There is no task {name[:60]!r}. Give an id or a whole title from the list.")
        if found[1:]:
            raise UsageError(f"That fits several tasks. Give one of: {', '.join(task.id for task in found[:10])}.")
        return found[0]

    def move(self, name: str, column: str, *, public: bool = True) -> Task:
        """The note keeps its name and its bytes, so links to it still hold."""
        column = column_in(column)
        self.vault.require_writable()
        with self.vault.lock(f"queue-{self.queue.name}"):
            task = self.find(name, public=public)
            if task.state == column:
                return task
            source, folder = self.vault.root / task.path, self.queue.state_folder(task.state)
            # Its subfolder goes along, since that may be what makes it private.
            target = files.free_name(self.queue.state_folder(column) / source.relative_to(folder))
            stays_private = self.vault.in_private_folder(self.vault.relative(target))
            if self.vault.in_private_folder(task.path) and not stays_private:
                raise UsageError(f"That would take the task out of a private folder. Move {task.path} by hand.")
            files.move(source, target)
        events.announce(self.vault, "kanban", "task.moved", item=task.id, state=column)
        path = self.vault.relative(target)
        return next(each for each in self.tasks(column, public=public) if each.path == path)

    def _read(self, columns: tuple[str, ...]) -> Iterator[Task]:
        taken: set[str] = set()
        entries = self.queue.entries(*(COLUMNS if DONE in columns else OPEN))
        for entry in sorted(entries, key=lambda entry: (COLUMNS.index(entry.state), entry.file)):
            path = self.vault.relative(entry.file)
            # The queue's id for a plain note changes with each edit. This one goes by its name alone.
            id = id_for(fold(entry.file.name)) if entry.dropped else entry.id
            taken.add(id := id_for(path) if id in taken else id)
            try:
                if entry.state in columns and (item := self.queue.read(entry._replace(id=id))):
                    yield self._task(item)
            except OSError as error:
                unread = self._task(Item(id, entry.state, Note.from_text(path, "")))
                yield unread._replace(is_private=True, problem=explain(error))

    def _task(self, item: Item) -> Task:
        note = item.note
        problems = ["Its properties are not valid YAML. Correct them."] * bool(note.front.problem)

        def read(key: str, parse: Callable[[str], T]) -> T | None:
            try:
                return parse(note.get(key)) if note.get(key) else None
            except UsageError as error:
                problems.append(str(error))
                return None

        due, priority, minutes = read("due", day_in), read("priority", priority_in), read("minutes", minutes_in)
        is_private = note.marked_private or self.vault.in_private_folder(item.path)
        title, problem = " ".join(item.title.split()), " ".join(problems) or None
        return Task(item.id, title, item.state, due, priority or NORMAL, minutes, item.path, is_private, problem)

    def _public(self, tasks: list[Task]) -> list[Task]:
        from loom.index.index import Index
        from loom.privacy.gate import Gate

        if not (shown := [task for task in tasks if not task.is_private]):
            return []
        with Index(self.vault) as index:
            masked = Gate(index).masked
            return [
                task._replace(title=masked(task.title, task.path), problem=task.problem and "A property is unreadable.")
                for task in shown
            ]

    def _rank(self, task: Task) -> tuple[object, ...]:
        due = task.due or date.max
        pressing = due if due <= self.today + timedelta(days=1) else date.max
        return pressing, task.state != WORKING, PRIORITIES.index(task.priority), due, fold(task.title), task.id


def column_in(word: str) -> str:
    with suppress(KeyError):
        return {**{name: name for name in COLUMNS}, "doing": WORKING}[word.strip().lower()]
    raise UsageError(f"{word[:40]!r} is not a column. Use todo, working or done.")
