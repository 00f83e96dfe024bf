"""All that the monthly notes say."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from loom.features.fitness.entries import Entries, Entry, cached_entries
from loom.features.fitness.load import DAY, Athlete, Load, mornings
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

RECENT = timedelta(days=180)  # an older day weighs next to nothing in today's load


@dataclass
class History:
    today: date
    athlete: Athlete
    activities: list[Entry] = field(default_factory=list)
    nights: dict[date, Entry] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the notes with recent rows
    is_private: bool = False  # whether one of those is

    @cached_property
    def loads(self) -> dict[date, Load]:
        """Up to tomorrow morning."""
        stress: dict[date, float] = defaultdict(float)
        for activity in self.activities:
            stress[activity["date"]] += activity["tss"]
        return mornings(stress, self.today + DAY)

    @property
    def days(self) -> int:
        return max(0, len(self.loads) - 2)

    def between(self, first: date, last: date) -> list[Entry]:
        return [activity for activity in self.activities if first <= activity["date"] <= last]

    def nights_between(self, first: date, last: date) -> list[Entry]:
        return [self.nights[day] for day in sorted(self.nights) if first <= day <= last]


def whole_history(vault: Vault) -> History:
    """For the owner's own terminal."""
    found, unreadable = cached_entries(vault)
    history = _history(vault, found)
    history.problems[:0] = [f"{path} is left out. {why}" for path, why in unreadable.items()]
    return history


def shown_history(notes: "Gate") -> History:
    """Of the months that the caller may see."""
    notes.require_open()
    history = _history(notes.vault, [each for each in cached_entries(notes.vault)[0] if notes.shows_name(each.path)])
    for activity in history.activities:
        for key in ("sport", "name", "method", "source"):
            activity[key] = notes.masked(activity[key], activity["path"]) if "[" in activity[key] else activity[key]
    for night in history.nights.values():
        night["source"] = notes.masked(night["source"], night["path"]) if "[" in night["source"] else night["source"]
    notes.caller.read.update(history.sources)
    return history


def history_for_notes(vault: Vault) -> History:
    """Advice needs every recent day, and is private if one is. An old private month need not make it so.

    A month that is only in doubt, such as a copy of a private one, is left out.
    """
    from loom.privacy.judge import Judge
    from loom.vault.private_folders import require_private_folders

    require_private_folders(vault)
    with Judge(vault) as judge:
        judged = [(each, judge.file(each.path)) for each in cached_entries(vault)[0]]
    whole = _history(vault, [each for each, standing in judged if standing is not IN_DOUBT])
    private = {each.path for each, standing in judged if standing is PRIVATE}
    whole.is_private = not private.isdisjoint(whole.sources)
    if whole.is_private or not private:
        return whole
    return _history(vault, [each for each, standing in judged if standing is PUBLIC])


def _history(vault: Vault, found: list[Entries]) -> History:
    history = History(vault.now().date(), Athlete.of(vault.settings))
    since = history.today - RECENT
    for each in found:
        history.activities += each.activities
        history.problems += each.problems
        for night in each.nights:
            _add_night(history, night)
        if any(entry["date"] >= since for entry in (*each.activities, *each.nights)):
            history.sources.append(each.path)
    history.activities.sort(key=lambda activity: activity["date"])
    return history


def _add_night(history: History, night: Entry) -> None:
    """Where a day has two rows, what was typed wins over what was synced."""
    under, over = history.nights.get(night["date"], {}), night
    if under and night["source"].lower() == "oura":
        under, over = over, under
    history.nights[night["date"]] = over | {key: value for key, value in under.items() if over[key] is None}
