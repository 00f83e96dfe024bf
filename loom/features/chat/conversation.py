"""Work out what one message is (a command, a yes or no, an answer, a question or a thought), do it, and reply.

Each effect is keyed by the message, so a crash doubles none.
"""

import re
import time
from contextlib import suppress
from itertools import count
from typing import cast

from loom.agent import budget
from loom.bus.item import Item
from loom.changes import journal
from loom.core import registry
from loom.core.errors import (
    Conflict,
    LoomError,
    ModelUnavailable,
    NotFound,
    PrivateFolderMissing,
    RunFailed,
)
from loom.core.feature import Hook
from loom.core.result import Result
from loom.core.result import markdown as as_it_is
from loom.features.builder.ops import store_answer
from loom.features.builder.replies import OFFERED, bare_verdict, open_questions
from loom.features.builder.rounds import question_in
from loom.features.capture.intent import is_question, reads_as_request
from loom.features.capture.ops import save
from loom.features.chat import ChatSettings, captures, ops, voice
from loom.features.chat.decision_prompts import by_code, code_of, open_proposals
from loom.features.chat.received import Received, Reply, staged_for
from loom.features.chat.shown import CODE, just_shown, quoted_by
from loom.features.chat.window import AFRESH
from loom.features.conversation import forms, turn
from loom.features.conversation.progress import in_general
from loom.features.review import ops as review
from loom.features.review.wording import outcome
from loom.operation.display import error_as_markdown
from loom.operation.request import Progress
from loom.privacy.judge import says_private
from loom.vault import markdown
from loom.vault.vault import Vault
from loom.work import chats, decisions, outbox, slash, transcripts
from loom.work.proposals import Proposals
from loom.work.worker import Outcome

COMMAND = re.compile(r"/([a-z_]+)(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
ALBUM_GAP_SECONDS = 10
FIRST_PROGRESS_SECONDS, PROGRESS_SECONDS = 15, 45
NOT_SAVED = "Taken as a question, so nothing was saved. /save keeps it as a thought."
VERDICT = re.compile(rf"(?:(?P<yes>yes|approve)|no|dismiss)(?:[\s,:]+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
UNDO = re.compile(rf"undo\s+(?!that\b)(?P<code>{CODE})[.!]*", re.IGNORECASE)
CODE_FIRST = re.compile(rf"({CODE})[\s,:]+(\S.*)", re.IGNORECASE | re.DOTALL)
REPLY = re.compile(rf"reply\s+(?P<code>{CODE})\s+(?P<words>\S.*)", re.IGNORECASE | re.DOTALL)
ASKS_YES_OR_NO = re.compile(r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|should)\b", re.IGNORECASE)


def respond(vault: Vault, item: Item) -> Outcome:
    message = Received(vault, item, chats.text_of(item))
    key = f"{item.id} reply"
    if not transcripts.has_turn(vault, message.chat, outbox.message_id(key)):
        reply = None if _passed_on(message) else reply_to(message)
        said = as_turn(message)
        transcripts.add_turn(vault, message.chat, said.speaker, said.text, id=said.id, sources=said.sources)
        if reply:
            extras = {"file": reply.file or None, "about": reply.about or None}
            outbox.deliver(vault, message.chat, reply.text, key, {*reply.sources, *message.caller.read}, extras)
    voice.put_away(message)
    return Outcome()


def reply_to(message: Received) -> Reply:
    message.text = "\n\n".join(filter(None, [*message.item.note.get_list("captions"), message.text]))
    try:
        heard = voice.listen_to(message)
        reply = _handle(message)
    except Conflict:
        raise
    except LoomError as error:
        heard, reply = "", Reply(error_as_markdown(error, message.vault))
    return reply._replace(text="\n\n".join(filter(None, [heard, reply.text, *map(markdown.literal, message.problems)])))


def _handle(message: Received) -> Reply:
    text = message.text.strip()
    if staged_for(message.vault, message.item) and not message.is_spoken:
        return captures.keep_files(message)
    if not text:
        return Reply("")
    # A forward has other people's words, so it is only saved, even if it says "yes" or starts with a command.
    if message.is_forward or message.is_private:
        return captures.keep(message)
    if found := COMMAND.fullmatch(text):
        return _run_command(message, f"/{found[1]} {found[2] or ''}")
    for take_turn in registry.hooked(Hook.CHAT_TURN, message.settings):
        if taken := take_turn(message):
            return cast(Reply, taken)
    if reply := act_on_verdict(message):
        return reply
    is_understood = bool(forms.readings(text, message.said_at, has_model=False))
    if not (message.edits or is_understood) and (reply := _take_as_answer(message)):
        return reply
    if _goes_to_full_agent(message) and not is_understood and (is_question(text) or reads_as_request(text)):
        return _with_full_agent(message)
    return _in_conversation(message)


def _run_command(message: Received, line: str) -> Reply:
    command, words = slash.find(line)
    # These two go the way of a plain message, so that links are read, edits are joined, and no words are lost.
    if words and command.op.load() is save:
        return captures.keep(message, words)
    if words and command.op.load() is ops.ask_full_agent and _goes_to_full_agent(message):
        message.text = words
        return _with_full_agent(message)
    return message.reply_with(slash.run(message, command, words))


def _goes_to_full_agent(message: Received) -> bool:
    return ChatSettings.of(message.vault.settings).full_agent and message.is_typed and chats.is_chat(message.chat)


def _with_full_agent(message: Received) -> Reply:
    with suppress(ModelUnavailable, PrivateFolderMissing, RunFailed):
        if budget.has_model(message.vault):
            return message.reply_with(ops.ask_full_agent(message, message.text))
    return _in_conversation(message)


def _in_conversation(message: Received) -> Reply:
    def keep(words: str) -> Result:
        try:
            saved = captures.keep(message, words).text + _answer_hint(message)
        except LoomError:
            if says_private(words):  # they were for a private note, and now no capture makes their turn private
                message.text = words
            raise
        made = journal.made_for(message.vault, transcripts.key_for(message.key))
        return Result({"action": "captured", "change": made and made.id}, as_it_is(saved))

    if chats.is_chat(message.chat):
        message.progress = _progress_for(message)
    result = turn.take(message, message.text, save=keep, model=ChatSettings.of(message.settings).chat_model)
    reply = message.reply_with(result)
    # It may have been a thought.
    return reply._replace(text=f"{reply.text}\n\n{NOT_SAVED}") if result.json().get("action") == "recalled" else reply


def _progress_for(message: Received) -> Progress:
    """Tell the chat now and then that a long reply is on its way."""
    due, numbers = time.monotonic() + FIRST_PROGRESS_SECONDS, count()

    def tell(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            outbox.tell_in_passing(message.vault, message.chat, f"{in_general(line)}…", f"{message.id} {next(numbers)}")

    return tell


def act_on_verdict(message: Received) -> Reply | None:
    """Act on a plain yes, no or undo, or on the words for a proposal. Returns None for any other message."""
    text = message.text.strip()
    if found := UNDO.fullmatch(text):
        return message.reply_with(review.undo(message, found["code"]))
    if (found := REPLY.fullmatch(text)) and _is_a_proposal(message, found["code"]):
        return message.reply_with(outcome(message, decisions.prepare(message, found["code"], found["words"])))
    if not (found := VERDICT.fullmatch(text)):
        return None
    if found["code"]:
        is_a_phrase = text[:2].lower() in ("ye", "no") and not _is_a_proposal(message, found["code"])  # "no cash"
        return None if is_a_phrase else _decide(message, found["code"], is_yes=bool(found["yes"]))
    if not message.item.note.get("proposal") and (message.item.note.get("question") or _follows_question(message)):
        return _take_as_answer(message)  # or none, and it is kept as a thought
    if not message.item.note.get("proposal") and turn.awaits_reply(message) and not _follows_proposal(message):
        return None
    return _decide(message, "", is_yes=bool(found["yes"]))


def _decide(message: Received, code: str, *, is_yes: bool) -> Reply:
    return message.reply_with(review.approve(message, code) if is_yes else review.dismiss(message, code))


def _take_as_answer(message: Received) -> Reply | None:
    """Store a message that the owner has marked as the answer to one of the builder's questions."""
    coded = CODE_FIRST.fullmatch(message.text.strip())

    def meant() -> str:
        item = _question_meant(message)
        with suppress(NotFound):
            item = by_code(open_questions(message.vault), coded[1], "question") if coded else item
        return item.id if item else ""

    if not (id := message.settled("question", meant)):
        return None
    words = coded[2] if coded and id.startswith(coded[1].lower()) else message.text
    return message.reply_with(store_answer(message, id, words))


def _answer_hint(message: Received) -> str:
    """Tell how to answer a question that came just before a thought. Taking it unasked could close a gap with it."""
    item = just_shown(message, open_questions(message.vault))
    return f" If that answers the question, send /answer {code_of(item)}" if item else ""


def _follows_proposal(message: Received) -> bool:
    return bool(message.replied_to(open_proposals(message.vault)))


def _follows_question(message: Received) -> bool:
    waiting = open_questions(message.vault)
    return bool(message.replied_to(waiting))


def _question_meant(message: Received) -> Item | None:
    """Find the question that the message replies to, or for a bare yes or no, one that has just asked for that."""
    waiting = open_questions(message.vault)
    if quoted := quoted_by(message, waiting):
        return quoted
    item = just_shown(message, waiting) if bare_verdict(message.text) is not None else None
    return item if item and (item.note.get(OFFERED) or ASKS_YES_OR_NO.match(question_in(item))) else None


def _is_a_proposal(message: Received, code: str) -> bool:
    with suppress(NotFound):
        return bool(Proposals(message.vault).queue.find(code))
    return False


def _passed_on(message: Received) -> bool:
    """Hand the files and caption of an album's part to the next, if there is one. Only the last part is answered."""
    queue, note = chats.incoming(message.vault), message.item.note
    if not note.get("album"):
        return False
    lane = queue.lane_of(queue.entry_of(message.item))
    entry = next((entry for entry in queue.entries(queue.ready) if queue.lane_of(entry) == lane), None)
    following = entry and queue.read(entry)
    if not following or any(following.note.get(key) != note.get(key) for key in ("album", "forward")):
        return False
    if Received(message.vault, following, "").sent - message.sent > ALBUM_GAP_SECONDS:
        return False
    mine = {key: note.get_list(key) for key in ("files", "problems", "captions")}
    if message.text.strip():
        mine["captions"] = [*mine["captions"], message.text]
    queue.update(
        following, {key: list(dict.fromkeys(each + following.note.get_list(key))) or None for key, each in mine.items()}
    )
    message.text = ""
    return True


def as_turn(message: Received) -> transcripts.Turn:
    names = [markdown.literal(staged.name) for staged in staged_for(message.vault, message.item)]
    own = names[-1:] if message.item.note.get("album") else names  # an album's other parts have their own turns
    words = markdown.fenced(message.text) if message.is_forward and message.text else message.text
    sent_along = voice.embed(message) if message.is_spoken else "\n".join(f"({name})" for name in own)
    text = "\n".join(filter(None, [words, sent_along])) or "(a file)"
    speaker = transcripts.FORWARDED if message.is_forward else transcripts.OWNER
    id = message.id + AFRESH if message.conversation.starts_afresh else message.id
    return transcripts.Turn(f"{message.said_at:%Y-%m-%d %H:%M}", id, text, "", speaker, tuple(message.kept_in))
