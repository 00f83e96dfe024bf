"""Keep Loom.md, the logbook and the views current, and act on the boxes that are ticked in Loom.md."""

from contextlib import suppress

from loom.bus.queue import FAILED, Entry
from loom.changes import record as records
from loom.changes.undo import undo
from loom.core.caller import Caller
from loom.core.errors import Conflict, LoomError, explain
from loom.features.overview.bases import base_paths, create_missing_bases
from loom.features.overview.home import home_content
from loom.features.overview.status import queues
from loom.features.overview.story import logbook_content
from loom.operation.request import VAULT
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.names import digest
from loom.vault.note import Note
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work import outbox, sweep
from loom.work.page import read_page, ticked_for_undo, typed_lines, write_page
from loom.work.schedules import Schedules
from loom.work.worker import Chore, Worker


def steps(vault: Vault) -> list[Chore]:
    return [Pages(vault).refresh]


class Pages:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._memo = vault.cache_folder / "pages-drawn"  # so that a single tick, too, need not judge them afresh
        self._shown = files.read(self._memo)
        self._problems: list[str] = []

    def refresh(self, worker: Worker) -> None:
        if (facts := self._facts()) != self._shown:
            self._problems = []
            with self.vault.lock("pages"), suppress(Conflict, FileExistsError):  # edited just now; next pass
                for write in (self._write_home, self._write_logbook, self._write_bases):
                    try:
                        write(worker)
                    except Conflict:
                        raise
                    except (LoomError, PermissionError) as error:
                        self._problems.append(explain(error))
                self._shown = facts
                with suppress(OSError):
                    files.private_folder(self._memo.parent)
                    self._memo.write_bytes(b"" if self._problems else facts)
        for problem in self._problems:
            worker.notice(problem)

    def _write_home(self, worker: Worker) -> None:
        path = self.vault.layout["home_note"]
        page = self._read(path, worker)
        for id in ticked_for_undo(page) if page else ():
            try:
                if not records.find(self.vault, id).note.get("undone"):
                    undo(self.vault, id)
            except LoomError as error:
                outbox.deliver(self.vault, VAULT, f"Change {id} was not undone. {error}", f"undo {id} {error}")
        with Gate(self.vault, Caller.remote_owner()) as gate:
            write_page(self.vault, path, page, home_content(gate))

    def _write_logbook(self, worker: Worker) -> None:
        path = self.vault.layout["logbook"]
        with Gate(self.vault, Caller.remote_owner()) as gate:
            write_page(self.vault, path, self._read(path, worker), logbook_content(gate))

    def _write_bases(self, worker: Worker) -> None:
        create_missing_bases(self.vault)

    def _read(self, path: str, worker: Worker) -> Note | None:
        page = read_page(self.vault, path)
        if page and typed_lines(page) and not worker.has_settled(Entry("", "", self.vault.root / path, 0, True)):
            raise Conflict(f"{path} is being typed in.")  # moving the line now would pull it from under the cursor
        return page

    def _facts(self) -> bytes:
        """All that the pages depend on, cheaply, so that an idle worker does not build them every few seconds."""
        vault = self.vault
        paths = [*(vault.layout[name] for name in ("event_log", "home_note", "logbook")), *base_paths(vault).values()]
        there = (vault.root / path for path in paths if (vault.root / path).exists())
        stamps = [(facts.st_mtime_ns, facts.st_size) for file in there if (facts := file.stat())]
        items = [queue.entries(*queue.open_states, FAILED) for queue in queues(vault).values()]
        privacy = sweep.last_state(vault), missing_folder_notice(vault)
        seen = stamps, items, Schedules(vault).entries(), privacy, sorted(vault.settings.given.items())
        return digest(ascii(seen).encode()).encode()
