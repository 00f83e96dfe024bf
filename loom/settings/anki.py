"""The settings of Anki."""

from loom.settings.values import Field, Given, switch


class AnkiSettings(Given):
    anki = Field(switch, "0", "Switch Anki cards on.")
