"""Close a complaint. Each way of doing so gives the outcome that is written into its note."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from loom.agent import budget
from loom.bus.item import Item, section
from loom.bus.queue import DONE
from loom.changes import journal
from loom.changes import record as records
from loom.changes.record import Change, Record
from loom.core.errors import Refused
from loom.features.ask.answer import Answer
from loom.features.ask.asking import YES_OR_NO
from loom.features.ask.passages import closest_passages
from loom.features.ask.recall import can_read
from loom.features.builder import proof
from loom.features.builder.replies import OFFERED, ask, offer_reply, stored_text
from loom.features.builder.rounds import CLOSED, gives_no_answer
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.links import find_links, wikilink
from loom.vault.vault import Vault
from loom.work.proposals import Proposals
from loom.work.worker import Outcome

PROVED, CHECKED, BY_OWNER = "proved", "checked by search", "answered by you"
PROOF = "**Proof:**"
SUPPLIED = "The notes did not have this, and you supplied it."


class Repair(NamedTuple):
    change: Change  # its reason is the diagnosis
    answer: Answer  # the repairing model's own, with quotes that are checked as evidence


def closed(
    outcome: str, diagnosis: str, *, change: Record | None = None, proof: str = "", finds: Sequence[str] = ()
) -> Outcome:
    changed = (
        f"{wikilink(change.note.path, change.id)}, in {', '.join(map(wikilink, change.paths))}" if change else "none"
    )
    lines = [f"**Outcome:** {outcome}", f"**Diagnosis:** {markdown.literal(diagnosis)}", f"**Change:** {changed}"]
    properties = {"outcome": outcome, "change": change and change.id, "finds": list(map(wikilink, finds)) or None}
    return Outcome(DONE, properties, section(CLOSED, "\n\n".join([*lines, f"{PROOF} {proof}"] if proof else lines)))


def proof_in(item: Item) -> str:
    """Give the answer with which a complaint was closed, as Markdown. It is empty if there was none."""
    return dict(item.sections).get(CLOSED, "").partition(PROOF)[2].strip()


def proved(vault: Vault, item: Item, answer: Answer, diagnosis: str, change: Record | None = None) -> Outcome:
    by = " by the reader on this machine" if answer.sentence else ""
    shown = f"Asked afresh, the question was answered from evidence{by}.\n\n{markdown.quoted(answer.as_markdown())}"
    outcome = closed(PROVED, diagnosis, change=change, proof=shown, finds=_finds(vault, item, answer, change))
    return resting_on(answer.sources, item, outcome)  # a figure names none of the notes behind it


def resting_on(paths: Collection[str], item: Item, outcome: Outcome) -> Outcome:
    """Add notes to those that a complaint turns private with."""
    sources = list(dict.fromkeys([*item.note.get_list("sources"), *map(wikilink, paths)]))
    return outcome._replace(properties={**outcome.properties, "sources": sources}) if paths else outcome


def repair_key(item: Item) -> str:
    """Give a key that differs each time that a complaint comes round, and stays the same across a crash."""
    return f"repair {item.id} {len(item.sections)}"


def commit_repair(vault: Vault, item: Item, repair: Repair) -> Outcome:
    """Commit a repair that is shown to work. Otherwise raise `Refused`, with the vault unchanged."""
    made = journal.made_for(vault, repair_key(item))  # just before a crash; it stands in for these edits
    change = repair.change._replace(edits=[]) if made else repair.change
    staged = {edit.path: edit.after for edit in change.edits}
    with Index(vault, staged=staged) as index:
        proof.require_no_regression(vault, index)
        found = proof.found_among(index, item.text, _leading_to(index, repair.answer, made.paths if made else staged))
    fresh = _asked_afresh(vault, item, staged) if budget.has_model(vault) else None
    if not fresh and not found:
        raise Refused("With these edits, a search for the question still finds no note that leads to the answer.")
    evidence = list(dict.fromkeys([*change.evidence, *(fresh or repair.answer).citations]))
    record = journal.commit(vault, change._replace(evidence=evidence), repair_key(item)) if change.edits else made
    if fresh:
        return proved(vault, item, fresh, change.reason, record)
    shown = (
        "A search for the question leads to the evidence. The answer is the host's, with checked quotes; "
        f"no second model confirmed it.\n\n{markdown.quoted(repair.answer.as_markdown())}"
    )
    return closed(CHECKED, change.reason, change=record, proof=shown, finds=found)


def close_by_reply(vault: Vault, item: Item, *, with_model: bool) -> Outcome:
    replies = item.note.get_list("replies")
    change = _storing(vault, replies[-1]) if replies else None
    if with_model:
        if answer := proof.fresh_answer(vault, item):
            return proved(vault, item, answer, SUPPLIED, change)
        return ask(item, item.text, "Your reply is saved, but it does not answer this yet. Add to it, or skip.")
    if change and gives_no_answer(stored_text(change)):
        return ask(item, item.text, "Your reply is saved, but it gives no answer. Add one when you have it, or skip.")
    if change and (outcome := _close_by_reader(vault, item, change)):
        return outcome
    with Index(vault) as index:
        recalled = {cited.path for cited in closest_passages(Gate(index), item.text)}
        # Recall never shows a private reply, so there the owner's own search has to do.
        found = proof.found_among(
            index, item.text, (path for path in replies if path in recalled or not Gate(index).shows(path))
        )
    if not found:
        return ask(item, item.text, "A search for the question does not find your reply. Answer in a full sentence.")
    shown = f"No model checked the reply. A search for the question now finds {wikilink(found[0])}."
    return closed(BY_OWNER, SUPPLIED, change=change, proof=shown, finds=found)


def _close_by_reader(vault: Vault, item: Item, change: Record) -> Outcome | None:
    """Prove a reply, or else ask whether it is the answer. Gives None if the reader cannot or may not read it."""
    if YES_OR_NO.match(item.text):
        return None  # "no" would be both the answer, and the refusal to confirm it
    path, reply = change.paths[0], stored_text(change)
    with Gate(vault) as notes:
        if not (notes.shows(path) and can_read(notes, item.text, reply)):
            return None
        reply = markdown.blank(notes.masked(reply, path), "comment")
    answer = proof.read_answer(vault, item)
    if answer and answer.citations[0].path in item.note.get_list("replies"):
        return proved(vault, item, answer, SUPPLIED, change)
    return offer_reply(item, path, reply)


def close_by_confirmation(vault: Vault, item: Item) -> Outcome:
    with Index(vault) as index:
        path = next((index.resolve(link.target) for link in find_links(item.note.get(OFFERED))), None)
    if not path:
        return ask(item, item.text, "The note with that passage has gone since.")
    if path in item.note.get_list("replies"):
        shown = f"You said that your reply is the answer. It is in {wikilink(path)}."
        return closed(BY_OWNER, SUPPLIED, change=_storing(vault, path), proof=shown, finds=[path])
    shown = f"You said that the passage is the answer. A search for the question now finds {wikilink(path)}."
    return closed("found in an attachment", "The file had never been read.", proof=shown, finds=[path])


def propose(vault: Vault, item: Item, change: Change) -> Outcome:
    proposal = Proposals(vault).file(change, key=repair_key(item))
    outcome = closed("proposed", f"{change.reason} Proposal {proposal.id} waits for your yes.")
    return outcome._replace(properties={**outcome.properties, "proposal": proposal.id})


def _storing(vault: Vault, path: str) -> Record | None:
    return next((each for each in records.newest_first(vault) if each.paths == [path]), None)


def _asked_afresh(vault: Vault, item: Item, staged: proof.Staged) -> Answer:
    if answer := proof.fresh_answer(vault, item, staged):
        return answer
    raise Refused("With these edits, a fresh recall still does not answer the question from evidence.")


def _leading_to(index: Index, answer: Answer, edited: Iterable[str]) -> set[str]:
    """Collect the cited notes, and the edited ones that link to them."""
    cited = {citation.path for citation in answer.citations}
    return cited | {path for path in edited if cited.intersection(index.links(path).resolved)}


def _finds(vault: Vault, item: Item, answer: Answer, change: Record | None) -> list[str]:
    with Index(vault) as index:
        return proof.found_among(index, item.text, _leading_to(index, answer, change.paths if change else ()))
