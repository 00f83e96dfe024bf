"""Work out what each insight is worth now. It is written nowhere."""

from collections import Counter
from typing import Any, NamedTuple

from loom.features.memory import formulas
from loom.features.memory.formulas import DAY, FALLING, RISING, STABLE, Uses
from loom.features.memory.insights.insight import Insight
from loom.features.memory.insights.queries import Insights
from loom.features.memory.usage import MERGED, query, stamp
from loom.privacy.gate import Gate
from loom.vault.names import fold

TRENDS = (RISING, STABLE, FALLING)
HISTORIES = f"""
SELECT key, total(times), total(times * (at > :now - {7 * DAY})), total(times * (at > :now - {30 * DAY})),
    total(times * (at <= :now - {30 * DAY} AND at > :now - {60 * DAY})), max(at), changed, archived
FROM items LEFT JOIN uses ON item = id WHERE key IS NOT NULL GROUP BY id
"""


class Valued(NamedTuple):
    insight: Insight
    uses: Uses
    idle_days: float
    was_archived: bool  # by the weekly pass, at any time
    value: float = 0.0

    @property
    def trend(self) -> str:
        return formulas.trend(self.uses)

    def as_json(self) -> dict[str, Any]:
        insight, uses = self.insight, self.uses
        return {
            "id": insight.id,
            "title": insight.title,
            "path": insight.path,
            "archived": insight.archived,
            "value": round(self.value, 2),
            "trend": self.trend,
            "idle_days": int(self.idle_days),
            "uses": uses.total,
            "uses_7_days": uses.week,
            "uses_30_days": uses.month,
            "last_used": None if uses.last is None else stamp(uses.last),
        }


def valued(insights: Insights) -> list[Valued]:
    """Value every insight that may be shown, archived or not, the most valuable first."""
    vault, now = insights.vault, insights.vault.now()
    histories = {key: rest for key, *rest in query(vault, HISTORIES, {"now": now.timestamp()})}
    merged = insights.index.properties_under(insights.folder, (MERGED,))
    found = []
    for insight in insights.select(archived=None):
        keys = {insight.path, fold(insight.id), *merged.get(insight.path, {}).get(MERGED, ())}
        rows = [histories[key] for key in keys if key in histories]
        *counts, used, changed, archived = [[row[at] for row in rows if row[at] is not None] for at in range(7)]
        total, week, month, month_before = (int(sum(each)) for each in counts)
        uses = Uses(total, week, month, month_before, max(used, default=None))
        made = [insight.created.timestamp()] if insight.created else []
        active = max([*used, *changed, *made] or [(vault.root / insight.path).stat().st_mtime])
        found.append(Valued(insight, uses, formulas.days_since(active, now), bool(archived)))
    most = max((each.uses.total for each in found), default=0)
    found = [each._replace(value=_value_of(each, most)) for each in found]
    return sorted(found, key=lambda each: (-each.value, each.insight.path))


def _value_of(each: Valued, most_uses: int) -> float:
    facts = each.insight.importance, each.insight.urgency, each.insight.favourite
    return formulas.value(each.uses.total, most_uses, each.idle_days, *facts)


def analytics(notes: Gate, *, limit: int = 20, trend: str | None = None) -> dict[str, Any]:
    notes.require_open()
    insights = Insights(notes)
    found = valued(insights)
    trends = Counter(each.trend for each in found)
    return {
        "count": len(found),
        "archived": sum(1 for each in found if each.insight.archived),
        "trends": {name: trends[name] for name in TRENDS},
        "insights": [each.as_json() for each in [each for each in found if trend in (None, each.trend)][:limit]],
        "problems": [{"path": path, "reason": reason} for path, reason in insights.problems.items()],
    }
