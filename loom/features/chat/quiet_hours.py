"""Decide when an unprompted message may go out: outside the quiet hours, and within the day's cap."""

from datetime import timedelta

from loom.bus import events
from loom.features.chat import ChatSettings
from loom.vault.vault import Vault
from loom.when import DAY_MINUTES

SENT = "chat.sent"


def seconds_until_welcome(vault: Vault) -> float:
    now = vault.now()
    minute, (start, end) = now.hour * 60 + now.minute, ChatSettings.of(vault.settings).chat_quiet_hours
    length = DAY_MINUTES if end - start == DAY_MINUTES else (end - start) % DAY_MINUTES
    if (into := (minute - start) % DAY_MINUTES) < length:
        return (length - into) * 60 - now.second
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    today = {
        sent.get("message") for sent in events.newest_first(vault, since=midnight, type=SENT) if sent.get("unprompted")
    }
    return (
        (midnight + timedelta(days=1) - now).total_seconds()
        if len(today) >= ChatSettings.of(vault.settings).chat_daily_cap
        else 0
    )
