"""Where to start reading a chat that the cursor does not know: one that is new, or whose cursor was lost."""

import time
from datetime import datetime

from loom.core.settings import Settings, user_folder
from loom.core.settings.sources import by_field, flatten, read_env_file, read_settings_json
from loom.features.chat.channels.channel import Start
from loom.vault.vault import Vault
from loom.work import transcripts

DAY_SECONDS = 86400
# Fewer than a repeat is recognised in, since the replies add a day's note and the time zone may have changed.
TRUSTED_DAYS = transcripts.RECENT_DAYS - 2


def start_of(vault: Vault, service: str, chat: str, *, is_lost: bool) -> Start:
    """Go back as far as the transcript can tell a repeat if the cursor is lost, or else to the chat's admission."""
    admitted = _admitted_at(vault.settings, service)
    turns = transcripts.said(vault, f"{service}:{chat}", TRUSTED_DAYS) if is_lost else []
    if not turns:
        return Start(admitted)
    at = _time_of(turns[0])
    if heard := [turn for turn in turns if turn.speaker != transcripts.LOOM]:
        at = max(at, _time_of(heard[-1]) - DAY_SECONDS)  # a turn has the time of its handling, which may be late
    return Start(min(at, admitted or at), is_resumed=True)


def _admitted_at(settings: Settings, service: str) -> float:
    """When the allow-lists were last saved, though at most a day ago. It is 0 if they come from the environment."""
    json_file, env_file = user_folder("config") / "settings.json", user_folder("config") / "env"
    lists = (f"{service}_allow", f"{service}_chats")
    for file, saved in (
        (json_file, flatten(read_settings_json(json_file))),
        (env_file, by_field(read_env_file(env_file))),
    ):
        if saved and all(saved.get(name, "") == settings.given.get(name, "") for name in lists):
            return min(max(file.stat().st_mtime, time.time() - DAY_SECONDS), time.time())
    return 0


def _time_of(turn: transcripts.Turn) -> float:
    return datetime.fromisoformat(turn.time).timestamp()
