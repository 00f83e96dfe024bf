"""Carry out the steps of one message. The reply is what each operation reports, so it tells only what happened."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from loom.core.caller import Caller
from loom.core.errors import Conflict, LoomError, NotFound, Unclear, UsageError
from loom.core.result import Json, Result, dim, note_link, prose
from loom.features.capture import save as inbox
from loom.features.capture.links import links_to_clip
from loom.features.capture.ops import keep
from loom.features.capture.save import rescuing_typed
from loom.features.conversation import step as kinds
from loom.features.conversation.private_targets import is_for_withheld_note
from loom.features.conversation.step import DECLINED, HAS_OWN_WORDS, Step
from loom.features.conversation.thread import Message, Thread
from loom.operation.conversation import Exchange
from loom.operation.request import Request
from loom.vault.links import without_links
from loom.vault.names import new_id
from loom.vault.private_folders import missing_folder_notice

if TYPE_CHECKING:
    from loom.features.ask.answer import Answer

HISTORY_SECONDS = 1800  # at a door with no conversation of its own, a later question starts afresh
FIELD_FOR = {"to": "note", "note": "note", "under": "under", "task": "text"}  # by the operation's parameter
AS_PRIVATE = "\n\n#private"
LONGEST_REMEMBERED = 2000
LABELS = {
    kinds.GENERAL: "This is general knowledge, and not from your notes.",
    kinds.CANNOT: "Nothing was done about that.",
    kinds.SAY: "Nothing was saved or changed.",
}


class Doing:
    def __init__(
        self,
        request: Request,
        text: str,
        *,
        save: Callable[[str], Result] | None = None,
        model: str = "",
        only_reads: bool = False,
        is_remembered: bool = True,
    ) -> None:
        self.request, self.text, self.id = request, text, request.key or new_id()
        self.model, self.only_reads = model, only_reads
        self.thread = Thread(request, self.id)
        if not is_remembered:
            self.thread.turns = []
        self._is_remembered = is_remembered
        self._save = save or (lambda words: keep(request, words, may_fetch=words == text and not only_reads))
        self._results: list[Result] = []
        self._taken: list[Step] = []
        self._said = Message(self.id, request.vault.now().timestamp(), text, [], request.kept_in, [])
        self._is_on_disk = False

    def finish(self) -> Result:
        if self._is_remembered:
            self.thread.add(self._said._replace(message=self.request.vault.redact(self.text[:LONGEST_REMEMBERED])))
        if self.request.conversation and self._said.changes and self._said.note:
            self.request.conversation.remember(_exchange(self._said))
        if len(self._results) == 1:
            return self._results[0]
        return Result(
            {"action": "several", "steps": [each.json() for each in self._results]},
            lambda: "\n\n".join(each.text() for each in self._results),
            failed=any(each.failed for each in self._results),
            file=next((each.file for each in self._results if each.file), ""),
            parts=self._results,
        )

    def put_on_disk(self) -> None:
        """Log the message before a model sees it. It goes to the private log, since its place is not known yet."""
        from loom.bus import events

        if not self._is_on_disk:
            facts = {"question": self.id, "text": self.text}
            events.announce(self.request.vault, "owner", "question.heard", private=True, **facts)
            if self.request.conversation:
                self.request.conversation.hear(self.id)
        self._is_on_disk = True

    def history(self) -> list[Exchange]:
        if self.request.conversation:
            return self.request.conversation.earlier()
        return [_exchange(each) for each in self.thread.turns if self._said.at - each.at < HISTORY_SECONDS]

    def owners_spelling(self, text: str) -> str:
        """Give a text as the owner typed it, or nothing if they did not. Only their words go into a note unmarked."""
        from loom.features.conversation.wording import as_typed

        return as_typed(text, [self.text, *(each.message for each in reversed(self.thread.turns))])

    def carry_out(self, steps: Sequence[Step], *, may_look: bool = False) -> None:
        """Do each step. One that fails says so, and stops no other."""
        unkept: list[Step] = []
        for step in steps:
            failure = NotFound() if step.look else self.attempt(step)
            if may_look and isinstance(failure, NotFound) and step.do not in (kinds.SAVE, kinds.UNDO, kinds.REVISE):
                failure = self._after_looking(step)
            if failure and len(steps) == 1 and step.do not in HAS_OWN_WORDS:
                raise failure
            if failure:
                self._note(
                    step, "failed", Result({"error": str(failure), "code": failure.code}, f"Not done. {failure}")
                )
                unkept += [step] if step.do in HAS_OWN_WORDS else []
        if unkept:
            with self._part():
                self.save(privately=any(is_for_withheld_note(self.request.vault, each) for each in unkept))

    def attempt(self, step: Step) -> LoomError | None:
        """Do a step, or ask which target is meant. Returns why it could not be done, if it could not."""
        try:
            with self._part():
                self._perform(step)
        except Unclear as unclear:
            if self._said.waiting:  # a number could answer only one list
                return UsageError("Another part of the message is unclear too. Send that part again afterwards.")
            self._ask_which(step, unclear)
        except (NotFound, UsageError) as error:
            return error
        except (Conflict, OSError):
            with rescuing_typed(self.request, self.text if step.do in HAS_OWN_WORDS else ""):
                raise
        except LoomError as error:
            if not self._results and step.do not in HAS_OWN_WORDS:
                raise
            return error  # the reply has to tell of the steps before it, and the words have to be saved
        return None

    def save_unanswered(self, earlier: Message) -> None:
        """Save the words that waited for a choice, if this message has gone on to something else."""
        from loom.privacy.gate import Gate

        step = Step(**earlier.waiting["step"]) if earlier.waiting else None
        if not step or step.do not in HAS_OWN_WORDS or not self._taken:
            return
        is_repeated = any(each.do == step.do and (each.look or each.text == step.text) for each in self._taken)
        if not is_repeated and DECLINED not in self._taken:
            with Gate(self.request.vault) as notes:
                mark = "" if all(map(notes.shows, earlier.kept_in)) else AS_PRIVATE
            words = earlier.message if len(earlier.message) < LONGEST_REMEMBERED else step.text
            inbox.capture(self.request.vault, words + mark, key=f"unanswered {earlier.id}")
            self.request.warn("Loom got no answer about your message before this one, so it saved that as a thought.")

    def save(self, remark: str = "", words: str = "", *, privately: bool = False) -> None:
        saved = self._save((words or self.text) + (AS_PRIVATE if privately else ""))
        said = Result(saved.json(), f"{saved.text()} {remark}") if remark else saved
        self._note(Step(kinds.SAVE), "saved as a thought", said)

    def tell_of_stop(self) -> None:
        said = "The rest of your message was not done." if self._results else "Nothing was saved or changed."
        self._results.append(Result({"action": "stopped"}, f"Stopped. {said}"))

    def offer_new_note(self, step: Step) -> None:
        from loom.features.conversation.wording import as_name

        name = as_name(step.note)
        question = f"You have no note “{name}”. Shall Loom make it? Say yes or no."
        self._wait({"step": step._replace(note=name, new=True).as_json(), "choices": {}})
        self._note(step, "asked whether to make the note", Result({"action": "asked", "question": question}, question))

    @property
    def has_only_saved(self) -> bool:
        return [each["do"] for each in self._said.did] == [kinds.SAVE]

    def offer_tick(self, deed: str) -> None:
        """Ask whether to tick the one open task that a saved thought says is done."""
        from loom.features.hands.targets import matching
        from loom.work.todos import open_todos

        with suppress(LoomError, OSError), self.request.notes() as notes:  # the thought is safe in any case
            if len(fitting := matching(notes, open_todos(notes), deed)) == 1:
                (todo,), saved = fitting, self._results.pop()
                self.request.caller.read.add(todo.path)
                self._wait({"step": Step(kinds.DONE, todo.id).as_json(), "choices": {}})
                question = f"Shall Loom tick “{without_links(todo.label)}” in {note_link(todo.path)}? Say yes."
                self._results.append(Result(saved.json(), [saved.text(), question]))

    def read(self, step: Step, *, may_hand_back: bool = False) -> bool:
        """Answer or write from the notes. Returns False if the model found that the message asks for something else."""
        from loom.agent import budget
        from loom.features.ask import ops as ask
        from loom.privacy.judge import says_private

        vault, question = self.request.vault, (step.text or self.text).strip()
        is_withheld = says_private(question) or (step.do == kinds.ANSWER and missing_folder_notice(vault))
        if is_withheld or not budget.has_model(vault):
            if step.do != kinds.ANSWER:
                raise UsageError("Loom needs a model to write. Nothing was saved.")
            self._show(step, ask.answer_for(self.request, question, self.id))
            return True
        from loom.features.conversation import reader

        self.put_on_disk()
        outcome = reader.read(self, step, question, may_hand_back=may_hand_back)
        if isinstance(outcome, reader.QuestionBack):
            self._ask(step, outcome.question)
        elif outcome:
            self._show(step, outcome)
        return outcome is not None

    def passages_instead(self, trouble: LoomError) -> None:
        from loom.agent.session import Session
        from loom.features.ask.answer import record_question
        from loom.features.ask.retrieve import passages_instead

        vault, question = self.request.vault, self.text.strip()
        record_question(vault, question, self.id)
        answer = passages_instead(Session(vault, "retrieve"), question, str(trouble))._replace(id=self.id)
        self._show(Step(kinds.ANSWER), answer)

    def _perform(self, step: Step) -> None:
        from loom.features.conversation import changes

        if step.do == kinds.SAVE:
            words = self.owners_spelling(step.text)
            # The owner's whole message decides whether a link is fetched, and never the part that a model picks.
            has_link = any(link in words for link in links_to_clip(self.request.vault, self.text))
            self.save(words="" if has_link else words)
        elif step.do in (kinds.ANSWER, kinds.WRITE, kinds.REVISE):
            self.read(step)
        elif step.do == kinds.ASK:
            self._ask(step, step.text)
        elif step == DECLINED:
            self._note(step, "declined", Result({"action": "replied", "text": step.text}, step.text))
        elif step.do == kinds.ACKNOWLEDGE:
            self._results.append(Result({"action": "replied", "text": step.text}, step.text))
        elif step.do in LABELS:
            if step.do == kinds.GENERAL:
                from loom.features.conversation.drafts import as_general

                self._said = self._said._replace(written=as_general(self.text, f"{step.text}\n\n{LABELS[step.do]}"))
            data = {"action": "replied", "kind": step.do, "text": step.text, "saved": False}
            self._note(step, "replied", Result(data, f"{prose(step.text)}\n{dim(LABELS[step.do])}"))
        else:
            result = changes.perform(self, step)
            self._note(step, "done", result)
            self._remember(step, result.json())
            if result.json().get("change", "") is None:  # the note had that already
                self.reversed_by("")

    def _remember(self, step: Step, data: Json) -> None:
        ids = [each["id"] for each in data.get("tasks", ()) if isinstance(each, dict)]
        if step.do == kinds.TASKS:
            self._said = self._said._replace(listed=ids, task=ids[0] if len(ids) == 1 else "")
        elif step.do not in (kinds.COMMAND, kinds.UNDO):
            self._said = self._said._replace(note=data.get("path", ""), task=next(iter(ids), ""))

    def _after_looking(self, step: Step) -> LoomError | None:
        from loom.features.conversation import finder

        try:
            with self._part():
                found = json.loads(self.request.settled("found", lambda: json.dumps(finder.find(self, step))))
        except LoomError as error:
            return error
        self.request.caller.read.update(found["read"])
        if found["question"]:
            self._ask(step, found["question"])
        elif not found["steps"]:
            return NotFound("Loom found nothing in your notes that fits.")
        failures = [self.attempt(Step(**each)._replace(look=True)) for each in found["steps"]]
        return next(filter(None, failures), None)

    def _ask(self, step: Step, question: str) -> None:
        self._said = self._said._replace(asks=True)
        self._note(step, "asked a question", Result({"action": "asked", "question": question}, prose(question)))

    def _ask_which(self, step: Step, unclear: Unclear) -> None:
        self.request.caller.read.update(unclear.sources)
        self.request.kept_in.extend(unclear.sources)  # the words are for one of them, which may be private
        self._wait({"step": step.as_json(), "field": FIELD_FOR[unclear.parameter], "choices": unclear.choices})
        data = {"action": "asked", "question": str(unclear), **unclear.details}
        self._note(step, "asked which is meant", Result(data, str(unclear)))

    def _wait(self, waiting: dict[str, Any]) -> None:
        if not self.has_only_saved:
            self.put_on_disk()
        self._said = self._said._replace(waiting=waiting, asks=True)

    def _show(self, step: Step, answer: "Answer") -> None:
        from loom.features.conversation import drafts

        question = (step.text or self.text).strip()
        if self.request.conversation:
            self.request.conversation.add(self.id, answer.exchange(question))
        earlier = self.thread.latest("written") if step.do == kinds.REVISE else None
        self._said = self._said._replace(written=drafts.as_stored(answer, question, earlier))
        self._note(step, drafts.OUTCOMES[answer.status], drafts.result_of(self.request, question, answer))

    def _note(self, step: Step, outcome: str, result: Result) -> None:
        """Add a step's result to the reply. What a model found in the notes for it is kept from the planner."""
        self._results.append(result)
        self._taken.append(step)
        is_clean = not step.look and not (self.thread.last and self.thread.last.waiting)
        self._said.did.append({**(step.as_json() if is_clean else {"do": step.do}), "outcome": outcome})
        if (change := result.json().get("capture") or result.json().get("change")) and step.do != kinds.UNDO:
            self._said.changes.append(change)

    @property
    def written(self) -> dict[str, Any] | None:
        """The answer or draft that "that" means: this message's own, or else the last."""
        return self._said.written or self.thread.latest("written")

    def reversed_by(self, command: str) -> None:
        """Remember the slash command that takes a step back, or with none, that nothing does."""
        self._said = self._said._replace(reverses=[*(self._said.reverses or ()), command])

    def latest(self, field: str) -> Any:
        return getattr(self._said, field) or self.thread.latest(field)

    @contextmanager
    def _part(self) -> Iterator[None]:
        """Give each step a key of its own, so that a second try of the message doubles none."""
        key = self.request.key
        self.request.key = f"{key}_{len(self._results)}" if key and self._results else key
        try:
            yield
        finally:
            self.request.key = key

    @contextmanager
    def as_model(self, sources: Sequence[str] = ()) -> Iterator[None]:
        """Write in Loom's name, on the owner's word."""
        request, owner = self.request, self.request.caller
        request.caller, request.on_owners_word = Caller(sees_private=owner.sees_private, is_model=True), True
        request.caller.read.update(sources)
        try:
            yield
        finally:
            owner.read.update(request.caller.read)
            request.caller, request.on_owners_word = owner, False


def _exchange(said: Message) -> Exchange:
    from loom.changes.citation import Citation
    from loom.operation.conversation import ANSWERED, PASSAGES

    sources = [*said.kept_in, *(said.written["sources"] if said.written else ())]
    cited = [Citation(path, "", 0, "") for path in sources]
    if said.written:
        return Exchange(said.message, said.written["text"], ANSWERED, cited)
    return Exchange(said.message, "", PASSAGES, cited)
