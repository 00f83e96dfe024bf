"""The day plan, for a model."""

from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.core.errors import UsageError
from loom.core.settings import Settings
from loom.features.dayplan.items_model import submit_plan_items
from loom.work import chats


@tool()
def day_plan(
    session: Session, date: Annotated[str, Field(description="Such as 2027-06-12. Without it, today.")] = ""
) -> Result:
    """Lay out the rest of a day from the owner's calendar, tasks and the like, and return its plan. What they have
    ticked, written or moved stays."""
    from loom.features.dayplan.planner import plan_day
    from loom.features.dayplan.summary import summarise
    from loom.when import forms

    vault, day = session.vault, forms.day(date or "today", session.vault.now(), lean="future")
    return summarise(vault, session.caller, plan_day(vault, day)).as_json()


@tool()
def plan_add(
    session: Session,
    text: Annotated[str, Field(description="One item a line, with any time and length: `Dentist at 3pm for 45 min`.")],
) -> Result:
    """Add things to do to the owner's day plan. Loom checks back in with them later that day."""
    from loom.features.dayplan.dump import absorb, save_dump
    from loom.features.dayplan.summary import summarise

    if not text.strip():
        raise UsageError("There is nothing to add. Give one item a line.")
    vault, reply_to = session.vault, session.reply_to if chats.is_chat(session.reply_to) else chats.HOME
    absorbed = absorb(vault, [save_dump(vault, session.caller, text)], reply_to, reaches_out=False)
    return summarise(vault, session.caller, absorbed.planned).as_json() | absorbed.as_json()


def tools_for(settings: Settings, *, hosts: bool) -> tuple[Tool, ...]:
    if not settings.dayplan:
        return ()
    return (day_plan, plan_add, submit_plan_items) if hosts else (day_plan, plan_add)
