"""A task board of notes, whose folder is their state."""

from loom.core.feature import Adds, Check, Feature, Hook, Op
from loom.core.settings.values import Field, Given, switch


class KanbanSettings(Given):
    kanban = Field(switch, "0", "Switch the task board on.")


FEATURE = Feature(
    __name__,
    "Add, list or move tasks.",
    group="Life",
    switch="kanban",
    settings=KanbanSettings,
    operations=[
        Op("ops:add", cli="kanban add", tool="task_add", for_skills=True),
        Op("ops:add_in_words", chat="/task", in_plain_words=True),
        Op(
            "ops:list_tasks",
            cli=("kanban list", "kanban"),
            chat="/tasks",
            tool="task_list",
            read_only=True,
            for_skills=True,
            in_plain_words=True,
        ),
        Op("ops:move", cli="kanban move", chat="/move", tool="task_move", for_skills=True),
    ],
    doctor=[Check("kanban", "ops:check")],
    hooks=[Adds(Hook.DAY_PLAN, "day_plan:SOURCE"), Adds(Hook.TASK_CARDS, "ops:open_cards")],
)
