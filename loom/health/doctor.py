"""The table of features and what each needs. A new feature adds a row."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import attrgetter

from loom.core import registry
from loom.core.errors import LoomError, explain
from loom.core.feature import Check, Checks
from loom.core.finding import FAIL, OFF, OK, Finding
from loom.core.settings.fields import all_fields
from loom.features.chat.channels import SWITCHES
from loom.health import (
    chat,
    checks,
    consolidation,
    extraction,
    loop,
    memory,
    probes,
    schemas,
)
from loom.health.feature import Feature
from loom.vault.vault import Vault


def _row(check: Check) -> Feature:
    passes, advice = check.only_if or (lambda settings: True, "")
    return Feature(
        check.row,
        [lambda vault: check.load()(vault)] if check.target else [],
        lambda settings: settings.is_on(*check.switch) and passes(settings),
        advice or (f"LOOM_{check.switch[0].upper()}=1" if check.switch else ""),
        check.needs,
        check.may_use,
    )


FEATURES = (
    *(_row(check) for feature in registry.features() for check in feature.doctor if isinstance(check, Check)),
    Feature("settings", [checks.settings_files, checks.private_folders, checks.notes_in_doubt]),
    Feature("vault", [checks.vault_folders, checks.home_machine, checks.sync_conflicts]),
    Feature("queues", [checks.backlogs]),
    Feature("schedules", [checks.schedules]),
    Feature("skills", [checks.skills]),
    Feature("services", [checks.service_units]),
    Feature(
        "claude",
        [probes.claude, checks.spending],
        lambda settings: settings.provider == "claude",
        "LOOM_PROVIDER=claude",
        may_use=["anthropic_key"],
    ),
    Feature("mcp host", [checks.mcp_command], lambda settings: settings.provider == "hermes", "LOOM_PROVIDER=hermes"),
    Feature("extraction", [extraction.converters]),
    Feature(
        "mathpix",
        [extraction.mathpix],
        lambda settings: (
            settings.extraction == "mathpix" or (settings.extraction == "auto" and bool(settings.mathpix_app_key))
        ),
        "LOOM_EXTRACTION=mathpix",
        needs=["mathpix_app_id", "mathpix_app_key"],
    ),
    Feature("cleaner", [], lambda settings: settings.cleaner, "LOOM_CLEANER=1"),
    Feature("agents' jobs", [], lambda settings: settings.jobs, "LOOM_JOBS=1"),
    *(
        Feature(name, [partial(chat.service, name=name)], attrgetter(switch), all_fields()[switch].variable)
        for name, switch in SWITCHES.items()
    ),
    Feature("code sessions", [chat.code_sessions], lambda settings: settings.code_sessions, "LOOM_CODE_SESSIONS=1"),
    Feature("full agent", [chat.full_agent], lambda settings: settings.full_agent, "LOOM_FULL_AGENT=1"),
    Feature("memory notes", [memory.memory_notes], attrgetter("memory_notes"), "LOOM_MEMORY_NOTES=1"),
    Feature("context hint", [memory.context_hint], attrgetter("context_hint"), "LOOM_CONTEXT_HINT=1"),
    Feature(
        "consolidation", [consolidation.consolidation], attrgetter("cleaner_consolidate"), "LOOM_CLEANER_CONSOLIDATE=1"
    ),
    Feature("schemas", [schemas.budget]),
    *loop.FEATURES,
)


def examine(vault: Vault) -> list[tuple[str, Finding]]:
    """All features at once, so that several slow services cost the time of one."""
    several = [check for feature in registry.features() for check in feature.doctor if isinstance(check, Checks)]
    with ThreadPoolExecutor(len(FEATURES) + len(several)) as pool:
        listed = pool.map(lambda check: list(check.load()(vault)), several)
        results = pool.map(lambda feature: _examine(vault, feature), FEATURES)
        rows = [(feature.name, finding) for feature, found in zip(FEATURES, results, strict=True) for finding in found]
        return rows + [row for found in listed for row in found]


def mend(findings: Sequence[tuple[str, Finding]]) -> tuple[list[Finding], list[tuple[str, Finding]]]:
    """Run each fix once. Returns the findings that were mended, and one for each fix that failed."""
    failures = {}
    for fix, feature in {finding.fix: feature for feature, finding in findings if finding.fix}.items():
        try:
            fix()
        except (LoomError, OSError) as error:
            failures[fix] = (feature, Finding(FAIL, f"The fix failed. {explain(error)}"))
    return [finding for _, finding in findings if finding.fix and finding.fix not in failures], list(failures.values())


def _examine(vault: Vault, feature: Feature) -> list[Finding]:
    settings = vault.settings
    if not feature.is_on(settings):
        return [Finding(OFF, f"{feature.switch} turns it on.")]
    found = []
    for name in [*feature.needs, *feature.may_use]:
        is_set = bool(settings.value(name))
        level = OK if is_set or name in feature.may_use else FAIL
        advice = " Set it with `loom setup`." if level == FAIL else ""
        found.append(Finding(level, f"{all_fields()[name].variable} is {'set' if is_set else 'empty'}.{advice}"))
    if any(finding.level == FAIL for finding in found):
        return found
    for check in feature.checks:
        try:
            found += check(vault)
        except Exception as error:  # one broken check must not hide the others
            found.append(Finding(FAIL, explain(error)))
    return found or [Finding(OK, "Fine.")]
