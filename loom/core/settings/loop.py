"""The settings of the Loop."""

import re

from loom.core.settings.values import Field, Given, count, one_of, switch

UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
SHORTEST_INTERVAL = 30


def interval(value: str) -> int:
    found = re.fullmatch(r"(\d{1,7}) ?(s|m|min|h|d|)", value.strip().lower())
    if not found or (seconds := int(found[1]) * UNITS[found[2]]) < SHORTEST_INTERVAL:
        raise ValueError(f"use {SHORTEST_INTERVAL} seconds or more, written as 600, 10m or 2h")
    return seconds


class LoopSettings(Given):
    loop = Field(switch, "0", "Watch your accounts, and make cards of what needs you.")
    loop_model = Field(str, "", "The model that classifies signals and prepares actions.")
    loop_max_cards = Field(count, "500", "Finished cards that are kept. Older ones go to the trash.")
    loop_max_signals = Field(count, "2000", "Triaged signals that are kept, each with what became of it.")
    loop_interval = Field(interval, "10m", "How often the Loop pulls from your accounts: seconds, or 10m, or 2h.")
    loop_tick_seconds = Field(count, "120", "Seconds that a tick waits for your accounts and the model.")
    loop_skip_noreply = Field(switch, "1", "Skip mail from no-reply senders.")
    loop_skip_labels = Field(switch, "1", "Skip Gmail's Promotions, Social, Forums, Updates and Spam.")
    loop_notify = Field(
        one_of("auto", "desktop", "chat", "none"),
        "auto",
        "Where new cards are announced. `auto`: in the home chat if there is one, or else on the desktop.",
    )
