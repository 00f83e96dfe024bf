"""Reports in words."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from loom.features.fitness.reports import Report

PERIOD_COLUMNS = ("Activities", "Time", "km", "TSS", "Readiness", "Sleep", "HRV")
NIGHT_FORMS = {
    "readiness": "readiness {:.0f}",
    "sleep_hours": "sleep {:.1f} h",
    "hrv": "HRV {:.0f} ms",
    "lowest_hr": "lowest heart rate {:.0f}",
}
FORMS = ((-30, "overreaching"), (-10, "building"), (5, "balanced"), (25, "fresh"))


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
    measured = [
        form.format(night[key]) + (f" (usually {usual[key]:.{int(key == 'sleep_hours')}f})" if usual[key] else "")
        for key, form in NIGHT_FORMS.items()
        if night.get(key) is not None
    ]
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
    """Without the columns that have only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for first, *rest in zip(*columns, strict=True):
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()


def query_lines(report: Report, listed: int) -> list[str]:
    """The totals, and the last `listed` activities."""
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
