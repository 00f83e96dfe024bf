"""Put the builder's question to the owner, and store their reply as a dated source, with any words that they add."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

import orjson

from loom.bus import copies
from loom.bus.item import Item, section
from loom.bus.queue import DONE, FAILED, FINISHED_AS, WORKING, Entry, Queue
from loom.changes import disk, journal
from loom.changes.citation import Citation
from loom.changes.denials import verdict_of
from loom.changes.record import Change, Record
from loom.core.caller import Caller
from loom.core.errors import Conflict, NotFound, Refused, UsageError
from loom.features.ask.passages import ASKED
from loom.features.builder.rounds import (
    CONFIRMED,
    DECLINED,
    QUESTION,
    REPLY,
    SKIPPED,
    Round,
    open_round,
    question_in,
    rounds_of,
    stage_of,
)
from loom.features.capture.save import MAX_CAPTURE_LENGTH, save_in_inbox
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.vault import boxes, files, markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, callout, inert
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import SYNC_CONFLICT, id_in, one_line, stem
from loom.vault.note import Note, note_at
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import Splice, compose
from loom.vault.vault import Vault
from loom.work.complaints import TODO, WAITING, Complaints
from loom.work.worker import Outcome, Worker

MONTHS_WATCHED = 2  # of closed complaints: this one and the one before
QUESTIONS_ABOVE = re.compile(r"(?:\s*> ?\[!loom\].*\n(?:>.*\n)*)*\s*", re.IGNORECASE)
OFFERED = "offered"  # the property that links to the note whose passage was put to the owner
REPLIED = (REPLY, CONFIRMED, DECLINED)
JOINED = "Your reply to {} is stored as it stands now."


def ask(item: Item, question: str, diagnosis: str, sources: Sequence[str] = ()) -> Outcome:
    question = " ".join(inert(question).split())
    # With brackets or backticks, a model's words could pass for the Skip box or for the start of the owner's reply.
    diagnosis = diagnosis.translate(str.maketrans("[]［］`", "()()'"))
    text = (
        f"{markdown.literal(diagnosis)}\n\n- [ ] Skip this question\n\n"
        f'Type your answer at the end of this note, or run `loom answer {item.id} "…"`.\n\n'
        f"> [!question] {question}"
    )
    properties = {"attempts": None, "asked": question, "sources": [*item.note.get_list("sources"), *sources] or None}
    earlier = dict.fromkeys([*item.note.get_list("asked_before"), *item.note.get_list("asked")])
    properties |= {"asked_before": [each for each in earlier if each != question] or None, OFFERED: None}
    return Outcome(WAITING, properties, section(QUESTION, text) + "\n")


def offer(item: Item, passage: Citation) -> Outcome:
    """Ask the owner whether a passage is the answer. Code cannot tell by its words, since a blank form has them too."""
    question = (
        f"{item.text} {stem(passage.path)} has: “{one_line(passage.quote, 500)}” "
        "Is that the answer? Reply yes, or give the answer."
    )
    return _ask_to_confirm(item, question, "An attachment may have this, and no model could confirm it.", passage.path)


def offer_reply(item: Item, path: str, reply: str) -> Outcome:
    question = f"{item.text} You wrote: “{one_line(reply, 500)}” Is that the answer? Reply yes, or give the answer."
    return _ask_to_confirm(item, question, "Your reply is saved, but the reader cannot tell whether it answers.", path)


def _ask_to_confirm(item: Item, question: str, diagnosis: str, path: str) -> Outcome:
    link = wikilink(path)
    asking = ask(item, question, diagnosis, [link])
    return asking._replace(properties={**asking.properties, OFFERED: link})


def open_questions(vault: Vault, caller: Caller | None = None) -> list[Item]:
    """List the complaints that wait for the owner, oldest first. With no caller, those that a chat may show."""
    with Gate(vault, caller or Caller.remote_owner()) as notes:
        return [item for item in Complaints(vault).queue.items(WAITING) if notes.shows_item(item.note)]


def replies_given(item: Item) -> int:
    """Count the times that the owner has replied or skipped."""
    return len([title for title, _ in item.sections if title in (REPLY, CONFIRMED, DECLINED, SKIPPED)])


def typed_reply(item: Item) -> str:
    return this_round.reply if (this_round := open_round(item)) else ""


def has_news(item: Item) -> bool:
    """Whether the owner has typed or ticked something that the builder has yet to take up."""
    return bool(typed_reply(item)) or is_skipped(item)


def is_skipped(item: Item) -> bool:
    this_round = open_round(item)
    return stage_of(item) == SKIPPED or bool(this_round and boxes.marked(this_round.above, "Skip"))


def bare_verdict(text: str) -> bool | None:
    """Read a text that is only a yes or a no. Anything else gives None."""
    verdict, rest = verdict_of(text)
    return None if any(map(str.isalnum, rest)) else verdict


def withdraw(vault: Vault, id: str) -> bool:
    """Skip a gap that a thought filed, unless it was also asked for another time or has a reply."""
    complaints = Complaints(vault)
    item = complaints.queue.find(id, TODO, WAITING)
    if item.number("count", 1) != 1 or item.note.get("replies") or has_news(item):
        return False
    Replies(complaints).answer(id, None)
    return True


class Replies:
    def __init__(self, complaints: Complaints) -> None:
        self.complaints, self.queue, self.vault = complaints, complaints.queue, complaints.vault

    def collect(self, worker: Worker) -> None:
        """Take up what the owner has typed or ticked in the waiting notes, and what they went on to type after that."""
        for entry in self.queue.entries(WAITING):
            with _told(worker, entry):
                item = self.queue.read(entry)
                # A stored reply is still here only if a crash came before the move.
                if item and (has_news(item) or stage_of(item) in REPLIED) and worker.has_settled(entry):
                    with self.queue.hold(item), suppress(Conflict):
                        if self._merge_into_original(item := self.queue.current(item)):
                            worker.notice(JOINED.format(item.id))
                        else:
                            self._hand_to_builder(self.store_typed(item))
        look_at_edited(self.queue, lambda entry: self._look_for_more(worker, entry))

    def store_typed(self, item: Item) -> Item:
        if (this_round := open_round(item)) and this_round.reply:
            item = self._store(item, this_round.reply, _reply_key(item, this_round))
        return self._store_more(item)

    def _look_for_more(self, worker: Worker, entry: Entry) -> bool:
        """Store what the owner added to an earlier reply. Returns True if there was nothing to store."""
        with _told(worker, entry):
            item = self.queue.read(entry)
            if not item or not any(self._has_more(item, this_round) for this_round in rounds_of(item)):
                return True
            if worker.has_settled(entry):
                with self.queue.hold(item):
                    item = self._store_more(self.queue.current(item))
                    worker.notice(JOINED.format(item.id))
                    if item.state == WAITING:  # it was asked again, since the first words were no answer
                        stored = section(REPLY, f"Stored in {wikilink(item.note.get_list('replies')[-1])}.")
                        self._hand_to_builder(self.queue.update(self.store_typed(item), append=stored))
        return False

    def _has_more(self, item: Item, this_round: Round) -> bool:
        if not this_round.reply or (
            this_round.next_stage in (CONFIRMED, DECLINED) and bare_verdict(this_round.reply) is not None
        ):
            return False
        versions = _versions_of(self.vault, item, this_round)
        was_begun = bool(versions) or this_round.next_stage in (CONFIRMED, DECLINED)
        text = self.vault.redact(this_round.reply)
        return was_begun and not _is_stored(text, versions, may_be_older=not this_round.next_stage)

    def _store_more(self, item: Item) -> Item:
        """Bring each stored reply up to what now stands under its question."""
        for this_round in (this_round for this_round in rounds_of(item) if self._has_more(item, this_round)):
            versions = _versions_of(self.vault, item, this_round)
            text, key = self.vault.redact(this_round.reply), _reply_key(item, this_round, len(versions))
            is_private = self._is_private(item, text)
            if versions and _rewrite_reply(self.vault, versions[-1], text, key, is_private=is_private):
                path = versions[-1].paths[0]
            else:
                path = self._save_source(item, text, key=key)
            if path not in item.note.get_list("replies"):
                item = self.queue.update(item, {"replies": [*item.note.get_list("replies"), path]})
        return item

    def settle_copies(self, queue: Queue, found: Sequence[Item]) -> list[str]:
        """Merge the copies of a complaint, unless the owner is still typing in one. That is left for `collect`."""
        waiting = [item for item in found if item.state == WAITING]
        if len(waiting) < len(found) and any(map(self._taken_before, waiting)):
            raise Conflict(f"The reply to {found[0].id} goes on in a copy.")
        return copies.settle(queue, found)

    def _taken_before(self, item: Item) -> Round | None:
        """Find the open question if a reply to it is stored already, which means that the note is an older copy."""
        this_round = open_round(item)
        return this_round if this_round and this_round.reply and _versions_of(self.vault, item, this_round) else None

    def _merge_into_original(self, copy: Item) -> bool:
        """Take up a copy that an open editor saved at the note's old path. Returns whether the note was one."""
        if not (this_round := self._taken_before(copy)):
            return False
        try:
            original = self.queue.find(copy.id, TODO, WORKING, DONE, FAILED)
        except NotFound:
            return False
        original = self._store_more(original)
        if self._has_more(copy, this_round):
            self._store_more(copy)
            _copy_question(copy, original, this_round.number, self.vault.root / original.path)
        disk.trash(self.vault, copy.path)
        return True

    def save_models_reply(self, item: Item, text: str) -> str:
        """Save a model's reply as a note that is no evidence, and leave the complaint as it is."""
        _require_length(text)
        self.vault.require_writable()
        return self._save_source(item, text, by_model=True)

    def answer(self, id: str, text: str | None) -> tuple[Item, str | None]:
        """Reply to a complaint, or with None skip it. Returns the complaint and the path of the stored reply."""
        if text is not None:
            _require_length(text)
        self.vault.require_writable()
        item = self.queue.find(id)
        with self.queue.hold(item):
            item = self.queue.current(item)
            if item.state not in (*self.queue.open_states, FAILED):
                raise Refused(f"{item.id} is closed already. To keep your words, use `loom capture`.")
            if not self.vault.is_home and item.state != FAILED:
                return self._type_in(item, text), None
            item = self.store_typed(item)
            item = self._store(item, text) if text else self.queue.update(item, append=section(SKIPPED, "By you."))
            self._hand_to_builder(item)
        return item, item.note.get_list("replies")[-1] if stage_of(item) == REPLY else None

    def _type_in(self, item: Item, text: str | None) -> Item:
        """Type the reply into the note, as the owner could in Obsidian. The home machine takes it from there."""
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
        self.queue.announce(item, "owner", "item.replied", title=item.title)

    def _store(self, item: Item, text: str, key: str = "") -> Item:
        # A bare yes or no is about the passage. As a note, it would be recalled as the answer to the question.
        if item.note.get(OFFERED) and (is_yes := bare_verdict(text)) is not None:
            said = section(CONFIRMED, "You said yes.") if is_yes else section(DECLINED, "You said no.")
            return self.queue.update(item, append=said)
        path = self._save_source(item, text, key=key)
        replies = list(dict.fromkeys([*item.note.get_list("replies"), path]))
        return self.queue.update(item, {"replies": replies}, section(REPLY, f"Stored in {wikilink(path)}."))

    def _is_private(self, item: Item, text: str) -> bool:
        return self.complaints.is_private(item) or says_private(text)

    def _save_source(self, item: Item, text: str, *, by_model: bool = False, key: str = "") -> str:
        is_private = self._is_private(item, text)
        complaint = self.vault.redact(item.text)
        wordings = [complaint] if item.note.get(OFFERED) else [complaint, question_in(item)]
        questions = list(dict.fromkeys(" ".join(each.split()) for each in wordings))
        properties = {"date": self.vault.now().date(), "loom": "private" if is_private else None}
        # The question sits in Loom's callout: search finds it, but only the reply can be quoted as evidence.
        asked = callout(ASKED, questions[0])
        for reworded in questions[1:]:  # it may repeat these notes, and through the links it turns private with them
            asked += "\n" + callout(ASKED, reworded)
            if seen := ", ".join(item.note.get_list("sources")):
                asked += f"> %%after reading {seen}%%\n"
        note = Note.from_text("", compose(properties | (WRITTEN_BY_LOOM if by_model else {}), f"{asked}\n"))
        reply = self.vault.redact(inert(text) if by_model else text)
        data = note.data + reply.removesuffix("\n").encode() + b"\n"
        # The key stays the same across a crash, and differs when the same words answer a later question.
        key = key or f"reply {item.id} {len(rounds_of(item))} {by_model} {reply}"
        title = "Private reply" if is_private else complaint
        return save_in_inbox(self.vault, title, data, "Reply", key, by_model=by_model).path


def _require_length(text: str) -> None:
    if not 0 < len(text.strip()) <= MAX_CAPTURE_LENGTH:
        raise UsageError(f"An answer needs from 1 to {MAX_CAPTURE_LENGTH:,} characters. Use --skip to give none.")


@contextmanager
def _told(worker: Worker, entry: Entry) -> Iterator[None]:
    """Report a note that cannot be taken up, so that it does not hold up the others."""
    try:
        yield
    except (Refused, Conflict, PermissionError) as error:
        worker.notice(f"{entry.file.name}: {error}")


def _copy_question(source: Item, target: Item, number: int, file: Path) -> None:
    """Give the target the source's text under that question, so that it shows the whole reply."""
    new, old = (
        [text for title, text in each.sections if title == QUESTION][number - 1 : number] for each in (source, target)
    )
    if new and old and (at := target.note.text.find(old[0])) >= 0:
        edited = target.note.spliced(Splice(at, at + len(old[0]), new[0].rstrip() + "\n\n"))
        files.replace(file, edited.data, target.note.data)


def _reply_key(item: Item, this_round: Round, version: int = 0) -> str:
    return f"typed {item.id} {this_round.number} {version}"


def _versions_of(vault: Vault, item: Item, this_round: Round) -> list[Record]:
    """List the changes that stored this reply, oldest first. An undone one counts, or it would be made again."""
    made = (journal.made_for(vault, _reply_key(item, this_round, version)) for version in count())
    return list(filter(None, takewhile(bool, made)))


def _is_stored(text: str, versions: list[Record], *, may_be_older: bool) -> bool:
    """Tell whether a reply is stored already. Part of a version counts only if the note may be an older copy."""
    stored = [_squeezed(stored_text(version)) for version in versions]
    return any(_squeezed(text) in each for each in stored) if may_be_older else _squeezed(text) in stored


def _rewrite_reply(vault: Vault, last: Record, text: str, key: str, *, is_private: bool) -> bool:
    """Put the longer text into the reply's note. False if the owner has since changed, moved or undone that."""
    note = note_at(vault.root, last.paths[0])
    if not note or _squeezed(note.text[_words_start(note) :]) != _squeezed(stored_text(last)):
        return False
    after = note.spliced(Splice(_words_start(note), len(note.text), f"{text}\n"))
    if is_private and not says_private(after.text):
        after = after.with_property("loom", "private")
    journal.commit(vault, Change("owner", "Add to your reply", [Edit(note.path, note.data, after.data)]), key)
    return True


def look_at_edited(queue: Queue, look: Callable[[Entry], bool]) -> None:
    """Call `look` for each waiting or lately closed complaint that has changed. After True, it counts as seen."""
    file, seen = queue.vault.cache_folder / "complaints-seen.json", set()
    with suppress(ValueError, TypeError):
        seen = set(orjson.loads(files.read(file) or b"[]"))
    settled = set()
    for state, found in _listing(queue):
        with suppress(FileNotFoundError):
            facts = found.stat(follow_symlinks=False)
            stamp = f"{found.name[-13:-3]} {state} {facts.st_size} {facts.st_mtime_ns}"
            id = None if stamp in seen or SYNC_CONFLICT.search(found.name) else id_in(found.name)
            if not id or look(Entry(id, state, Path(found.path), facts.st_mtime, False)):
                settled.add(stamp.encode(errors="replace").decode())
    if settled != seen:
        with suppress(OSError):  # it only saves time
            files.private_folder(file.parent)
            file.write_bytes(orjson.dumps(list(settled)))


def _listing(queue: Queue) -> Iterator[tuple[str, os.DirEntry[str]]]:
    waiting, done = queue.state_folder(WAITING), queue.state_folder(DONE)
    folders = [(WAITING, waiting), (WAITING, waiting / PRIVATE_FOLDER)]
    for place in (done, done / PRIVATE_FOLDER):
        months = sorted(name for name in files.names_in(place) if re.fullmatch(r"\d{4}-\d\d", name))
        present = [month for month in months if month <= f"{queue.vault.now():%Y-%m}"][-MONTHS_WATCHED:]
        folders += [(DONE, place / month) for month in present]
    for state, folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as listing:
            yield from [(state, found) for found in listing if found.is_file(follow_symlinks=False)]


def stored_text(record: Record) -> str:
    return words_of(Note("", record.edits[0].after or b""))


def words_of(note: Note) -> str:
    """Give a stored reply without the question above it."""
    return note.text[_words_start(note) :]


def _words_start(note: Note) -> int:
    questions = QUESTIONS_ABOVE.match(note.text, note.front.body_start)
    return questions.end() if questions else note.front.body_start


def _squeezed(text: str) -> str:
    return "".join(text.split())
