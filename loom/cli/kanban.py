"""`loom kanban`."""

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call
from loom.cli.terminal import dim
from loom.core.caller import Caller
from loom.life.kanban.board import COLUMNS, OPEN, Board, Task, column_in


def add(call: Call) -> None:
    call.add("title", nargs="*", metavar="TITLE")
    call.add("--due", default="", metavar="DATE", help="such as 2027-06-12, tomorrow or friday")
    call.add("--priority", default="", help="high, normal or low")
    call.add("--minutes", default="", help="how long it takes, such as 45 or 2h")
    call.add("--text", default="", help="details, for the body of its note")
    args, board = call.parse(), _board(call)
    task = board.add(call.text(args.title), due=args.due, priority=args.priority, minutes=args.minutes, text=args.text)
    call.report(task.as_json(), f"Added {_line(board, task)}")


def listing(call: Call) -> None:
    call.add("column", nargs="?", metavar="COLUMN", help="todo, working or done; without it, the first two")
    call.add("--all", action="store_true", help="all three columns")
    args, board = call.parse(), _board(call)
    columns = [column_in(args.column)] if args.column else COLUMNS if args.all else OPEN
    tasks, lines = board.tasks(*columns), []
    for column in columns:
        listed = [f"  {_line(board, task)}" for task in tasks if task.state == column]
        lines += [f"{column} ({len(listed)})", *listed]
    empty = "There is no task here. Add one with `loom kanban add TITLE`."
    call.report({"tasks": [task.as_json() for task in tasks]}, "\n".join(lines) if tasks else empty)


def move(call: Call) -> None:
    call.add("task", nargs="+", metavar="TASK", help="its id, the start of that, or its title")
    call.add("column", metavar="COLUMN", help="todo, working or done")
    args = call.parse()
    task = _board(call).move(" ".join(args.task), args.column)
    call.report(task.as_json(), f"In {task.state}: {task.title}")


def _board(call: Call) -> Board:
    call.settings.require("kanban")
    return Board(call.vault, Caller.terminal())


def _line(board: Board, task: Task) -> str:
    facts = task.facts(board.today)
    return "  ".join(
        filter(None, [dim(task.id), task.title, facts and dim(facts), task.problem and f"! {task.problem}"])
    )


ACTIONS = {
    "add": Action(add, "Add a task."),
    "list": Action(listing, "List the tasks, most pressing first."),
    "move": Action(move, "Move a task to todo, working or done."),
}


def kanban(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="list")
