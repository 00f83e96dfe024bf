"""Work out what one message is, do it, and reply. Each effect is keyed by the message, so a crash doubles none."""

import re
from contextlib import suppress
from typing import cast

from loom.agent import budget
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
from loom.features.capture.intent import LONGEST_QUESTION, is_question
from loom.features.chat import ChatSettings, asking, commands, deciding, keeping, voice
from loom.features.chat.received import Received, Reply, staged_for
from loom.features.chat.window import AFRESH
from loom.vault import markdown
from loom.vault.vault import Vault
from loom.work import chats, outbox, transcripts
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
        heard, reply = "", Reply(str(error))
    return reply._replace(text="\n\n".join(filter(None, [heard, reply.text, *map(markdown.literal, message.problems)])))


def _handle(message: Received) -> Reply:
    text = message.text.strip()
    if staged_for(message.vault, message.item) and not message.is_spoken:
        return keeping.keep_files(message)
    if not text:
        return Reply("")
    if message.is_forward or message.is_private:
        return keeping.keep(message)
    if found := COMMAND.fullmatch(text):
        if found[1].lower() == "agent" and found[2] and _goes_to_full_agent(message):
            message.text = found[2]
            return _with_model(message)
        return commands.run(message, found[1], found[2] or "")
    for take_turn in registry.hooked(Hook.CHAT_TURN, message.settings):
        if taken := take_turn(message):
            return cast(Reply, taken)
    if reply := deciding.decision_in(message):
        return reply
    if reply := _request_in_plain_words(message):
        return reply
    if not message.edits and (reply := deciding.answer_in(message)):
        return reply
    is_request = bool(REQUEST.match(text)) and len(text) <= LONGEST_QUESTION
    if budget.has_model(message.vault) and (is_question(text) or is_request):
        return _with_model(message)
    if is_question(text):
        return asking.ask(message, text)
    saved = keeping.keep(message)
    unsure = " Loom could not tell when to remind you, so no reminder is set." if REMIND_ME.fullmatch(text) else ""
    return saved._replace(text=saved.text + (unsure or deciding.hint_for(message)))


def _request_in_plain_words(message: Received) -> Reply | None:
    """What is not understood here is left to a model, or kept as a thought."""
    text = message.text.strip()
    with suppress(UsageError):
        if found := REMIND_ME.fullmatch(text):
            return commands.run(message, "remind", found[1])
    if found := SEND_ME.fullmatch(text):
        try:
            return commands.send_file(message, found[1])
        except NotFound:
            if not budget.has_model(message.vault):
                raise
    return None


def _goes_to_full_agent(message: Received) -> bool:
    return ChatSettings.of(message.vault.settings).full_agent and message.is_typed and chats.is_chat(message.chat)


def _with_model(message: Received) -> Reply:
    from loom.features.chat import (
        agent,
        full_agent,  # the SDK takes over a second to import
    )

    try:
        if _goes_to_full_agent(message):
            return Reply(full_agent.reply(message.vault, message.chat, message.text, message.id))
        return agent.respond(message)
    except (ModelUnavailable, PrivateFolderMissing, RunFailed) as error:
        if is_question(message.text):
            return asking.without_model(message, str(error))
        return Reply(f"{keeping.keep(message).text} Loom could not act on it. {error}")


def _passed_on(message: Received) -> bool:
    """A part of an album hands its files and caption to the next, and only the last part is answered."""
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
    mine["captions"] += [message.text] * bool(message.text.strip())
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
