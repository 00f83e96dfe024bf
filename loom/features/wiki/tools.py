"""Take what a model made of a source or of a discussion, check it, and commit it as notes."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from loom.agent.correction import allow_one_correction
from loom.agent.session import Session
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Refused, UsageError
from loom.core.result import Json
from loom.features.ingest.places import cluster_folder
from loom.features.wiki.claims import (
    LONGEST_CLAIM,
    Checked,
    ClaimGroup,
    Lenient,
    Quoting,
    Tolerated,
    WikiClaim,
    checked,
)
from loom.features.wiki.clusters import Cluster, checkpoints_folder, cluster_of, covered
from loom.features.wiki.concept_notes import LONGEST_NAME, ClusterNotes
from loom.features.wiki.layout import ConceptText, facts_of, lay_out, name_of
from loom.features.wiki.prose import OVERVIEW, SOURCES, Sentence
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN
from loom.vault.authorship import CHECKPOINT
from loom.vault.links import wikilink
from loom.vault.names import is_under, one_line, safe_name, stem

MOST_LINES = 40
MOST_CONCEPTS, MOST_CLAIMS, MOST_IN_OVERVIEW = 12, 12, 20
MOST_ALIASES, MOST_RELATED, MOST_FIGURES = 5, 8, 4
Lines = Annotated[tuple[Annotated[str, Field(pattern=r"\S", max_length=1000)], ...], Field(max_length=MOST_LINES)]
Claims = tuple[Tolerated[WikiClaim], ...]
TOO_NARROW = "It replaces the hub's present overview, so it must also cover the earlier sources."


class Concept(Lenient):
    title: str = Field("", description="The title of its note, if it has one.")
    aliases: list[str] = Field([], description=f"Up to {MOST_ALIASES}.")
    definition: Quoting | None = Field(None, description="One sentence on what it is, for a new note and the hub.")
    claims: list[WikiClaim] = Field([], description=f"Up to {MOST_CLAIMS}.")
    related: list[str] = Field([], description=f"Up to {MOST_RELATED} paths of notes, or titles of other concepts.")
    figures: list[str] = Field([], description=f"Up to {MOST_FIGURES} images of the source that explain it.")


class Learnt(Quoting):
    """With no evidence, it is labelled as having no source."""

    concept: str = Field("", description="The title of the note that it belongs in.")


def write_wiki(
    session: Session,
    source: Annotated[str, Field(description="The raw note's path. Or the hub's, to hand in only an overview.")],
    summary: Annotated[Claims, Field(description=f"What it argues or reports, in up to {MOST_CLAIMS} claims.")] = (),
    concepts: Annotated[tuple[Tolerated[Concept], ...], Field(description=f"Up to {MOST_CONCEPTS}.")] = (),
    cluster: Annotated[str, Field(description="Only for a source that lies outside the wiki.")] = "",
    method: Annotated[Claims, Field(description="How it reaches its findings, if it says.")] = (),
    limits: Annotated[Claims, Field(description="The caveats and open questions that it names, if any.")] = (),
    overview: Annotated[
        Claims,
        Field(description=f"How all the cluster's concepts fit together, in up to {MOST_IN_OVERVIEW} claims."),
    ] = (),
) -> Json:
    """Hand in what one raw source says. Loom checks each claim, writes a source note, creates or extends a note for
    each concept, and updates the cluster's hub and canvas, all as one change. Claims are joined into paragraphs, and
    their quotes become footnotes. A claim that fails twice is left out. An overview replaces the hub's last one."""
    vault, sections = session.vault, {"Summary": summary, "Method": method, "Limits": limits}
    with session.notes() as notes:  # with no lock, since a review takes seconds
        path = notes.find(source if session.hosted else session.subject)
        if path in covered(notes.index):
            return _built_already(session)
        home = _cluster_for(session, path, cluster)
        is_source = path != home.hub
        if not is_source and (concepts or any(sections.values()) or not overview):
            raise UsageError("With the hub as the `source`, hand in an `overview` and nothing else.")
        scratch = ClusterNotes(notes, home)
        groups = _groups(notes, scratch, path, sections, concepts)
        groups.append(ClaimGroup(OVERVIEW, home.name, overview if scratch.shows_hub() else (), MOST_IN_OVERVIEW))
        result = checked(session, notes, scratch, groups, path)
        *stands, account = result.sentences
        account = _whole_account(scratch, result, account, len(groups[-1].claims), path)
    faults = " ".join(result.faults)
    if result.is_unread:  # a source is built once, so a referee's outage must not thin it out
        raise Refused(f"{faults} Nothing was written. Try once more. If that fails too, stop: the source can wait.")
    if not (any(stands) if is_source else account):
        raise Refused(f"{faults or 'There is no claim.'} Nothing was written. Correct that, and call again.")
    again = partial(write_wiki, session, source, summary, concepts, cluster, method, limits, overview)
    allow_one_correction(session, path, faults, again)
    # Runs work side by side, and one must see the concepts that another has just made.
    with vault.lock("wiki"), session.notes() as notes:
        if session.outcome is not None or notes.find(path) in covered(notes.index):
            return _built_already(session)
        pages = ClusterNotes(notes, home)
        if is_source:
            lay_out(notes, pages, path, dict(zip(sections, stands, strict=False)), _texts(concepts, stands))
        if account:
            pages.replace_overview(account)
        if not pages.edits:
            return _built_already(session)
        evidence, why = list(dict.fromkeys(pages.evidence)), "A new source." if is_source else "A new overview."
        change = Change(session.actor, f"Wiki: {stem(path)}", pages.edits, why, evidence, sources=[path])
        record = journal.commit(vault, change)
        session.outcome = record.paths
    with session.notes() as notes:
        built = {"status": "built", "change": record.id, "paths": list(filter(notes.shows, record.paths))}
    return {**built, "left_out": faults} if faults else built


def _built_already(session: Session) -> Json:
    session.outcome = []
    return {"status": "built already"}


def _groups(
    notes: Gate, pages: ClusterNotes, path: str, sections: dict[str, Claims], concepts: Sequence[Concept]
) -> list[ClaimGroup]:
    """Give a group for each section of the source note, then two for each concept: its definition and its claims."""
    facts = facts_of(notes, notes.read(path))
    known_as = f"{name_of(path)} {facts['title']} {facts['author']}"
    groups = [ClaimGroup(heading, known_as, each, MOST_CLAIMS) for heading, each in sections.items()]
    for number, concept in enumerate(concepts):
        name = one_line(concept.title) or f"Concept {number + 1}"
        subject = f"{one_line(concept.title, LONGEST_NAME)} {known_as}"
        if number < MOST_CONCEPTS:
            fault = concept.fault or _fault_in_name(pages, concept.title, concept.aliases[:MOST_ALIASES])
        else:
            fault = f"There is room for only the first {MOST_CONCEPTS} concepts."
        definition = [concept.definition] if concept.definition and not fault else []
        groups.append(ClaimGroup(f"{name}, definition", subject, definition, 1))
        groups.append(ClaimGroup(name, subject, concept.claims, MOST_CLAIMS, fault))
    return groups


def _fault_in_name(pages: ClusterNotes, title: str, aliases: Sequence[str] = ()) -> str:
    """Try a concept's title out. That also makes it and its aliases names that a claim may use."""
    if not re.search(r"\w", title) or len(title) > LONGEST_NAME:
        return f"A title needs words, of {LONGEST_NAME} characters at most."
    try:
        pages.concept(title, aliases)
    except Refused as fault:
        return str(fault)
    return ""


def _texts(concepts: Sequence[Concept], stands: Sequence[list[Sentence]]) -> list[ConceptText]:
    """Pair each concept with what stands of its two groups, which are the last ones."""
    own = stands[len(stands) - 2 * len(concepts) :]
    return [
        ConceptText(
            each.title,
            each.aliases[:MOST_ALIASES],
            definition,
            sentences,
            each.related[:MOST_RELATED],
            each.figures[:MOST_FIGURES],
        )
        for each, definition, sentences in zip(concepts, own[::2], own[1::2], strict=True)
        if definition or sentences
    ]


def _whole_account(
    pages: ClusterNotes, result: Checked, account: list[Sentence], handed_in: int, source: str
) -> list[Sentence]:
    """Give the overview, unless it is too poor to replace the hub's. That is then one more fault."""
    earlier = pages.sources_of_overview() - {source} if account else set()
    if not earlier:
        return account
    if earlier.isdisjoint(cited.path for sentence in account for cited in sentence.evidence):
        result.faults.append(f"{OVERVIEW}: {TOO_NARROW}")
    elif 2 * len(account) < min(handed_in, MOST_IN_OVERVIEW):
        result.faults.append(f"{OVERVIEW}: Too little of it stands to replace the hub's present one.")
    else:
        return account
    return []


def save_checkpoint(
    session: Session,
    title: Annotated[str, Field(pattern=r"\w", max_length=LONGEST_NAME)],
    state: Annotated[str, Field(pattern=r"\S", max_length=20_000, description="Where the discussion stands.")],
    restart: Annotated[str, Field(pattern=r"\S", max_length=4000, description="A prompt to start again from.")],
    open_threads: Lines = (),
    decisions: Lines = (),
    notes_used: Annotated[tuple[str, ...], Field(max_length=100, description="Paths of the notes drawn on.")] = (),
    knowledge: Annotated[
        tuple[Tolerated[Learnt], ...], Field(max_length=10, description="What is worth keeping for good.")
    ] = (),
    cluster: Annotated[str, Field(description="The wiki cluster that the knowledge goes to.")] = "",
) -> Json:
    """Save a discussion as a note to come back to, and lift what was learnt into the wiki."""
    vault, home = session.vault, Cluster(cluster_folder(session.vault, cluster))
    with session.notes() as notes:
        scratch = ClusterNotes(notes, home)
        groups = [_group_of(scratch, lesson) for lesson in knowledge]
        result = checked(session, notes, scratch, groups)
    faults = " ".join(result.faults)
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
        lifted = []
        for lesson, group, sentences in zip(knowledge, groups, result.sentences, strict=True):
            if not (group.claims or group.fault):
                sentences = [Sentence(f"{lesson.text} *(From a discussion. No source confirms it.)*")]
            if sentences:
                lifted.append(_lift(pages, lesson.concept, sentences, path))
        pages.add_links(path, "Lifted into the wiki", [each for each in lifted if not pages.is_withheld(each)])
        pages.add_links(path, SOURCES, used)
        change = Change(session.actor, f"Checkpoint: {title}", pages.edits, evidence=pages.evidence, sources=read)
        record = journal.commit(vault, change, session.key)
    session.outcome = record.paths[0]
    with session.notes() as notes:
        saved = {"path": path, "change": record.id, "paths": list(filter(notes.shows, record.paths))}
    return {**saved, "left_out": faults} if faults else saved


def _group_of(pages: ClusterNotes, lesson: Learnt) -> ClaimGroup:
    """A lesson that cites nothing has no claim to check. One of a wrong length is checked, and so gets its fault."""
    is_unsourced = not lesson.evidence and 0 < len(lesson.text.strip()) <= LONGEST_CLAIM
    name, fault = one_line(lesson.concept) or "Knowledge", lesson.fault or _fault_in_name(pages, lesson.concept)
    return ClaimGroup(name, lesson.concept, [] if is_unsourced else [lesson], 1, fault)


def _lift(pages: ClusterNotes, concept: str, sentences: Sequence[Sentence], checkpoint: str) -> str:
    path = pages.concept(concept)
    if pages.is_withheld(path):  # so that the checkpoint has it meanwhile
        pages.write(checkpoint, "Learnt", sentences)
    if pages.may_add_to(path):
        pages.write(path, "From discussions", sentences)
        pages.add_links(path, SOURCES, [checkpoint])
        # One of another cluster is in that one's hub.
        if is_under(path, pages.cluster.folder) and not pages.is_withheld(path):
            pages.list_in_hub({path: None})
    else:
        pages.write(checkpoint, "On your notes", sentences, opening=f"**{wikilink(path)}.**")
    return path


def _cluster_for(session: Session, path: str, named: str) -> Cluster:
    if not session.hosted:
        return Cluster(session.folders[0])
    if cluster := cluster_of(session.vault, path):
        return cluster
    if not named:
        raise UsageError(f"{path} is outside the wiki. Give the `cluster` that it belongs to.")
    return Cluster(cluster_folder(session.vault, named))
