"""Where Loom keeps things in a vault. Paths are relative to the vault, and nothing is made until it is needed."""

from pathlib import Path

from loom.settings import Settings
from loom.vault.files import names_in
from loom.vault.names import fold, is_under

TRASH = ".trash"
UNDER_OPS = ("proposals", "queues", "tasks", "schedules", "chats", "events", "history", "skills", "signals")


class Layout:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._wanted = {
            "inbox": settings.inbox_dir,
            "wiki": settings.wiki_dir,
            "memory": settings.memory_dir,
            "study": settings.study_dir,
            "life": settings.life_dir,
            "drop": settings.drop_dir,
            "attachments": settings.attachments_dir,
            "builder_inbox": settings.builder_inbox_dir,
            "ops": settings.ops_dir,
            "vault_note": f"{settings.ops_dir}/Vault.md",
            "home_note": settings.home_note,
            "logbook": f"{settings.ops_dir}/Logbook.md",
            "event_log": settings.events_file,
            **{name: getattr(settings, f"{name}_dir") or f"{settings.ops_dir}/{name}" for name in UNDER_OPS},
        }
        self.bookkeeping = {
            fold(self._wanted[name]) for name in ("builder_inbox", "vault_note", "event_log", *UNDER_OPS)
        }

    def __getitem__(self, name: str) -> str:
        return self.existing_case(self._wanted[name])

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

    def is_bookkeeping(self, path: str) -> bool:
        return any(is_under(path, folder) for folder in self.bookkeeping)
