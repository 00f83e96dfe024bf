"""The doctor's rows for memory. Each imports the index only once it has something to look at."""

import shutil
from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.features.memory import MemorySettings
from loom.features.memory.context import context_of
from loom.features.memory.schemas import active
from loom.vault import files
from loom.vault.vault import Vault

NONE_ACTIVE = "No set is active."


def memory_notes(vault: Vault) -> Iterator[Finding]:
    given = context_of(vault)
    length, budget = sum(note["length"] for note in given["notes"]), given["budget"]
    if not length:
        yield Finding(
            WARN, f"Agents get nothing: {given['folder']}/ has no public Profile.md or Projects.md with text."
        )
    elif length > budget:
        cut = " and ".join(note["path"] for note in given["notes"] if note["given"] < note["length"])
        advice = "Shorten the text, or raise LOOM_MEMORY_NOTES_BUDGET."
        yield Finding(
            WARN, f"{length:,} characters is over the budget of {budget:,}, so agents miss the end of {cut}. {advice}"
        )
    else:
        yield Finding(OK, f"The profile and projects notes take {length:,} of {budget:,} characters.")


def context_hint(vault: Vault) -> Iterator[Finding]:
    from loom.features.memory.hint import HOST_LIMIT, NOTES

    budget = MemorySettings.of(vault.settings).context_hint_budget
    if not shutil.which("loom"):
        yield Finding(WARN, "`loom` is not on the PATH, so the plugin's hook adds nothing. Add its folder to the PATH.")
    elif budget < 2 * len(NOTES):
        yield Finding(WARN, f"{budget} characters leaves little room for a title. Raise LOOM_CONTEXT_HINT_BUDGET.")
    else:
        yield Finding(OK, f"With the Claude Code plugin, a prompt gains up to {min(budget, HOST_LIMIT):,} characters.")


def consolidation(vault: Vault) -> Iterator[Finding]:
    from loom.agent import budget
    from loom.features.memory.episodes.reports import FAILED, reports_on, unfinished
    from loom.features.memory.episodes.stretches import due
    from loom.features.memory.owners_words import owners_channels
    from loom.privacy.gate import Gate

    settings, channels = MemorySettings.of(vault.settings), owners_channels(vault)
    with Gate(vault) as notes:
        waiting = len(due(notes))
    if waiting and vault.settings.provider == "none":
        yield Finding(WARN, f"Stretches of chat that wait for a model: {waiting}. Set LOOM_PROVIDER.")
    else:
        yield Finding(
            OK, f"Stretches of chat that wait for {'tonight' if budget.has_model(vault) else 'a host'}: {waiting}."
        )
    if not settings.cleaner_consolidate_apply:
        planned = len(unfinished(vault, channels))
        yield Finding(OK, f"It is a dry run. Reports to review: {planned}. `loom memory consolidate` shows them.")
        if settings.chat_retention_days:
            yield Finding(
                WARN, "LOOM_CHAT_RETENTION_DAYS does nothing in a dry run. Set LOOM_CLEANER_CONSOLIDATE_APPLY=1."
            )
    for report in reports_on(vault, *channels):
        if report.state == FAILED and report.settles_its_turns:
            yield Finding(WARN, f"Loom gave up on a stretch of chat. Delete {report.note.path} to have it try again.")


def schemas(vault: Vault) -> Iterator[Finding]:
    name = active.read(vault).name
    if name or files.names_in(vault.root / active.sets_folder(vault)):
        yield from _sets(vault, name)
    else:
        yield Finding(OK, NONE_ACTIVE)


def _sets(vault: Vault, name: str) -> Iterator[Finding]:
    from loom.features.memory.schemas.notes import Schemas
    from loom.features.memory.schemas.sets import size_of
    from loom.privacy.gate import Gate

    most = MemorySettings.of(vault.settings).schema_budget
    with Gate(vault) as notes:
        sets = Schemas(notes)
        found, current, exists = sets.all(), sets.lookup(), bool(sets.path_of(name))
    if current:
        yield Finding(OK, f"{current.name} is active, with {size_of(current):,} characters. {most:,} are recalled.")
    elif name and not exists:
        yield Finding(WARN, "The active set's note has gone. Choose another with `loom memory schemas switch`.")
    else:
        yield Finding(OK, "The active set is private, so no model fills or recalls it." if name else NONE_ACTIVE)
    for each in found:
        if size_of(each) > most:
            advice = "Shorten it, forget a domain or raise LOOM_SCHEMA_BUDGET."
            yield Finding(WARN, f"{each.path} is over its budget, so recall leaves values out. {advice}")
        yield from (Finding(WARN, problem) for problem in each.problems)
