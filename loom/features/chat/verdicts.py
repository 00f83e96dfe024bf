"""Recognise a plain yes, no or undo, and a reply to the builder. Code reads these, and never a model."""

import re
from contextlib import suppress

from loom.bus.item import Item
from loom.core.errors import NotFound
from loom.features.builder.ops import store_answer
from loom.features.builder.replies import OFFERED, bare_verdict, open_questions, question_in
from loom.features.chat.prompts import by_code, code_of
from loom.features.chat.received import Received, Reply
from loom.features.chat.shown import CODE, just_shown, quoted_by
from loom.features.review import ops as review
from loom.features.review.wording import outcome
from loom.work import decisions
from loom.work.proposals import Proposals

VERDICT = re.compile(rf"(?:(?P<yes>yes|approve)|no|dismiss)(?:[\s,:]+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
UNDO = re.compile(rf"undo(?: that| it| the last change|\s+(?P<code>{CODE}))?[.!]*", re.IGNORECASE)
CODE_FIRST = re.compile(rf"({CODE})[\s,:]+(\S.*)", re.IGNORECASE | re.DOTALL)
REPLY = re.compile(rf"reply\s+(?P<code>{CODE})\s+(?P<words>\S.*)", re.IGNORECASE | re.DOTALL)
ASKS_YES_OR_NO = re.compile(r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|should)\b", re.IGNORECASE)


def decision_in(message: Received) -> Reply | None:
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
        return answer_in(message)  # or none, and it is kept as a thought
    return _decide(message, "", is_yes=bool(found["yes"]))


def _decide(message: Received, code: str, *, is_yes: bool) -> Reply:
    return message.reply_with(review.approve(message, code) if is_yes else review.dismiss(message, code))


def answer_in(message: Received) -> Reply | None:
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


def hint_for(message: Received) -> str:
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
