"""`loom memory consolidate`."""

from loom.cli.call import Call
from loom.features.memory.episodes import night as nights
from loom.features.memory.episodes.reports import StretchReport, described, unfinished
from loom.features.memory.episodes.stretches import owners_channels
from loom.vault.names import one_line


def consolidate(call: Call) -> int:
    call.add("--apply", action="store_true", help="write the notes, those of earlier dry runs too")
    apply = call.parse().apply or call.settings.cleaner_consolidate_apply
    vault = call.vault
    night = nights.consolidate(vault, apply)
    reports = night.reports if apply else unfinished(vault, owners_channels(vault))
    night.problems += [report.problem for report in reports if report.problem]
    reports = [report for report in reports if not report.problem]
    lines = [line for report in reports for line in _lines(report)] + night.problems
    if reports and not apply:
        lines.append("This is a dry run. `loom memory consolidate --apply` writes it, and does not pay for it again.")
    if night.trashed:
        lines.append(
            f"Transcripts of idle chats moved to the trash: {len(night.trashed)}. `loom undo` brings them back."
        )
    if night.waiting:
        why = night.unavailable or "Run it again to go on."
        lines.append(
            f"{night.waiting} {'stretch of chat waits' if night.waiting == 1 else 'stretches of chat wait'}. {why}"
        )
    result = {
        "applied": apply,
        "reports": list(map(described, reports)),
        "waiting": night.waiting,
        "notice": str(night.unavailable) if night.unavailable else None,
        "problems": night.problems,
        "trashed": night.trashed,
    }
    call.report(result, "\n".join(lines) or "There is nothing to consolidate.")
    return 1 if night.problems else 0


def _lines(report: StretchReport) -> list[str]:
    plan = report.plan
    parts = [("episode", plan.title or plan.summary)] if plan.summary else []
    parts += [("insight", new.title) for new in plan.insights] + [(fact.note, fact.text) for fact in plan.lasting]
    parts += [("checkpoint", new.text) for new in plan.checkpoints] + [("left out", why) for why in report.left_out]
    return [
        report.note.path,
        *([f"  {kind:<12}{one_line(text, 200)}" for kind, text in parts] or ["  nothing to keep"]),
    ]
