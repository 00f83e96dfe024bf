"""Run the wiki skill on each source that is new. Each is one change, so a crash costs only those under way."""

import json
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import copy_context
from threading import Thread
from typing import NamedTuple

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Tool
from loom.core.errors import NotFound, RunFailed, UsageError
from loom.core.result import Json
from loom.features.ingest.places import cluster_folder
from loom.features.ingest.previews import has_credentials
from loom.features.ingest.sources import ingest_paths, unextracted
from loom.features.search.tools import FOR_READING, read
from loom.features.wiki import WikiSettings
from loom.features.wiki.clusters import Cluster, cluster_of, clusters_in, find_cluster, unbuilt
from loom.features.wiki.concept_notes import ClusterNotes
from loom.features.wiki.tools import write_wiki
from loom.operation.request import Progress
from loom.privacy.gate import Gate
from loom.vault.cache import has_looked, note_look
from loom.vault.links import wikilink
from loom.vault.names import id_for, is_under, stem
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault
from loom.work.conventions import conventions_of

MOST_CONCEPTS_SHOWN = 150
DUE = "due"


class Built(NamedTuple):
    cluster: str
    sources: list[str]
    notes: list[str]  # made or extended
    problems: dict[str, str]

    def as_text(self) -> str:
        if not self.sources and not self.problems:
            return f"{self.cluster} has no new source." + (" Its hub has a new overview." if self.notes else "")
        counts = f"{len(self.sources)} new in {self.cluster}, which gave or extended {len(self.notes)} files."
        return "\n".join([f"Sources: {counts}", *(f"{wikilink(path)}: {why}" for path, why in self.problems.items())])


def located(vault: Vault, name: str) -> tuple[Cluster, list[str]]:
    """Find the cluster that a folder's sources go to, and the folders that hold them."""
    typed = (vault.root / name.strip()).resolve()
    if not (name.strip() and typed.is_dir()):
        cluster = find_cluster(clusters_in(vault), name)
        return cluster, [f"{cluster.folder}/raw"]
    folder = vault.relative(typed) if typed.is_relative_to(vault.root) else "."
    if known := cluster_of(vault, folder):
        return known, [f"{known.folder}/raw"]
    if "/." in f"/{folder}" or folder == vault.layout["wiki"] or vault.layout.is_bookkeeping(folder):
        raise UsageError(f"{name} is not one topic's folder in the vault. For other files, use `loom ingest`.")
    cluster = Cluster(cluster_folder(vault, typed.name))
    return cluster, [f"{cluster.folder}/raw", folder]


def build(vault: Vault, folder: str, progress: Progress = lambda line: None) -> Built:
    require_private_folders(vault)
    cluster, folders = located(vault, folder)
    with Session(vault, "wiki").notes() as notes:
        loose = [
            path for path in unextracted(notes) if any(is_under(path, each) for each in (cluster.folder, *folders))
        ]
    if loose := [path for path in loose if not has_credentials(vault, path)]:
        ingest_paths(vault, [vault.root / path for path in loose], cluster=cluster.folder)
    with Session(vault, "wiki").notes() as notes:
        waiting = unbuilt(notes, *folders)
    built, memo = Built(cluster.folder, [], [], {}), f"overview-{id_for(cluster.folder)}"
    # Runs that work side by side do not see each other's concepts, so one more writes the overview after them.
    was_due = has_looked(vault, memo, DUE)
    comes_after = was_due or len(waiting) > 1
    if waiting or was_due:
        vault.require_home()
        budget.allowance(vault)
    if comes_after:
        note_look(vault, memo, DUE)  # for the next build, should this one be cut off
    _build_all(vault, cluster, waiting, built, progress, with_overview=not comes_after)
    if comes_after:
        try:
            written = _write_overview(vault, cluster, progress) if was_due or built.sources else []
        except RunFailed as error:
            built.problems[cluster.hub] = f"It has no new overview. {error}"
        else:
            built.notes.extend(path for path in written if path not in built.notes)
            note_look(vault, memo, "")
    return built


def _build_all(
    vault: Vault, cluster: Cluster, waiting: list[str], built: Built, progress: Progress, *, with_overview: bool
) -> None:
    total = len(waiting)
    running: dict[Future[list[str]], Session] = {}
    try:
        while waiting or running:
            # One at a time as places come free, so that an error or Ctrl-C leaves none queued behind it.
            while waiting and len(running) < WikiSettings.of(vault.settings).wiki_parallel:
                progress(f"Reading {stem(waiting[0])} ({total - len(waiting) + 1} of {total})")
                session = Session(vault, "wiki", subject=waiting.pop(0), folders=[cluster.folder])
                running[_started(session, cluster, with_overview)] = session
            for run in wait(running, return_when=FIRST_COMPLETED).done:
                _count(built, running.pop(run).subject, run)
    except Exception:
        wait(running)  # those under way are paid for
        raise
    finally:
        _abandon(vault, list(running.values()))


def _started(session: Session, cluster: Cluster, with_overview: bool) -> Future[list[str]]:
    """Start a run in a thread. A pool's threads would keep the process alive after Ctrl-C."""
    run: Future[list[str]] = Future()

    def work() -> None:
        try:
            run.set_result(_build_one(session, cluster, with_overview))
        except BaseException as error:
            run.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()  # the context tells of a stop
    return run


def _abandon(vault: Vault, sessions: list[Session]) -> None:
    """Stop runs at their next tool call, by giving them an outcome. The lock lets one that is writing finish."""
    if sessions:
        with vault.lock("wiki"):
            for session in sessions:
                session.outcome = []


def _count(built: Built, source: str, run: Future[list[str]]) -> None:
    try:
        written = run.result()
    except RunFailed as error:
        built.problems[source] = str(error)
    else:
        if written:
            built.sources.append(source)
        built.notes.extend(path for path in written if path not in built.notes)


def _build_one(session: Session, cluster: Cluster, with_overview: bool) -> list[str]:
    source = session.subject
    try:
        page = Tool.of(read).call(session, {"path": source})
    except NotFound:
        return []  # moved or made private since it was listed
    with session.notes() as notes:
        similar = notes.search(f"{stem(source)} {page['text'][:1500]}".replace('"', " ").replace("[", " "), 8)
        brief = _brief(notes, cluster)
        brief["similar_notes"] = [match.hit.path for match in similar if match.hit.path != source]
        with_overview = with_overview and ClusterNotes(notes, cluster).shows_hub()
    if with_overview:
        brief["hub"] = _hub_page(session, cluster)
    _run(session, {**brief, "source": page})
    if not isinstance(session.outcome, list):
        raise RunFailed("The model handed in nothing that its quotes bear out. `loom wiki` tries it again.")
    return session.outcome


def _write_overview(vault: Vault, cluster: Cluster, progress: Progress) -> list[str]:
    session = Session(vault, "wiki", subject=cluster.hub, folders=[cluster.folder])
    with session.notes() as notes:
        brief, shows_hub = _brief(notes, cluster), ClusterNotes(notes, cluster).shows_hub()
    if shows_hub and len(brief["concepts_so_far"]) > 1 and (page := _hub_page(session, cluster))["text"]:
        progress("Writing the overview")
        _run(session, {**brief, "hub": page})
    return session.outcome if isinstance(session.outcome, list) else []


def _brief(notes: Gate, cluster: Cluster) -> Json:
    concepts = [path for path in notes.index.notes() if is_under(path, f"{cluster.folder}/concepts")]
    return {
        "cluster": cluster.name,
        "concepts_so_far": [stem(path) for path in concepts[:MOST_CONCEPTS_SHOWN] if notes.shows(path)],
        "conventions": conventions_of(notes),
    }


def _hub_page(session: Session, cluster: Cluster) -> Json:
    try:
        return Tool.of(read).call(session, {"path": cluster.hub})
    except NotFound:
        return {"path": cluster.hub, "text": ""}


def _run(session: Session, brief: Json) -> None:
    from loom.agent import runner

    skill = shipped_skill("wiki")
    skill = skill._replace(tools=tuple(name for name in skill.tools if name != "wiki_sources"))
    prompt = json.dumps(brief, ensure_ascii=False)
    runner.run(session, skill, [*FOR_READING, write_wiki], prompt, WikiSettings.of(session.vault.settings).wiki_model)
