"""Work out what one message is (a command, a yes or no, an answer, a question or a thought), do it, and reply.

Each effect is keyed by the message, so a crash doubles none.
"""

import re
from contextlib import suppress
from typing import cast

from loom.agent import budget
from loom.agent.session import Session
from loom.bus.item import Item
from loom.core import registry
from loom.core.errors import (
    Conflict,
    LoomError,
    ModelUnavailable,
    NotFound,
    PrivateFolderMissing,
    RunFailed,
    UsageError,
)
from loom.core.feature import Hook
from loom.core.result import Result
from loom.features.ask import ops as ask
from loom.features.ask.answer import record_question
from loom.features.ask.results import result_of
from loom.features.ask.retrieve import passages_instead
from loom.features.builder.ops import store_answer
from loom.features.builder.replies import OFFERED, bare_verdict, open_questions
from loom.features.builder.rounds import question_in
from loom.features.capture.intent import LONGEST_QUESTION, is_question
from loom.features.capture.ops import save
from loom.features.chat import ChatSettings, captures, ops, voice
from loom.features.chat.decision_prompts import by_code, code_of
from loom.features.chat.received import Received, Reply, staged_for
from loom.features.chat.shown import CODE, just_shown, quoted_by
from loom.features.chat.window import AFRESH
from loom.features.review import ops as review
from loom.features.review.wording import outcome
from loom.operation.display import error_as_markdown
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.vault import Vault
from loom.work import chats, decisions, outbox, slash, transcripts
from loom.work.proposals import Proposals
from loom.work.worker import Outcome

COMMAND = re.compile(r"/([a-z_]+)(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
POLITELY = r"(?:(?:please|can you|could you)[ ,]+)*"
REMIND_ME = re.compile(rf"{POLITELY}remind me\b[\s,:]*(.+)", re.IGNORECASE | re.DOTALL)
SEND_ME = re.compile(rf"{POLITELY}send me (?:the |my )?(?:file |note )?(.+?)(?:,? please)?[.!?]*", re.IGNORECASE)
REQUEST = re.compile(
    r"(?:please|(?:can|could) you|(?:tell|show|send|give|remind) me|list|find|explain|summari[sz]e"
    r"|(?:what|how) about)\b",
    re.IGNORECASE,
)
ALBUM_GAP_SECONDS = 10
NOT_SAVED = "Taken as a question, so nothing was saved. /save keeps it as a thought."
VERDICT = re.compile(rf"(?:(?P<yes>yes|approve)|no|dismiss)(?:[\s,:]+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
UNDO = re.compile(rf"undo(?: that| it| the last change|\s+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
CODE_FIRST = re.compile(rf"({CODE})[\s,:]+(\S.*)", re.IGNORECASE | re.DOTALL)
REPLY = re.compile(rf"reply\s+(?P<code>{CODE})\s+(?P<words>\S.*)", re.IGNORECASE | re.DOTALL)
ASKS_YES_OR_NO = re.compile(r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|should)\b", re.IGNORECASE)


def respond(vault: Vault, item: Item) -> Outcome:
    message = Received(vault, item, chats.text_of(item))
    key = f"{item.id} reply"
    if not transcripts.has_turn(vault, message.chat, outbox.message_id(key)):
        reply = None if _passed_on(message) else _reply_to(message)
        _transcribe(message)
        if reply:
            extras = {"file": reply.file or None, "about": reply.about or None}
            outbox.deliver(vault, message.chat, reply.text, key, {*reply.sources, *message.caller.read}, extras)
    voice.put_away(message)
    return Outcome()


def _reply_to(message: Received) -> Reply:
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
    if reply := _request_in_plain_words(message):
        return reply
    if not message.edits and (reply := _take_as_answer(message)):
        return reply
    is_request = bool(REQUEST.match(text)) and len(text) <= LONGEST_QUESTION
    if budget.has_model(message.vault) and (is_question(text) or is_request):
        return _with_model(message)
    if is_question(text):
        return _taken_as_question(message, ask.retrieve(message, text))
    saved = captures.keep(message)
    unsure = " Loom could not tell when to remind you, so no reminder is set." if REMIND_ME.fullmatch(text) else ""
    return saved._replace(text=saved.text + (unsure or _answer_hint(message)))


def _run_command(message: Received, line: str) -> Reply:
    command, words = slash.find(line)
    # These two go the way of a plain message, so that links are read, edits are joined, and no words are lost.
    if words and command.op.load() is save:
        return captures.keep(message, words)
    if words and command.op.load() is ops.ask_full_agent and _goes_to_full_agent(message):
        message.text = words
        return _with_model(message)
    return message.reply_with(slash.run(message, command, words))


def _request_in_plain_words(message: Received) -> Reply | None:
    """Act on "remind me" or "send me". What is not understood here is left to a model, or kept as a thought."""
    text = message.text.strip()
    with suppress(UsageError):
        if found := REMIND_ME.fullmatch(text):
            return _run_command(message, f"/remind {found[1]}")
    if found := SEND_ME.fullmatch(text):
        try:
            return _run_command(message, f"/file {found[1]}")
        except NotFound:
            if not budget.has_model(message.vault):
                raise
    return None


def _goes_to_full_agent(message: Received) -> bool:
    return ChatSettings.of(message.vault.settings).full_agent and message.is_typed and chats.is_chat(message.chat)


def _with_model(message: Received) -> Reply:
    try:
        if _goes_to_full_agent(message):
            return message.reply_with(ops.ask_full_agent(message, message.text))
        return _with_chat_agent(message)
    except (ModelUnavailable, PrivateFolderMissing, RunFailed) as error:
        if not is_question(message.text):
            return Reply(
                f"{captures.keep(message).text} Loom could not act on it. {error_as_markdown(error, message.vault)}"
            )
        record_question(message.vault, message.text, message.id)
        answer = passages_instead(Session(message.vault, "chat", caller=message.caller), message.text, str(error))
        return _taken_as_question(message, result_of(message, message.text, answer))


def _with_chat_agent(message: Received) -> Reply:
    from loom.features.chat import agent  # it loads pydantic

    outcome = agent.consider(message)
    if not isinstance(outcome, agent.Chosen):
        return _taken_as_question(message, result_of(message, message.text, outcome))
    if outcome.name == agent.KEEP:
        return captures.keep(message)
    return _run_command(message, f"/{outcome.name} {inert(outcome.words)}")


def _taken_as_question(message: Received, result: Result) -> Reply:
    """Reply with an answer, and say how to save the message, since it may have been a thought."""
    reply = message.reply_with(result)
    return reply._replace(text=f"{reply.text}\n\n{NOT_SAVED}")


def act_on_verdict(message: Received) -> Reply | None:
    """Act on a plain yes, no or undo, or on the words for a proposal. Returns None for any other message."""
    text = message.text.strip()
    if found := UNDO.fullmatch(text):
        return message.reply_with(review.undo(message, found["code"] or ""))
    if (found := REPLY.fullmatch(text)) and _is_a_proposal(message, found["code"]):
        return message.reply_with(outcome(message, decisions.prepare(message, found["code"], found["words"])))
    if not (found := VERDICT.fullmatch(text)):
        return None
    if found["code"]:
        is_a_phrase = text[:2].lower() in ("ye", "no") and not _is_a_proposal(message, found["code"])  # "no cash"
        return None if is_a_phrase else _decide(message, found["code"], is_yes=bool(found["yes"]))
    if not message.item.note.get("proposal") and (message.item.note.get("question") or _follows_question(message)):
        return _take_as_answer(message)  # or none, and it is kept as a thought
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


def _transcribe(message: Received) -> None:
    names = [markdown.literal(staged.name) for staged in staged_for(message.vault, message.item)]
    words = markdown.fenced(message.text) if message.is_forward and message.text else message.text
    sent_along = voice.embed(message) if message.is_spoken else f"({names[-1]})" if names else ""
    text = "\n".join(filter(None, [words, sent_along])) or "(a file)"
    speaker = transcripts.FORWARDED if message.is_forward else transcripts.OWNER
    id = message.id + AFRESH if message.conversation.starts_afresh else message.id
    transcripts.add_turn(message.vault, message.chat, speaker, text, id=id, sources=message.kept_in)
