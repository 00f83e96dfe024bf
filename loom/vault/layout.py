"""Decide where Loom keeps each thing in a vault. Paths are relative to the vault, and nothing is written here."""

import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from loom.core.patterns import compiled_on_use
from loom.core.settings import Settings
from loom.vault import folder_owners, vault_note
from loom.vault.files import names_in
from loom.vault.names import fold, is_under
from loom.vault.obsidian import ObsidianSettings
from loom.vault.vault_note import Facts, format_of

AT_THE_TOP = {
    **{name: name for name in ("ops", "drop", "inbox", "wiki", "memory", "study", "life", "attachments")},
    "builder_inbox": "builder-inbox",
    "home_note": "Loom.md",
    "event_log": "events.jsonl",
}
UNDER_OPS = ("proposals", "queues", "tasks", "schedules", "chats", "events", "history", "skills", "signals")
USUAL = AT_THE_TOP | {name: name for name in UNDER_OPS}
OTHER_NAME = compiled_on_use(rf"(?<![^/])loom-({'|'.join(USUAL.values())})(?:-\d+)?(?=/)")
CANDIDATES_LOOKED_AT = 20
CLOCK_TICK_NS = 20_000_000  # two changes this close can give a folder the same time

TRASH = ".trash"
FILES_IN_OPS = {"vault_note": vault_note.NAME, "logbook": "Logbook.md"}
BOOKKEEPING = ("builder_inbox", "vault_note", "event_log", *UNDER_OPS)
SETTINGS = {name: f"{name}_dir" for name in USUAL} | {"home_note": "home_note", "event_log": "events_file"}


class Naming:
    """Loom's choice of names at one moment, from Vault.md and from what the vault holds."""

    def __init__(self, root: Path, ops: str = "") -> None:
        """Start a choice of names. `ops` is the folder that a setting names, if one does."""
        self._root = root
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._chosen: dict[str, str] = {}
        self._unreadable: list[str] = []  # the folders whose Vault.md cannot be read
        self._made_at = time.time_ns()
        self.ops = ops or self._ops_with_note() or self._ops_with_records() or self._first_free("ops")
        self.facts = self._facts_in(self.ops)
        self.format = format_of(self.facts)

    def is_current(self) -> bool:
        return all(
            _stamp(path) == stamp and not (stamp and abs(stamp[0] - self._made_at) < CLOCK_TICK_NS)
            for path, stamp in list(self._stamps.items())
        )

    def __getitem__(self, name: str) -> str:
        """Give the name that a place has within its parent, which is the vault or the ops folder."""
        if name not in self._chosen:
            self._chosen[name] = self.ops if name == "ops" else self._choose(name)
        return self._chosen[name]

    def to_remember(self) -> dict[str, str | None]:
        """The properties of Vault.md. A name that is the usual one has none."""
        return {
            _key(name): self[name] if self[name] != usual else None for name, usual in USUAL.items() if name != "ops"
        }

    def spellings(self, name: str, spelling: str) -> list[str]:
        """The entries beside that place which differ from `spelling` at most in case. An exact match comes first."""
        parent = self.ops if name in UNDER_OPS else ""
        if parent not in self._listings:
            listing: dict[str, list[str]] = {}
            for entry in names_in(Path(self._watch(parent))):
                listing.setdefault(fold(entry), []).append(entry)
            self._listings[parent] = listing
        return sorted(self._listings[parent].get(fold(spelling), ()), key=lambda entry: (entry != spelling, entry))

    def way_out(self, name: str) -> str:
        """The name for Loom's files in a folder that format 1 shared with the owner."""
        return next(filter(None, (self._taken_as(name, each) for each in _candidates(name) if each != USUAL[name])))

    def _watch(self, path: str) -> str:
        full = f"{self._root}/{path}"
        self._stamps.setdefault(full, _stamp(full))
        return full

    def _place(self, name: str, entry: str) -> Path:
        return self._root / self.ops / entry if name in UNDER_OPS else self._root / entry

    def _facts_in(self, folder: str) -> Facts:
        try:
            return vault_note.facts_in(Path(self._watch(f"{folder}/{vault_note.NAME}")))
        except OSError:  # a search goes on, and a write reads the note again and says what is wrong
            self._unreadable.append(folder)
            return {}

    def _present(self, name: str) -> list[str]:
        """The entries under any of the candidates. The owner may have removed one that was in the way."""
        candidates = islice(_candidates(name), CANDIDATES_LOOKED_AT)
        return [entry for each in candidates for entry in self.spellings(name, each)]

    def _ops_with_note(self) -> str:
        return next((entry for entry in self._present("ops") if format_of(self._facts_in(entry))), "")

    def _ops_with_records(self) -> str:
        used = [entry for entry in self._present("ops") if folder_owners.has_looms_records(self._root / entry)]
        return next(iter(used or [entry for entry in self._unreadable if entry.islower()]), "")

    @cached_property
    def _was_here(self) -> bool:
        return bool(self.format) or folder_owners.has_looms_records(self._root / self.ops)

    def _choose(self, name: str) -> str:
        if self.format < 2:
            return (self._was_here and self._used_before(name)) or self._first_free(name)
        remembered = self.facts.get(_key(name), "")
        wanted = remembered if remembered[:1] not in ("", ".") and "/" not in remembered else USUAL[name]
        found = next(iter(self.spellings(name, wanted)), None)
        if found is None or (found == wanted and name != "home_note"):
            return wanted
        # Under another case, it is either Loom's own that was renamed, or one that the owner has made since.
        return found if self._is_in_use(name, found) else self._first_free(name)

    def _used_before(self, name: str) -> str:
        """The name under which Loom's files are, in a vault whose Vault.md does not say."""
        present = self._present(name)
        # Format 1 knew only the usual names. Otherwise an unusual one shows that the usual one was the owner's.
        for entry in present if self.format else sorted(present, key=lambda entry: not entry.startswith("loom-")):
            if not self.format and entry.startswith("loom-") and name in ("drop", "attachments"):
                return entry
            if self._is_in_use(name, entry) or (entry == USUAL[name] and name in ("inbox", "attachments", "event_log")):
                return entry
        return ""

    def _is_in_use(self, name: str, entry: str) -> bool:
        place = self._place(name, entry)
        if name == "home_note":
            return folder_owners.starts_like(place, folder_owners.PAGE) or (
                entry == USUAL[name] and folder_owners.is_page(place)
            )
        if name == "event_log":
            return folder_owners.is_event_log(place)
        if name == "attachments":
            return fold(str(ObsidianSettings(self._root).app.get("attachmentFolderPath")).strip("/")) == fold(entry)
        return name != "drop" and folder_owners.is_in_use(name, place)

    def _first_free(self, name: str) -> str:
        return next(filter(None, (self._taken_as(name, each) for each in _candidates(name))))

    def _taken_as(self, name: str, candidate: str) -> str:
        """The candidate as the disk spells it, or nothing if it is the owner's."""
        entries = self.spellings(name, candidate)
        if not entries:
            return candidate
        entry = entries[0]
        if name == "attachments" and self._is_in_use(name, entry):
            return entry
        if entries == [candidate]:
            return entry if self._holds_only_expected(name, entry) else ""
        # An empty folder of the owner's will do only where Loom just adds notes, and not if they have just made it.
        if len(entries) > 1 or name in ("ops", "drop", *UNDER_OPS) or self.format >= 2:
            return ""
        return entry if folder_owners.is_empty(self._place(name, entry)) else ""

    def _holds_only_expected(self, name: str, entry: str) -> bool:
        place = self._place(name, entry)
        if name == "home_note":
            return folder_owners.is_page(place)
        if name == "event_log":
            return folder_owners.is_event_log(place)
        if name == "drop":
            return folder_owners.holds_only_dropped(self._root, entry)
        if name != "ops":
            return folder_owners.holds_only_expected(name, place)
        # Another process may have made Vault.md this very moment.
        return place.is_dir() and (
            all(_belongs_in_ops(place / each) for each in names_in(place)) or bool(format_of(self._facts_in(entry)))
        )


def could_be(name: str, path: str) -> bool:
    """Whether a path is in a top folder that Loom might take for that name, in this vault or a copy of it."""
    return bool(re.match(rf"({USUAL[name]}|loom-{USUAL[name]}(-\d+)?)/", fold(path)))


def as_usual(path: str) -> str:
    """The path that a file of Loom's would have, if the owner had no folder in its way."""
    return OTHER_NAME.sub(r"\1", path) if "loom-" in path else path


def _belongs_in_ops(place: Path) -> bool:
    if place.name in UNDER_OPS:
        return folder_owners.holds_only_expected(place.name, place)
    return place.name[0] == "." or place.name == "loop-types" or folder_owners.starts_like(place, folder_owners.PAGE)


def _candidates(name: str) -> Iterator[str]:
    """Yield the names to try in turn: `drop`, `loom-drop`, `loom-drop-2` and so on."""
    yield USUAL[name]
    stem, suffix = os.path.splitext("home.md" if name == "home_note" else USUAL[name])
    yield f"loom-{stem}{suffix}"
    yield from (f"loom-{stem}-{number}{suffix}" for number in count(2))


def _key(name: str) -> str:
    return name.replace("_", "-")


def _stamp(path: str) -> tuple[int, ...]:
    try:
        facts = os.stat(path)
    except OSError:
        return ()
    return facts.st_ctime_ns, facts.st_mtime_ns, facts.st_ino, facts.st_size


class Layout:
    """The path of each of Loom's places, by its name."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.given: dict[str, str] = {
            name: getattr(settings, field) for name, field in SETTINGS.items() if settings.given.get(field)
        }
        self._naming: Naming | None = None
        self._bookkeeping: tuple[Naming, dict[str, list[str]]] | None = None

    def __getitem__(self, name: str) -> str:
        return self._path(self.naming(), name)

    def naming(self) -> Naming:
        """The choice of names, made again if a folder has come or gone, or Vault.md has changed."""
        return self._naming if self._naming and self._naming.is_current() else self.look_again()

    def look_again(self) -> Naming:
        self._naming = Naming(self.root, self.existing_case(self.given["ops"]) if "ops" in self.given else "")
        return self._naming

    def _path(self, naming: Naming, name: str) -> str:
        if name in FILES_IN_OPS:
            return self.existing_case(f"{naming.ops}/{FILES_IN_OPS[name]}")
        if name in self.given:
            return self.existing_case(self.given[name])
        return f"{naming.ops}/{naming[name]}" if name in UNDER_OPS else naming[name]

    def unusual(self) -> dict[str, str]:
        """The paths that Loom uses because the owner has something under the usual name, by that name."""
        naming = self.naming()
        return {
            f"{naming.ops}/{usual}" if name in UNDER_OPS else usual: self._path(naming, name)
            for name, usual in USUAL.items()
            if name not in self.given and fold(naming[name]) != fold(usual)
        }

    def existing_case(self, path: str) -> str:
        """The path, with each part spelt like a file or folder that differs from it only in case."""
        if (self.root / path).exists():
            return path
        found = self.root
        for part in path.split("/"):
            if not (found / part).exists():
                part = next((name for name in sorted(names_in(found)) if fold(name) == fold(part)), part)
            found /= part
        return found.relative_to(self.root).as_posix()

    def holds(self, name: str, path: str) -> bool:
        """Whether a path is in that place. Case counts only where the owner has a folder beside it in another."""
        naming = self._naming or self.naming()
        return is_under(path, self._path(naming, name)) and not _starts_with_any(path, self._twins(naming, name))

    def _twins(self, naming: Naming, name: str) -> list[str]:
        """The owner's folders that differ only in case from that place, or from its parent, as Linux allows."""
        if name in self.given:
            return []
        if name in FILES_IN_OPS:
            return self._twins(naming, "ops")
        others = naming.spellings(name, naming[name])[1:]
        return (
            [*self._twins(naming, "ops"), *(f"{naming.ops}/{each}" for each in others)] if name in UNDER_OPS else others
        )

    def bookkeeping(self) -> dict[str, list[str]]:
        """The folded path of each place that search passes over, with its twins."""
        naming = self._naming or self.naming()  # asked for each file, so the disk is not looked at again
        if not self._bookkeeping or self._bookkeeping[0] is not naming:
            places = {fold(self._path(naming, name)): self._twins(naming, name) for name in BOOKKEEPING}
            self._bookkeeping = naming, places
        return self._bookkeeping[1]

    def is_bookkeeping(self, path: str) -> bool:
        folded = f"{fold(path)}/"
        return any(
            folded.startswith(f"{place}/") and not _starts_with_any(path, twins)
            for place, twins in self.bookkeeping().items()
        )


def _starts_with_any(path: str, folders: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
