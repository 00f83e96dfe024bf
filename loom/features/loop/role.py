"""The loop worker: it takes up signals as they arrive, and ticks when that is due."""

from loom.vault.vault import Vault
from loom.work.worker import Chore, Duty, Worker


def steps(vault: Vault) -> list[Duty | Chore]:
    return [_work]


def _work(worker: Worker) -> None:
    from loom.features.loop import tick
    from loom.features.loop.local_signals import take_dropped
    from loom.features.loop.report import Report

    vault = worker.vault
    if not worker.may_start():
        return
    report = Report() if tick.due_in(vault) else tick.tick(vault, worker.quiet)
    worker.settles_in = min(worker.settles_in, take_dropped(vault, report.problems, worker.quiet))
    tick.triage_waiting(vault, report)
    worker.due_in = min(worker.due_in, max(1, tick.due_in(vault)))
    if report.records:
        worker.counts["loop", "done"] += len(report.records)
    for warning in report.warnings:
        worker.notice(warning)
