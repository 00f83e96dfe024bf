"""What one tick did."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from loom.core.result import Json

if TYPE_CHECKING:
    from loom.features.loop.cards.card import Card


@dataclass
class TickReport:
    pulled: dict[str, int] = field(default_factory=dict)  # new signals, by platform
    down: dict[str, str] = field(default_factory=dict)  # why, by platform
    records: list[Json] = field(default_factory=list)
    cards: "list[Card]" = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    remembered: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def skipped(self) -> list[Json]:
        shown = ("id", "title", "reason")
        return [{key: each[key] for key in shown} for each in self.records if each["outcome"] in ("skipped", "no_card")]

    @property
    def warnings(self) -> list[str]:
        return [*(f"{name}: {why}" for name, why in self.down.items()), *dict.fromkeys(self.problems)]

    def as_json(self) -> Json:
        shown = ("id", "type", "title", "confidence", "memory_refs")
        return {
            "signals": len(self.records),
            "cards": [{key: getattr(card, key) for key in shown} for card in self.cards],
            "problems": list(dict.fromkeys(self.problems)),
            **{key: getattr(self, key) for key in ("updated", "closed", "skipped", "remembered", "pulled", "down")},
        }
