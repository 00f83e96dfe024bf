"""The doctor's row for the calendar. It judges the copies, and fetches nothing."""

from collections.abc import Iterator

from loom.core.caller import Caller
from loom.core.finding import FAIL, OK, WARN, Finding
from loom.features.calendar import agenda, sources, store, sync
from loom.health.feature import Feature
from loom.net.token_store import is_signed_in
from loom.vault.vault import Vault


def _copies(vault: Vault) -> Iterator[Finding]:
    if not (listed := sources.seen_by(vault, Caller.remote_owner())):
        yield Finding(FAIL, sync.NO_CALENDAR)
        return
    today = vault.now().date()
    for problem in agenda.problems(vault, Caller.remote_owner(), today, today):
        yield Finding(WARN, problem)
    with store.opened(vault) as opened:
        copies = [(source, opened.copy(source.key)) for source in listed]
    for source, copy in copies:
        if copy.fetched and not copy.failure:
            yield Finding(OK, f"{source.name} was read on {copy.fetched[:10]}. Events: {copy.events:,}.")


def _writing(vault: Vault) -> Iterator[Finding]:
    if vault.settings.calendar_write and not is_signed_in("gcal"):
        yield Finding(FAIL, "Study blocks go into Google Calendar. Run `loom connect gcal`.")


FEATURES = (
    Feature(
        "calendar", [_copies, _writing], lambda settings: settings.calendar, "LOOM_CALENDAR=1", (), ["calendar_ics"]
    ),
)
