"""The tools that edit notes and close complaints. A host's call acts at once, and an agent's through the worker."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from loom.agent import budget
from loom.agent.correction import allow_one_correction
from loom.agent.referee import faults_of, require_all, rule_on
from loom.agent.session import Session
from loom.agent.tool import Arguments
from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED, FINISHED_AS, WORKING
from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.claims import Claim, require_by_code, require_supported
from loom.changes.draft import Draft
from loom.changes.evidence import Quote, cite_all, grounds_of
from loom.changes.record import Change
from loom.core.errors import Conflict, NotFound, Refused
from loom.core.result import Json
from loom.features.ask.answer import Answer
from loom.features.ask.checks import proved_answer
from loom.features.builder import remedies, replies, rounds
from loom.features.builder.remedies import Repair
from loom.features.search.tools import FOR_READING, passages_for
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.conversation import ANSWERED
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.work.complaints import DROPPED, TODO, WAITING, Complaints, kind_of, target_of
from loom.work.conventions import conventions_of
from loom.work.proposals import Proposals
from loom.work.worker import Outcome, finish

MAX_EDITS = 20
LEASE = timedelta(minutes=15)
MOST_LISTED = 50
Id = Annotated[str, Field(description="The complaint's id.")]
Diagnosis = Annotated[str, Field(description="Why the notes fell short, in a sentence for the owner.")]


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


def edit(
    session: Session,
    summary: Annotated[str, Field(description="What this changes, in one line for the owner.")],
    reason: Annotated[str, Field(description="Why.")],
    edits: Edits,
) -> Json:
    """Edit notes, all or nothing, with undo. Read each note first. Additions are made at once and marked as Loom's.
    If any edit rewrites or trashes the owner's words, all of them become a proposal that waits for the owner."""
    with session.notes() as notes:
        draft = _stage_edits(session, notes, edits)
    change = _checked_change(session, draft, summary, reason)._replace(sources=sorted(session.caller.read))
    if not change.edits:
        raise Refused("These edits would change nothing. The notes may have them already.")
    if draft.needs_approval:
        proposal = Proposals(session.vault).file(change)
        return {"status": "proposed", "proposal": proposal.id, "state": proposal.state}
    record = journal.commit(session.vault, change)
    return {"status": "changed", "change": record.id, "paths": record.paths}


def inbox_status(session: Session) -> Json:
    """Count the builder's complaints by state, and list the open ones with any question that waits for the owner."""
    complaints = Complaints(session.vault)
    queue = complaints.queue
    listed: list[Json] = []
    with session.notes() as notes:
        for item in queue.items(*queue.open_states):
            if notes.shows_item(item.note) and len(listed) < MOST_LISTED:
                question = notes.masked(rounds.question_in(item)) if item.state == WAITING else None
                listed.append({**_summary_of(notes, item), "state": item.state, "question": question})
    return {"counts": {state: queue.count(state) for state in queue.states}, "open": listed}


def answer(session: Session, id: Id, text: Annotated[str, Field(min_length=1)]) -> Json:
    """Save a reply to a complaint as a note. It is marked as written by a model, so it is not evidence and closes
    nothing. For that the owner must type the reply in the waiting note, or run `loom answer`."""
    item = _visible(session, id)
    path = replies.Replies(Complaints(session.vault)).save_models_reply(item, text)
    return {"id": item.id, "path": path, "closed": False}


def claim_complaint(session: Session, id: Annotated[str, Field(description="Empty takes the oldest.")] = "") -> Json:
    """Take a complaint to work on, for 15 minutes. Gives it with the best passages, or null when none is left.
    End with finish_complaint, ask_owner or propose_rewrite."""
    if not session.hosted:
        raise Refused("You have your complaint already. Work on that one.")
    vault = session.vault
    vault.require_home()
    complaints = Complaints(vault)
    queue = complaints.queue
    with session.notes() as notes:
        for item in [_visible(session, id)] if id else queue.items(WORKING, TODO):
            is_free = item.state in (TODO, WORKING) and item.is_due(vault.now())
            if is_free and not replies.has_news(item) and notes.shows_item(item.note):
                with queue.claim(queue.entry_of(item)) as claimed:
                    if claimed and claimed.is_due(vault.now()):
                        until = (vault.now() + LEASE).isoformat(timespec="seconds")
                        leased = queue.update(claimed, {"not_before": until, FINISHED_AS: None})
                        return {"complaint": brief_of(notes, leased)}
    if id:
        raise Refused(f"Complaint {id} is not free to take. `inbox_status` shows the state of each.")
    return {"complaint": None}


def finish_complaint(
    session: Session,
    id: Id,
    diagnosis: Diagnosis,
    edits: Edits,
    answer: Annotated[str, Field(min_length=1, description="The answer to the question, in the quotes' words.")],
    citations: Annotated[list[Quote], Field(min_length=1, description="The owner's own words that give the answer.")],
) -> Json:
    """Repair a gap whose answer is in the notes already, by adding an alias, a link or a sourced passage. The edits
    are kept only if the question is then answered from evidence. Give no edits if it is answered as things stand."""
    item = _claimed(session, id)
    if kind_of(item) == "dislike":
        raise Refused("This complaint is a dislike. Use propose_rewrite, or ask_owner.")
    with session.notes() as notes:
        question = notes.masked(item.text)
        checked = _first_answer(session, notes, answer, citations, question)
        draft = _stage_edits(session, notes, edits, question)
        for alias in (edit for edit in edits if edit.action == "alias"):
            # An alias needs no quote, so it must not be a way to write a new fact.
            wording = " ".join([item.text, *(cited.quote for cited in checked.citations)])
            require_supported(alias.text, [Citation(alias.path, "", 0, wording)])
        if draft.needs_approval:
            raise Refused("A repair only adds to notes. Use propose_rewrite to change the owner's words.")
        kept, faults = _edits_that_stand(session, draft, edits, question)
        if faults and not kept:
            raise Refused(f"{faults} Nothing was changed.")
        again = partial(finish_complaint, session, id, diagnosis, edits, answer, citations)
        allow_one_correction(session, remedies.repair_key(item), faults, again)
        draft = _stage_edits(session, notes, kept, question) if faults else draft
    repair = Repair(_checked_change(session, draft, f"Repair: {item.text}", diagnosis, question), checked)
    result = _conclude(session, item, repair, lambda: remedies.commit_repair(session.vault, item, repair))
    return {**result, "left_out": faults} if faults else result


def ask_owner(
    session: Session,
    id: Id,
    diagnosis: Diagnosis,
    question: Annotated[str, Field(pattern=r"\S", max_length=1000, description="One clear question.")],
) -> Json:
    """When the notes do not hold the answer, put one question to the owner. It then waits for their reply."""
    item = _claimed(session, id)
    with session.notes() as notes:  # the question may repeat these notes, so it turns private when one of them does
        notes.search(question, 3)
    sources = list(map(wikilink, sorted(session.caller.read)))
    outcome = replies.ask(item, question, diagnosis, sources)
    return _conclude(session, item, outcome, lambda: outcome)


def drop_gap(
    session: Session, id: Id, why: Annotated[str, Field(pattern=r"\S", max_length=300, description="One sentence.")]
) -> Json:
    """Close a gap that is not worth the owner's time, such as general knowledge, a test or a passing state."""
    item = _claimed(session, id)
    if kind_of(item) != "gap" or item.number("count", 1) > 1 or item.sections:
        raise Refused("Only a gap that was asked once, and is new, can be dropped. Use ask_owner.")
    read = sorted(session.caller.read)  # the reason may repeat them
    outcome = remedies.resting_on(read, item, remedies.closed(DROPPED, why))
    return _conclude(session, item, outcome, lambda: outcome)


def propose_rewrite(
    session: Session,
    id: Id,
    summary: Annotated[str, Field(description="What this changes, in one line for the owner.")],
    diagnosis: Diagnosis,
    edits: Edits,
) -> Json:
    """Answer a dislike with edits. They become a proposal with a diff, and nothing changes until the owner approves."""
    item = _claimed(session, id)
    if kind_of(item) != "dislike":
        raise Refused("Only a dislike can end in a proposal. Use finish_complaint, or ask_owner.")
    with session.notes() as notes:
        question = notes.masked(item.text)
        draft = _stage_edits(session, notes, edits, question)
    change = _checked_change(session, draft, summary, diagnosis, question)
    if not change.edits:
        raise Refused("These edits would change nothing. Give at least one that does, or use ask_owner.")
    return _conclude(session, item, change, lambda: remedies.propose(session.vault, item, change))


def brief_of(notes: Gate, item: Item) -> Json:
    summary = _summary_of(notes, item)
    replied = [path for path in item.note.get_list("replies") if notes.shows(path)]
    passages = passages_for(notes, summary["text"][:MAX_QUERY_LENGTH])
    return {**summary, "owner_replies": replied, "passages": passages, "conventions": conventions_of(notes)}


def _first_answer(session: Session, notes: Gate, text: str, quotes: Sequence[Quote], question: str) -> Answer:
    """Check a repairer's own answer. If Loom has a model, a fresh one is kept instead, so this gets no review."""
    if not budget.has_model(session.vault):
        return proved_answer(session, text, quotes, question)
    citations = cite_all(notes, quotes, as_evidence=True)
    require_by_code([Claim(text, replace(grounds_of(notes, citations, question), is_answer=True))])
    return Answer(ANSWERED, text, citations)


def _edits_that_stand(
    session: Session, draft: Draft, requests: Sequence[EditRequest], question: str
) -> tuple[list[EditRequest], str]:
    """Give the edits without those whose claim fails, and what is wrong with these."""
    claiming = [number for number, request in enumerate(requests, 1) if request.action in ("passage", "create")]
    rulings = zip(claiming, draft.claims, rule_on(session, draft.claims, question), strict=True)
    faults = {number: faults_of([claim], [ruling]) for number, claim, ruling in rulings if ruling.fault}
    kept = [request for number, request in enumerate(requests, 1) if number not in faults]
    return kept, " ".join(f"Edit {number}: {fault}" for number, fault in faults.items())


def _checked_change(session: Session, draft: Draft, summary: str, reason: str, question: str = "") -> Change:
    try:
        return draft.change(session.actor, summary, reason, partial(require_all, session, question=question))
    except Refused as fault:
        raise Refused(f"{fault} Nothing was changed.") from None


def _stage_edits(session: Session, notes: Gate, requests: Sequence[EditRequest], question: str = "") -> Draft:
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


def _summary_of(notes: Gate, item: Item) -> Json:
    return {
        "id": item.id,
        "kind": kind_of(item),
        "text": notes.masked(item.text[:MAX_QUERY_LENGTH]),
        "target": target_of(item) or None,
        "count": item.number("count", 1),
    }


def _visible(session: Session, id: str) -> Item:
    with session.notes() as notes:
        return Complaints(session.vault).queue.find(id, shows=notes.shows_item)


def _claimed(session: Session, id: str) -> Item:
    item = _visible(session, id if session.hosted else session.subject)
    if item.state != WORKING:
        advice = "It is closed." if item.state in (DONE, FAILED) else "Call claim_complaint first."
        raise Refused(f"Complaint {item.id} is in {item.state}/. {advice}")
    return item


def _conclude(session: Session, item: Item, result: object, settle: Callable[[], Outcome]) -> Json:
    if not session.hosted:
        session.outcome = result
        return {"id": item.id, "state": "handed in"}
    session.vault.require_home()
    queue = Complaints(session.vault).queue
    with queue.hold(item):
        if queue.current(item).state != WORKING:
            raise Refused(f"Complaint {item.id} has moved on in the meantime. Claim another.")
        outcome = settle()
        item = finish(queue, item, outcome)
    shown = {key: outcome.properties.get(key) for key in ("outcome", "change", "proposal")}
    return {"id": item.id, "state": item.state, "path": item.path, **shown}


FOR_BUILDING = (*FOR_READING, claim_complaint, finish_complaint, ask_owner, drop_gap, propose_rewrite)
