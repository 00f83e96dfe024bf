"""The settings of the day plan."""

from contextlib import suppress

from loom.core.settings.values import Field, Given, count, switch, within_a_day


def time_of_day(value: str) -> int | None:
    if value.lower() in ("none", "off"):
        return None
    with suppress(ValueError):
        return within_a_day(f"{value}-24:00")[0]
    raise ValueError("use a time such as 16:00, or none")


class PlanningSettings(Given):
    dayplan = Field(switch, "0", "Write a plan each morning.")
    dayplan_hours = Field(within_a_day, "08:00-20:00", "The hours that the day plan may fill.")
    dayplan_tasks = Field(count, "5", "How many of the most pressing tasks the day plan takes.")
    dayplan_check_in = Field(time_of_day, "16:00", "When Loom checks back in after `loom loop plan`, or none.")
