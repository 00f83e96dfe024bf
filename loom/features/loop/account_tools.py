"""People's addresses, and messages to them, for a model. It can only propose."""

from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.features.loop import sending
from loom.features.memory.entities.queries import Entities
from loom.work.proposals import shown_in

Name = Annotated[str, Field(min_length=1, max_length=1000, description="A name, an alias or an address.")]


@tool()
def propose_send(
    session: Session,
    to: Name,
    text: str,
    via: Annotated[str, Field(description="mail, slack, github or a chat service.")] = "",
    subject: Annotated[str, Field(description="For mail only.")] = "",
) -> Result:
    """Propose a message in the owner's name. Nothing is sent until they approve it. If the recipient is ambiguous,
    ask the owner, and do not choose."""
    origin = {"actor": session.actor, "reply_to": session.reply_to}
    with session.notes() as notes:
        known = Entities(notes)
        item = sending.propose_send(known, to, text, via=via, subject=subject, sources=session.caller.read, **origin)
    return {"proposal": item.id, "sent": False, "shown": shown_in(item)}


FOR_SKILLS: tuple[Tool, ...] = (propose_send,)
FOR_HOSTS: tuple[Tool, ...] = ()
