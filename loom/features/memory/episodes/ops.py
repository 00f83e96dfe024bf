"""Consolidate older chat messages by hand."""

from typing import Annotated

from loom.core.parameters import Arg
from loom.core.result import Result, command
from loom.features.memory import MemorySettings
from loom.features.memory.episodes.reports import StretchReport, unfinished
from loom.features.memory.owners_words import owners_channels
from loom.operation.terminal import Terminal
from loom.vault.names import one_line


def consolidate(
    terminal: Terminal, *, apply: Annotated[bool, Arg("Write the notes, those of earlier dry runs too.")] = False
) -> Result:
    """Turn older chat messages into episodes and insights."""
    from loom.features.memory.episodes import night

    vault, apply = terminal.vault, apply or MemorySettings.of(terminal.settings).cleaner_consolidate_apply
    done = night.consolidate(vault, apply)
    reports = done.reports if apply else unfinished(vault, owners_channels(vault))
    problems = done.problems + [report.problem for report in reports if report.problem]
    reports = [report for report in reports if not report.problem]
    lines = [line for report in reports for line in _lines(report)] + problems
    if reports and not apply:
        applying = command("memory consolidate", "--apply")
        lines.append(f"This is a dry run. {applying} writes it, and does not pay for it again.")
    if done.trashed:
        undo = command("undo")
        lines.append(f"Transcripts of idle chats moved to the trash: {len(done.trashed)}. {undo} brings them back.")
    if done.waiting:
        waiting = "1 stretch of chat waits" if done.waiting == 1 else f"{done.waiting} stretches of chat wait"
        lines.append(f"{waiting}. {done.unavailable or 'Run it again to go on.'}")
    data = {
        "applied": apply,
        "reports": [report.as_json() for report in reports],
        "waiting": done.waiting,
        "notice": str(done.unavailable) if done.unavailable else None,
        "problems": problems,
        "trashed": done.trashed,
    }
    return Result(data, lines or "There is nothing to consolidate.", failed=bool(problems))


def _lines(report: StretchReport) -> list[str]:
    plan = report.plan
    parts = [("episode", plan.title or plan.summary)] if plan.summary else []
    parts += [("insight", new.title) for new in plan.insights] + [(fact.note, fact.text) for fact in plan.lasting]
    parts += [("checkpoint", new.text) for new in plan.checkpoints] + [("left out", why) for why in report.left_out]
    lines = [f"  {kind:<12}{one_line(text, 200)}" for kind, text in parts]
    return [report.note.path, *(lines or ["  nothing to keep"])]
