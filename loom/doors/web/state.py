"""The state of Loom: counts, ticks and spending."""

from collections import Counter

from fastapi import APIRouter

import loom
from loom.agent import budget
from loom.doors.web.asked import TheVault, public_notes
from loom.doors.web.errors import Json
from loom.features.loop.cards.card import FINISHED
from loom.vault.private_folders import missing_folder_notice
from loom.work import decisions
from loom.work.proposals import PENDING
from loom.work.steps import last_ticks

router = APIRouter()


@router.get("/state")
def read_state(vault: TheVault) -> Json:
    settings = vault.settings
    with public_notes(vault) as notes:
        counts = Counter(each.status for each in decisions.every(notes))
    return {
        "version": loom.__version__,
        "vault": vault.root.name,
        "read_only": settings.read_only,
        "warning": missing_folder_notice(vault),
        "loop": settings.is_on("loop"),
        "provider": settings.provider,
        "counts": {status: counts[status] for status in (PENDING, *FINISHED)},
        "last_ticks": {role: time.isoformat(timespec="seconds") for role, time in last_ticks(vault).items()},
        "spending": {"today_usd": budget.spent_today(vault), "daily_budget_usd": settings.daily_budget},
    }
