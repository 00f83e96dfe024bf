"""Schedules, for a model. These tools exist only with LOOM_JOBS=1."""

from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, tool
from loom.core.errors import Refused
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, wholly_by_loom
from loom.when.timing import FORMS
from loom.work.schedules import REMINDER, Schedules
from loom.work.tasks import PROMPT

MOST_BY_AGENTS = 50


@tool()
def add_job(
    session: Session,
    when: Annotated[str, Field(description=f"In the owner's local time: {FORMS}.")],
    text: Annotated[str, Field(description="The reminder's words, or the prompt.")],
    prompt: Annotated[bool, Field(description="Run `text` on an agent each time, which costs money.")] = False,
) -> Result:
    """Schedule a reminder or a prompt. Its result comes back to where it was asked for."""
    schedules, now = Schedules(session.vault), session.vault.now()
    made = [each.describe(now) for each in schedules.all() if wholly_by_loom(each.item.note) and not each.private]
    running = [each for each in made if each["next"]]
    kind, text = PROMPT if prompt else REMINDER, inert(text).strip()
    if twin := next(
        (each for each in running if (each["when"], each["text"], each["kind"]) == (when, text, kind)), None
    ):
        return twin
    if len(running) >= MOST_BY_AGENTS:
        raise Refused(f"Agents have {MOST_BY_AGENTS} schedules running already. Remove one first.")
    return schedules.add(when, text, {"kind": kind, "reply_to": session.reply_to, **WRITTEN_BY_LOOM}).describe(now)


@tool(read_only=True)
def list_jobs(session: Session) -> Result:
    """List the schedules, with the next time that each fires."""
    now = session.vault.now()
    public = [each.describe(now) for each in Schedules(session.vault).all() if not each.private]
    with session.notes() as notes:
        jobs = [{**each, "text": notes.masked(each["text"]), "path": None} for each in public]
    return {"now": now.isoformat(timespec="minutes"), "jobs": jobs}


@tool(destructive=True)
def remove_job(session: Session, id: str) -> Result:
    """Move a schedule that an agent made to the trash. The owner's own are theirs to remove."""
    schedules = Schedules(session.vault)
    schedule = schedules.find(id, public=True)
    if not wholly_by_loom(schedule.item.note):
        raise Refused(f"The owner made that schedule. They can remove it with `loom jobs remove {schedule.item.id}`.")
    schedules.remove(schedule)
    return {"id": schedule.item.id}


TOOLS = (add_job, list_jobs, remove_job)
