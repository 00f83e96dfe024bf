"""Try the remedies for one complaint, cheapest first."""

import json
from contextlib import suppress

from loom.agent import budget
from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.bus.item import Item
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Refused, UsageError
from loom.features.builder import BuilderSettings, lookups, proof, remedies, replies, rounds
from loom.features.builder.remedies import Repair, closed
from loom.features.builder.replies import Replies, ask
from loom.index.query import MAX_QUERY_LENGTH
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault
from loom.work.complaints import WAITING, Complaints, fingerprint_of, kind_of
from loom.work.worker import Chore, Duty, Outcome

NOT_ON_THE_WEB = "Neither your notes nor the web had this."


def steps(vault: Vault) -> list[Duty | Chore]:
    builder = Builder(vault)
    return [builder.replies.collect, builder.duty]


class Builder:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.complaints = Complaints(vault)
        self.replies = Replies(self.complaints)
        self.duty = Duty(self.complaints.queue, self.handle, self.needs_model, settle=self.replies.settle_copies)

    def needs_model(self, item: Item) -> bool:
        if replies.is_skipped(item) or rounds.stage_of(item) in (rounds.CONFIRMED, rounds.DECLINED):
            return False
        has_reply = rounds.stage_of(item) == rounds.REPLY or bool(replies.typed_reply(item))
        # With an MCP host as the provider, new complaints stay in todo/ for it to claim.
        waits = kind_of(item) == "dislike" or (self.vault.settings.provider == "hermes" and not has_reply)
        return (waits or budget.has_model(self.vault)) and not self.complaints.is_private(item)

    def handle(self, item: Item) -> Outcome:
        require_private_folders(self.vault)
        if len(item.text) > MAX_QUERY_LENGTH:
            raise UsageError(f"A complaint can have {MAX_QUERY_LENGTH:,} characters at most. Shorten it.")
        item = self.replies.store_typed(item)
        if replies.is_skipped(item):
            return closed("skipped", "You skipped this question.")
        if rounds.stage_of(item) == rounds.CONFIRMED:
            return remedies.close_by_confirmation(self.vault, item)
        if rounds.stage_of(item) == rounds.DECLINED:
            return ask(item, item.text, "That passage is not the answer, so the question comes to you.")
        if not item.sections and (twin := self.complaints.twin_of(fingerprint_of(item), (WAITING,))):
            self.complaints.repeat(twin, key=item.id)
            return closed("repeat", f"Complaint {twin.id} asks the same, and its count was raised.")
        with_model = self.needs_model(item)
        if kind_of(item) == "dislike":
            if with_model:
                return self._diagnose(item)
            raise Refused(
                "This is about a note that is private, or rests on one that has gone, so no model may read it. "
                "Edit the note by hand."
            )
        if rounds.stage_of(item) == rounds.REPLY:
            return remedies.close_by_reply(self.vault, item, with_model=with_model)
        if not self.complaints.is_private(item):
            lookups.read_attachments(self.vault, item)
        if not with_model:
            if passage := lookups.passage_from_attachment(self.vault, item):
                return replies.offer(item, passage)
            return ask(item, item.text, "No model looked for a repair, so the question comes straight to you.")
        if answer := proof.fresh_answer(self.vault, item):
            made = journal.made_for(self.vault, remedies.repair_key(item))  # just before a crash
            return remedies.proved(
                self.vault, item, answer, made.summary if made else "The notes have this by now.", made
            )
        outcome = self._diagnose(item) if not item.note.get("urls") else ask(item, item.text, NOT_ON_THE_WEB)
        if outcome.state != WAITING or not lookups.may_research(self.vault, item):
            return outcome
        lookups.research_question(self.vault, item)
        if answer := proof.fresh_answer(self.vault, item):
            return remedies.proved(self.vault, item, answer, "The notes lacked this, and research found a source.")
        return outcome._replace(properties={**outcome.properties, "researched": True, "urls": None})

    def _diagnose(self, item: Item) -> Outcome:
        from loom.agent import runner
        from loom.features.builder import tools

        session = Session(self.vault, "builder", subject=item.id)
        with session.notes() as notes:
            prompt = json.dumps(tools.brief_of(notes, item), ensure_ascii=False)
        model = BuilderSettings.of(self.vault.settings).builder_model
        with suppress(Inconclusive):
            runner.run(session, shipped_skill("builder"), tools.FOR_BUILDING, prompt, model)
        result = session.outcome
        if isinstance(result, Outcome):
            return result
        if isinstance(result, Change):
            return remedies.propose(self.vault, item, result)
        if isinstance(result, Repair):
            try:
                return remedies.commit_repair(self.vault, item, result)
            except Refused as refusal:
                return ask(item, item.text, f"A repair was tried and not kept. {refusal}")
        if kind_of(item) == "dislike":
            return ask(item, "What should the note say instead?", "The model found no rewrite to propose.")
        return ask(item, item.text, "The model found no repair that rests on evidence in your notes.")
