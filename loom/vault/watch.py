"""Learn from the operating system that files have changed."""

import os
import threading
from collections.abc import Callable
from typing import Self

from watchdog import events
from watchdog.observers import Observer

from loom.vault.vault import Vault

# Opening and reading fire events too, and a worker that heard those would wake itself for ever.
WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, vault: Vault, matters: Callable[[str], bool]) -> None:
        self._root, self._matters = f"{vault.root}/", matters
        self._changed = threading.Event()
        self._observer = Observer()
        self.problem: str | None = None

    def __enter__(self) -> Self:
        try:
            self._observer.schedule(self, self._root, recursive=True, event_filter=WRITES)
            self._observer.start()
        except OSError as error:
            self.problem = f"The vault cannot be watched ({error.strerror or error})"
        return self

    def __exit__(self, *_: object) -> None:
        if not self.problem:
            self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = (os.fsdecode(path).removeprefix(self._root) for path in (event.src_path, event.dest_path) if path)
        if event.is_directory or any(map(self._matters, paths)):
            self._changed.set()

    def wait(self, seconds: float) -> bool:
        """Return true at the first change since the last call, or false when the time is up."""
        if has_changed := self._changed.wait(seconds):
            self._changed.clear()
        return has_changed
