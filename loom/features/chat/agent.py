"""The chat agent. It answers with checked quotes or picks a command, and none of its own words are sent."""

from typing import Annotated, NamedTuple

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.ask import tools
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.chat import ChatSettings
from loom.features.chat.received import Received
from loom.features.memory.schemas.sets import recalled_for_prompt
from loom.operation.conversation import GAP
from loom.work import slash

KEEP = "save"


class Chosen(NamedTuple):
    name: str
    words: str


def consider(message: Received) -> Chosen | Answer:
    """Let the model answer a message, or choose a command for it. A gap is filed here."""
    from loom.features.ask import agent  # it loads the SDK, which a list of the tools has no use for

    vault, history = message.vault, message.conversation.earlier()
    session = Session(vault, "chat", subject=message.id, reply_to=message.chat)
    with session.notes() as notes:
        about_them = recalled_for_prompt(notes)
    model = ChatSettings.of(vault.settings).chat_model or vault.settings.retrieve_model
    skill, at_hand = shipped_skill("chat"), [*tools.FOR_ANSWERING, chat_command]
    agent.converse(
        session,
        skill,
        at_hand,
        message.text,
        history,
        model,
        time=f"{vault.now():%H:%M}",
        commands=_offered(vault.settings),
        memory=about_them,
    )
    if isinstance(session.outcome, Chosen):
        return session.outcome
    answer = agent.answer_of(session)
    record_question(vault, message.text, message.id)
    if answer.status == GAP:
        restated = answer.answer if history else ""
        answer = file_gap(vault, restated or message.text, by_model=bool(restated), key=message.id)
    return record_answer(vault, answer._replace(id=message.id))


def chat_command(
    session: Session,
    name: Annotated[str, Field(description="One of the `commands` that you were given, or `save`.")],
    words: Annotated[str, Field(max_length=2000, description="What follows the command.")] = "",
) -> Json:
    """In a chat, hand the owner's request to one of Loom's commands, which replies to them.

    This ends your turn. `save` keeps their message word for word.
    """
    name = name.strip("/ ").lower()
    allowed = [KEEP, *_offered(session.settings)]
    if name not in allowed:
        raise UsageError(f"Choose one of: {', '.join(allowed)}.")
    session.outcome = Chosen(name, words)
    outside = {"notice": "Nothing was done, since this is no chat of Loom's."} if session.hosted else {}
    return {"command": name, "words": words, **outside}


def _offered(settings: Settings) -> dict[str, str]:
    """Describe each command that the model may choose, by its name."""
    choosable = (each for each in slash.offered(settings) if each.op.in_plain_words)
    return {each.name[1:]: f"{each.takes}: {each.op.summary}".strip(": ") for each in choosable}
