"""The wiki, for a model. Those that reach the web go to hosts only, never to a skill that can read the notes."""

from typing import Annotated

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.tool import Result, tool
from loom.core.errors import ModelUnavailable
from loom.features.wiki import clusters, jobs
from loom.features.wiki.checkpoints import resume_checkpoint, save_checkpoint
from loom.features.wiki.searching import submit_sources
from loom.features.wiki.writing import write_wiki
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.work.tasks import add_task

MOST_LISTED = 50
ClusterName = Annotated[str, Field(description="The cluster's name or folder.")]


@tool(read_only=True)
def wiki_sources(session: Session) -> Result:
    """List the wiki's clusters, each with the raw sources that have no source note yet."""
    with session.notes() as notes:
        every = clusters.public_clusters(notes)
        new = clusters.unbuilt(notes, *(f"{cluster.folder}/raw" for cluster in every))
    listed = [
        {"name": each.name, "new": [path for path in new if path.startswith(f"{each.folder}/")][:MOST_LISTED]}
        for each in every
    ]
    return {"clusters": listed}


@tool()
def wiki(session: Session, cluster: ClusterName) -> Result:
    """Have Loom's own model build a cluster's new sources, as a queued job. `loom_status` shows the result."""
    found = _cluster(session, cluster)
    return _queued(session, jobs.WIKI, found.folder, "wiki")


@tool(open_world=True)
def research(session: Session, topic: Annotated[str, Field(description="It goes to a web search as it is.")]) -> Result:
    """Have Loom's own model research a topic on the web, as a queued job. `loom_status` shows the result."""
    from loom.features.wiki.research import cluster_for

    cluster_for(session.vault, topic)
    return _queued(session, jobs.RESEARCH, topic, "deep-research")


@tool(open_world=True)
def graft(session: Session, url: str, into: ClusterName, title: str = "", kind: str = "") -> Result:
    """Fetch one web page or PDF, with its figures, into a cluster that exists. Then follow the wiki skill for it."""
    from loom.features.wiki.fetching import fetch_source

    found = _cluster(session, into)
    filed = fetch_source(session.vault, url, found.folder, title=title, kind=kind)
    with session.notes() as notes:
        note = filed.note if filed.note and notes.shows(filed.note) else None
    return {"cluster": found.folder, "note": note, "problem": filed.problem}


def _cluster(session: Session, name: str) -> clusters.Cluster:
    with session.notes() as notes:
        return clusters.find_cluster(clusters.public_clusters(notes), name)


def _queued(session: Session, kind: str, text: str, skill: str) -> Result:
    if not budget.has_model(session.vault):
        raise ModelUnavailable(f"Loom has no model of its own. Follow the {skill} skill yourself: `get_skill` has it.")
    item = add_task(session.vault, kind, text, {"reply_to": session.reply_to, **WRITTEN_BY_LOOM})
    return {"status": "queued", "id": item.id}


FOR_SKILLS = (wiki_sources, resume_checkpoint)
FOR_HOSTS = (write_wiki, wiki, research, submit_sources, graft, save_checkpoint)
