"""Give a model one chance to correct the claims that fail. After it, they are dropped and the rest stands."""

from collections.abc import Callable

from loom.agent.session import Session
from loom.bus import performed
from loom.core.errors import Refused
from loom.vault.names import id_for

ASKED = "asked"


def allow_one_correction(session: Session, about: str, faults: str, again: Callable[[], object]) -> None:
    """Refuse work with faults the first time that it is handed in, and return the second time.

    `about` names the work. `again` hands it in as it is, should the run end with no second try.
    """
    if session.hosted:  # each call has a session of its own
        id = id_for("correction", about)
        is_first = performed.recall(session.vault, id) != ASKED
        if faults or not is_first:
            performed.remember(session.vault, {id: ASKED if is_first else performed.DONE})
    else:
        is_first = not session.last_resort
        if faults and is_first:
            session.last_resort = again
    if faults and is_first:
        raise Refused(f"{faults} Nothing was written. Correct these once and call again. What still fails is left out.")
