"""The doctor's row for schema memory."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.features.memory.schemas import active
from loom.vault import files
from loom.vault.vault import Vault

NONE_ACTIVE = "No set is active."


def budget(vault: Vault) -> Iterator[Finding]:
    name = active.read(vault).name
    if name or files.names_in(vault.root / active.sets_folder(vault)):
        yield from _sets(vault, name)
    else:
        yield Finding(OK, NONE_ACTIVE)


def _sets(vault: Vault, name: str) -> Iterator[Finding]:
    from loom.features.memory.schemas.notes import Schemas
    from loom.features.memory.schemas.sets import size_of
    from loom.index.index import Index
    from loom.privacy.gate import Gate

    most = vault.settings.schema_budget
    with Index(vault) as index:
        shelf = Schemas(Gate(index))
        found, current, exists = shelf.all(), shelf.lookup(), bool(shelf.path_of(name))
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
