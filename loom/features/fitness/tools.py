"""The fitness tools. They count public notes only."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.core.errors import Refused
from loom.core.settings import Settings
from loom.features.fitness import advice as rules
from loom.features.fitness import reports
from loom.features.fitness.advice import Level
from loom.features.fitness.history import history_for_notes, shown_history

MOST_LISTED = 100
Day = Annotated[str, Field(description="YYYY-MM-DD. That day is included.")]


@tool(read_only=True)
def fitness_status(session: Session) -> Result:
    """This morning's readiness, sleep, fitness (ctl), fatigue (atl) and form (tsb), the last week's activities, what
    is missing, and the workouts that today allows, easiest first. Private notes are not counted."""
    with session.notes() as notes:
        history = shown_history(notes)
    status = reports.status(history)
    allowed = [each._asdict() for each in rules.workouts(status, history.athlete)]
    return status | {"allowed": allowed, "why": rules.ceiling(status)[1], "sources": history.sources}


@tool(read_only=True)
def fitness_query(
    session: Session,
    first: Day = "",
    last: Day = "",
    words: Annotated[str, Field(description="Each must be in an activity's sport or name, such as `run`.")] = "",
    by: Annotated[Literal["", "day", "week", "month", "year"], Field(description="Add totals for each.")] = "",
) -> Result:
    """Training totals and sleep averages over a span, with its newest activities. With no first day it covers four
    weeks, or all time if `words` or `by` is given. Use its sums, and add nothing up yourself."""
    now = session.vault.now()
    start, end = reports.log_day(first, now), reports.log_day(last, now, last=True)
    with session.notes() as notes:
        found = reports.query(shown_history(notes), start, end, words, by)
    session.caller.read.update(each["path"] for each in found["activities"])
    lists = {key: found[key][-MOST_LISTED:] for key in ("activities", "periods")}
    return found | lists | {"left_out": {key: len(found[key]) - len(kept) for key, kept in lists.items()}}


@tool()
def fitness_plan(
    session: Session,
    level: Annotated[
        Level | None, Field(description="One that fitness_status allows. By default, the hardest.")
    ] = None,
    advice: Annotated[str, Field(description="A few sentences for the owner, with no numbers.", max_length=800)] = "",
) -> Result:
    """Write today's one training note, or give the one that stands. A note that the owner has edited is kept."""
    from loom.features.fitness.coach import COACH, may_plan
    from loom.features.fitness.training import write_plan

    vault = session.vault
    vault.require_home()
    history = history_for_notes(vault)
    with session.notes() as notes:
        if not may_plan(notes, history):
            raise Refused("Today's training cannot be planned through a tool. The owner can run `loom fitness plan`.")
        plan = write_plan(vault, history, level, advice, session.caller.read if advice else ())
        report = plan.report()
        report |= {key: notes.masked(report[key], plan.note.path) for key in ("title", "text")}
    if session.actor == COACH:
        session.outcome = plan
    return report


@tool()
def fitness_sync(session: Session) -> Result:
    """Fetch what is new from the owner's Oura and Strava accounts into the monthly notes."""
    from loom.features.fitness.overview import keep_overview
    from loom.features.fitness.syncing import NOT_CONNECTED, connected, sync

    vault = session.vault
    if not connected(vault.settings):
        raise Refused(NOT_CONNECTED)
    if (synced := sync(vault)).changed:
        keep_overview(vault)
    return synced.report(vault, session.caller)


def tools_for(settings: Settings, *, hosts: bool) -> tuple[Tool, ...]:
    if not settings.fitness:
        return ()
    return (fitness_sync,) if hosts else (fitness_status, fitness_query, fitness_plan)
