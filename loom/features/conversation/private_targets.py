"""Tell whether the owner's words are meant for a note that no model or chat may see."""

from loom.core.caller import Caller
from loom.core.errors import LoomError, Unclear
from loom.features.conversation.step import HAS_OWN_WORDS, Step
from loom.vault.vault import Vault


def is_for_withheld_note(vault: Vault, step: Step) -> bool:
    if step.do not in HAS_OWN_WORDS or not step.note:
        return False
    from loom.features.hands.targets import find_note  # these load the index, which a thought has no use for
    from loom.privacy.gate import Gate

    with Gate(vault, Caller.terminal()) as every:
        try:
            meant = [find_note(every, step.note, "to").path]
        except Unclear as unclear:
            meant = unclear.sources
        except LoomError:
            return False
        return not all(map(Gate(every.index).shows, meant))
