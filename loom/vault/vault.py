"""One person's vault, with the guards that every writer passes."""

import errno
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path

from loom.errors import NotFound, Refused, SettingError
from loom.redact import Redactor
from loom.settings import Settings, user_folder
from loom.vault import files, locks
from loom.vault.layout import Layout
from loom.vault.names import digest, fold, is_note, is_under
from loom.vault.obsidian import ObsidianSettings
from loom.vault.private_folders import has_private_folder

FORMAT = 1
VAULT_NOTE_TEXT = """\
Loom keeps this note. `format` is the version of the layout of Loom's own notes, and `home` is the one machine that \
runs the workers. To move home, stop Loom there, let sync finish, and run `loom home --here` on the new machine.
"""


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
        self.machine = settings.machine or os.uname().nodename.partition(".")[0]
        key = digest(os.fsencode(self.root))
        self.cache_folder, self.state_folder = user_folder("cache") / key, user_folder("state") / key
        self.vectors_folder = self.cache_folder
        self.private_folders = [self._inside(folder) for folder in settings.private]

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
        return [folder for folder in self.private_folders if folder == "." or is_under(path, folder)]

    def missing_private_folders(self) -> list[str]:
        named = self.private_folders
        return [folder for folder in named if not (self.root / self.layout.existing_case(folder)).exists()]

    def is_private(self, path: str) -> bool:
        """Judged from the file as it is now, so that what was derived from it follows when it is made private."""
        from loom.vault.note import Note

        if self.in_private_folder(path):
            return True
        try:
            return is_note(path) and Note(path, files.read_start(self.root / path)).marked_private
        except OSError:
            return True  # a note that cannot be read may well be private

    @property
    def home(self) -> str:
        """The name of the machine that runs the workers. A vault that Loom has not written to is at home anywhere."""
        return self._facts().get("home", self.machine)

    @property
    def is_home(self) -> bool:
        return fold(self.home) == fold(self.machine)

    def require_writable(self) -> None:
        """Every write starts here. The first one makes this machine the home."""
        if self.settings.read_only:
            raise Refused("Loom is in read-only mode, so nothing was written. Run it again without --read-only.")
        if not self.root.is_dir():
            raise NotFound(f"The vault at {self.root} is gone. Mount or restore it, then try again.")
        if not os.access(self.root, os.W_OK):
            raise PermissionError(errno.EACCES, "Permission denied", str(self.root))
        if not self._facts():
            with suppress(FileExistsError):
                files.create(self._vault_note, self._vault_note_text())
        version = self._facts().get("format", "")
        if not version.isdecimal():
            raise Refused(f"{self._vault_note} is not Loom's note. Rename it, or set LOOM_OPS_DIR to another folder.")
        if int(version) > FORMAT:
            raise Refused(f"This vault has format {version}, and this Loom knows only {FORMAT}. Upgrade Loom.")

    def require_home(self) -> None:
        self.require_writable()
        if not self.is_home:
            raise Refused(
                f"This vault's home is {self.home}, and this machine is {self.machine}. Do this there. To move home, "
                "stop Loom there, let sync finish, and run `loom home --here`."
            )

    def move_home_here(self) -> None:
        from loom.vault.note import Note

        self.require_writable()
        note = Note(self.layout["vault_note"], files.read_note(self._vault_note))
        files.write(self._vault_note, note.with_property("home", self.machine).data, note.data)

    @property
    def _vault_note(self) -> Path:
        return self.root / self.layout["vault_note"]

    def _vault_note_text(self) -> bytes:
        from loom.vault.properties import compose

        return compose({"format": FORMAT, "home": self.machine}, VAULT_NOTE_TEXT).encode()

    def _facts(self) -> dict[str, str]:
        # Read before every write and every event, so it stays clear of the YAML parser.
        text = (files.read(self._vault_note) or b"").decode(errors="replace")
        return dict(re.findall(r"""^(format|home):[ \t]*["']?(.+?)["']?[ \t\r]*$""", text, re.MULTILINE))
