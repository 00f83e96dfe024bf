"""The two steps of the consolidate skill, for a host that brings the model."""

from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.core.errors import NotFound, Refused
from loom.features.memory.episodes.briefing import brief
from loom.features.memory.episodes.checking import checked
from loom.features.memory.episodes.plan import Plan
from loom.features.memory.episodes.reports import APPLIED, LOCK, PLANNED, write_report
from loom.features.memory.episodes.stretches import due
from loom.features.memory.episodes.writing import apply_report

OFF = "Consolidation is off. The owner can set LOOM_CLEANER_CONSOLIDATE=1."


@tool(read_only=True)
def older_turns(session: Session) -> Result:
    """The oldest stretch of chat that waits for the consolidate skill, with what memory holds on its subjects."""
    if not session.vault.settings.cleaner_consolidate:
        return {"waiting": 0, "notice": OFF}
    with session.notes() as notes:
        notes.require_open()
        waiting = due(notes)
        return {"waiting": len(waiting), **(brief(notes, waiting[0]) if waiting else {})}


@tool()
def save_episode(
    session: Session, stretch: Annotated[str, Field(description="The id that came with the turns.")], plan: Plan
) -> Result:
    """Give what to remember of a stretch of chat. Each quote is checked. It is a dry run unless the owner says not."""
    vault = session.vault
    if not vault.settings.cleaner_consolidate:
        raise Refused(OFF)
    vault.require_home()
    with vault.lock(LOCK):
        with session.notes() as notes:
            notes.require_open()
            found = next((each for each in due(notes) if each.id == stretch), None)
            if not found:
                raise NotFound("That stretch is done, or has changed. Call older_turns again.")
            plan, faults = checked(notes, found, plan)
        if faults:
            raise refusal(faults)
        report = write_report(vault, found.report_path(vault), PLANNED, plan, found.properties)
        if vault.settings.cleaner_consolidate_apply:
            report = apply_report(vault, report)
    return {"applied": report.state == APPLIED, "report": report.note.path, "left_out": report.left_out}


def refusal(faults: list[str]) -> Refused:
    return Refused(f"Nothing was saved. Correct or drop these, and give the whole plan again. {' '.join(faults)}")


FOR_SKILLS: tuple[Tool, ...] = ()
FOR_HOSTS: tuple[Tool, ...] = (older_turns, save_episode)
