"""Where Loom keeps things in a vault. Paths are relative to the vault, and nothing is made until it is needed."""

from pathlib import Path

from loom.core.settings import Settings
from loom.vault import vault_note
from loom.vault.files import names_in
from loom.vault.names import fold, is_under
from loom.vault.naming import UNDER_OPS as UNDER_OPS
from loom.vault.naming import USUAL, Naming

TRASH = ".trash"
FILES_IN_OPS = {"vault_note": vault_note.NAME, "logbook": "Logbook.md"}
BOOKKEEPING = ("builder_inbox", "vault_note", "event_log", *UNDER_OPS)
SETTINGS = {name: f"{name}_dir" for name in USUAL} | {"home_note": "home_note", "event_log": "events_file"}


class Layout:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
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
        self._naming = Naming(self._root, self.existing_case(self.given["ops"]) if "ops" in self.given else "")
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
        if (self._root / path).exists():
            return path
        found = self._root
        for part in path.split("/"):
            if not (found / part).exists():
                part = next((name for name in sorted(names_in(found)) if fold(name) == fold(part)), part)
            found /= part
        return found.relative_to(self._root).as_posix()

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
