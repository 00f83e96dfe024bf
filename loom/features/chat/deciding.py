"""The owner's decisions: yes, no, undo, and replies to the builder. Code reads these, and never a model."""

import re
from contextlib import suppress

from loom.bus.item import Item
from loom.bus.queue import FAILED
from loom.changes import record as records
from loom.changes import undo
from loom.core.errors import LoomError, NotFound, UsageError
from loom.features.builder.ops import store_answer
from loom.features.builder.replies import OFFERED, bare_verdict, open_questions, question_in
from loom.features.chat import cards, prompts
from loom.features.chat.prompts import CODE, by_code, code_of, open_proposals
from loom.features.chat.received import Received, Reply
from loom.vault import markdown
from loom.work.proposals import APPROVED, DISMISSED, PENDING, Proposals, is_card

VERDICT = re.compile(rf"(?:(?P<yes>yes|approve)|no|dismiss)(?:[\s,:]+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
UNDO = re.compile(rf"undo(?: that| it| the last change|\s+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
CODE_FIRST = re.compile(rf"({CODE})[\s,:]+(\S.*)", re.IGNORECASE | re.DOTALL)
WORDS_FOR_CARD = re.compile(rf"reply\s+(({CODE})\s+\S.*)", re.IGNORECASE | re.DOTALL)
ASKS_YES_OR_NO = re.compile(r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|should)\b", re.IGNORECASE)
ONLY_TYPED = "Only a new message that you type can confirm or undo anything. Nothing was done."


def decision_in(message: Received) -> Reply | None:
    """The reply, if the message is a plain yes, no or undo, or the words for a card."""
    text = message.text.strip()
    if found := UNDO.fullmatch(text):
        return take_back(message, found["code"] or "")
    if (found := WORDS_FOR_CARD.fullmatch(text)) and _is_a_proposal(message, found[2]):
        return cards.give_words(message, found[1])
    if not (found := VERDICT.fullmatch(text)):
        return None
    if found["code"]:
        is_a_phrase = text[:2].lower() in ("ye", "no") and not _is_a_proposal(message, found["code"])  # "no cash"
        return None if is_a_phrase else decide(message, found["code"], APPROVED if found["yes"] else DISMISSED)
    if not message.item.note.get("proposal") and (message.item.note.get("question") or _follows_question(message)):
        return answer_in(message)  # or none, and it is kept as a thought
    return decide(message, "", APPROVED if found["yes"] else DISMISSED)


def decide(message: Received, code: str, state: str) -> Reply:
    if not message.is_typed:
        return Reply(ONLY_TYPED)
    proposals = Proposals(message.vault)
    item = proposals.queue.find(message.settled("proposal", lambda: _proposal_meant(message, code).id))
    if is_card(item) and state == APPROVED:
        return cards.say_yes(message, item.id)
    if item.state in (PENDING, APPROVED):
        item = proposals.decide(item.id, state)
    with message.notes() as notes:
        title = markdown.literal(notes.masked(item.title))
        why = notes.masked(item.failure)
    if item.state == FAILED:
        return Reply(f"Not applied: {title}. {why}")
    if item.state == DISMISSED:
        return Reply(f"Dismissed: {title}")
    return Reply(f"Applied: {title}. /undo takes it back." if item.note.get("change") else f"Approved: {title}")


def take_back(message: Received, code: str) -> Reply:
    if not message.is_typed:
        return Reply(ONLY_TYPED)
    vault = message.vault
    id = message.settled("change", lambda: (records.find(vault, code) if code else undo.newest_standing(vault)).id)
    record = records.find(vault, id)
    with message.notes() as notes:
        is_shown = notes.shows_item(record.note)
        summary = markdown.literal(notes.masked(record.summary)) if is_shown else "a change to a private note"
    try:
        again = record.note.get("undone") or undo.undo(vault, id)[1].id
    except LoomError:
        if is_shown:
            raise
        raise UsageError("The last change is to a private note, and cannot be undone from here.") from None
    return Reply(f"Undid {summary}\n/undo {again[:6]} makes it again.")


def answer_in(message: Received) -> Reply | None:
    """The reply, if the owner has marked the message as the answer to one of the builder's questions."""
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


def hint_for(message: Received) -> str:
    """For a thought that came just after a question. Taking it as the answer unasked could close a gap with it."""
    item = prompts.just_shown(message, open_questions(message.vault))
    return f" If that answers the question, send /answer {code_of(item)}" if item else ""


def _follows_question(message: Received) -> bool:
    waiting = open_questions(message.vault)
    return bool(prompts.quoted_by(message, waiting) or prompts.just_shown(message, waiting))


def _question_meant(message: Received) -> Item | None:
    """The one that the message replies to, or for a bare yes or no, one that has just asked for that."""
    waiting = open_questions(message.vault)
    if quoted := prompts.quoted_by(message, waiting):
        return quoted
    item = prompts.just_shown(message, waiting) if bare_verdict(message.text) is not None else None
    return item if item and (item.note.get(OFFERED) or ASKS_YES_OR_NO.match(question_in(item))) else None


def _proposal_meant(message: Received, code: str) -> Item:
    pending = open_proposals(message.vault)
    if code:
        return by_code(pending, code, "proposal")
    if item := prompts.quoted_by(message, pending) or prompts.just_shown(message, pending):
        return item
    advice = "Add the proposal's code, as in “yes abcd”. /proposals lists them."
    raise UsageError(f"Nothing was done. {advice}" if pending else "No proposal waits for you.")


def _is_a_proposal(message: Received, code: str) -> bool:
    with suppress(NotFound):
        return bool(Proposals(message.vault).queue.find(code))
    return False
