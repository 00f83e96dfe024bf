"""The state of the Loop: counts, signals and notices."""

from collections import Counter

from fastapi import APIRouter

import loom
from loom.agent import budget
from loom.agent.tool import Arguments
from loom.doors.web.asked import Limit, TheVault, public_notes
from loom.doors.web.errors import Json
from loom.doors.web.listing import public_decisions
from loom.features.loop import notices, signals
from loom.features.loop.cards.card import FINISHED, Card
from loom.vault.private_folders import missing_folder_notice
from loom.work.proposals import PENDING
from loom.work.steps import last_ticks

router = APIRouter()


class Notice(Arguments):
    title: str
    body: str = ""


@router.get("/state")
def read_state(vault: TheVault) -> Json:
    settings = vault.settings
    counts = Counter(each.status if isinstance(each, Card) else each.state for each in public_decisions(vault))
    return {
        "version": loom.__version__,
        "vault": vault.root.name,
        "read_only": settings.read_only,
        "warning": missing_folder_notice(vault),
        "loop": settings.loop,
        "provider": settings.provider,
        "counts": {status: counts[status] for status in (PENDING, *FINISHED)},
        "last_ticks": {role: time.isoformat(timespec="seconds") for role, time in last_ticks(vault).items()},
        "spending": {"today_usd": budget.spent_today(vault), "daily_budget_usd": settings.daily_budget},
    }


@router.get("/signals")
def list_signals(vault: TheVault, limit: Limit = 100) -> Json:
    """Newest first. Those of a private card's thread are left out."""
    with public_notes(vault) as notes:
        return {"signals": signals.stored(notes, limit)}


@router.get("/notifications")
def list_notifications(vault: TheVault) -> Json:
    with public_notes(vault) as notes:
        kept = notices.recent(vault)
        return {"notifications": [each for each in kept if not notes.withheld_spans(f"{each['title']} {each['body']}")]}


@router.post("/notify")
def notify(vault: TheVault, notice: Notice) -> Json:
    """Tell the owner, on the desktop or in the home chat."""
    return {"ok": True, **notices.notify(vault, notice.title, notice.body)}
