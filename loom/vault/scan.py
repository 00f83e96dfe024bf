"""List the files that Obsidian would show, without opening any."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from zlib import crc32

from loom.vault.names import SYNC_CONFLICT, fold
from loom.vault.vault import Vault

EXCLUDED = "it is under Obsidian's “Excluded files”"
CONFLICT_COPY = "it is a sync-conflict copy; merge it into the original, then delete it"
STAMP_RANGE = 2**63  # a wrong clock or an archive can date a file beyond what SQLite holds

Stamp = tuple[int, int, int]
"""Modification time, change time and size. While these stay the same, a file is taken to be unchanged."""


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
        """Two scans that found the same have the same one."""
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
