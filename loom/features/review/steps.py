"""What the builder worker does for proposals: it follows ticked boxes, and carries out the approved ones."""

from loom.vault.vault import Vault
from loom.work.proposals import Proposals
from loom.work.worker import Chore, Duty


def proposal_steps(vault: Vault) -> list[Duty | Chore]:
    proposals = Proposals(vault)
    return [proposals.read_boxes, proposals.duty]
