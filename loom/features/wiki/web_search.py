"""Have a model look for sources on the web. Since it has the web, it gets nothing of the vault but the topic."""

import json
from typing import Annotated, NamedTuple

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Tool
from loom.core.errors import LoomError, NotFound, RunFailed
from loom.core.feature import Op
from loom.core.result import Json
from loom.features.ingest import IngestSettings
from loom.features.ingest.places import cluster_folder
from loom.features.wiki import WikiSettings
from loom.operation.request import Progress
from loom.vault.vault import Vault

MOST_SOURCES, MOST_QUESTIONS = 25, 5
SHOWN_LENGTH = 8000
SECONDS_A_TURN = 20


class FoundSources(NamedTuple):
    addresses: list[str]
    questions: list[str]
    is_fruitless: bool = False  # the search gave nothing, so these are the owner's sources alone

    def as_properties(self) -> dict[str, object]:
        """Give what a task keeps of its search, so that it need not search again."""
        return {"searched": True, "urls": self.addresses, "questions": self.questions}


def read_page(session: Session, url: str) -> Json:
    """Read the start of a web page, to judge whether it is a good source."""
    from loom.convert import web_page
    from loom.net import web  # httpx is slow to import, and a list of the tools has no use for it

    session.progress(f"Looking at {url}")
    try:
        fetched = web.fetch(url, allow_private=IngestSettings.of(session.vault.settings).fetch_private_addresses)
        read = web_page.main_text(fetched) if fetched.media_type in web_page.HTML_TYPES else web_page.Page("", "")
    except LoomError as error:
        raise NotFound(str(error)) from None  # one dead page must not end the run
    return {"url": fetched.url, "type": fetched.media_type, "title": read.title, "text": read.text[:SHOWN_LENGTH]}


def submit_sources(
    session: Session,
    topic: Annotated[str, Field(pattern=r"\w", max_length=200, description="A few words. They name the cluster.")],
    urls: Annotated[list[str], Field(max_length=MOST_SOURCES, description="Pages and PDFs, best first.")],
    questions: Annotated[
        tuple[Annotated[str, Field(pattern=r"\w", max_length=300)], ...],
        Field(max_length=MOST_QUESTIONS, description="What a good set of notes on the topic must be able to answer."),
    ] = (),
) -> Json:
    """Hand in the sources that you found. Loom fetches each into the topic's cluster."""
    from loom.features.wiki.web_sources import fetch_all

    if not session.hosted:
        session.outcome = FoundSources(urls, list(questions))
        return {"status": "handed in"}
    session.vault.require_home()
    cluster = cluster_folder(session.vault, topic)
    fetched = fetch_all(session.vault, urls, cluster, session.progress)
    with session.notes() as notes:
        sources = [
            {
                "url": url,
                "note": filed.note if filed.note and notes.shows(filed.note) else None,
                "problem": filed.problem,
            }
            for url, filed in fetched.items()
        ]
    return {"cluster": cluster, "sources": sources}


def find_sources(vault: Vault, topic: str, progress: Progress, subject: str = "") -> FoundSources:
    from loom.agent import runner

    settings, skill = WikiSettings.of(vault.settings), shipped_skill("deep-research")
    session = Session(vault, "research", subject=subject, progress=progress)
    turns = settings.research_max_turns
    limits = runner.Limits(turns, max(vault.settings.run_seconds, turns * SECONDS_A_TURN), settings.research_budget)
    brief = {"today": f"{vault.now():%Y-%m-%d}", "most_pdfs": settings.research_max_pdfs, "topic": topic}
    progress("Searching the web")
    tools = [Tool(read_page, Op("", tool="read_page", read_only=True, open_world=True)), Tool.of(submit_sources)]
    runner.run(
        session,
        skill._replace(tools=tuple(each.name for each in tools)),
        tools,
        json.dumps(brief, ensure_ascii=False),
        settings.research_model,
        limits=limits,
        web_search=True,
    )
    if not isinstance(session.outcome, FoundSources):
        raise RunFailed("The model handed in no sources. Try other words, or give some with --source.")
    return session.outcome
