"""Add, list and move the tasks on the board."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from loom.bus.queue import DONE, WORKING
from loom.core.caller import Caller
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg, Day, Text, Words
from loom.core.result import Result, bold, code, command, dim
from loom.features.kanban.board import COLUMNS, NORMAL, OPEN, Board, BoardTask, column_in
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.private_folders import as_told
from loom.vault.vault import Vault
from loom.when import forms
from loom.work.todos import ID_LENGTH, Todo

Column = Literal["todo", "working", "done"] | str  # `column_in` knows other words for them
CODE_LENGTH = 5
PRIORITY = re.compile(r"(?<!\S)!(high|normal|low)\b", re.IGNORECASE)
DUE = re.compile(r"(.*[^\s,]),? (due|by(?! \d+ ?[mhdw]\b)) (.+?)\.?", re.IGNORECASE)  # not "extend it by 2w"


def add(
    request: Request,
    title: Annotated[str, Words()],
    *,
    due: Annotated[str, Day("A day, such as 2027-06-12, tomorrow or friday.")] = "",
    priority: Annotated[str, Arg("high, normal or low.")] = "normal",
    minutes: Annotated[int | str, Arg("How long it takes, such as 45 or 2h, if the owner said.")] = "",
    text: Annotated[str, Text("Details, for the body of its note.")] = "",
) -> Result:
    """Put a task on the board."""
    board, length = Board(request.vault, request.caller), str(minutes or "")
    task = board.add(title, due=due, priority=priority, minutes=length, text=text, id=request.id_for("task"))
    request.kept_in.append(task.path)
    if task.is_private and not request.caller.sees_private:
        if not request.caller.is_model:
            return Result(task.as_json(), "Added as a private task.")
        return Result(task._replace(path=as_told(request.vault, request.caller, task.path), is_private=False).as_json())
    request.caller.read.add(task.path)
    return Result(task.as_json(), lambda: f"Added {_line(board, board.find(task.id))}")


def add_in_words(request: Request, words: Annotated[str, Words(shown_as="TITLE")]) -> Result:
    """Add a task. It may end in “by Friday” or “!high”."""
    (title, _, text), due = words.partition("\n"), ""
    priority = "".join(PRIORITY.findall(title)[:1])
    title = " ".join(PRIORITY.sub("", title).split())
    if found := DUE.fullmatch(title):
        period = forms.maybe_period(found[3], request.said_at, lean="future")
        if period and (period.days == 1 or found[2].lower() == "due"):  # "by bike" and "by May" are part of the title
            title, due = found[1], period.last.isoformat()
    return add(request, title, due=due, priority=priority, text=text)


def list_tasks(
    request: Request,
    state: Annotated[Column | None, Arg("With none, those that are not done.", shown_as="COLUMN")] = None,
    *,
    all: Annotated[bool, Arg("All three columns.")] = False,
    limit: Annotated[int | None, Arg("How many.", least=1, most_for_tools=200)] = None,
) -> Result:
    """List the tasks, most pressing first."""
    board = Board(request.vault, request.caller)
    columns = COLUMNS if all else OPEN
    every = board.tasks(column_in(state)) if state else board.tasks(*columns)
    tasks = every[: limit or request.most_listed]
    request.caller.read.update(task.path for task in tasks)
    lines = []
    for column in COLUMNS:
        if listed := [f"  {_line(board, task)}" for task in tasks if task.state == column]:
            lines += [bold(f"{column} ({[task.state for task in every].count(column)})"), *listed]
    if left_out := len(every) - len(tasks):
        lines.append(f"… and {left_out} more.")
    return Result(
        {"tasks": [task.as_json() for task in tasks], "total": len(every)},
        lines or f"There is no task here. Add one with {command('kanban add', 'TITLE', chat='/task')}.",
    )


def move(
    request: Request,
    id: Annotated[str, Words("The task's id, the start of that, or its whole title.", shown_as="TASK")],
    state: Annotated[Column, Arg("todo, working or done.", shown_as="COLUMN")],
) -> Result:
    """Move a task to todo, working or done."""
    board = Board(request.vault, request.caller)
    task = board.move(request.settled("task", lambda: board.find(id).id), state)
    request.caller.read.add(task.path)
    return Result(task.as_json(), f"In {task.state}: {task.title}")


def open_cards(notes: Gate) -> Iterator[Todo]:
    board = Board(notes.vault, notes.caller)
    for task in board.tasks(*OPEN):
        status, priority = "/" if task.state == WORKING else " ", None if task.priority == NORMAL else task.priority
        card = Todo(task.id[:ID_LENGTH], task.path, 1, task.title, status, task.due, priority=priority)
        yield card._replace(path_when_done=partial(board.path_in, task, DONE))


def check(vault: Vault) -> Iterator[Finding]:
    tasks = Board(vault, Caller.terminal()).tasks(*OPEN)
    yield Finding(OK, f"Open tasks in {vault.layout['tasks']}: {len(tasks)}.")
    if unread := [task for task in tasks if task.problem]:
        yield Finding(WARN, f"Tasks with a property that cannot be read: {len(unread)}. `loom kanban list` says which.")


def _line(board: Board, task: BoardTask) -> str:
    line = f"{dim(code(task.id, CODE_LENGTH))}: {task.title}"
    if facts := task.facts(board.today):
        line += dim(f" ({facts})")
    return f"{line}  ! {task.problem}" if task.problem else line
