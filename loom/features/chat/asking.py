"""Answer a question in a chat, with the rolling window of its transcript as the context."""

from itertools import pairwise

from loom.agent import budget
from loom.agent.session import Session
from loom.changes.citation import Citation, note_and_heading
from loom.features.ask.answer import ANSWERED, GAP, PASSAGES, Answer, Turn
from loom.features.ask.questions import Questions
from loom.features.ask.retrieve import passages_instead, record_question, retrieve
from loom.features.chat.received import Received, Reply
from loom.features.chat.wording import excerpt
from loom.vault.authorship import inert
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.complaints import Complaints

MOST_PASSAGES = 3
LONGEST_QUOTE = 400
LONGEST_REMEMBERED = 1500
NOT_SAVED = "Taken as a question, so nothing was saved. /save keeps it as a thought."


def ask(message: Received, question: str) -> Reply:
    history = window(message.vault, message.chat) if budget.has_model(message.vault) else []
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


def window(vault: Vault, chat: str) -> list[Turn]:
    """Each turn cites all that it rests on, so that it drops out when one of those notes turns private.

    A message of Loom's that names no source, such as a list of proposals, cannot be judged, and goes without its words.
    """
    said = transcripts.said(vault, chat, 2)[-vault.settings.chat_window :]
    turns = []
    for before, turn in pairwise([None, *said]):
        if turn and turn.speaker == transcripts.LOOM:
            asked = before if before and before.speaker != transcripts.LOOM else None
            words = (
                f"(forwarded) {asked.text}" if asked and asked.speaker != transcripts.OWNER else asked and asked.text
            )
            cited = [Citation(path, "", 0, "") for path in (*turn.sources, *(asked.sources if asked else ()))]
            answer = Answer(ANSWERED if turn.sources else GAP, _whole_lines(turn.text), cited)
            turns.append(Turn(_whole_lines(words or ""), answer))
    return turns


def _source(cited: Citation) -> str:
    quote = excerpt(cited.quote, LONGEST_QUOTE)
    return f"“{quote}”\n— {note_and_heading(cited)}{' (written by Loom)' * cited.by_loom}"


def _whole_lines(text: str) -> str:
    """Cut at a line end, since half of a link could not be recognised as private."""
    return text if len(text) <= LONGEST_REMEMBERED else text[:LONGEST_REMEMBERED].rpartition("\n")[0] + "\n…"
