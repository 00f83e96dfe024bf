"""The answers to `status`, `week` and `query`, as data."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import Any

from loom.core.errors import UsageError
from loom.features.fitness.entries import Entry
from loom.features.fitness.history import History
from loom.features.fitness.load import CYCLING, DAY, HEART_SETTINGS, METHODS, SETTLED_DAYS
from loom.features.fitness.tables import FIRST_YEAR, LAST_YEAR
from loom.vault.names import fold
from loom.when import forms

Report = dict[str, Any]
USUAL_DAYS, FEWEST_USUAL, QUIET_DAYS, LONGEST_WORDS = 28, 7, 7, 200
NO_DATA = (
    "There is no training log yet. Run `loom connect strava` or `loom connect oura`, then `loom fitness sync`. "
    "You can also type rows by hand."
)


def log_day(text: str | None, now: datetime, *, last: bool = False) -> date | None:
    """Read a typed day, if one was given, and refuse one that the log cannot hold."""
    if not text:
        return None
    day = forms.day(text, now, lean="past", last=last)
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise UsageError(f"The log cannot hold {day}. Give a day from {FIRST_YEAR} to {LAST_YEAR}.")
    return day


def status(history: History) -> Report:
    """The load is that of this morning, so today's training shows in it tomorrow."""
    today, load = history.today, history.loads.get(history.today) if history.days else None
    before = history.nights_between(today - USUAL_DAYS * DAY, today - DAY)
    usual = {key: _mean(before, key, FEWEST_USUAL) for key in ("readiness", "sleep_hours", "hrv", "lowest_hr")}
    week = history.between(today - 7 * DAY, today - DAY)
    return {
        "date": str(today),
        **(load.rounded() if load else dict.fromkeys(("ctl", "atl", "tsb"))),
        "days": history.days,
        "night": _dated(history.nights[today]) if today in history.nights else None,
        "usual": usual,
        "last_7_days": totals(week),
        "recent": list(map(_dated, history.between(today - 7 * DAY, today))),
        "missing": missing(history),
        "warnings": warnings(history),
        "problems": history.problems,
    }


def missing(history: History) -> list[str]:
    night, today = history.nights.get(history.today, {}), history.today
    trained, found = [each["date"] for each in history.activities if each["date"] < today], []
    wanted = {"readiness": "readiness", "sleep_hours": "sleep", "hrv": "HRV"}
    if lacking := [name for key, name in wanted.items() if night.get(key) is None]:
        uses_ring = history.nights_between(today - USUAL_DAYS * DAY, today) and not night
        advice = " Oura has it once you open its app." if uses_ring else ""
        found.append(f"Last night's {' and '.join(filter(None, [', '.join(lacking[:-1]), lacking[-1]]))}.{advice}")
    if not trained:
        found.append("Training load, since no earlier activity is logged.")
    elif (today - trained[-1]).days > QUIET_DAYS:
        found.append(f"Any activity since {trained[-1]}. Those days count as rest.")
    return found


def warnings(history: History) -> list[str]:
    athlete, found = history.athlete, []
    if not (history.activities or history.nights):
        return [NO_DATA]
    if 0 < history.days < SETTLED_DAYS:
        found.append(
            f"The log covers {history.days} of the {SETTLED_DAYS} days that fitness needs to settle, "
            "so fitness reads too low, and form worse than it is."
        )
    recent = history.between(history.today - SETTLED_DAYS * DAY, history.today)
    if not athlete.ftp and any(each["watts"] and CYCLING.search(each["sport"]) for each in recent):
        found.append(
            "Your rides have power, but your FTP is not set. Run: loom setup --yes --set LOOM_FITNESS_FTP=WATTS"
        )
    if not athlete.knows_heart and athlete.rest and athlete.threshold and athlete.highest:
        found.append(f"Heart rate is not used, since {HEART_SETTINGS} must rise in that order. Correct them.")
    elif not athlete.knows_heart and any(each["hr"] and each["method"] in METHODS[2:] for each in recent):
        found.append(f"Some TSS is a rough guess. Set {HEART_SETTINGS} with `loom setup --yes --set NAME=VALUE`.")
    return found


def week(history: History, day: date) -> Report:
    monday = day - timedelta(days=day.weekday())
    return query(history, monday, monday + 6 * DAY, by="day")


def query(history: History, first: date | None, last: date | None, words: str = "", by: str = "") -> Report:
    """With no first day, it covers the last four weeks, or all time if it has `words` or is grouped `by` a period."""
    last = last or max(history.today, first or history.today)
    everything = min([last, *history.nights, *(each["date"] for each in history.activities[:1])])
    first = first or (everything if words or by else last - (USUAL_DAYS - 1) * DAY)
    if first > last:
        raise UsageError(f"The first day, {first}, is after the last, {last}. Swap them.")
    if len(words) > LONGEST_WORDS:
        raise UsageError(f"The words to look for can be {LONGEST_WORDS} characters at most.")
    wanted = fold(words).split()
    activities = [
        each
        for each in history.between(first, last)
        if all(word in fold(f"{each['sport']} {each['name']}") for word in wanted)
    ]
    nights = history.nights_between(first, last)
    groups: dict[str, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((activities, [] if words else nights) if by else ()):
        for each in entries:
            groups[_period(each["date"], by)][side].append(each)
    load = history.loads.get(min(last + DAY, history.today))
    return {
        "from": str(first),
        "to": str(last),
        "totals": totals(activities) | averages(nights),
        "load": load.rounded() if load else None,
        "periods": [
            {"period": name, **totals(groups[name][0]), **averages(groups[name][1])} for name in sorted(groups)
        ],
        "activities": list(map(_dated, activities)),
        "problems": history.problems,
    }


def totals(activities: Sequence[Entry]) -> Report:
    sums = {key: round(sum(each[key] or 0 for each in activities), 1) for key in ("minutes", "km", "tss")}
    return {"activities": len(activities), **sums}


def averages(nights: Sequence[Entry]) -> Report:
    return {key: _mean(nights, key) for key in ("readiness", "sleep_hours", "hrv", "lowest_hr")}


def _mean(nights: Sequence[Entry], key: str, fewest: int = 1) -> float | None:
    values = [night[key] for night in nights if night[key] is not None]
    return round(fmean(values), 1) if len(values) >= fewest else None


def _period(day: date, by: str) -> str:
    return str(day - timedelta(days=day.weekday())) if by == "week" else str(day)[: {"year": 4, "month": 7}.get(by)]


def _dated(entry: Entry) -> Entry:
    return entry | {"date": str(entry["date"])}
