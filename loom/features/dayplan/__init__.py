"""A plan for the day, laid out by code."""

from contextlib import suppress

from loom.core.feature import ALWAYS, Adds, Check, Every, Feature, Hook, Op, Task
from loom.core.settings.values import Field, Given, count, switch, within_a_day


def time_of_day(value: str) -> int | None:
    if value.lower() in ("none", "off"):
        return None
    with suppress(ValueError):
        return within_a_day(f"{value}-24:00")[0]
    raise ValueError("use a time such as 16:00, or none")


class DayplanSettings(Given):
    dayplan = Field(switch, "0", "Write a plan each morning.")
    dayplan_hours = Field(within_a_day, "08:00-20:00", "The hours that the day plan may fill.")
    dayplan_tasks = Field(count, "5", "How many of the most pressing tasks the day plan takes.")
    dayplan_check_in = Field(time_of_day, "16:00", "When Loom checks back in after `loom loop plan`, or none.")


FEATURE = Feature(
    __name__,
    "Lay out the day.",
    group="Life",
    switch="dayplan",
    needs=["capture", "ingest", "wiki"],
    settings=DayplanSettings,
    operations=[
        Op("ops:lay_out_day", cli="dayplan", tool="day_plan", for_skills=True, busy="Working"),
        Op("ops:lay_out_day_in_words", chat="/dayplan", in_plain_words=True),
        Op("ops:add_dump", cli="loop plan", group="The Loop", busy="Working"),
        Op("ops:add_dump_in_words", chat="/plan"),
        Op("ops:add_items", tool="plan_add", for_skills=True),
        Op("dump_model:submit_plan_items", tool="submit_plan_items"),
    ],
    tasks=[
        Task("dayplan-asked", "tasks:when_asked"),
        Task("dayplan-dump", "tasks:after_dump"),
        Task("dayplan-check-in", "dump:check_in", switch=ALWAYS),  # it removes its schedule in any case
    ],
    upkeep=[Every("daily 07:30", "dayplan", "tasks:in_the_morning", "Plan the day", has_work="tasks:every_day")],
    doctor=[Check("dayplan", "ops:check")],
    hooks=[Adds(Hook.CAPTION_COMMAND, "tasks:PLAN_CAPTION")],
    skills=["dayplan"],
)
