"""Ingest files from the shell: those that are named, or those in the drop folder."""

import signal
import sys
from collections.abc import Sequence
from itertools import count
from typing import Annotated, Any

from loom.bus.queue import FAILED
from loom.core import registry
from loom.core.errors import LoomError, UsageError, explain
from loom.core.feature import Hook
from loom.core.parameters import Arg
from loom.core.result import Result, dim, note_link
from loom.core.wording import plural
from loom.features.ingest.drop import Drop, cluster_to_build
from loom.features.ingest.places import cluster_folder
from loom.features.ingest.sources import Filed, ingest_paths
from loom.operation.terminal import Terminal
from loom.privacy.judge import Judge
from loom.work.worker import Worker


def ingest(
    terminal: Terminal,
    paths: Annotated[
        Sequence[str], Arg("Files, folders or web addresses. With none, what is in the drop folder.", shown_as="PATH")
    ] = (),
    *,
    cluster: Annotated[str, Arg("The folder of the wiki that they belong to.", flag="--into")] = "",
    watch: Annotated[bool, Arg("Keep running, and take files as they settle in the drop folder.")] = False,
    no_wiki: Annotated[bool, Arg("Only read the files, even with a model.")] = False,
) -> Result:
    """Keep files in the vault, and read their text."""
    if "" in paths or (watch and paths):
        raise UsageError("Give the paths of files or folders, or --watch alone for the drop folder.")
    cluster_folder(terminal.vault, cluster)
    terminal.vault.require_home()
    while watch:
        _Batch(terminal, cluster, no_wiki=no_wiki, is_logged=not sys.stdout.isatty()).watch()
    batch = _Batch(terminal, cluster, no_wiki=no_wiki)
    notices = batch.notices
    if paths:
        addresses = [each for each in paths if each.lower().startswith(("http://", "https://"))]
        batch.take_paths([each for each in paths if each not in addresses])
        for address in dict.fromkeys(addresses):
            batch.take_address(address)
    else:
        notices = batch.take_dropped()
    batch.sum_up()
    data = {"files": [filed._asdict() for filed in batch.results], "wikis": batch.build_wikis(), "notices": notices}
    if batch.results or notices:
        text = ""
    elif paths:
        text = "There is nothing to ingest there."
    else:
        drop = terminal.vault.root / terminal.vault.layout["drop"]
        text = f"There is nothing to ingest. Give a PATH, or put files in {drop}."
    return Result(data, text, failed=batch.has_failed)


class _Batch:
    """The files of one run. Each is told of as soon as it is stored, since the next may take minutes."""

    def __init__(self, terminal: Terminal, cluster: str, *, no_wiki: bool, is_logged: bool = False) -> None:
        self.terminal, self.vault, self.cluster = terminal, terminal.vault, cluster
        self.no_wiki, self.is_logged = no_wiki, is_logged
        self.results: list[Filed] = []
        self.notices: list[str] = []
        self.has_failed = False

    def take_paths(self, paths: Sequence[str]) -> None:
        def show(done: int, total: int) -> None:
            if done < total:
                self.terminal.progress(f"Reading file {done + 1:,} of {total:,}")

        members = count(1)
        ingest_paths(
            self.vault,
            paths,
            cluster=self.cluster,
            progress=show,
            on_filed=self.tell,
            on_member=lambda: self.terminal.progress(f"Read {next(members):,} of the files inside"),
            on_notice=self.notices.append,
        )

    def take_address(self, address: str) -> None:
        from loom.features.ingest.clips import clip  # it loads httpx

        self.terminal.progress(f"Fetching {address}")
        try:
            self.tell(clip(self.vault, address, cluster=self.cluster))
        except LoomError as error:
            shown = address.partition("?")[0].rpartition("@")[2]  # without a token or a password
            self.tell(Filed(None, None, self.vault.redact(f"{shown}: {explain(error)}"), False))

    def take_dropped(self) -> list[str]:
        """Take what has settled in the drop folder. Returns what there is to say of the rest."""
        dropped = Drop(self.vault, self.cluster, self.tell)
        worker = Worker(self.vault, [dropped.take_settled])
        worker.run_once()
        self.has_failed = self.has_failed or bool(worker.counts["drop", FAILED])
        for file in dropped.arriving:
            worker.notice(f"{self.vault.relative(file)} is still being written, so it waits.")
        for path, undo in dropped.returned.items():
            worker.notice(f"{path} came back by undo, so it stays. `loom undo {undo}` takes it again.")
        for notice in worker.notices:
            if all(notice != filed.problem for filed in self.results):
                self.terminal.warn(notice)
        return list(worker.notices)

    def watch(self) -> None:
        """Take files as they settle. Returns when the settings change, since a folder may have been made private."""
        from loom.work.watch_loop import work_while  # it loads watchdog

        terminal, vault = self.terminal, self.vault

        def build(worker: Worker) -> None:
            self.build_wikis()
            self.results.clear()

        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        folder = vault.root / vault.layout["drop"]
        folder.mkdir(parents=True, exist_ok=True)
        if sys.stderr.isatty():
            terminal.warn(f"watching {folder}. Ctrl-C stops it.")
        steps = [Drop(vault, self.cluster, self.tell).take_settled, build]
        worker = Worker(vault, steps, vault.settings.settle_seconds)
        work_while(worker, lambda: not terminal.reload_settings() and terminal.vault is vault, terminal.warn)

    def tell(self, filed: Filed) -> None:
        self.results.append(filed)
        self.has_failed = self.has_failed or not filed.source
        if not filed.note:
            self.terminal.warn(filed.problem or "")
        elif self.is_logged:  # a service's log is no place for names
            self.terminal.say(f"ingest: a file was stored{', but not fully read' if filed.problem else ''}")
        elif not self.terminal.as_json:
            state = "stored" if filed.problem else "read" if filed.is_new else "known"
            why = f"\n{'':8}{dim(filed.problem)}" if filed.problem else ""
            is_private = Judge(self.vault).place_or_mark(filed.note)
            private = dim(" (private, so only `loom search` finds it)") if is_private else ""
            self.terminal.say(f"{state:<8}{note_link(filed.note)}{private}{why}")

    def sum_up(self) -> None:
        if self.terminal.as_json:
            return
        partly_read = [filed for filed in self.results if filed.note and filed.problem]
        groups = {
            "read": [filed for filed in self.results if filed.is_new and not filed.problem],
            "known already": [filed for filed in self.results if not filed.is_new and not filed.problem],
            "stored but not fully read": partly_read,
            "left out": [filed for filed in self.results if not filed.note],
        }
        if len(self.results) > 1:
            parts = ", ".join(f"{len(files):,} {state}" for state, files in groups.items() if files)
            self.terminal.say(f"{plural(len(self.results), 'file')}: {parts}.")
        for notice in self.notices:
            self.terminal.say(notice)
        if partly_read:
            self.terminal.say(dim("Ingest a file again to give it another try."))

    def build_wikis(self) -> list[dict[str, Any]]:
        """Build each cluster that has new sources. The files are safe by now, so one failure stops no other."""
        if self.no_wiki:
            return []
        built = []
        for folder in dict.fromkeys(filter(None, (cluster_to_build(self.vault, filed) for filed in self.results))):
            try:
                for build in registry.hooked(Hook.SOURCES_STORED, self.vault.settings):
                    result = build(self.terminal, folder)
                    self.terminal.say(result.text())
                    built.append(result.json())
            except LoomError as error:
                self.has_failed = True
                self.terminal.warn(f"The files are stored, but the wiki for {folder} was not built. {explain(error)}")
        return built
