"""Answer a question in a chat, with the rolling window of its transcript as the context."""

from loom.agent import budget
from loom.agent.session import Session
from loom.changes.citation import Citation, note_and_heading
from loom.features.ask.answer import Answer
from loom.features.ask.questions import Questions
from loom.features.ask.retrieve import passages_instead, record_question, retrieve
from loom.features.chat.received import Received, Reply
from loom.features.chat.wording import excerpt
from loom.operation.conversation import GAP, PASSAGES
from loom.vault.authorship import inert
from loom.vault.names import id_for
from loom.work.complaints import Complaints

MOST_PASSAGES = 3
LONGEST_QUOTE = 400
NOT_SAVED = "Taken as a question, so nothing was saved. /save keeps it as a thought."


def ask(message: Received, question: str) -> Reply:
    history = message.conversation.earlier() if budget.has_model(message.vault) else []
    return reply_with(message, retrieve(message.vault, question, history=history, id=message.id))


def without_model(message: Received, why: str) -> Reply:
    record_question(message.vault, message.text, message.id)
    return reply_with(
        message, passages_instead(Session(message.vault, "chat", caller=message.caller), message.text, why)
    )


def reply_with(message: Received, answer: Answer) -> Reply:
    """Unless a command said that the message is a question, it may have been a thought."""
    reply = _reply_with(message, answer)
    return reply if message.text.lstrip().startswith("/") else reply._replace(text=f"{reply.text}\n\n{NOT_SAVED}")


def _reply_with(message: Received, answer: Answer) -> Reply:
    if answer.status == GAP and answer.complaint:
        vault = message.vault
        question = Complaints(vault).queue.find(answer.complaint).text
        Questions(vault).add(question, message.chat, id=id_for("asked", message.id), gap=answer.complaint)
        return Reply(f"{answer.answer} Loom has noted the gap, and will send the answer once it is closed.")
    citations = answer.citations[: MOST_PASSAGES if answer.status == PASSAGES else None]
    parts = [inert(answer.answer), *map(_source, citations), answer.notice]
    return Reply("\n\n".join(filter(None, parts)), {cited.path for cited in citations})


def _source(cited: Citation) -> str:
    quote = excerpt(cited.quote, LONGEST_QUOTE)
    return f"“{quote}”\n— {note_and_heading(cited)}{' (written by Loom)' * cited.by_loom}"
