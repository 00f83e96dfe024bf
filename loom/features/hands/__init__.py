"""Add to a note, keep the owner's checkboxes, and set a property."""

from loom.core.feature import Adds, Feature, Hook, Op

FEATURE = Feature(
    __name__,
    "Add to a note, tick a task or set a property.",
    group="Ask and save",
    operations=[
        Op(
            "ops:add",
            cli="add",
            chat="/add",
            tool="add",
            everyday=True,
            http="POST /add",
            page_as_owner=True,
            sentence_with="to",
        ),
        Op(
            "ops:list_tasks",
            cli="todo",
            chat="/todo",
            tool="todo",
            everyday=True,
            http="GET /todo",
            read_only=True,
            for_skills=True,
            informs=True,
        ),
        Op(
            "ops:add_task",
            cli="todo --add",
            chat="/todo add",
            tool="todo_add",
            everyday=True,
            http="POST /todo",
            page_as_owner=True,
        ),
        Op(
            "ops:tick",
            cli="todo --done",
            chat="/done",
            tool="todo_done",
            everyday=True,
            http="POST /todo/done",
            page_as_owner=True,
        ),
        Op(
            "ops:move_task",
            cli="todo --move",
            tool="todo_move",
            everyday=True,
            http="POST /todo/move",
            page_as_owner=True,
        ),
        Op("ops:move_task_in_words", chat="/todo move"),
        Op(
            "ops:set_property",
            cli="set",
            chat="/set",
            tool="set_property",
            everyday=True,
            http="POST /set",
            page_as_owner=True,
        ),
    ],
    hooks=[Adds(Hook.DAY_PLAN, "day_plan:SOURCE")],
)
