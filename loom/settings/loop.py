"""The settings of the Loop."""

from loom.settings.values import Field, Given, count, switch


class LoopSettings(Given):
    loop = Field(switch, "0", "Watch your accounts, and make cards of what needs you.")
    loop_model = Field(str, "", "The model that classifies signals and prepares actions.")
    loop_max_cards = Field(count, "500", "Finished cards that are kept. Older ones go to the trash.")
