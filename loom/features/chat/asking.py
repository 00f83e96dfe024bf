"""Answer a message that was taken for a question."""

from loom.agent.session import Session
from loom.core.result import Result
from loom.features.ask import ops
from loom.features.ask.answer import Answer
from loom.features.ask.results import result_of
from loom.features.ask.retrieve import passages_instead, record_question
from loom.features.chat.received import Received, Reply

NOT_SAVED = "Taken as a question, so nothing was saved. /save keeps it as a thought."


def ask(message: Received, question: str) -> Reply:
    return _reply(message, ops.retrieve(message, question))


def without_model(message: Received, why: str) -> Reply:
    record_question(message.vault, message.text, message.id)
    session = Session(message.vault, "chat", caller=message.caller)
    return reply_with(message, passages_instead(session, message.text, why))


def reply_with(message: Received, answer: Answer) -> Reply:
    return _reply(message, result_of(message, message.text, answer))


def _reply(message: Received, result: Result) -> Reply:
    """Say how to save the message too, since it may have been a thought."""
    reply = message.reply_with(result)
    return reply._replace(text=f"{reply.text}\n\n{NOT_SAVED}")
