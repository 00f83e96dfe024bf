"""The state of Loom: counts, ticks and spending."""

from collections import Counter

from fastapi import APIRouter

import loom
from loom.agent import budget
from loom.doors.web.asked import TheVault
from loom.doors.web.errors import Json
from loom.doors.web.listing import public_decisions
from loom.features.loop.cards.card import FINISHED, Card
from loom.vault.private_folders import missing_folder_notice
from loom.work.proposals import PENDING
from loom.work.steps import last_ticks

router = APIRouter()


@router.get("/state")
def read_state(vault: TheVault) -> Json:
    settings = vault.settings
    counts = Counter(each.status if isinstance(each, Card) else each.state for each in public_decisions(vault))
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
