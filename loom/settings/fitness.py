"""The settings of fitness."""

from loom.settings.values import Field, Given, switch


class FitnessSettings(Given):
    fitness = Field(switch, "0", "Switch fitness on.")
