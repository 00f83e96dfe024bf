"""Prove a repair before it is committed, and check that earlier ones still hold."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.bus.item import Item, made_at, result_section
from loom.bus.queue import DONE
from loom.changes import record as records
from loom.core.errors import Refused
from loom.features.ask.answer import Answer
from loom.features.ask.recall import can_read, recall
from loom.index.index import Index
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.conversation import ANSWERED
from loom.vault.links import find_links
from loom.vault.vault import Vault
from loom.work.complaints import Complaints
from loom.work.worker import Outcome

TOP_HITS = 10
Staged = Mapping[str, bytes | None]


class Repaired(NamedTuple):
    """A closed question, and the notes that a search for it found when it was closed."""

    id: str
    question: str
    notes: list[str]
    since: float

    def holds_in(self, index: Index) -> bool:
        # Obsidian sees no link in a closed complaint, so it updates none when a note is renamed.
        now = (index.resolve(name) or index.traced(f"{name.removesuffix('.md')}.md", self.since) for name in self.notes)
        return bool(found_among(index, self.question, filter(None, now)))


def fresh_answer(vault: Vault, item: Item, staged: Staged | None = None) -> Answer | None:
    """Ask the complaint's question of a new agent that knows nothing of the repair and may cite only evidence."""
    from loom.features.ask.agent import ask_model

    session = Session(vault, "builder", staged=staged or {}, evidence_only=True, subject=item.id)
    try:
        answer = ask_model(session, item.text[:MAX_QUERY_LENGTH])
    except Inconclusive:
        return None
    return answer if answer.status == ANSWERED else None


def read_answer(vault: Vault, item: Item) -> Answer | None:
    """Ask the complaint's question of the reader on this machine, which answers only in a note's own words."""
    with Session(vault, "builder").notes() as notes:
        answer = recall(notes, item.text) if can_read(notes, item.text) else None
    return answer if answer and answer.status == ANSWERED else None


def found_among(index: Index, question: str, paths: Iterable[str]) -> list[str]:
    wanted = set(paths)
    matches = index.search(question[:MAX_QUERY_LENGTH], TOP_HITS, private=True)
    return [match.hit.path for match in matches if match.hit.path in wanted]


def repaired_questions(vault: Vault) -> list[Repaired]:
    """List the closed questions, except those whose repair the owner has undone."""
    found = []
    for item in Complaints(vault).queue.items(DONE):
        notes = [link.target for value in item.note.get_list("finds") for link in find_links(value)]
        change = records.lookup(vault, item.note.get("change")) if notes and item.note.get("change") else None
        if notes and not (change and change.note.get("undone")):
            found.append(Repaired(item.id, item.text, notes, made_at(item.note)))
    return found


def require_no_regression(vault: Vault, staged: Index) -> None:
    failing = [each for each in repaired_questions(vault) if not each.holds_in(staged)]
    if failing:
        with Index(vault) as now:
            if broken := [each.id for each in failing if each.holds_in(now)]:
                raise Refused(f"After these edits, earlier repairs would no longer be found ({', '.join(broken)}).")


def lapsed(vault: Vault) -> list[Repaired]:
    repaired = repaired_questions(vault)
    if not repaired:
        return []
    with Index(vault) as index:
        return [each for each in repaired if not each.holds_in(index)]


def reopen(vault: Vault, item: Item) -> Outcome:
    """File a complaint again for each repaired question that no longer finds its notes."""
    complaints, reopened = Complaints(vault), []
    for repaired in lapsed(vault):
        old = complaints.queue.find(repaired.id)
        new = complaints.file_again(old, repaired.question, key=f"lapsed {old.id}")
        complaints.queue.update(old, {"finds": None, "reopened_as": new})
        reopened.append(f"- {old.id} no longer finds its notes" + (f", and is open again as {new}." if new else "."))
    return Outcome(text=result_section("\n".join(reopened) or "Every repaired question still finds its notes."))
