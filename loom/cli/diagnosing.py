"""`loom doctor`."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from loom.cli.call import Call
from loom.core.errors import LoomError, explain
from loom.core.finding import FAIL, OFF, OK, WARN, Finding
from loom.core.result import bold, dim
from loom.health.doctor import examine, mend

WORST_FIRST = (FAIL, WARN, OK, OFF)


def doctor(call: Call) -> int:
    call.add("--fix", action="store_true", help="create missing folders, tighten modes and install the units")
    call.add("--all", action="store_true", help="also say how to switch on each feature that is off")
    args = call.parse()
    fixed: list[Finding] = []
    call.warns_of_settings = False  # they are findings here
    try:
        findings = examine(call.vault)
        if args.fix and not call.settings.read_only:
            fixed, failures = mend(findings)
            findings = [*examine(call.vault), *failures]
    except (LoomError, OSError) as error:
        findings = [("settings", Finding(FAIL, explain(error)))]
    lines = [*(f"{dim('fixed')} {finding.message}" for finding in fixed), *_rows(findings, args.all)]
    if not args.fix and any(finding.fix and finding.level in (WARN, FAIL) for _, finding in findings):
        lines.append("`loom doctor --fix` mends some of these.")
    is_well = all(finding.level != FAIL for _, finding in findings)
    checks = [{"feature": name, "status": finding.level, "message": finding.message} for name, finding in findings]
    call.report({"ok": is_well, "checks": checks, "fixed": [finding.message for finding in fixed]}, "\n".join(lines))
    return 0 if is_well else 1


def _rows(findings: Sequence[tuple[str, Finding]], with_switches: bool) -> Iterator[str]:
    shown = {name for name, finding in findings if finding.level != OFF or with_switches}
    rows = [(name, finding) for name, finding in findings if name in shown]
    folded = [name for name, _ in findings if name not in shown]
    width = max(len(name) for name, _ in rows) + 2
    for name, (level, message, _) in sorted(rows, key=lambda row: WORST_FIRST.index(row[1].level)):
        yield f"{(bold if level in (WARN, FAIL) else dim)(level.ljust(5))} {name:<{width}}{message}"
    if folded:
        yield dim(fill(", ".join(folded), SCREEN_WIDTH, initial_indent=OFF.ljust(6), subsequent_indent=" " * 6))
        yield dim("      `loom doctor --all` says how to switch each on.")


SCREEN_WIDTH = 80
