"""`loom calendar`: the agenda, free time, exams and study blocks."""

from datetime import date

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call
from loom.core.caller import Caller
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.calendar import sync, views
from loom.when import forms


def calendar(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="agenda")


def _agenda(call: Call) -> None:
    days = _days(call)
    _show(call, views.events(call.vault, Caller.terminal(), *days))


def _free(call: Call) -> None:
    call.add(
        "--minutes", type=forms.minutes, default=views.SHORTEST_MINUTES, metavar="N", help="the shortest (default 30)"
    )
    days = _days(call)
    _show(call, views.free(call.vault, Caller.terminal(), *days, call.args.minutes))


def _busy(call: Call) -> None:
    days = _days(call)
    _show(call, views.busy(call.vault, Caller.terminal(), *days))


def _exams(call: Call) -> None:
    _parse(call)
    sync.catch_up(call.vault)
    _show(call, views.exams(call.vault, Caller.terminal()))


def _sync(call: Call) -> int:
    _parse(call)
    listed, lines = [], []
    for source, copy in sync.sync(call.vault):
        problems = sync.skipped_in(call.vault, source)
        source = source._replace(name=source.path.rpartition("/")[2] or source.name)
        facts = {"name": source.name, "events": copy.events, "fetched": copy.fetched or None}
        listed.append(facts | {"failure": copy.failure or None, "problems": problems})
        if copy.failure:
            kept = f" The last good copy is kept, from {copy.fetched[:16].replace('T', ' ')}." * bool(copy.fetched)
            call.warn(f"{source.name}: {copy.failure}{kept}")
        else:
            lines += [f"{bold(source.name)}: {plural(copy.events, 'event')}", *(f"  {each}" for each in problems)]
    call.report({"calendars": listed}, "\n".join(lines))
    return int(any(each["failure"] for each in listed))


def _study(call: Call) -> None:
    from loom.features.calendar.study import Wish, propose
    from loom.work.proposals import shown_in

    usual = Wish("")
    call.add("subject", nargs="+", help="in the words of the exam's title")
    call.add("--hours", type=float, default=usual.hours, metavar="N", help=f"in all (default {usual.hours})")
    call.add(
        "--minutes", type=forms.minutes, default=usual.minutes, metavar="N", help=f"a block (default {usual.minutes})"
    )
    call.add("--before", metavar="DATE", default="", help="the day to be ready by, in place of the exam's")
    either = call.parser.add_mutually_exclusive_group().add_argument
    either("--move", action="store_true", help="find new times for the blocks that clash with an event")
    either("--clear", action="store_true", help="remove the blocks that are still to come")
    _parse(call)
    args = call.args
    action = "move" if args.move else "clear" if args.clear else "add"
    wish = Wish(call.text(args.subject), action, args.hours, args.minutes, args.before)
    item, reason = propose(call.vault, Caller.remote_owner(), wish)  # a proposal is shown in chats too
    if not item:
        call.report({"id": None, "reason": reason}, reason)
        return
    advice = dim(f"Nothing is written yet. `loom approve {item.id}` does it, and `loom dismiss {item.id}` drops it.")
    data = {"id": item.id, "path": item.path, "reason": reason, "shown": shown_in(item)}
    call.report(data, "\n".join([bold(item.title), reason, "", shown_in(item), "", advice]))


def _parse(call: Call) -> None:
    call.parse()
    call.settings.require("calendar")


def _days(call: Call) -> tuple[date, date]:
    """The days that were asked for, once the copies are up to date."""
    call.add("--from", dest="first", metavar="DATE", default="", help="the first day (default today)")
    call.add("--to", dest="last", metavar="DATE", default="", help="the last day, included (default: a week in all)")
    _parse(call)
    days = views.span(call.vault, call.args.first, call.args.last)
    sync.catch_up(call.vault)
    return days


def _show(call: Call, view: views.View) -> None:
    for problem in view.problems:
        call.warn(problem)
    groups = ("\n  ".join([bold(heading) if lines else heading, *lines]) for heading, lines in view.groups)
    call.report(view.data | {"problems": view.problems}, "\n".join(groups))


ACTIONS = {
    "agenda": Action(_agenda, "List the events."),
    "free": Action(_free, "List the free blocks within LOOM_CALENDAR_HOURS."),
    "busy": Action(_busy, "Count the busy hours of each day."),
    "exams": Action(_exams, "Count the days to each coming exam."),
    "study": Action(_study, "Propose study blocks before an exam, or to move or clear them."),
    "sync": Action(_sync, "Read every calendar afresh."),
}
