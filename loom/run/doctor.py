"""`loom doctor`: run the checks that the features declare, and mend what can be mended."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from textwrap import fill
from typing import Annotated

from loom.core import registry
from loom.core.errors import LoomError, explain
from loom.core.feature import Check, Checks
from loom.core.finding import FAIL, OFF, OK, WARN, Finding
from loom.core.parameters import Arg
from loom.core.result import Result, bold, dim
from loom.core.settings import Settings
from loom.core.settings.fields import all_fields
from loom.operation.terminal import Terminal
from loom.vault.vault import Vault

WORST_FIRST = (FAIL, WARN, OK, OFF)
SCREEN_WIDTH = 80

Findings = Sequence[tuple[str, Finding]]  # each with the name of its row


def doctor(
    terminal: Terminal,
    *,
    fix: Annotated[bool, Arg("Create missing folders, tighten modes and install the units.")] = False,
    in_full: Annotated[bool, Arg("Also say how to switch on each feature that is off.", flag="--all")] = False,
) -> Result:
    """Check that everything works, and say what to do if not."""
    fixed: list[Finding] = []
    terminal.warns_of_settings = False  # they are findings here
    try:
        findings = examine(terminal.vault)
        if fix and not terminal.settings.read_only:
            fixed, failures = _mend(findings)
            findings = [*examine(terminal.vault), *failures]
    except (LoomError, OSError) as error:
        findings = [("settings", Finding(FAIL, explain(error)))]
    lines = [*(f"{dim('fixed')} {finding.message}" for finding in fixed), *_lines(findings, in_full=in_full)]
    if not fix and any(finding.fix and finding.level in (WARN, FAIL) for _, finding in findings):
        lines.append("`loom doctor --fix` mends some of these.")
    is_well = all(finding.level != FAIL for _, finding in findings)
    checks = [{"feature": name, "status": finding.level, "message": finding.message} for name, finding in findings]
    data = {"ok": is_well, "checks": checks, "fixed": [finding.message for finding in fixed]}
    return Result(data, lines, failed=not is_well)


def rows() -> dict[str, list[Check]]:
    """Group the checks by their row. The rows of this machine and the vault come first."""
    found: dict[str, list[Check]] = {}
    for feature in sorted(registry.features(), key=lambda feature: feature.package != __package__):
        for check in feature.doctor:
            if isinstance(check, Check):
                found.setdefault(check.row, []).append(check)
    return found


def examine(vault: Vault) -> Findings:
    """Examine all rows at once, so that several slow services cost the time of one."""
    every = rows()
    unnamed = [each for feature in registry.features() for each in feature.doctor if isinstance(each, Checks)]
    with ThreadPoolExecutor(len(every) + len(unnamed)) as pool:
        listed = pool.map(lambda checks: list(checks.load()(vault)), unnamed)
        results = pool.map(lambda checks: _examine_row(vault, checks), every.values())
        named = [(name, finding) for name, found in zip(every, results, strict=True) for finding in found]
        return named + [each for found in listed for each in found]


def _examine_row(vault: Vault, checks: Sequence[Check]) -> list[Finding]:
    """Run the checks of one row. The first says whether the row is on, and which settings it needs."""
    if switch := _missing_switch(vault.settings, checks[0]):
        return [Finding(OFF, f"{switch} turns it on.")]
    found = list(_needed_settings(vault.settings, checks[0]))
    if any(finding.level == FAIL for finding in found):
        return found
    for check in checks:
        try:
            if check.target and not _missing_switch(vault.settings, check):
                found += check.load()(vault, *check.arguments)
        except Exception as error:  # one broken check must not hide the others
            found.append(Finding(FAIL, explain(error)))
    return found or [Finding(OK, "Fine.")]


def _missing_switch(settings: Settings, check: Check) -> str:
    """Name the setting that would turn a check on, or nothing if it is on."""
    passes, advice = check.only_if or (lambda settings: True, "")
    if settings.is_on(*check.switch) and passes(settings):
        return ""
    return advice or all_fields()[check.switch[0]].to_switch_on


def _needed_settings(settings: Settings, check: Check) -> Iterator[Finding]:
    for name in (*check.needs, *check.may_use):
        variable = all_fields()[name].variable
        if settings.value(name):
            yield Finding(OK, f"{variable} is set.")
        elif name in check.may_use:
            yield Finding(OK, f"{variable} is empty.")
        else:
            yield Finding(FAIL, f"{variable} is empty. Set it with `loom setup`.")


def _mend(findings: Findings) -> tuple[list[Finding], Findings]:
    """Run each fix once. Returns the findings that were mended, and one for each fix that failed."""
    failures = {}
    for fix, row in {finding.fix: row for row, finding in findings if finding.fix}.items():
        try:
            fix()
        except (LoomError, OSError) as error:
            failures[fix] = (row, Finding(FAIL, f"The fix failed. {explain(error)}"))
    return [finding for _, finding in findings if finding.fix and finding.fix not in failures], list(failures.values())


def _lines(findings: Findings, *, in_full: bool) -> Iterator[str]:
    shown = {name for name, finding in findings if finding.level != OFF or in_full}
    listed = [(name, finding) for name, finding in findings if name in shown]
    folded = [name for name, _ in findings if name not in shown]
    width = max(len(name) for name, _ in listed) + 2
    for name, (level, message, _) in sorted(listed, key=lambda each: WORST_FIRST.index(each[1].level)):
        style = bold if level in (WARN, FAIL) else dim
        yield f"{style(level.ljust(5))} {name:<{width}}{message}"
    if folded:
        yield dim(fill(", ".join(folded), SCREEN_WIDTH, initial_indent=OFF.ljust(6), subsequent_indent=" " * 6))
        yield dim("      `loom doctor --all` says how to switch each on.")
