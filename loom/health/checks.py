"""The doctor's row for the skills."""

from collections.abc import Iterator

from loom import catalogue
from loom.core.finding import WARN, Finding
from loom.features.skills.library import list_skills
from loom.vault.vault import Vault


def skills(vault: Vault) -> Iterator[Finding]:
    listed = list_skills(vault, catalogue.for_skills(vault.settings))
    yield from (Finding(WARN, f"{skill.path}: {skill.problem}") for skill in listed if skill.problem)
