"""One run of the consolidate skill on Loom's own model."""

import json
from collections.abc import Callable

from loom.agent import runner
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Result, Tool
from loom.core.errors import RunFailed
from loom.features.memory.episodes.plan import Plan
from loom.features.memory.episodes.tools import refusal, save_episode
from loom.privacy.gate import Gate
from loom.vault.vault import Vault

Checked = tuple[Plan, list[str]]


def ask_for_plan(vault: Vault, brief: Result, check: Callable[[Gate, Plan], Checked]) -> Checked:
    """The model gets one chance to correct itself. After that, what does not hold is left out."""
    tries: list[Checked] = []

    def collect(session: Session, stretch: str, plan: Plan) -> Result:
        with session.notes() as notes:
            tries.append(check(notes, plan))
        if len(tries) == 1 and (faults := tries[0][1]):
            raise refusal(faults)
        session.outcome = tries[-1]
        return {"saved": True}

    skill = shipped_skill("consolidate")._replace(tools=(save_episode.name,))
    prompt = json.dumps(brief, ensure_ascii=False, default=str)
    runner.run(Session(vault, "cleaner"), skill, [Tool.of(save_episode).done_by(collect)], prompt)
    if not tries:
        raise RunFailed("The model ended without saying what to remember.")
    return tries[-1]
