"""Plan the day, with the coach skill where a model may see the numbers, and by the rules alone otherwise."""

import json
from typing import Annotated, Any

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.errors import ModelUnavailable, Refused, RunFailed
from loom.core.parameters import Arg
from loom.features.fitness.advice import Level
from loom.features.fitness.history import History, history_for_notes
from loom.features.fitness.places import plan_home
from loom.features.fitness.training import Plan, standing_plan, write_plan
from loom.privacy.gate import Gate
from loom.vault.private_folders import whereabouts
from loom.vault.vault import Vault

COACH = "coach"


def plan_today(vault: Vault) -> tuple[Plan, str]:
    """Also why the coach had no say, if a model is set up and failed."""
    vault.require_home()
    history, notice = history_for_notes(vault), ""
    if standing := standing_plan(vault, history):
        return standing, ""
    with Gate(vault) as notes:
        is_asked = bool(history.sources) and budget.has_model(vault) and may_plan(notes, history)
    if is_asked:
        try:
            return _ask(vault), ""
        except (ModelUnavailable, RunFailed) as error:
            notice = f"The rules alone chose this session. {error}"
            history = history_for_notes(vault)
    return write_plan(vault, history), notice


def choose_session(
    session: Session,
    level: Annotated[Level | None, Arg("One that fitness_status allows. By default, the hardest.")] = None,
    advice: Annotated[str, Arg("A few sentences for the owner, with no numbers.", most=800)] = "",
) -> dict[str, Any]:
    """Write today's one training note, or give the one that stands. A note that the owner has edited is kept."""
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


def may_plan(notes: Gate, history: History) -> bool:
    """Whether the caller may see the day's note, and all that it would be written from."""
    return not history.is_private and notes.shows_place(whereabouts(notes.vault, plan_home(notes.vault, history.today)))


def _ask(vault: Vault) -> Plan:
    from loom.agent import runner
    from loom.agent.tool import find_tool

    session, brief = Session(vault, COACH), {"now": f"{vault.now():%A %Y-%m-%d %H:%M}", "request": "Plan today."}
    tools = [find_tool(vault.settings, name) for name in ("fitness_status", "fitness_plan")]
    runner.run(session, shipped_skill(COACH), tools, json.dumps(brief))
    if not isinstance(session.outcome, Plan):
        raise RunFailed("The model handed in no plan that could be used.")
    return session.outcome
