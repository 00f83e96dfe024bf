"""`loom wiki`, `loom research` and `loom graft`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loom.agent import budget
from loom.cli.asking import spinner
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import ModelUnavailable, UsageError
from loom.core.result import dim
from loom.features.ingest.filing import Filed
from loom.features.ingest.ingest import ingest_paths
from loom.features.wiki import building, clusters, jobs
from loom.features.wiki import research as researching
from loom.features.wiki.fetching import fetch_all, fetch_source
from loom.net.web import web_address
from loom.operation.request import TERMINAL
from loom.vault.private_folders import whereabouts
from loom.work.tasks import add_task


def wiki(call: Call) -> int:
    call.add("folder", help="a cluster, or any folder in the vault whose notes are the sources")
    call.add("--queue", action="store_true", help="leave it to the tasks worker")
    args = call.parse()
    if args.queue:
        building.located(call.vault, args.folder)
        _queue(call, jobs.WIKI, args.folder)
        return 0
    built = _build(call, args.folder)
    call.report(built._asdict(), _shown(call, built))
    return 1 if built.problems else 0


def build_wiki(call: Call, folder: str) -> dict[str, Any]:
    """The step after a command that has stored sources. What cannot be built now is queued."""
    try:
        built = _build(call, folder)
    except ModelUnavailable as error:
        add_task(call.vault, jobs.WIKI, folder, {"reply_to": TERMINAL})
        call.warn(f"{error} The wiki step is queued.")
        return {"cluster": folder, "queued": True}
    call.say(_shown(call, built))
    return built._asdict()


def research(call: Call) -> None:
    call.add("topic", nargs="*", help="it goes to a web search as it is")
    call.add("--source", action="append", default=[], metavar="FILE|URL", help="one to use in any case")
    call.add("--queue", action="store_true", help="leave it to the tasks worker")
    args = call.parse()
    research_topic(call, call.text(args.topic).strip(), args.source, queued=args.queue)


def research_topic(call: Call, topic: str, sources: Sequence[str] = (), *, queued: bool = False) -> None:
    vault = call.vault
    cluster = researching.cluster_for(vault, topic)
    addresses = [str(web_address(each)) for each in sources if "://" in each]
    vault.require_home()
    if not (sources or queued):
        budget.allowance(vault)
    given = [Path(each).expanduser() for each in sources if "://" not in each]
    stored = ingest_paths(vault, given, cluster=cluster) if given else []
    if queued:
        return _queue(call, jobs.RESEARCH, topic, urls=addresses or None)
    if not budget.has_model(vault):
        stored += fetch_all(vault, addresses, cluster, lambda line: None).values()
        call.warn("Loom has no model, so it stored your sources, and neither searched nor built the wiki.")
        shown = "\n".join(_line(call, filed) for filed in stored)
        return call.report({"cluster": cluster, "files": _files(stored), "unanswered": []}, shown)
    with spinner(call) as progress:
        tell = progress or (lambda line: None)
        progress_made: dict[str, object] = {"urls": addresses or None}
        try:
            found = researching.search(vault, topic, addresses, tell)
            progress_made = {"searched": True, "urls": found.addresses, "questions": found.questions}
            result = researching.work_up(vault, topic, found, tell)
        except ModelUnavailable as error:
            call.warn(f"{error} What is left of the research is queued.")
            return _queue(call, jobs.RESEARCH, topic, **progress_made)
    if found.is_fruitless:
        call.warn("The search gave nothing, so Loom used only your sources.")
    stored += result.fetched.values()
    lines = [*(_line(call, filed) for filed in stored), _shown(call, result.built)]
    lines += [f"Still unanswered: {question}" for question in result.unanswered]
    facts = {**result.built._asdict(), "files": _files(stored), "unanswered": result.unanswered}
    return call.report(facts, "\n".join(lines))


def graft(call: Call) -> int:
    call.add("--url", required=True)
    call.add("--into", required=True, metavar="CLUSTER", help="its name, or a part of it")
    call.add("--title", default="", help="default: the page's own")
    call.add("--kind", default="", help="a label, such as paper or blog")
    args = call.parse()
    if len(args.title) > 200 or len(args.kind) > 40:
        raise UsageError("A title can have 200 characters, and a kind 40. Shorten it.")
    cluster = clusters.find_cluster(clusters.clusters_in(call.vault), args.into)
    filed = fetch_source(call.vault, args.url, cluster.folder, title=args.title, kind=args.kind)
    call.say(_line(call, filed))
    built = build_wiki(call, cluster.folder) if filed.note and budget.has_model(call.vault) else None
    call.report({"cluster": cluster.folder, **_files([filed])[0], "wiki": built}, "")
    return 0 if filed.note and not (built and built.get("problems")) else 1


def _build(call: Call, folder: str) -> building.Built:
    with spinner(call) as progress:
        return building.build(call.vault, folder, progress or (lambda line: None))


def _queue(call: Call, kind: str, text: str, **properties: object) -> None:
    item = add_task(call.vault, kind, text, {"reply_to": TERMINAL, **properties})
    call.report({"id": item.id, "path": item.path}, f"Queued as {item.id}. `loom status` shows the result.")


def _shown(call: Call, built: building.Built) -> str:
    hub = whereabouts(call.vault, clusters.Cluster(built.cluster).hub)
    start = f"\nStart at {note_link(call.vault, hub)}" if built.notes else ""
    return built.as_text() + start


def _line(call: Call, filed: Filed) -> str:
    if not filed.note:
        return f"Not stored: {filed.problem}"
    remark = filed.problem or ("" if filed.is_new else "it was here already")
    return note_link(call.vault, filed.note) + (dim(f" ({remark})") if remark else "")


def _files(stored: Sequence[Filed]) -> list[dict[str, str | None]]:
    return [{"source": filed.source, "note": filed.note, "problem": filed.problem} for filed in stored]
