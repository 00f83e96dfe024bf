"""The settings of the calendar."""

from loom.settings.values import Field, Given, switch


class CalendarSettings(Given):
    calendar = Field(switch, "0", "Switch the calendar on.")
