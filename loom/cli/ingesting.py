"""`loom ingest`."""

import signal
import sys
from typing import TYPE_CHECKING, Any

from loom.bus.queue import FAILED
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import LoomError, UsageError, explain
from loom.core.result import dim
from loom.core.wording import plural
from loom.features.ingest import drop
from loom.features.ingest.filing import Filed
from loom.features.ingest.ingest import ingest_paths
from loom.features.ingest.places import cluster_folder
from loom.privacy.gate import Gate
from loom.work.worker import Worker

if TYPE_CHECKING:
    from rich.status import Status

FAILURE = 1


def ingest(call: Call) -> int:
    call.add("paths", nargs="*", metavar="PATH", help="files or folders; with none, what is in the drop folder")
    call.add("--into", default="", metavar="CLUSTER", help="the folder of the wiki that they belong to")
    call.add("--watch", action="store_true", help="keep running, and take files as they settle in the drop folder")
    call.add("--no-wiki", action="store_true", help="only read the files, even with a model")
    args = call.parse()
    if "" in args.paths or (args.watch and args.paths):
        raise UsageError("Give the paths of files or folders, or --watch alone for the drop folder.")
    cluster_folder(call.vault, args.into)
    call.vault.require_home()
    while args.watch:
        _watch(call)
    run = _Run(call)
    notices = run.take_paths() if args.paths else run.take_dropped()
    wikis = run.build_wikis()
    files = [filed._asdict() for filed in run.results]
    call.report({"files": files, "wikis": wikis, "notices": notices}, "" if run.results or notices else run.nothing())
    return FAILURE if run.has_failed else 0


class _Run:
    def __init__(self, call: Call) -> None:
        self.call, self.vault = call, call.vault
        self.results: list[Filed] = []
        self.has_failed = False
        self._spinner: Status | None = None

    def take_paths(self) -> list[str]:
        args = self.call.args
        progress = self._show_progress if sys.stderr.isatty() else None
        try:
            ingest_paths(self.vault, args.paths, cluster=args.into, progress=progress, on_filed=self.tell)
        finally:
            self._clear_progress()
        self._sum_up()
        return []

    def take_dropped(self) -> list[str]:
        dropped = drop.Drop(self.vault, self.call.args.into, self.tell)
        worker = Worker(self.vault, [dropped.take_settled])
        worker.run_once()
        self.has_failed = self.has_failed or bool(worker.counts["drop", FAILED])
        for file in dropped.arriving:
            worker.notice(f"{self.vault.relative(file)} is still being written, so it waits.")
        for path, undo in dropped.returned.items():
            worker.notice(f"{path} came back by undo, so it stays. `loom undo {undo}` takes it again.")
        for notice in worker.notices:
            if all(notice != filed.problem for filed in self.results):
                self.call.warn(notice)
        self._sum_up()
        return list(worker.notices)

    def tell(self, filed: Filed) -> None:
        self._clear_progress()
        self.results.append(filed)
        self.has_failed = self.has_failed or not filed.source
        if not filed.note:
            self.call.warn(filed.problem or "")
        elif self.call.args.watch and not sys.stdout.isatty():  # a service's log is no place for names
            self.call.say("ingest: a file was stored" + ", but not fully read" * bool(filed.problem))
        elif not self.call.as_json:
            state = "stored" if filed.problem else "read" if filed.is_new else "known"
            why = f"\n{'':8}{dim(filed.problem)}" if filed.problem else ""
            with Gate(self.vault) as gate:
                private = "" if gate.shows(filed.note) else dim(" (private, so only `loom search` finds it)")
            self.call.say(f"{state:<8}{note_link(self.vault, filed.note)}{private}{why}")

    def build_wikis(self) -> list[dict[str, Any]]:
        """The files are safe whatever happens here, so a failure is told and the other clusters go on."""
        built = []
        folders = (drop.cluster_to_build(self.vault, filed) for filed in self.results if not self.call.args.no_wiki)
        for folder in dict.fromkeys(filter(None, folders)):
            from loom.cli.growing import build_wiki

            try:
                built.append(build_wiki(self.call, folder))
            except LoomError as error:
                self.has_failed = True
                self.call.warn(f"The files are stored, but the wiki for {folder} was not built. {explain(error)}")
        return built

    def nothing(self) -> str:
        if self.call.args.paths:
            return "There is nothing to ingest there."
        return (
            f"There is nothing to ingest. Give a PATH, or put files in {self.vault.root / self.vault.layout['drop']}."
        )

    def _show_progress(self, done: int, total: int) -> None:
        """From the first moment, since one recording can take minutes."""
        from rich.console import Console

        if done < total:
            self._spinner = Console(stderr=True).status(f"Reading file {done + 1:,} of {total:,}")
            self._spinner.start()

    def _clear_progress(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None

    def _sum_up(self) -> None:
        results = self.results
        counts = {
            "read": sum(filed.is_new and not filed.problem for filed in results),
            "known already": sum(not filed.is_new and not filed.problem for filed in results),
            "stored but not fully read": sum(bool(filed.note and filed.problem) for filed in results),
            "left out": sum(not filed.note for filed in results),
        }
        if len(results) > 1 and not self.call.as_json:
            parts = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
            self.call.say(f"{plural(len(results), 'file')}: {parts}.")
        if any(filed.note and filed.problem for filed in results) and not self.call.as_json:
            self.call.say(dim("Ingest a file again to give it another try."))


def _watch(call: Call) -> None:
    """Returns when the settings change, since a folder may have been made private."""
    from loom.work.resident import work_while

    run, vault = _Run(call), call.vault

    def build(worker: Worker) -> None:
        run.build_wikis()
        run.results.clear()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    folder = vault.root / vault.layout["drop"]
    folder.mkdir(parents=True, exist_ok=True)
    if sys.stderr.isatty():
        call.warn(f"watching {folder}. Ctrl-C stops it.")
    steps = [drop.Drop(vault, call.args.into, run.tell).take_settled, build]
    worker = Worker(vault, steps, vault.settings.settle_seconds)
    work_while(worker, lambda: not call.reload_settings() and call.vault is vault, call.warn)
