"""`loom fitness`. The owner's own terminal counts private notes too."""

from argparse import Namespace

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call, positive
from loom.cli.terminal import note_link
from loom.core.caller import Caller
from loom.core.errors import LoomError, UsageError
from loom.core.result import dim
from loom.features.fitness import reports, wording
from loom.features.fitness.history import whole_history
from loom.features.fitness.reports import Report, log_day

MOST_PROBLEMS = 10


def _parse(call: Call) -> Namespace:
    args = call.parse()
    call.settings.require("fitness")
    return args


def _report(call: Call, report: Report, *lines: str) -> None:
    call.report(report, "\n".join(lines))
    for problem in report.get("problems", [])[:MOST_PROBLEMS]:
        call.warn(problem)


def _sync(call: Call) -> int:
    from loom.features.fitness.overview import keep_overview
    from loom.features.fitness.syncing import NOT_CONNECTED, connected, sync

    call.add("--since", metavar="DATE", help="read from this day on; the first sync otherwise reads a year")
    call.add("--rescore", action="store_true", help="compute each synced TSS anew, from today's FTP and heart rates")
    args = _parse(call)
    since = log_day(args.since, call.vault.now())
    if since and since > call.vault.now().date():
        raise UsageError(f"--since {since} is in the future. Give a day in the past.")
    if not (connected(call.settings) or args.rescore):
        raise LoomError(NOT_CONNECTED)
    report = sync(call.vault, since, rescore=args.rescore).report(call.vault, Caller.terminal())
    lines = [wording.sync_text(report)]
    if report["paths"]:
        lines += [*reports.warnings(whole_history(call.vault)), note_link(call.vault, keep_overview(call.vault)[0])]
    _report(call, report, *lines)
    return 1 if report["problems"] else 0


def _status(call: Call) -> None:
    _parse(call)
    status = reports.status(whole_history(call.vault))
    _report(call, status, wording.status_text(status))


def _overview(call: Call) -> None:
    from loom.features.fitness.overview import keep_overview

    _parse(call)
    path, changed = keep_overview(call.vault)
    status = reports.status(whole_history(call.vault))
    _report(call, status | {"path": path, "changed": changed}, wording.status_text(status), note_link(call.vault, path))


def _week(call: Call) -> None:
    call.add("day", nargs="?", help="any day of the week, such as 2027-06-12 or yesterday; this week by default")
    day = _parse(call).day
    history = whole_history(call.vault)
    report = reports.week(history, log_day(day, call.vault.now()) or history.today)
    _report(call, report, *wording.query_lines(report, len(report["activities"])), *_periods(report, "Day"))


def _query(call: Call) -> None:
    call.add("words", nargs="*", help="each must be in an activity's sport or name")
    call.add("--from", dest="first", metavar="DATE", help="four weeks ago by default, or all time with words or --by")
    call.add("--to", dest="last", metavar="DATE", help="that day is included")
    call.add("--by", choices=reports.PERIODS, help="give totals for each period")
    call.add("--limit", type=positive, default=20, help="how many activities to print")
    args = _parse(call)
    first, last = log_day(args.first, call.vault.now()), log_day(args.last, call.vault.now(), last=True)
    report = reports.query(whole_history(call.vault), first, last, " ".join(args.words), args.by or "")
    lines = wording.query_lines(report, 0 if args.by else args.limit)
    _report(call, report, *lines, *_periods(report, (args.by or "").title()))


def _periods(report: Report, heading: str) -> list[str]:
    if not report["periods"]:
        return []
    head, *rows = wording.aligned([[heading, *wording.PERIOD_COLUMNS], *map(wording.period_cells, report["periods"])])
    return ["", dim(head), *rows]


def _plan(call: Call) -> None:
    from loom.features.fitness.coach import plan_today

    _parse(call)
    plan, notice = plan_today(call.vault)
    kept = ["You have edited this note, so it stays as it is."] * plan.is_edited
    text = plan.text.replace("**", "").replace("## ", "").replace("\\", "")
    report = plan.report() | {"notice": notice or None, "problems": whole_history(call.vault).problems}
    _report(call, report, text, "", *kept, *filter(None, [notice]), note_link(call.vault, plan.note.path))


ACTIONS = {
    "status": Action(_status, "Show this morning's readiness, fitness, fatigue and form."),
    "sync": Action(_sync, "Fetch what is new from Oura and Strava."),
    "overview": Action(_overview, "Bring the overview note and its chart up to date."),
    "week": Action(_week, "Show one week, day by day."),
    "query": Action(_query, "Find activities, and add them up."),
    "plan": Action(_plan, "Write today's training note."),
}


def fitness(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="status")
