"""The settings of the task board and the day plan."""

from loom.settings.values import Field, Given, switch


class PlanningSettings(Given):
    kanban = Field(switch, "0", "Switch the task board on.")
    dayplan = Field(switch, "0", "Write a plan each morning.")
