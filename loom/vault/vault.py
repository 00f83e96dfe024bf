"""Open one person's vault, and apply the guards that every writer passes."""

import errno
import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from loom.core.errors import Conflict, LoomError, NotFound, Refused, SettingError
from loom.core.redact import Redactor
from loom.core.settings import Settings, user_folder
from loom.vault import files, locks, vault_note
from loom.vault.layout import Layout, as_usual
from loom.vault.names import digest, fold, is_under
from loom.vault.obsidian import ObsidianSettings
from loom.vault.vault_note import FORMAT, HOME, HOME_ID, Facts, Machine, format_of

PRIVATE_WORDS = {
    "private",
    "privat",
    "privates",
    "privé",
    "prive",
    "privée",
    "privado",
    "privada",
    "privato",
    "prywatne",
}
# These say nothing of a folder's subject, as "equity" does in "Private equity".
FILLERS = {
    *("my", "and", "only", "personal", "folder", "vault", "area", "stuff", "things", "note", "notes", "file", "files"),
    *("docs", "documents", "journal", "diary", "thoughts", "attachments", "photos", "archive", "notizen"),
}


def local_now() -> datetime:
    return datetime.now().astimezone()


class Vault:
    def __init__(self, settings: Settings, now: Callable[[], datetime] = local_now) -> None:
        if not settings.vault:
            raise SettingError("No vault is set. Run `loom setup`, pass --vault PATH or set LOOM_VAULT.")
        self.root = Path(settings.vault).resolve()
        if not self.root.is_dir():
            raise SettingError(f"There is no vault folder at {self.root}. Check --vault or LOOM_VAULT.")
        self.settings, self.now = settings, now
        self.layout = Layout(self.root, settings)
        self.redact = Redactor(settings.secrets)
        key = digest(os.fsencode(self.root))
        self.cache_folder, self.state_folder = user_folder("cache") / key, user_folder("state") / key
        self.vectors_folder = self.cache_folder
        self._machine = Machine(settings.machine, self.state_folder)
        self.private_folders = [self._inside(folder) for folder in settings.private]
        self.was_upgraded = False  # by this process, from an older format
        self._upgrade_if_files_move()

    def _inside(self, folder: str) -> str:
        """A folder's path in the vault. Links are followed only to find the vault, since one in it may lead out."""
        folder = folder.replace("\\", "/")
        full = Path(os.path.normpath(self.root / folder))
        for ancestor in (*reversed(full.parents), full):
            if os.path.realpath(ancestor) == str(self.root):
                return full.relative_to(ancestor).as_posix()
        real = Path(os.path.realpath(full))
        return self.relative(real) if real.is_relative_to(self.root) else folder.strip("/") or "."

    def part(self, folder: str) -> "Vault":
        """One folder as a vault of its own, to search and not to write in. It shares this one's vectors."""
        given = {**self.settings.given, "vault": str(self.root / folder), "read_only": "1", "private": ""}
        part = Vault(Settings(given, self.settings.secrets), self.now)
        part.cache_folder, part.vectors_folder = self.cache_folder / part.cache_folder.name, self.vectors_folder
        return part

    def relative(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()

    def timestamp(self) -> str:
        return self.now().isoformat(timespec="seconds")

    def obsidian(self) -> ObsidianSettings:
        return ObsidianSettings(self.root)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        return locks.hold(self.state_folder / "locks" / name, wait=wait)

    def in_private_folder(self, path: str) -> bool:
        return has_private_folder(path) or bool(self.private_folders and self.named_private_folders_of(path))

    def named_private_folders_of(self, path: str) -> list[str]:
        """The folders of LOOM_PRIVATE that hold a path.

        One of Loom's counts under its usual name and any that it had to take.
        """
        named, usual = self.private_folders, as_usual(f"{path}/")
        return [each for each in named if each == "." or is_under(path, each) or usual.startswith(f"{each}/")]

    def missing_private_folders(self) -> list[str]:
        named = self.private_folders
        return [folder for folder in named if not (self.root / self.layout.existing_case(folder)).exists()]

    @property
    def machine(self) -> str:
        return self._machine.name

    @property
    def home(self) -> str:
        """The name of the machine that runs the workers. A vault that Loom has not written to is at home anywhere."""
        facts = self._facts()
        return self.machine if self._machine.is_home(facts) else facts[HOME]

    @property
    def is_home(self) -> bool:
        return self._machine.is_home(self._facts())

    def require_writable(self) -> None:
        """Refuse unless Loom may write here. The first write settles Loom's names, and makes this machine the home."""
        if self.settings.read_only:
            raise Refused("Loom is in read-only mode, so nothing was written. Run it again without --read-only.")
        if not self.root.is_dir():
            raise NotFound(f"The vault at {self.root} is gone. Mount or restore it, then try again.")
        if not os.access(self.root, os.W_OK):
            raise PermissionError(errno.EACCES, "Permission denied", str(self.root))
        if not format_of(self._facts()):
            self._start()
        facts = self._facts()
        version = format_of(facts)
        if not version:
            raise Refused(f"{self._vault_note} is not Loom's note. Rename it, or set LOOM_OPS_DIR to another folder.")
        if version > FORMAT:
            raise Refused(f"This vault has format {version}, and this Loom knows only {FORMAT}. Upgrade Loom.")
        if not self._machine.is_home(facts):
            return
        if version < FORMAT:
            self._bring_up_to_date()
        elif self._machine.should_renew(facts) or _differing(self.layout.naming().to_remember(), facts):
            with suppress(OSError, Conflict, Refused):  # the write can go on, and the next one tries again
                self._bring_up_to_date()

    def require_home(self) -> None:
        self.require_writable()
        if not self.is_home:
            this = "another of that name" if fold(self.home) == fold(self.machine) else self.machine
            raise Refused(
                f"This vault's home is {self.home}, and this machine is {this}. Do this there. To move home, "
                'stop Loom there, let sync finish (Obsidian Sync needs "Sync all other types"), and run '
                "`loom home --here`."
            )

    def move_home_here(self) -> None:
        self.require_writable()
        with self.lock("vault-note"):
            self._set_facts(self._machine.claim())
        self.require_writable()

    @property
    def _vault_note(self) -> Path:
        return self.root / self.layout["vault_note"]

    def _facts(self) -> Facts:
        return vault_note.facts_in(self._vault_note)

    def _start(self) -> None:
        from loom.vault.properties import compose  # slow to import, and a search writes nothing

        with self.lock("vault-note"), suppress(FileExistsError):
            naming = self.layout.look_again()
            facts = {"format": FORMAT, **self._machine.claim(), **naming.to_remember()}
            files.create(self.root / naming.ops / vault_note.NAME, compose(facts, vault_note.TEXT).encode())
            self._machine.keep(self._facts())

    def _bring_up_to_date(self) -> None:
        with self.lock("vault-note"):
            facts, changes = self._facts(), dict[str, object]()
            if format_of(facts) > FORMAT or not self._machine.is_home(facts):
                return
            if format_of(facts) < FORMAT:
                from loom.vault import upgrade  # only a vault of format 1 needs it

                upgrade.part_from_owner(self.layout, self.in_private_folder)
                changes["format"], self.was_upgraded = FORMAT, True
            if self._machine.should_renew(facts):
                changes |= self._machine.claim(facts.get(HOME_ID, ""))
            self._set_facts(changes | self.layout.look_again().to_remember())

    def _set_facts(self, changes: Mapping[str, object]) -> None:
        from loom.vault.note import Note

        file = self._vault_note
        before = note = Note(self.relative(file), files.read_note(file))
        for key, value in _differing(changes, self._facts()).items():
            note = note.with_property(key, value)
        files.write(file, note.data, before.data)
        self._machine.keep(self._facts())

    def _upgrade_if_files_move(self) -> None:
        """Upgrade on opening if files must move, since a caller may work out a path before its first write.

        That write reports a failure.
        """
        with suppress(LoomError, OSError):
            if not self.settings.read_only and self.layout.naming().format == 1 and self.is_home:
                from loom.vault import upgrade

                if upgrade.partings(self.layout):
                    self.require_writable()


def _differing(wanted: Mapping[str, object], facts: Facts) -> dict[str, object]:
    return {key: value for key, value in wanted.items() if facts.get(key, "") != str(value or "")}


def has_private_folder(path: str) -> bool:
    """Whether a folder on the way to a file is called private."""
    folder = path.rpartition("/")[0]
    return "pr" in folder.lower() and any(map(_is_private_name, folder.split("/")))


@lru_cache(maxsize=4096)
def _is_private_name(name: str) -> bool:
    """Whether a folder's name says private. Numbers, signs, emoji and letters that only sort it do not count."""
    words = {word for word in re.findall(r"[^\W\d_]+", fold(name)) if len(set(word)) > 1} - FILLERS
    return bool(words) and words <= PRIVATE_WORDS
