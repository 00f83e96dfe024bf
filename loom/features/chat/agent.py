"""The chat agent. It answers with checked quotes or picks a command, and none of its own words are sent."""

from typing import Annotated, NamedTuple

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Json
from loom.core.errors import UsageError
from loom.features.ask import tools
from loom.features.ask.answer import Answer
from loom.features.ask.retrieve import file_gap, record_answer, record_question
from loom.features.chat import ChatSettings, asking, keeping
from loom.features.chat.received import Received, Reply
from loom.features.memory.schemas.sets import recalled_for_prompt
from loom.operation.conversation import GAP
from loom.vault.authorship import inert

KEEP = "save"


class Chosen(NamedTuple):
    name: str
    words: str


def respond(message: Received) -> Reply:
    # These load every feature and the SDK, which a list of the tools has no use for.
    from loom.features.ask import reader
    from loom.features.chat import commands

    vault, history = message.vault, message.conversation.earlier()
    session = Session(vault, "chat", subject=message.id, reply_to=message.chat)
    offered = {
        name: f"{each.takes}: {each.about}".strip(": ")
        for name, each in commands.offered(vault.settings).items()
        if each.for_model
    }
    with session.notes() as notes:
        about_them = recalled_for_prompt(notes)
    model = ChatSettings.of(vault.settings).chat_model or vault.settings.retrieve_model
    skill, at_hand = shipped_skill("chat"), [*tools.FOR_ANSWERING, chat_command]
    reader.converse(
        session,
        skill,
        at_hand,
        message.text,
        history,
        model,
        time=f"{vault.now():%H:%M}",
        commands=offered,
        memory=about_them,
    )
    if isinstance(chosen := session.outcome, Chosen):
        return keeping.keep(message) if chosen.name == KEEP else commands.run(message, chosen.name, inert(chosen.words))
    answer: Answer = reader.answer_of(session)
    record_question(vault, message.text, message.id)
    if answer.status == GAP:
        restated = answer.answer if history else ""
        answer = file_gap(vault, restated or message.text, by_model=bool(restated), key=message.id)
    return asking.reply_with(message, record_answer(vault, answer._replace(id=message.id)))


def chat_command(
    session: Session,
    name: Annotated[str, Field(description="One of the `commands` that you were given, or `save`.")],
    words: Annotated[str, Field(max_length=2000, description="What follows the command.")] = "",
) -> Json:
    """In a chat, hand the owner's request to one of Loom's commands, which replies to them. This ends your turn.
    `save` keeps their message word for word."""
    from loom.features.chat import commands

    name = name.strip("/ ").lower()
    allowed = [KEEP, *(each for each, command in commands.offered(session.settings).items() if command.for_model)]
    if name not in allowed:
        raise UsageError(f"Choose one of: {', '.join(allowed)}.")
    session.outcome = Chosen(name, words)
    outside = {"notice": "Nothing was done, since this is no chat of Loom's."} if session.hosted else {}
    return {"command": name, "words": words, **outside}
