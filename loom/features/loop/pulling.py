"""Pull from a platform on a thread that nobody has to wait for. Only the tick's own thread writes."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from loom.core.errors import Unavailable, explain
from loom.features.loop.cards.card import Card
from loom.features.loop.platforms import open_platform, platform_named
from loom.features.loop.platforms.platform import Json, Pulled, Signal
from loom.vault import files
from loom.vault.vault import Vault

LONGEST_REST_SECONDS = 3600


class Pull(threading.Thread):
    """A daemon, so that one which hangs does not keep the process alive either."""

    def __init__(self, vault: Vault, platform: str, cursor: Json, cards: Sequence[Card]) -> None:
        super().__init__(name=thread_name(vault, platform), daemon=True)
        self.platform, self._settings, self._cursor = platform, vault.settings, cursor
        self._cards = [card for card in cards if platform_named(card.signal.get("source", "")) == platform]
        self.pulled: Pulled | None = None
        self.settled: list[Card] = []
        self.problem, self.rest_seconds = "", 0.0

    def run(self) -> None:
        try:
            with open_platform(self.platform, self._settings) as platform:
                self.pulled = platform.pull(self._cursor)
                asked = [Signal(*map(card.signal.__getitem__, Signal._fields)) for card in self._cards]
                settled = platform.settled(asked) if asked else []
                self.settled = [card for card, signal in zip(self._cards, asked, strict=True) if signal in settled]
        except Exception as error:  # whatever is wrong with one connector, the others go on
            self.problem = explain(error)
            self.rest_seconds = min(error.retry_seconds, LONGEST_REST_SECONDS) if isinstance(error, Unavailable) else 0


def thread_name(vault: Vault, platform: str) -> str:
    return f"pull {platform} for {vault.root}"


def is_still_running(vault: Vault, platform: str) -> bool:
    return any(thread.name == thread_name(vault, platform) for thread in threading.enumerate())


def read_state(vault: Vault) -> Json:
    """When the last tick began, and each platform's cursor and problem. Losing it costs only time."""
    with suppress(ValueError, TypeError, LookupError):
        state = orjson.loads(files.read(_state_file(vault)) or b"")
        return {"ticked": float(state["ticked"]), "platforms": dict(state["platforms"])}
    return {"ticked": 0, "platforms": {}}


def save_state(vault: Vault, state: Json) -> None:
    file = _state_file(vault)
    files.private_folder(file.parent)
    files.write(file, orjson.dumps(state), files.read(file), 0o600)


def _state_file(vault: Vault) -> Path:
    return vault.state_folder / "loop.json"
