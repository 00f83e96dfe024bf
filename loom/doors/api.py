"""What `loom.open_vault` returns."""

import os
from typing import NamedTuple, Self

from loom.core.caller import Caller
from loom.core.settings import load_settings
from loom.features.ask.answer import Answer
from loom.features.ask.retrieve import retrieve
from loom.features.capture.save import Captured, capture
from loom.index.scores import Hit
from loom.privacy.gate import Gate
from loom.vault.scan import stop_watching
from loom.vault.vault import Vault
from loom.work.complaints import Complaints


class FiledComplaint(NamedTuple):
    id: str
    path: str


class OpenVault:
    def __init__(self, path: str | os.PathLike[str] | None, *, read_only: bool) -> None:
        folder = None if path is None else os.fspath(path)
        self._vault = Vault(load_settings(vault=folder, read_only="1" if read_only else None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of whatever is kept between calls."""
        stop_watching(self._vault)

    def search(self, query: str, limit: int = 10, *, private: bool = False) -> list[Hit]:
        """One hit for each note, best first. Private notes are left out unless `private` is set."""
        with Gate(self._vault, Caller.terminal() if private else Caller.remote_owner()) as gate:
            return [match.hit for match in gate.search(query, limit)]

    def retrieve(self, question: str) -> Answer:
        """An answer with checked citations, the closest passages, or a gap."""
        return retrieve(self._vault, question)

    def capture(self, text: str) -> Captured:
        """Save text, word for word, as a new note in the inbox."""
        return capture(self._vault, text)

    def complain(self, text: str, kind: str = "gap", target: str = "") -> FiledComplaint:
        """File a complaint for the builder, or raise the count on the open one that says the same."""
        item = Complaints(self._vault).file_for_owner(text, kind, target)
        return FiledComplaint(item.id, item.path)
