"""The tool with which a model hands in what it made of one source. Code lays out the notes."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Arguments, Result, tool
from loom.changes import journal
from loom.changes.evidence import Quote, cite_all
from loom.changes.record import Change
from loom.convert import formats
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.ingest.places import cluster_folder, portable
from loom.features.wiki.clusters import COVERS, Cluster, cluster_of, covered
from loom.features.wiki.pages import LONGEST_NAME, SOURCES, Pages
from loom.privacy.gate import Gate
from loom.vault.links import find_links, wikilink
from loom.vault.names import one_line, stem

CAPTION = re.compile(r"\r?\n(\*[^*\s].*\*)\r?$", re.MULTILINE)


class Claim(Arguments):
    text: str = Field(pattern=r"\S", max_length=1500, description="One to three sentences. They may hold [[links]].")
    evidence: list[Quote] = Field(min_length=1, max_length=6, description="Quotes that support all of `text`.")


class Concept(Arguments):
    title: str = Field(pattern=r"\w", max_length=LONGEST_NAME, description="The title of its note, if it has one.")
    aliases: list[Annotated[str, Field(pattern=r"\w", max_length=LONGEST_NAME)]] = Field([], max_length=5)
    claims: list[Claim] = Field(min_length=1, max_length=10)
    related: list[str] = Field([], max_length=8, description="Paths of notes, or titles of other concepts here.")
    figures: list[str] = Field([], max_length=4, description="Images that the source embeds and that explain it.")


@tool()
def write_wiki(
    session: Session,
    source: Annotated[str, Field(description="The raw note's path.")],
    summary: Annotated[list[Claim], Field(min_length=1, max_length=10, description="The source's main points.")],
    concepts: Annotated[list[Concept], Field(max_length=12)],
    cluster: Annotated[str, Field(description="Only for a source that lies outside the wiki.")] = "",
) -> Result:
    """Hand in what one raw source says. Loom checks each quote, writes a source note, creates or extends a note for
    each concept, and updates the cluster's hub and canvas, all as one change."""
    vault = session.vault
    # Runs work side by side, and one must see the concepts that another has just made.
    with vault.lock("wiki"), session.notes() as notes:
        path = notes.find(source if session.hosted else session.subject)
        if path in covered(notes.index):
            session.outcome = []
            return {"status": "built already"}
        pages = Pages(notes, _cluster_for(session, path, cluster))
        _lay_out(notes, pages, path, summary, concepts)
        evidence = list(dict.fromkeys(pages.evidence))
        change = Change(session.actor, f"Wiki: {stem(path)}", pages.edits, "A new source.", evidence, sources=[path])
        record = journal.commit(vault, change)
        session.outcome = record.paths
    with session.notes() as notes:
        return {"status": "built", "change": record.id, "paths": list(filter(notes.shows, record.paths))}


def _cluster_for(session: Session, path: str, named: str) -> Cluster:
    if not session.hosted:
        return Cluster(session.folders[0])
    if cluster := cluster_of(session.vault, path):
        return cluster
    if not named:
        raise UsageError(f"{path} is outside the wiki. Give the `cluster` that it belongs to.")
    return Cluster(cluster_folder(session.vault, named))


def _lay_out(notes: Gate, pages: Pages, raw: str, summary: Sequence[Claim], concepts: Sequence[Concept]) -> None:
    name = portable(one_line(stem(raw), LONGEST_NAME))
    source = pages.create(f"{pages.cluster.folder}/sources/{name} (summary).md", {COVERS: wikilink(raw)})
    paths = {concept.title: pages.concept(concept.title, concept.aliases) for concept in concepts}
    linked = {title: path for title, path in paths.items() if not pages.is_withheld(path)}
    figures = _figures_of(notes, pages, raw)
    faults: list[str] = []

    def checked(claims: Sequence[Claim], subject: str) -> list[str]:
        blocks = []
        for number, claim in enumerate(claims, 1):
            try:
                blocks.append(pages.sourced(claim.text, cite_all(notes, claim.evidence, as_evidence=True), subject))
            except Refused as fault:
                faults.append(f"{subject}, claim {number}: {fault}")
        return blocks

    pages.add(source, "Summary", checked(summary, name))
    for concept in concepts:
        path, blocks = paths[concept.title], checked(concept.claims, concept.title)
        if not pages.may_add_to(path):  # the owner's own note on it; the link makes this show among its backlinks
            pages.add(source, "On your notes", [f"**{wikilink(path)}**", *blocks])
            continue
        if concept.title not in linked:  # so that models still have what this source says of it
            pages.add(source, "More claims", blocks)
        shown = [each for each in figures if each in map(notes.index.resolve, concept.figures)]
        pages.add(path, "What the sources say", blocks)
        pages.add(path, "Figures", [figures[each] for each in shown])
        related = (linked.get(each) or pages.concept_named(each) or _found(notes, each) for each in concept.related)
        pages.add_links(path, "Related", dict.fromkeys(filter(None, related)))
        pages.add_links(path, SOURCES, [source])
    if faults:
        raise Refused(f"{' '.join(faults)} Nothing was written. Correct or drop those claims, and call again.")
    pages.add(source, "Figures", list(figures.values())[:12])
    pages.add_links(source, "Concepts", linked.values())
    pages.add(source, SOURCES, [f"- {wikilink(raw)} (the full text)"])
    pages.put_on_the_map(source, list(dict.fromkeys(linked.values())))


def _figures_of(notes: Gate, pages: Pages, raw: str) -> dict[str, str]:
    """Each picture's embed, with the caption that the raw note has under it."""
    text = notes.masked(notes.read(raw).text, raw)
    links = ((link, CAPTION.match(text, link.end)) for link in find_links(text))
    captions = {notes.index.resolve(link.target, raw): f"\n{pages.plain(found[1])}" for link, found in links if found}
    pictures = (path for path in notes.links(raw).resolved if path.lower().endswith(formats.PICTURES))
    return {path: f"![[{path}]]{captions.get(path, '')}" for path in pictures}


def _found(notes: Gate, name: str) -> str | None:
    try:
        return notes.find(name)
    except NotFound:
        return None
