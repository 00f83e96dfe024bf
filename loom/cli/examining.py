"""`loom readiness`."""

import shlex

from loom.agent.session import Session
from loom.cli.asking import spinner
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.tutor.readiness import assess
from loom.features.tutor.readiness_note import NOT_RECALLED, TITLES, Report
from loom.features.tutor.subjects import find_subject
from loom.features.tutor.syllabus import owners_syllabus
from loom.operation.request import TERMINAL
from loom.vault.names import one_line


def readiness(call: Call) -> None:
    call.add("syllabus", nargs="+", help="a note, or a file such as a PDF, a Word document or a CSV")
    call.add("--subject", help="whose learner note gets the weak items; by default the syllabus has its own")
    args = call.parse()
    call.settings.require("readiness")
    session = Session(call.vault, "readiness", reply_to=TERMINAL)
    with session.notes() as notes:
        syllabus = owners_syllabus(notes, " ".join(args.syllabus))
        subject = find_subject(notes, args.subject).name if args.subject else ""
    with spinner(call) as progress:
        session.progress = progress or session.progress
        report = assess(session, syllabus, subject)
    if report.notice:
        call.warn(report.notice)
    call.report(report.as_json(), _text(call, report))


def _text(call: Call, report: Report) -> str:
    lines = [bold(report.tally)]
    for status, title in TITLES.items():
        lines += ["", bold(title)] if report.having(status) else []
        for mark in report.having(status):
            source = dim(f"  {note_link(call.vault, mark.citation.path)}") if mark.citation else ""
            lines.append(f"  {one_line(mark.item.text, 90)}{source}")
    after = [
        dim(report.caveat) if report.caveat else "",
        f"Filed {plural(len(report.gaps), 'gap')} for the builder." if report.gaps else "",
        f"Queued for a model: Anki cards on {plural(len(report.card_topics), 'item')}." if report.card_topics else "",
        f"To practise: loom tutor {shlex.quote(report.subject)}" if report.having(NOT_RECALLED) else "",
        f"The result is in {note_link(call.vault, report.path)}",
    ]
    return "\n".join([*lines, "", *filter(None, after)])
