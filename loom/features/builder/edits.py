"""Stage the edits that an agent asks for, and make or propose them."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Arguments, Json
from loom.changes import journal
from loom.changes.draft import Draft
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Conflict, NotFound, Refused
from loom.privacy.gate import Gate
from loom.work.proposals import Proposals

MAX_EDITS = 20


class EditRequest(Arguments):
    action: Literal["alias", "link", "passage", "create", "rewrite", "trash"] = Field(
        description="alias, link and passage add to a note, and create makes one. rewrite and trash wait for the owner."
    )
    path: str = Field(description="The note to edit or create.")
    text: str = Field("", description="The alias, the path to link to, or the new Markdown.")
    old: str = Field("", description="For rewrite: the exact text that `text` replaces.")
    evidence: list[Quote] = Field([], description="For passage and create: quotes that support every claim in `text`.")
    version: str = Field("", description="The version that `read` gave for this note.")


Edits = Annotated[list[EditRequest], Field(max_length=MAX_EDITS)]


def stage(session: Session, notes: Gate, requests: Sequence[EditRequest], question: str = "") -> Draft:
    draft = Draft(notes, session.folders, question)
    for number, request in enumerate(requests, 1):
        try:
            _stage_one(session, notes, draft, request)
        except (Refused, NotFound, Conflict) as fault:
            raise type(fault)(f"Edit {number}: {fault} Nothing was changed.") from None
    return draft


def _stage_one(session: Session, notes: Gate, draft: Draft, request: EditRequest) -> None:
    evidence = cite_all(notes, request.evidence, as_evidence=True)
    if request.action == "create":
        draft.create(request.path, request.text, evidence)
        return
    path = request.path if draft.holds(request.path) else notes.find(request.path)
    draft.open(path, request.version or session.versions.get(path, ""))
    match request.action:
        case "alias":
            draft.add_alias(path, request.text)
        case "link":
            draft.add_links(path, [request.text])
        case "passage":
            draft.add_passage(path, request.text, evidence)
        case "rewrite":
            draft.rewrite(path, request.old, request.text)
            draft.evidence += evidence
        case "trash":
            draft.trash(path)


def edit(
    session: Session,
    summary: Annotated[str, Field(description="What this changes, in one line for the owner.")],
    reason: Annotated[str, Field(description="Why.")],
    edits: Edits,
) -> Json:
    """Edit notes, all or nothing, with undo. Read each note first. Additions are made at once and marked as Loom's.
    If any edit rewrites or trashes the owner's words, all of them become a proposal that waits for the owner."""
    with session.notes() as notes:
        draft = stage(session, notes, edits)
    change = draft.change(session.actor, summary, reason)._replace(sources=sorted(session.caller.read))
    if not change.edits:
        raise Refused("These edits would change nothing. The notes may have them already.")
    if draft.needs_approval:
        proposal = Proposals(session.vault).file(change)
        return {"status": "proposed", "proposal": proposal.id, "state": proposal.state}
    record = journal.commit(session.vault, change)
    return {"status": "changed", "change": record.id, "paths": record.paths}
