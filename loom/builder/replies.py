"""The builder's question to the owner, and their reply, which becomes a dated source."""

import re
from collections.abc import Sequence
from contextlib import suppress

from loom.bus import events
from loom.bus.item import Item, section
from loom.bus.queue import FAILED, FINISHED_AS, WORKING
from loom.capture.save import MAX_CAPTURE_LENGTH, save_in_inbox
from loom.errors import Conflict, Refused, UsageError
from loom.recall.passages import ASKED
from loom.vault import boxes, markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, callout, inert
from loom.vault.links import wikilink
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.work.complaints import TODO, WAITING, Complaints
from loom.work.worker import Outcome, Worker

QUESTION, REPLY, SKIPPED = "Question for you", "Your reply", "Skipped"
QUESTION_LINE = re.compile(r"^>[^\S\n]*\[!question\][^\S\n]*(.*?)\r?(?:\n|\Z)", re.MULTILINE)


def ask(item: Item, question: str, diagnosis: str, sources: Sequence[str] = ()) -> Outcome:
    question = " ".join(inert(question).split())
    text = (
        f"{markdown.literal(diagnosis)}\n\n- [ ] Skip this question\n\n"
        f'Type your answer at the end of this note, or run `loom answer {item.id} "…"`.\n\n'
        f"> [!question] {question}"
    )
    properties = {"attempts": None, "asked": question, "sources": [*item.note.get_list("sources"), *sources] or None}
    return Outcome(WAITING, properties, section(QUESTION, text) + "\n")


def stage_of(item: Item) -> str:
    """The last thing that happened between the builder and the owner."""
    return next((title for title, _ in reversed(item.sections) if title != "Failed"), "")


def question_in(item: Item) -> str:
    """The builder's latest question, or else the complaint's own words."""
    asked = QUESTION_LINE.search(dict(item.sections).get(QUESTION, ""))
    return asked[1].removesuffix(_typed_after(item, asked[1])).strip() if asked else item.text


def typed_reply(item: Item) -> str:
    text = dict(item.sections)[QUESTION] if stage_of(item) == QUESTION else ""
    asked = QUESTION_LINE.search(text)
    if not asked:
        return ""
    below = text[asked.end() :].replace("\r\n", "\n")
    # Enter at the end of the question makes Obsidian continue the quote.
    below = re.sub(r"\A(?:>.*\n?)+", lambda quote: re.sub(r"(?m)^> ?", "", quote[0]), below)
    return f"{_typed_after(item, asked[1])}\n{below}".strip()


def _typed_after(item: Item, line: str) -> str:
    """What the owner added to the question's own line."""
    asked = item.note.get("asked")
    return line.removeprefix(asked) if asked and line.startswith(f"{asked} ") else ""


def has_news(item: Item) -> bool:
    """Whether the owner has typed or ticked something that the builder has yet to take up."""
    return bool(typed_reply(item)) or is_skipped(item)


def is_skipped(item: Item) -> bool:
    above_question = QUESTION_LINE.split(dict(item.sections).get(QUESTION, ""))[0]
    return stage_of(item) == SKIPPED or (stage_of(item) == QUESTION and bool(boxes.marked(above_question, "Skip")))


class Replies:
    def __init__(self, complaints: Complaints) -> None:
        self.complaints, self.queue, self.vault = complaints, complaints.queue, complaints.vault

    def collect(self, worker: Worker) -> None:
        """Take up what the owner has typed or ticked in the waiting notes."""
        for entry in self.queue.entries(WAITING):
            try:
                item = self.queue.read(entry)
                # A stored reply is still here only if a crash came before the move.
                if item and (has_news(item) or stage_of(item) == REPLY) and worker.has_settled(entry):
                    with self.queue.hold(item), suppress(Conflict):
                        self._hand_to_builder(self.store_typed(self.queue.current(item)))
            except (Refused, Conflict, PermissionError) as error:
                worker.notice(f"{entry.file.name}: {error}")

    def store_typed(self, item: Item) -> Item:
        return self._store(item, reply) if (reply := typed_reply(item)) else item

    def answer(self, id: str, text: str | None, *, by_model: bool = False) -> tuple[Item, str | None]:
        """Reply to a complaint, or with None skip it. Returns the complaint and the path of the stored reply."""
        if text is not None and not 0 < len(text.strip()) <= MAX_CAPTURE_LENGTH:
            raise UsageError(f"An answer needs from 1 to {MAX_CAPTURE_LENGTH:,} characters. Use --skip to give none.")
        self.vault.require_writable()
        item = self.queue.find(id)
        if by_model:
            return item, self._save_source(item, text or "", by_model=True)
        with self.queue.hold(item):
            item = self.queue.current(item)
            if item.state not in (*self.queue.open_states, FAILED):
                raise Refused(f"{item.id} is closed already. To keep your words, use `loom capture`.")
            if not self.vault.is_home and item.state != FAILED:
                return self._type_in(item, text), None
            item = self.store_typed(item)
            item = self._store(item, text) if text else self.queue.update(item, append=section(SKIPPED, "By you."))
            self._hand_to_builder(item)
        return item, item.note.get_list("replies")[-1] if text else None

    def _type_in(self, item: Item, text: str | None) -> Item:
        """Away from home, do only what the owner could do in Obsidian. The home machine takes it from there."""
        if not text:
            return self.queue.update(item, append=section(SKIPPED, "By you."))
        if [title for title, _ in item.sections[-1:]] != [QUESTION]:
            asking = ask(item, item.text, "You replied from another device.")
            item = self.queue.update(item, asking.properties, asking.text)
        return self.queue.update(item, append=f"{text}\n")

    def _hand_to_builder(self, item: Item) -> None:
        item = self.queue.update(item, {"attempts": None, "not_before": None, FINISHED_AS: None})
        if item.state in (WAITING, WORKING, FAILED):
            self.queue.move(item, TODO)
        events.announce(self.vault, "owner", "item.replied", queue=self.queue.name, item=item.id, title=item.title)

    def _store(self, item: Item, text: str) -> Item:
        path = self._save_source(item, text)
        replies = list(dict.fromkeys([*item.note.get_list("replies"), path]))
        return self.queue.update(item, {"replies": replies}, section(REPLY, f"Stored in {wikilink(path)}."))

    def _save_source(self, item: Item, text: str, *, by_model: bool = False) -> str:
        is_private = self.complaints.is_private(item) or Note.from_text("", text).marked_private
        complaint = self.vault.redact(item.text)
        questions = list(dict.fromkeys(" ".join(each.split()) for each in (complaint, question_in(item))))
        properties = {"date": self.vault.now().date(), "loom": "private" if is_private else None}
        # The question sits in Loom's callout: search finds it, but only the reply can be quoted as evidence.
        asked = callout(ASKED, questions[0])
        for reworded in questions[1:]:  # it may repeat these notes, and through the links it turns private with them
            seen = ", ".join(item.note.get_list("sources"))
            asked += "\n" + callout(ASKED, reworded) + f"> %%after reading {seen}%%\n" * bool(seen)
        note = Note.from_text("", compose(properties | (WRITTEN_BY_LOOM if by_model else {}), f"{asked}\n"))
        reply = self.vault.redact(inert(text) if by_model else text)
        data = note.data + reply.removesuffix("\n").encode() + b"\n"
        # The key stays the same across a crash, and differs when the same words answer a later question.
        key = f"reply {item.id} {sum(title == QUESTION for title, _ in item.sections)} {by_model} {reply}"
        title = "Private reply" if is_private else complaint
        return save_in_inbox(self.vault, title, data, "Reply", key, by_model=by_model).path
