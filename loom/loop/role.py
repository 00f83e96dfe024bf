from loom.vault.vault import Vault
from loom.work.worker import Chore, Duty


def steps(vault: Vault) -> list[Duty | Chore]:
    return []
