"""Let a process that searches often skip the scan, for as long as the kernel says that no file has changed."""

import os
import sys
import threading
import time
from collections import OrderedDict
from contextlib import suppress

from loom.vault.scan import Scan
from loom.vault.vault import Vault

TRUSTED_SECONDS = 10  # a network drive changes without any event
MOST_VAULTS = 4


class Witness:
    """Linux queues an event before the write returns, so an empty queue proves that nothing was written.

    watchdog cannot give that proof: it hands events on later, from a thread.
    """

    def __init__(self, vault: Vault) -> None:
        from inotify_simple import INotify, flags

        self._vault, self._events = vault, INotify()
        self._writes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        self._writes |= flags.DELETE_SELF | flags.MOVE_SELF
        self._prefixes: dict[int, str] = {}
        self._scan: Scan | None = None
        self._trusted_until = 0.0

    def scan(self) -> Scan:
        changed = False
        while events := self._events.read(timeout=0):
            changed = changed or any(self._matters(event.wd, event.name) for event in events)
        if changed or not self._scan or time.monotonic() > self._trusted_until:
            self._scan, self._trusted_until = None, time.monotonic() + TRUSTED_SECONDS
            if (self._vault.root / ".obsidian").is_dir():
                self._watch(f"{self._vault.root}/.obsidian", ".obsidian/")
            self._scan = Scan(self._vault, before_listing=self._watch)
        return self._scan

    def close(self) -> None:
        self._events.close()

    def _watch(self, folder: str, prefix: str) -> None:
        try:
            self._prefixes[self._events.add_watch(folder, self._writes)] = prefix
        except OSError:  # the limit on watches is reached
            self._trusted_until = 0

    def _matters(self, watch: int, name: str) -> bool:
        path = self._prefixes.get(watch, "") + name
        return not name or not (path.startswith(".obsidian/workspace") or self._vault.layout.is_bookkeeping(path))


_witnesses: OrderedDict[tuple[object, ...], Witness | None] = OrderedDict()
_lock = threading.Lock()


def current_scan(vault: Vault) -> Scan:
    """The first call only scans, since most processes make no second one."""
    key = _key(vault)
    with _lock:
        if key in _witnesses and sys.platform == "linux" and not _witnesses[key]:
            with suppress(OSError):
                _witnesses[key] = Witness(vault)
        witness = _witnesses.setdefault(key, None)
        _witnesses.move_to_end(key)
        if len(_witnesses) > MOST_VAULTS and (oldest := _witnesses.popitem(last=False)[1]):
            oldest.close()
        return witness.scan() if witness else Scan(vault)


def expect_several_scans(vault: Vault) -> None:
    """Have the first scan watched too, so that a second one is free."""
    with _lock:
        _witnesses.setdefault(_key(vault), None)


def stop_watching(vault: Vault) -> None:
    with _lock:
        for key in [key for key in _witnesses if key[:2] == (os.getpid(), vault.root)]:
            if witness := _witnesses.pop(key):
                witness.close()


def _key(vault: Vault) -> tuple[object, ...]:
    # A forked child must not read its parent's events, and a folder that was swapped for another gives none.
    return os.getpid(), vault.root, vault.root.stat().st_ino, frozenset(vault.settings.given.items())
