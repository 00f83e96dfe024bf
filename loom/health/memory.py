"""The doctor's rows for what memory adds to a prompt."""

import shutil
from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.vault.vault import Vault


def memory_notes(vault: Vault) -> Iterator[Finding]:
    from loom.features.memory.context import context_of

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

    budget = vault.settings.context_hint_budget
    if not shutil.which("loom"):
        yield Finding(WARN, "`loom` is not on the PATH, so the plugin's hook adds nothing. Add its folder to the PATH.")
    elif budget < 2 * len(NOTES):
        yield Finding(WARN, f"{budget} characters leaves little room for a title. Raise LOOM_CONTEXT_HINT_BUDGET.")
    else:
        yield Finding(OK, f"With the Claude Code plugin, a prompt gains up to {min(budget, HOST_LIMIT):,} characters.")
