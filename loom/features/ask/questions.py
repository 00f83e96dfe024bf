"""The queue of questions. One that meets a gap waits until the builder has closed it, and is then asked again."""

from contextlib import suppress
from functools import partial

from loom.agent import budget
from loom.agent.session import Session
from loom.bus.item import Item, section
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.errors import Conflict, NotFound, UsageError
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.ask.retrieve import on_this_machine, retrieve
from loom.index.query import require_short
from loom.operation.conversation import GAP
from loom.privacy.gate import Gate
from loom.privacy.shelter import GuardedQueue
from loom.vault import markdown
from loom.vault.names import one_line
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.complaints import DROPPED, TODO, WAITING, Complaints
from loom.work.worker import Chore, Duty, Outcome, Worker


def steps(vault: Vault) -> list[Duty | Chore]:
    questions = Questions(vault)
    return [questions.resume, questions.duty]


class Questions:
    def __init__(self, vault: Vault) -> None:
        self.vault, self.complaints = vault, Complaints(vault).queue
        folder = f"{vault.layout['queues']}/questions"
        self.queue = GuardedQueue(vault, "questions", folder, (TODO, WORKING, WAITING, DONE, FAILED))
        self.duty = Duty(self.queue, self._answer, self._needs_model, partial(outbox.tell_of_failure, vault))

    def add(self, question: str, reply_to: str, *, id: str = "", gap: str = "") -> Item:
        """Queue a question. With a `gap` that it has met already, it only waits for that to close."""
        require_short(question)
        if not question.strip():
            raise UsageError("There is no question. Type one after the command.")
        properties = {"reply_to": reply_to, "complaint": gap or None}
        return self.queue.add(question, question, properties, id=id, state=WAITING if gap else TODO)

    def resume(self, worker: Worker) -> None:
        waiting = self.queue.items(WAITING)
        states = (*self.complaints.open_states, FAILED) if waiting else ()
        still_open = {entry.id for entry in self.complaints.entries(*states)}
        for item in waiting:
            if item.note.get("complaint") not in still_open:
                complaint = self._complaint_of(item)  # the listing can miss one that is between two folders
                if not complaint or complaint.state == DONE:
                    with suppress(Conflict), self.queue.hold(item):
                        self.queue.move(item, TODO)

    def _answer(self, item: Item) -> Outcome:
        require_private_folders(self.vault)
        complaint = self._complaint_of(item)
        is_second_round = bool(item.note.get("complaint"))
        if is_second_round and (not complaint or complaint.note.get("outcome") in ("skipped", DROPPED)):
            answer = Answer(GAP, "The gap was closed with no answer.")
        elif self._is_private(item):
            answer = self._without_model(item)
        else:
            answer = self._with_model(item) if self._needs_model(item) else retrieve(self.vault, item.text, id=item.id)
        text = "\n\n".join(filter(None, [answer.notice, answer.as_markdown()]))
        waits = answer.status == GAP and answer.complaint and not is_second_round
        if waits:
            text += f" Gap {answer.complaint} is filed, and you will get the answer once it is closed."
        if not self._is_private(item):
            message = f"“{one_line(item.text, 100)}”\n\n{text}"
            # With the status in the key, a gap that was told just before a crash cannot hide the answer after it.
            key = f"{item.id} {answer.status} {len(item.sections)}"
            outbox.deliver(self.vault, outbox.reply_to(item), message, key, answer.sources)
        elif item.note.get("reply_to"):
            told = f"A question is private, so its answer is only in its note: `loom queue show {item.id}`."
            outbox.deliver(self.vault, outbox.reply_to(item), told, f"{item.id} private {len(item.sections)}")
        properties = {"status": answer.status, "complaint": answer.complaint or item.note.get("complaint") or None}
        rests_on = {"sources": sorted({*item.note.get_list("sources"), *answer.sources})} if answer.sources else {}
        return Outcome(WAITING if waits else DONE, {**properties, **rests_on}, section("Answer", markdown.quoted(text)))

    def _is_private(self, item: Item) -> bool:
        with Gate(self.vault) as gate:
            return not gate.shows_request(item.note)

    def _needs_model(self, item: Item) -> bool:
        return budget.has_model(self.vault) and not self._is_private(item)

    def _with_model(self, item: Item) -> Answer:
        """Ask the model. Nobody is waiting at a prompt, so an outage is waited out, and gets no passages."""
        from loom.features.ask.agent import ask_model

        require_short(item.text)
        record_question(self.vault, item.text, item.id)
        answer = ask_model(Session(self.vault, "retrieve", subject=item.id), item.text)
        if answer.status == GAP:
            answer = file_gap(self.vault, item.text, key=item.id)
        return record_answer(self.vault, answer._replace(id=item.id))

    def _without_model(self, item: Item) -> Answer:
        require_short(item.text)
        return on_this_machine(Session(self.vault, "retrieve"), item.text)

    def _complaint_of(self, item: Item) -> Item | None:
        with suppress(NotFound):
            return self.complaints.find(item.note.get("complaint")) if item.note.get("complaint") else None
        return None
