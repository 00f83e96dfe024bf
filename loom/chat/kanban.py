"""The task board in a chat."""

import re

from loom.chat.command import Command
from loom.chat.received import Received, Reply
from loom.core.errors import UsageError
from loom.life.kanban.board import OPEN, Board, Task
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.when import forms

MOST_LISTED, CODE_LENGTH = 15, 5
PRIORITY = re.compile(r"(?<!\S)!(high|normal|low)\b", re.IGNORECASE)
DUE = re.compile(r"(.*[^\s,]),? (due|by(?! \d+ ?[mhdw]\b)) (.+?)\.?", re.IGNORECASE)  # not "extend it by 2w"


def _add(message: Received, words: str) -> Reply:
    board, (title, _, text), due = Board(message.vault, message.caller), words.partition("\n"), ""
    priority = "".join(PRIORITY.findall(title)[:1])
    title = " ".join(PRIORITY.sub("", title).split())
    if found := DUE.fullmatch(title):
        period = forms.maybe_period(found[3], message.vault.now(), lean="future")
        if period and (period.days == 1 or found[2].lower() == "due"):  # "by bike" and "by May" are part of the title
            title, due = found[1], period.last.isoformat()
    task = board.add(title, due=due, priority=priority, text=text, id=id_for("task", message.id))
    message.kept_in.append(task.path)
    if task.is_private:
        return Reply("Added as a private task.")
    return Reply(f"Added {_line(board, board.find(task.id))}", [task.path])


def _list(message: Received, words: str) -> Reply:
    board = Board(message.vault, message.caller)
    tasks = board.tasks(*OPEN)
    lines = [_line(board, task) for task in tasks[:MOST_LISTED]]
    lines += [f"… and {len(tasks) - MOST_LISTED} more."] * (len(tasks) > MOST_LISTED)
    return Reply("\n".join(lines) or "No task is open.", [task.path for task in tasks[:MOST_LISTED]])


def _move(message: Received, words: str) -> Reply:
    *name, column = words.split()
    if not name:
        raise UsageError("Send /move, the task's code, and todo, working or done. /tasks lists the codes.")
    board = Board(message.vault, message.caller)
    task = board.move(message.settled("task", lambda: board.find(" ".join(name)).id), column)
    return Reply(f"In {task.state}: {literal(task.title)}", [task.path])


def _line(board: Board, task: Task) -> str:
    facts = ", ".join(filter(None, [task.state * (task.state != OPEN[0]), task.facts(board.today)]))
    return f"{task.id[:CODE_LENGTH]}: {literal(task.title)}" + f" ({facts})" * bool(facts)


COMMANDS: dict[str, Command] = {
    "task": Command(_add, "TITLE", "add a task; it may end in “by Friday” or “!high”", True, "kanban"),
    "tasks": Command(_list, "", "list the open tasks", True, "kanban"),
    "move": Command(_move, "CODE COLUMN", "move a task to todo, working or done", switch="kanban"),
}
