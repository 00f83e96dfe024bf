"""Answer `status`, `week` and `query`, as data and in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import Any

from loom.core.errors import UsageError
from loom.features.fitness.history import History
from loom.features.fitness.log import FIRST_YEAR, LAST_YEAR, Entry
from loom.features.fitness.training_load import CYCLING, DAY, HEART_SETTINGS, METHODS, SETTLED_DAYS
from loom.vault.names import fold
from loom.when import forms

Report = dict[str, Any]
USUAL_DAYS, FEWEST_USUAL, QUIET_DAYS, LONGEST_WORDS = 28, 7, 7, 200
NO_DATA = (
    "There is no training log yet. Run `loom connect strava` or `loom connect oura`, then `loom fitness sync`. "
    "You can also type rows by hand."
)

PERIOD_COLUMNS = ("Activities", "Time", "km", "TSS", "Readiness", "Sleep", "HRV")
NIGHT_FORMS = {
    "readiness": "readiness {:.0f}",
    "sleep_hours": "sleep {:.1f} h",
    "hrv": "HRV {:.0f} ms",
    "lowest_hr": "lowest heart rate {:.0f}",
}
FORMS = ((-30, "overreaching"), (-10, "building"), (5, "balanced"), (25, "fresh"))


def log_day(text: str | None, now: datetime, *, last: bool = False) -> date | None:
    """Read a typed day, if one was given, and refuse one that the log cannot hold."""
    if not text:
        return None
    day = forms.day(text, now, lean="past", last=last)
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise UsageError(f"The log cannot hold {day}. Give a day from {FIRST_YEAR} to {LAST_YEAR}.")
    return day


def status(history: History) -> Report:
    """Report this morning's state. Today's training shows in the load only tomorrow."""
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
    """Add up a span. With no first day it covers four weeks, or all time if it has `words` or `by`."""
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
    trained, slept = _by_period(activities, by), _by_period([] if words else nights, by)
    load = history.loads.get(min(last + DAY, history.today))
    return {
        "from": str(first),
        "to": str(last),
        "totals": totals(activities) | averages(nights),
        "load": load.rounded() if load else None,
        "periods": [
            {"period": name, **totals(trained[name]), **averages(slept[name])} for name in sorted(trained | slept)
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


def _by_period(entries: Sequence[Entry], by: str) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = defaultdict(list)
    for each in entries if by else ():
        groups[_period(each["date"], by)].append(each)
    return groups


def _period(day: date, by: str) -> str:
    return str(day - timedelta(days=day.weekday())) if by == "week" else str(day)[: {"year": 4, "month": 7}.get(by)]


def _dated(entry: Entry) -> Entry:
    return entry | {"date": str(entry["date"])}


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    return f"{hours:,} h {rest:02} min" if hours else f"{rest} min"


def load_line(load: Mapping[str, Any]) -> str:
    form = next((word for limit, word in FORMS if load["tsb"] < limit), "very fresh")
    return (
        f"Fitness (CTL) {load['ctl']:.0f}, fatigue (ATL) {load['atl']:.0f}, form (TSB) {round(load['tsb']):+}: {form}."
    )


def totals_line(totals: Report) -> str:
    if not (count := totals["activities"]):
        return "no activity"
    km = f", {totals['km']:,.0f} km" if totals["km"] else ""
    noun = "activity" if count == 1 else "activities"
    return f"{count:,} {noun}, {duration(totals['minutes'])}{km}, TSS {totals['tss']:,.0f}"


def facts(status: Report) -> list[str]:
    night, usual = status["night"] or {}, status["usual"]
    measured = []
    for key, form in NIGHT_FORMS.items():
        if night.get(key) is not None:
            decimals = 1 if key == "sleep_hours" else 0
            usually = f" (usually {usual[key]:.{decimals}f})" if usual[key] else ""
            measured.append(form.format(night[key]) + usually)
    lines = [f"Last night: {', '.join(measured)}."] if measured else []
    if status["ctl"] is not None:
        lines += [load_line(status), f"The last 7 days: {totals_line(status['last_7_days'])}."]
    return lines


def status_text(status: Report) -> str:
    today = [f"Today: {activity_line(each)}." for each in status["recent"] if each["date"] == status["date"]]
    lacking = [f"Missing: {each}" for each in status["missing"]] if facts(status) or today else []
    return "\n".join([*facts(status), *today, *lacking, *status["warnings"]] or status["missing"])


def activity_line(activity: Report) -> str:
    sport, name = activity["sport"], activity["name"]
    if sport.lower() not in name.lower():
        name = f"{name} ({sport})" if name else sport
    parts = [
        name,
        duration(activity["minutes"]) if activity["minutes"] else "",
        f"{activity['km']:.1f} km" if activity["km"] else "",
        f"TSS {activity['tss']:.0f} ({activity['method']})",
    ]
    return ", ".join(filter(None, parts))


def period_cells(period: Report) -> list[str]:
    forms = {"km": "{:,.0f}", "tss": "{:,.0f}", "readiness": "{:.0f}", "sleep_hours": "{:.1f}", "hrv": "{:.0f}"}
    time = "{}:{:02}".format(*divmod(round(period["minutes"]), 60)) if period["minutes"] else ""
    numbers = (form.format(period[key]) if period[key] else "" for key, form in forms.items())
    return [period["period"], str(period["activities"]), time, *numbers]


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align rows as a table, leaving out the columns that have only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for first, *rest in zip(*columns, strict=True):
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()


def query_lines(report: Report, listed: int) -> list[str]:
    """Word a query's totals, and its last `listed` activities."""
    totals, activities = report["totals"], report["activities"]
    lines = [f"{report['from']} to {report['to']}: {totals_line(totals)}."]
    if means := [form.format(totals[key]) for key, form in NIGHT_FORMS.items() if totals[key]]:
        lines.append(f"On average: {', '.join(means)}.")
    lines += [f"At the end: {load_line(report['load'])}"] if report["load"] else []
    shown = activities[max(0, len(activities) - listed) :]
    lines += [f"The last {len(shown)}:"] if 0 < len(shown) < len(activities) else []
    return lines + [f"- {date.fromisoformat(each['date']):%a %F}: {activity_line(each)}" for each in shown]


def sync_text(report: Report) -> str:
    counts = [f"{report[kind]:,} {kind}" for kind in ("added", "updated", "removed") if report[kind]]
    read = " and ".join(each["name"].title() for each in report["services"] if not each["problem"])
    if counts:
        return f"Synced{f' {read}' if read else ''}. Rows: {', '.join(counts)}."
    return f"Nothing new from {read}." if read else "Nothing was synced."
