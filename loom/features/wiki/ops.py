"""Build a cluster, research a topic, and add a web page to a cluster.

What builds or fetches is imported by the operation that needs it, since it loads pydantic or httpx.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from loom.agent import budget
from loom.core.errors import ModelUnavailable
from loom.core.parameters import Arg, Words
from loom.core.result import Result, command, dim, note_link
from loom.features.ingest.sources import Filed, ingest_paths
from loom.features.wiki import RESEARCH, WIKI, clusters
from loom.features.wiki.clusters import Cluster
from loom.operation.request import TERMINAL, Request
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.private_folders import whereabouts
from loom.work.tasks import add_task

if TYPE_CHECKING:
    from loom.features.wiki.build import Built

MOST_LISTED = 50
SKILL_FOR = {WIKI: "wiki", RESEARCH: "deep-research"}
Queued = Annotated[bool, Arg("Leave it to the tasks worker.", terminal_only=True)]
Sources = Annotated[
    Sequence[str], Arg("A source to use in any case.", flag="--source", shown_as="FILE|URL", terminal_only=True)
]


def wiki(
    request: Request,
    cluster: Annotated[
        str, Arg("A cluster's name or folder. In a shell, also any folder of notes in the vault.", shown_as="FOLDER")
    ],
    *,
    queue: Queued = False,
) -> Result:
    """Turn raw sources into linked notes.

    Loom's own model builds the cluster's new sources, as a queued job. `loom_status` shows the result.
    """
    if request.caller.is_model:
        return _queue(request, WIKI, _cluster_named(request, cluster).folder)
    from loom.features.wiki.build import located

    if queue:
        located(request.vault, cluster)
        return _queue(request, WIKI, cluster)
    return _build(request, cluster)


def build_or_queue(request: Request, folder: str) -> Result:
    """Build a cluster whose sources have just been stored. What cannot be built now is queued."""
    try:
        return _build(request, folder)
    except ModelUnavailable as error:
        _queue(request, WIKI, folder)
        request.warn(f"{error} The wiki step is queued.")
        return Result({"cluster": folder, "queued": True}, "")


def research(
    request: Request,
    topic: Annotated[str, Words("It goes to a web search as it is.")],
    *,
    sources: Sources = (),
    queue: Queued = False,
) -> Result:
    """Find sources on the web, and build a wiki from them.

    Loom's own model does it, as a queued job. `loom_status` shows the result.
    """
    from loom.features.wiki.research import cluster_for
    from loom.net.web import web_address

    vault, topic = request.vault, topic.strip()
    cluster = cluster_for(vault, topic)
    if request.caller.is_model or not request.can_wait:
        return _queue(request, RESEARCH, topic)
    addresses = [str(web_address(each)) for each in sources if "://" in each]
    vault.require_home()
    if not (sources or queue):
        budget.allowance(vault)
    files = [Path(each).expanduser() for each in sources if "://" not in each]
    stored = ingest_paths(vault, files, cluster=cluster) if files else []
    if queue:
        return _queue(request, RESEARCH, topic, {"urls": addresses or None})
    if budget.has_model(vault):
        return _research_now(request, topic, addresses, stored)
    from loom.features.wiki.web_sources import fetch_all

    stored += fetch_all(vault, addresses, cluster, request.progress).values()
    request.warn("Loom has no model, so it stored your sources, and neither searched nor built the wiki.")
    return Result({"cluster": cluster, "files": list(map(_file, stored)), "unanswered": []}, map(_file_line, stored))


def graft(
    request: Request,
    *,
    url: Annotated[str, Arg("The address of the page or PDF.")],
    into: Annotated[str, Arg("The cluster's name, a part of that, or its folder.", shown_as="CLUSTER")],
    title: Annotated[str, Arg("With none, the page's own.", most=200)] = "",
    kind: Annotated[str, Arg("A label, such as paper or blog.", most=40)] = "",
) -> Result:
    """Add one web page or PDF to a cluster.

    It is fetched with its figures, and the cluster must exist. Then follow the wiki skill for it.
    """
    from loom.features.ingest.fetching import fetch_source

    folder = _cluster_named(request, into).folder
    filed = fetch_source(request.vault, url, folder, title=title, kind=kind)
    if not request.caller.sees_private:  # the page may be the copy of a private note
        with request.notes() as notes:
            note = filed.note if filed.note and notes.shows(filed.note) else None
        return Result({"cluster": folder, "note": note, "problem": filed.problem})
    data, line = {"cluster": folder, **_file(filed)}, _file_line(filed)
    if not (filed.note and budget.has_model(request.vault)):
        return Result({**data, "wiki": None}, line, failed=not filed.note)
    built = build_or_queue(request, folder)
    return Result({**data, "wiki": built.json()}, filter(None, [line, built.text()]), failed=built.failed)


def wiki_sources(request: Request) -> Result:
    """List the wiki's clusters, each with the raw sources that have no source note yet."""
    with request.notes() as notes:
        every = clusters.public_clusters(notes)
        new = clusters.unbuilt(notes, *(f"{cluster.folder}/raw" for cluster in every))
    listed = [
        {"name": each.name, "new": [path for path in new if path.startswith(f"{each.folder}/")][:MOST_LISTED]}
        for each in every
    ]
    return Result({"clusters": listed})


def _build(request: Request, folder: str) -> Result:
    from loom.features.wiki.build import build

    built = build(request.vault, folder, request.progress)
    return Result(built._asdict(), _built_lines(request, built), failed=bool(built.problems))


def _research_now(request: Request, topic: str, addresses: list[str], stored: list[Filed]) -> Result:
    """Search, fetch and build. If the model drops out, a task goes on from there."""
    from loom.features.wiki.research import search, work_up

    so_far: Mapping[str, object] = {"urls": addresses or None}
    try:
        found = search(request.vault, topic, addresses, request.progress)
        so_far = found.as_properties()
        result = work_up(request.vault, topic, found, request.progress)
    except ModelUnavailable as error:
        request.warn(f"{error} What is left of the research is queued.")
        return _queue(request, RESEARCH, topic, so_far)
    if found.is_fruitless:
        request.warn("The search gave nothing, so Loom used only your sources.")
    files = [*stored, *result.fetched.values()]
    lines = [*map(_file_line, files), *_built_lines(request, result.built)]
    lines += [f"Still unanswered: {question}" for question in result.unanswered]
    return Result({**result.built._asdict(), "files": list(map(_file, files)), "unanswered": result.unanswered}, lines)


def _queue(request: Request, kind: str, text: str, properties: Mapping[str, object] | None = None) -> Result:
    has_model, values = budget.has_model(request.vault), {"reply_to": request.reply_to, **(properties or {})}
    if request.caller.is_model:
        if not has_model:
            advice = f"Follow the {SKILL_FOR[kind]} skill yourself: `get_skill` has it."
            raise ModelUnavailable(f"Loom has no model of its own. {advice}")
        values |= WRITTEN_BY_LOOM
    item = add_task(request.vault, kind, text, values, id=request.id_for(kind))
    data = {"status": "queued", "id": item.id}
    waits = "" if has_model else " It needs a model, and waits until there is one."
    if request.reply_to != TERMINAL:
        return Result(data, f"That is queued, and Loom will report here.{waits}")
    return Result({**data, "path": item.path}, f"Queued as {item.id}. {command('status')} shows the result.{waits}")


def _cluster_named(request: Request, name: str) -> Cluster:
    with request.notes() as notes:
        return clusters.find_cluster(clusters.public_clusters(notes), name)


def _built_lines(request: Request, built: "Built") -> list[str]:
    if not built.notes:
        return [built.as_text()]
    return [built.as_text(), f"Start at {note_link(whereabouts(request.vault, Cluster(built.cluster).hub))}"]


def _file(filed: Filed) -> dict[str, str | None]:
    return {"source": filed.source, "note": filed.note, "problem": filed.problem}


def _file_line(filed: Filed) -> str:
    if not filed.note:
        return f"Not stored: {filed.problem}"
    remark = filed.problem or ("" if filed.is_new else "it was here already")
    return note_link(filed.note) + (dim(f" ({remark})") if remark else "")
