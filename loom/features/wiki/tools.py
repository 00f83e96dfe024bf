"""Take what a model made of a source or of a discussion, and lay it out as notes."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, NamedTuple

from pydantic import Field

from loom.agent.correction import allow_one_correction
from loom.agent.referee import UNREAD, rule_on
from loom.agent.session import Session
from loom.agent.tool import Arguments
from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.evidence import Quote, cite_all
from loom.changes.record import Change
from loom.convert import formats
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.result import Json
from loom.features.ingest.places import cluster_folder, portable
from loom.features.wiki.clusters import COVERS, Cluster, checkpoints_folder, cluster_of, covered
from loom.features.wiki.concept_notes import LONGEST_NAME, SOURCES, ClusterNotes
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN
from loom.vault.authorship import CHECKPOINT
from loom.vault.links import find_links, wikilink
from loom.vault.names import is_under, one_line, safe_name, stem

CAPTION = re.compile(r"\r?\n(\*[^*\s].*\*)\r?$", re.MULTILINE)
MOST_LINES = 40
Lines = Annotated[tuple[Annotated[str, Field(pattern=r"\S", max_length=1000)], ...], Field(max_length=MOST_LINES)]
Place = tuple[int, int]  # the number of a group of claims, and of one claim in it


class WikiClaim(Arguments):
    text: str = Field(pattern=r"\S", max_length=1500, description="One to three sentences. They may hold [[links]].")
    evidence: list[Quote] = Field(min_length=1, max_length=6, description="Quotes that support all of `text`.")


class Concept(Arguments):
    title: str = Field(pattern=r"\w", max_length=LONGEST_NAME, description="The title of its note, if it has one.")
    aliases: list[Annotated[str, Field(pattern=r"\w", max_length=LONGEST_NAME)]] = Field([], max_length=5)
    claims: list[WikiClaim] = Field(min_length=1, max_length=10)
    related: list[str] = Field([], max_length=8, description="Paths of notes, or titles of other concepts here.")
    figures: list[str] = Field([], max_length=4, description="Images that the source embeds and that explain it.")


class Learnt(Arguments):
    concept: str = Field(
        pattern=r"\w", max_length=LONGEST_NAME, description="The title of the note that it belongs in."
    )
    text: str = Field(pattern=r"\S", max_length=1500)
    evidence: list[Quote] = Field([], max_length=6, description="With none, it is labelled as having no source.")


class CheckedClaims(NamedTuple):
    """What became of each claim, by its place in what was handed in."""

    evidence: dict[Place, Sequence[Citation]]  # of those that stand
    faults: str


def write_wiki(
    session: Session,
    source: Annotated[str, Field(description="The raw note's path.")],
    summary: Annotated[list[WikiClaim], Field(min_length=1, max_length=10, description="The source's main points.")],
    concepts: Annotated[list[Concept], Field(max_length=12)],
    cluster: Annotated[str, Field(description="Only for a source that lies outside the wiki.")] = "",
) -> Json:
    """Hand in what one raw source says. Loom checks each claim, writes a source note, creates or extends a note for
    each concept, and updates the cluster's hub and canvas, all as one change. A claim that fails twice is left out."""
    vault = session.vault
    with session.notes() as notes:  # with no lock, since a review takes seconds
        path = notes.find(source if session.hosted else session.subject)
        if path in covered(notes.index):
            return _built_already(session)
        home = _cluster_for(session, path, cluster)
        scratch = ClusterNotes(notes, home)
        for concept in concepts:  # their aliases are names that a claim may use
            scratch.concept(concept.title, concept.aliases)
        groups = [(_name_of(path), summary), *((concept.title, concept.claims) for concept in concepts)]
        stands, faults = _checked(session, notes, scratch, groups)
    if not stands or UNREAD in faults:  # a source is built once, so a referee's outage must not thin it out
        raise Refused(f"{faults} Nothing was written. Correct or drop those claims, and call again.")
    allow_one_correction(session, path, faults, partial(write_wiki, session, source, summary, concepts, cluster))
    # Runs work side by side, and one must see the concepts that another has just made.
    with vault.lock("wiki"), session.notes() as notes:
        if session.outcome is not None or notes.find(path) in covered(notes.index):
            return _built_already(session)
        pages = ClusterNotes(notes, home)
        _lay_out(notes, pages, path, summary, concepts, stands)
        evidence = list(dict.fromkeys(pages.evidence))
        change = Change(session.actor, f"Wiki: {stem(path)}", pages.edits, "A new source.", evidence, sources=[path])
        record = journal.commit(vault, change)
        session.outcome = record.paths
    with session.notes() as notes:
        built = {"status": "built", "change": record.id, "paths": list(filter(notes.shows, record.paths))}
    return {**built, "left_out": faults} if faults else built


def _built_already(session: Session) -> Json:
    session.outcome = []
    return {"status": "built already"}


def _checked(
    session: Session, notes: Gate, pages: ClusterNotes, groups: Sequence[tuple[str, Sequence[WikiClaim | Learnt]]]
) -> CheckedClaims:
    """Rule on the claims about each subject, all in one review."""
    claims, faults = {}, {}
    for group, (subject, some) in enumerate(groups):
        for at, each in enumerate(some):
            try:
                claims[group, at] = pages.claim(each.text, cite_all(notes, each.evidence, as_evidence=True), subject)
            except Refused as fault:
                faults[group, at] = str(fault)
    rulings = zip(claims, rule_on(session, list(claims.values())), strict=True)
    faults |= {place: ruling.fault for place, ruling in rulings if ruling.fault}
    return CheckedClaims(
        {place: claim.grounds.citations for place, claim in claims.items() if place not in faults},
        " ".join(f"{groups[group][0]}, claim {at + 1}: {fault}" for (group, at), fault in sorted(faults.items())),
    )


def save_checkpoint(
    session: Session,
    title: Annotated[str, Field(pattern=r"\w", max_length=LONGEST_NAME)],
    state: Annotated[str, Field(pattern=r"\S", max_length=20_000, description="Where the discussion stands.")],
    restart: Annotated[str, Field(pattern=r"\S", max_length=4000, description="A prompt to start again from.")],
    open_threads: Lines = (),
    decisions: Lines = (),
    notes_used: Annotated[tuple[str, ...], Field(max_length=100, description="Paths of the notes drawn on.")] = (),
    knowledge: Annotated[tuple[Learnt, ...], Field(max_length=10, description="What is worth keeping for good.")] = (),
    cluster: Annotated[str, Field(description="The wiki cluster that the knowledge goes to.")] = "",
) -> Json:
    """Save a discussion as a note to come back to, and lift what was learnt into the wiki."""
    vault, home = session.vault, Cluster(cluster_folder(session.vault, cluster))
    with session.notes() as notes:
        groups = [(lesson.concept, [lesson] if lesson.evidence else []) for lesson in knowledge]
        stands, faults = _checked(session, notes, ClusterNotes(notes, home), groups)
    handed_in = (title, state, restart, open_threads, decisions, notes_used, knowledge, cluster)
    allow_one_correction(session, f"checkpoint {title}", faults, partial(save_checkpoint, session, *handed_in))
    with vault.lock("wiki"), session.notes() as notes:
        pages = ClusterNotes(notes, home)
        name = f"{vault.now():%Y-%m-%d %H%M} {safe_name(title, LONGEST_NAME)}"
        # Through these it turns private when a note that it draws on does, or the transcript of the discussion.
        read = [*map(notes.find, notes_used), *session.versions, *sorted(session.caller.read)]
        said_in = [each for each in read if is_under(each, vault.layout["chats"])]
        used = [each for each in dict.fromkeys(read) if each not in said_in]
        properties = {"kind": CHECKPOINT, "date": vault.now().date(), SAID_IN: said_in or None}
        path = pages.create(f"{checkpoints_folder(vault)}/{name}.md", properties)
        pages.add(path, "State", [pages.plain(state)])
        for heading, lines in (("Open threads", open_threads), ("Decisions", decisions)):
            pages.add(path, heading, [f"- {one_line(pages.plain(line), 1000)}" for line in lines])
        pages.add(path, "Restart from", [f"*Prompt:* {pages.plain(restart)}"])
        lessons = ((lesson, stands.get((at, 0), ())) for at, lesson in enumerate(knowledge))
        lifted = [_lift(pages, lesson, cited, path) for lesson, cited in lessons if cited or not lesson.evidence]
        pages.add_links(path, "Lifted into the wiki", [each for each in lifted if not pages.is_withheld(each)])
        pages.add_links(path, SOURCES, used)
        change = Change(session.actor, f"Checkpoint: {title}", pages.edits, evidence=pages.evidence, sources=read)
        record = journal.commit(vault, change, session.key)
    session.outcome = record.paths[0]
    with session.notes() as notes:
        saved = {"path": path, "change": record.id, "paths": list(filter(notes.shows, record.paths))}
    return {**saved, "left_out": faults} if faults else saved


def _lift(pages: ClusterNotes, lesson: Learnt, evidence: Sequence[Citation], checkpoint: str) -> str:
    path = pages.concept(lesson.concept)
    if evidence:
        block = pages.sourced(lesson.text, evidence)
    else:
        block = f"{pages.plain(lesson.text)} *(From a discussion. No source confirms it.)*"
    if pages.is_withheld(path):  # so that the checkpoint has it meanwhile
        pages.add(checkpoint, "Learnt", [block])
    if pages.may_add_to(path):
        pages.add(path, "From discussions", [block])
        pages.add_links(path, SOURCES, [checkpoint])
        # One of another cluster is in that one's hub.
        if is_under(path, pages.cluster.folder) and not pages.is_withheld(path):
            pages.add_links(pages.cluster.hub, "Concepts", [path])
    else:
        pages.add(checkpoint, "On your notes", [f"**{wikilink(path)}**", block])
    return path


def _cluster_for(session: Session, path: str, named: str) -> Cluster:
    if not session.hosted:
        return Cluster(session.folders[0])
    if cluster := cluster_of(session.vault, path):
        return cluster
    if not named:
        raise UsageError(f"{path} is outside the wiki. Give the `cluster` that it belongs to.")
    return Cluster(cluster_folder(session.vault, named))


def _name_of(raw: str) -> str:
    return portable(one_line(stem(raw), LONGEST_NAME))


def _lay_out(
    notes: Gate,
    pages: ClusterNotes,
    raw: str,
    summary: Sequence[WikiClaim],
    concepts: Sequence[Concept],
    stands: Mapping[Place, Sequence[Citation]],
) -> None:
    source = pages.create(f"{pages.cluster.folder}/sources/{_name_of(raw)} (summary).md", {COVERS: wikilink(raw)})
    with_claims = {group for group, _ in stands}
    kept = {group: concept for group, concept in enumerate(concepts, 1) if group in with_claims}
    paths = {concept.title: pages.concept(concept.title, concept.aliases) for concept in kept.values()}
    linked = {title: path for title, path in paths.items() if not pages.is_withheld(path)}
    figures = _figures_of(notes, pages, raw)

    def blocks_of(group: int, claims: Sequence[WikiClaim]) -> list[str]:
        return [pages.sourced(each.text, stands[group, at]) for at, each in enumerate(claims) if (group, at) in stands]

    pages.add(source, "Summary", blocks_of(0, summary))
    for group, concept in kept.items():
        path, blocks = paths[concept.title], blocks_of(group, concept.claims)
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
    pages.add(source, "Figures", list(figures.values())[:12])
    pages.add_links(source, "Concepts", linked.values())
    pages.add(source, SOURCES, [f"- {wikilink(raw)} (the full text)"])
    pages.put_on_the_map(source, list(dict.fromkeys(linked.values())))


def _figures_of(notes: Gate, pages: ClusterNotes, raw: str) -> dict[str, str]:
    """Give each picture's embed, with the caption that the raw note has under it."""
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
