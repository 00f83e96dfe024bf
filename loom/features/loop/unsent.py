"""Find what the owner approved and Loom could not carry out, whichever door or worker tried it."""

from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from typing import Annotated

from loom.bus import events
from loom.bus.events import Event
from loom.bus.queue import FAILED, WORKING
from loom.core.errors import NotFound, Refused
from loom.core.parameters import Arg
from loom.core.result import Result
from loom.features.loop.cards.card import UNSENT, is_card
from loom.features.loop.cards.store import CardStore
from loom.operation.request import Request
from loom.vault.vault import Vault
from loom.work import decisions

RECENT, MOST = timedelta(days=1), 10


def list_unsent(
    request: Request, *, after: Annotated[str, Arg("The `last` of an earlier answer.", most=64)] = ""
) -> Result:
    """List what you approved in the last day that failed, was turned away or was cut off, newest first."""
    vault = request.vault
    if vault.is_home and not vault.settings.read_only:
        _fail_cut_off_cards(vault)
        decisions.fail_cut_off_actions(vault)
    failures = list(takewhile(lambda event: event["id"] != after, _failures(vault)))
    ids = [id for id in dict.fromkeys(map(_proposal_in, failures)) if id]
    unsent = []
    for id in ids[:MOST]:
        with suppress(NotFound):
            decision = decisions.find(request, id)
            if decision.status == FAILED or (decision.is_open and decision.notice):
                unsent.append({"id": decision.id, "title": decision.title, "status": decision.status})
    return Result({"unsent": unsent, "last": failures[0]["id"] if failures else after})


def _fail_cut_off_cards(vault: Vault) -> None:
    """Do what a worker would, since there may be none. A card that is being sent is locked."""
    store = CardStore(vault)
    for item in filter(is_card, store.queue.items(WORKING)):
        with store.locked(item.id, wait=False) as is_nobodys:
            if is_nobodys:
                with suppress(NotFound, Refused):
                    store.recovered(item.id)


def _failures(vault: Vault) -> list[Event]:
    since, types = vault.now() - RECENT, (f"item.{FAILED}", UNSENT)
    found = (event for type in types for event in events.newest_first(vault, since=since, type=type))
    return sorted(found, key=events.time_of, reverse=True)


def _proposal_in(event: Event) -> str:
    """Name the proposal that failed, or whose task did."""
    return str(event.get("item" if event.get("queue") == "proposals" else "proposal", ""))
