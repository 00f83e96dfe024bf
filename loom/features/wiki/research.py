"""Research a topic: find sources, fetch them, build the wiki, and see what is still unanswered."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Refused, RunFailed, UsageError
from loom.features.ingest.places import cluster_folder
from loom.features.ingest.sources import Filed
from loom.features.wiki.build import Built, build
from loom.features.wiki.clusters import Cluster, unbuilt
from loom.features.wiki.concept_notes import ClusterNotes
from loom.features.wiki.web_search import FoundSources, find_sources
from loom.features.wiki.web_sources import fetch_all
from loom.operation.conversation import ANSWERED
from loom.operation.request import Progress
from loom.vault import markdown
from loom.vault.links import wikilink
from loom.vault.names import safe_name
from loom.vault.vault import Vault

LONGEST_TOPIC = 1000


class Researched(NamedTuple):
    fetched: dict[str, Filed]
    built: Built
    unanswered: list[str]

    def as_text(self) -> str:
        problems = [f"{url}: {filed.problem}" for url, filed in self.fetched.items() if filed.problem]
        lines = [
            f"Fetched {len(self.fetched) - len(problems)} of {len(self.fetched)}.",
            *problems,
            self.built.as_text(),
        ]
        lines += [f"Still unanswered: {question}" for question in self.unanswered]
        if self.built.notes:
            lines.append(f"Start at {wikilink(Cluster(self.built.cluster).hub)}.")
        return "\n".join(lines)


def cluster_for(vault: Vault, topic: str) -> str:
    """Name a topic's cluster, and refuse a topic that must not go to the web."""
    if not 0 < len(topic.strip()) <= LONGEST_TOPIC:
        raise UsageError(f"A topic needs from 1 to {LONGEST_TOPIC:,} characters. Try: loom research tidal power")
    with Session(vault, "research").notes() as notes:
        if notes.withheld_spans(topic):
            raise Refused("That topic names a private note or holds a secret, and it would go to the web. Reword it.")
    return cluster_folder(vault, safe_name(topic))


def work_up(vault: Vault, topic: str, found: FoundSources, progress: Progress) -> Researched:
    """Fetch the sources, build the wiki and check the questions. A second call does only what is left."""
    cluster = cluster_for(vault, topic)
    fetched = fetch_all(vault, found.addresses, cluster, progress)
    if not (vault.root / cluster).is_dir():
        return Researched(fetched, Built(cluster, [], [], {}), found.questions)
    built = build(vault, cluster, progress)
    unanswered = [question for question in found.questions if not _is_answered(vault, question, progress)]
    if unanswered:
        _list_in_hub(vault, Cluster(cluster), unanswered)
    return Researched(fetched, built, unanswered)


def search(vault: Vault, topic: str, given: Sequence[str], progress: Progress, subject: str = "") -> FoundSources:
    """Add the addresses that a model finds to the given ones, which are kept even if it finds none."""
    try:
        found = find_sources(vault, topic, progress, subject)
    except RunFailed:
        with Session(vault, "research").notes() as notes:
            if not (given or unbuilt(notes, f"{cluster_for(vault, topic)}/raw")):
                raise
        return FoundSources(list(given), [], is_fruitless=True)
    return found._replace(addresses=list(dict.fromkeys([*given, *found.addresses])))


def _list_in_hub(vault: Vault, cluster: Cluster, unanswered: Sequence[str]) -> None:
    with vault.lock("wiki"), Session(vault, "research").notes() as notes:
        pages = ClusterNotes(notes, cluster)
        pages.add(cluster.hub, "Still unanswered", [f"- {markdown.literal(each)}" for each in unanswered])
        if pages.edits:
            journal.commit(vault, Change("research", f"Open questions on {cluster.name}", pages.edits))


def _is_answered(vault: Vault, question: str, progress: Progress) -> bool:
    from loom.features.ask.agent import ask_model

    progress(f"Checking: {question}")
    with suppress(Inconclusive):
        return ask_model(Session(vault, "research", evidence_only=True), question).status == ANSWERED
    return False
