"""Show, sync and plan training. Only the owner's own terminal counts private notes."""

from collections.abc import Iterator
from typing import Annotated, Literal

from loom.core.errors import Refused, UsageError
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg, Day, Words
from loom.core.result import Result, dim, note_link
from loom.features.fitness import coach, reports, sync
from loom.features.fitness.coach import plan_today
from loom.features.fitness.history import History, shown_history, whole_history
from loom.features.fitness.overview import keep_overview
from loom.features.fitness.reports import Report, log_day
from loom.features.fitness.tasks import PLAN
from loom.operation.request import Request
from loom.vault.vault import Vault
from loom.work.tasks import add_task

MOST_PROBLEMS, MOST_PROBLEMS_FOR_DOCTOR, MOST_FOR_TOOLS = 10, 5, 100


def status(request: Request) -> Result:
    """Show this morning's readiness, fitness, fatigue and form.

    Fitness is ctl, fatigue atl and form tsb. It also gives last night's sleep, the last week's activities, what is
    missing, and the workouts that today allows, easiest first. Private notes are not counted.
    """
    history = _history(request)
    report = reports.status(history)
    allowed = [each._asdict() for each in coach.workouts(report, history.athlete)]
    report |= {"allowed": allowed, "why": coach.ceiling(report)[1], "sources": history.sources}
    return _result(request, report, reports.status_text(report))


def sync_services(
    request: Request,
    *,
    since: Annotated[
        str, Day("Read from this day on. The first sync otherwise reads a year.", terminal_only=True)
    ] = "",
    rescore: Annotated[
        bool, Arg("Compute each synced TSS anew, from today's FTP and heart rates.", terminal_only=True)
    ] = False,
) -> Result:
    """Fetch what is new from Oura and Strava.

    It goes into the monthly notes.
    """
    vault = request.vault
    first = log_day(since, vault.now())
    if first and first > vault.now().date():
        raise UsageError(f"--since {first} is in the future. Give a day in the past.")
    if not (sync.connected(vault.settings) or rescore):
        raise Refused(sync.NOT_CONNECTED)
    synced = sync.sync(vault, first, rescore=rescore)
    report = synced.report(vault, request.caller)
    lines = [reports.sync_text(report)]
    if synced.changed:
        path, _ = keep_overview(vault)
        if request.caller.sees_private:
            lines += [*reports.warnings(whole_history(vault)), note_link(path)]
    return _result(request, report, *lines, failed=bool(report["problems"]))


def overview(request: Request) -> Result:
    """Bring the overview note and its chart up to date."""
    path, changed = keep_overview(request.vault)
    report = reports.status(_history(request))
    return _result(request, report | {"path": path, "changed": changed}, reports.status_text(report), note_link(path))


def week(
    request: Request,
    day: Annotated[str, Day("Any day of the week, such as 2027-06-12. With none, this week.", terminal_only=True)] = "",
) -> Result:
    """Show one week of training, day by day."""
    history = _history(request)
    report = reports.week(history, log_day(day, request.vault.now()) or history.today)
    if request.most_listed:  # a screen that small has no room for the table
        return _result(request, report, *reports.query_lines(report, request.most_listed))
    return _result(request, report, *reports.query_lines(report, len(report["activities"])), *_table(report, "Day"))


def query(
    request: Request,
    words: Annotated[str, Words("Each must be in an activity's sport or name, such as run.")] = "",
    *,
    first: Annotated[str, Day("The first day. With none, four weeks ago, or else all time.", flag="--from")] = "",
    last: Annotated[str, Day("The last day, which is included.", flag="--to")] = "",
    by: Annotated[Literal["", "day", "week", "month", "year"], Arg("Give totals for each period.")] = "",
    limit: Annotated[int, Arg("How many activities to print.", least=1, terminal_only=True)] = 20,
) -> Result:
    """Find activities, and add them up.

    It gives training totals and sleep averages over a span, with its newest activities. With no first day it covers
    four weeks, or all time if `words` or `by` is given. Use its sums, and add nothing up yourself.
    """
    now = request.vault.now()
    start, end = log_day(first, now), log_day(last, now, last=True)
    report = reports.query(_history(request), start, end, words, by)
    request.caller.read.update(each["path"] for each in report["activities"])
    lines = [*reports.query_lines(report, 0 if by else limit), *_table(report, by.title())]
    if request.is_tool_call:
        kept = {key: report[key][-MOST_FOR_TOOLS:] for key in ("activities", "periods")}
        report |= kept | {"left_out": {key: len(report[key]) - len(some) for key, some in kept.items()}}
    return _result(request, report, *lines)


def plan(request: Request) -> Result:
    """Write today's training note."""
    vault = request.vault
    if not request.caller.sees_private:  # the task judges whether the note may be shown
        task = add_task(vault, PLAN, "Plan today's training", {"reply_to": request.reply_to}, id=request.id_for(PLAN))
        return Result({"id": task.id}, "Loom is on it, and will answer here.")
    planned, notice = plan_today(vault)
    lines = [planned.text.replace("**", "").replace("## ", "").replace("\\", ""), ""]
    if planned.is_edited:
        lines.append("You have edited this note, so it stays as it is.")
    if notice:
        lines.append(notice)
    report = planned.report() | {"notice": notice or None, "problems": whole_history(vault).problems}
    return _result(request, report, *lines, note_link(planned.note.path))


def check(vault: Vault) -> Iterator[Finding]:
    history = whole_history(vault)
    if history.activities or history.nights:
        yield Finding(OK, f"Activities in the log: {len(history.activities):,}. Nights: {len(history.nights):,}.")
    for problem in (*reports.warnings(history), *history.problems[:MOST_PROBLEMS_FOR_DOCTOR]):
        yield Finding(WARN, problem)


def _history(request: Request) -> History:
    if request.caller.sees_private:
        return whole_history(request.vault)
    with request.notes() as notes:
        return shown_history(notes)


def _result(request: Request, report: Report, *lines: str, failed: bool = False) -> Result:
    for problem in report["problems"][:MOST_PROBLEMS]:
        request.warn(problem)
    return Result(report, lines, failed=failed)


def _table(report: Report, heading: str) -> list[str]:
    if not report["periods"]:
        return []
    head, *rows = reports.aligned([[heading, *reports.PERIOD_COLUMNS], *map(reports.period_cells, report["periods"])])
    return ["", dim(head), *rows]
