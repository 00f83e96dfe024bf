"""List the files that Obsidian would show, without opening any, and reuse the list while nothing changes."""

import os
import stat
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from zlib import crc32

from loom.vault.names import SYNC_CONFLICT, fold
from loom.vault.vault import Vault

EXCLUDED = "it is under Obsidian's “Excluded files”"
CONFLICT_COPY = "it is a sync-conflict copy; merge it into the original, then delete it"
STAMP_RANGE = 2**63  # a wrong clock or an archive can date a file beyond what SQLite holds

Stamp = tuple[int, int, int]
"""Modification time, change time and size. While these stay the same, a file is taken to be unchanged."""

TRUSTED_SECONDS = 10  # a network drive changes without any event
MOST_VAULTS = 4
# A file system with coarse times can give a second edit the same stamp as the first.
STAMP_TRUSTED_AFTER_NS = 2_000_000_000

_lock = threading.Lock()


def settled_stamp(file: str) -> object:
    """Give a value that is the same only while a file is, or a folder's list of names. None if it is not there."""
    try:
        facts = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError:
        return object()
    if stat.S_ISLNK(facts.st_mode) or time.time_ns() - facts.st_ctime_ns <= STAMP_TRUSTED_AFTER_NS:
        return object()
    return facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size


class Scan:
    def __init__(self, vault: Vault, before_listing: Callable[[str, str], None] = lambda folder, prefix: None) -> None:
        self._before_listing = before_listing
        self.files: dict[str, Stamp] = {}
        self.unsearched: dict[str, str] = {}  # files that links resolve to but search passes over, and why
        self.problems: dict[str, str] = {}
        self._layout = vault.layout
        self._layout.naming()  # the owner may have made a folder since the last scan
        self._bookkeeping = self._layout.bookkeeping()
        self._roots = [f"{vault.root}/"]
        self._walk(self._roots[0], "")
        obsidian = vault.obsidian()
        if obsidian.app.get("userIgnoreFilters"):
            self.unsearched.update((path, EXCLUDED) for path in self.files if obsidian.excludes(path))
        self.problems.update(obsidian.problems)
        for folder in vault.missing_private_folders():
            self.problems[folder] = "LOOM_PRIVATE names it, but the vault has no such folder; check the spelling"

    @cached_property
    def fingerprint(self) -> int:
        """A number that is the same for two scans that found the same files with the same stamps."""
        names = "\0".join([*self.files, *self.unsearched]).encode()
        return hash((crc32(names), len(self.unsearched), *self.files.values()))

    def _walk(self, folder: str, prefix: str) -> None:
        self._before_listing(folder, prefix)
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)  # a `stat` relative to it looks up one name
            try:
                with os.scandir(descriptor) as entries:
                    self._take_all(entries, folder, prefix)
            finally:
                os.close(descriptor)
        except OSError as error:
            if not prefix:
                raise
            self.problems[prefix[:-1]] = f"the folder cannot be read ({error.strerror})"

    def _take_all(self, entries: Iterator[os.DirEntry[str]], folder: str, prefix: str) -> None:
        has_bookkeeping = any(path.startswith(fold(prefix)) for path in self._bookkeeping)
        for entry in entries:
            name = entry.name
            path = prefix + name
            if name[0] == "." or not (name.isascii() or name.isprintable() or _is_unicode(name)):
                self._note_hidden(prefix, name)
            elif not (has_bookkeeping and fold(path) in self._bookkeeping and self._layout.is_bookkeeping(path)):
                try:
                    self._take(entry, folder, path)
                except FileNotFoundError:
                    continue  # deleted since it was listed
                except OSError as error:
                    self.problems[path] = f"it cannot be read ({error.strerror})"

    def _take(self, entry: os.DirEntry[str], folder: str, path: str) -> None:
        if entry.is_file(follow_symlinks=False):
            facts = entry.stat()
            self.files[path] = (facts.st_mtime_ns % STAMP_RANGE, facts.st_ctime_ns, facts.st_size)
            if ("(" in path or ".sync-" in path) and SYNC_CONFLICT.search(path):
                self.unsearched[path] = self.problems[path] = CONFLICT_COPY
        elif entry.is_dir(follow_symlinks=False):
            self._walk(f"{folder}{entry.name}/", f"{path}/")
        elif entry.is_dir():
            # Like Obsidian, follow a linked folder unless it overlaps one that is walked already.
            target = f"{os.path.realpath(folder + entry.name).rstrip('/')}/"
            if not any(target.startswith(root) or root.startswith(target) for root in self._roots):
                self._roots.append(target)
                self._walk(f"{folder}{entry.name}/", f"{path}/")
        else:
            self.problems[path] = "it is a symbolic link or a special file, which Obsidian does not open either"

    def _note_hidden(self, prefix: str, name: str) -> None:
        if name[0] != ".":
            shown = os.fsencode(prefix + name).decode(errors="backslashreplace")
            self.problems[shown] = "its name is not valid UTF-8; rename it"
        elif name.endswith(".md.icloud"):
            self.problems[prefix + name[1:-7]] = "iCloud has removed the local copy; download it"


def _is_unicode(name: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in name)


class Witness:
    """Keeps a scan for as long as Linux reports no write.

    Linux queues an event before the write returns, so an empty queue proves that nothing was written.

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


def current_scan(vault: Vault) -> Scan:
    """Scan the vault, or reuse a scan that still holds.

    Watching starts at the second call, which most processes never make.
    """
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
