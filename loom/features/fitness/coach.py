"""Plan the day, with the coach skill where a model may see the numbers, and by the rules alone otherwise."""

import json

from loom.agent import budget
from loom.core.errors import ModelUnavailable, RunFailed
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


def may_plan(notes: Gate, history: History) -> bool:
    """Whether the caller may see the day's note, and all that it would be written from."""
    return not history.is_private and notes.shows_place(whereabouts(notes.vault, plan_home(notes.vault, history.today)))


def _ask(vault: Vault) -> Plan:
    from loom.agent import runner
    from loom.agent.session import Session
    from loom.agent.skill import shipped_skill
    from loom.features.fitness.tools import fitness_plan, fitness_status

    session, brief = Session(vault, COACH), {"now": f"{vault.now():%A %Y-%m-%d %H:%M}", "request": "Plan today."}
    runner.run(session, shipped_skill(COACH), [fitness_status, fitness_plan], json.dumps(brief))
    if not isinstance(session.outcome, Plan):
        raise RunFailed("The model handed in no plan that could be used.")
    return session.outcome
