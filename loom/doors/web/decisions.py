"""The Loop's cards and the other pending proposals, as one queue. Each is decided by its own feature's code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from loom.agent.tool import Arguments
from loom.bus.item import Item
from loom.core.errors import Conflict, NotFound, UsageError
from loom.doors.web import proposed
from loom.doors.web.asked import Id, TheBearer, TheVault, public_notes
from loom.doors.web.errors import Json
from loom.doors.web.listing import public_decisions
from loom.features.loop import shown
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.search.documents import served_note
from loom.vault.vault import Vault
from loom.work.proposals import DISMISSED, PENDING, Proposals, is_card

LONGEST_INLINE = 20_000
DOOR = "http"
router = APIRouter()


class Wording(Arguments):
    words: Annotated[str, Field(max_length=50_000)] = ""
    response: Literal["", "accepted", "declined", "tentative"] = ""
    event: Annotated[Literal["", "COMMENT", "APPROVE", "REQUEST_CHANGES"], Field(description="A review's verdict.")] = (
        ""
    )


class Approval(Arguments):
    seal: Annotated[str | None, Field(description="That of the payload which was shown.")] = None


@router.get("/decisions")
def list_decisions(
    vault: TheVault,
    status: Literal["pending", "done", "dismissed", "failed", "all"] = "pending",
    limit: Annotated[int, Query(ge=1)] = 200,
) -> Json:
    found = public_decisions(vault, *[status] * (status != "all"))
    return {"decisions": [_described(vault, each) for each in found[:limit]], "more": len(found) > limit}


@router.get("/decision/{id}")
def read_decision(vault: TheVault, id: Id) -> Json:
    """With the memory notes that it refers to."""
    decision, memory = _described(vault, _find(vault, id)), []
    with public_notes(vault) as notes:
        for ref in decision["memory_refs"]:
            with suppress(NotFound):
                note = served_note(notes, ref)
                memory.append({"ref": ref, **note, **{key: note[key][:LONGEST_INLINE] for key in ("text", "body")}})
    return {**decision, "memory": memory}


@router.post("/run/{id}")
def run(bearer: TheBearer, id: Id, dry: bool = False, wording: Wording | None = None) -> Json:
    """Prepare a card's action. Nothing goes out."""
    vault, given = bearer.vault, wording or Wording()

    def prepare(cards: Cards, id: str) -> Card:
        card = cards.run(id, dry=dry, text=vault.redact(given.words), response=given.response, event=given.event)
        shown.note_shown(vault, DOOR, [card])
        return card

    return _on_card(vault, id, prepare)


@router.post("/approve/{id}")
def approve(vault: TheVault, id: Id, approval: Approval | None = None) -> Json:
    """Perform what was shown, once. A card with no payload is only prepared."""
    seal = approval.seal if approval else None
    if isinstance(found := _find(vault, id), Item):
        _require_seal(found, seal, _described(vault, found)["seal"])
        return _described(vault, proposed.approved(vault, found.id))
    _require_seal(found, seal, found.seal)
    if seal is None and found.status == PENDING and not shown.may_be_meant(vault, DOOR, found):
        raise Conflict(f"{found.id} has changed, so nothing was done. Look at it again, and send its seal.")

    def say_yes(cards: Cards, id: str) -> Card:
        card = cards.approve_as_seen(found)
        shown.note_shown(vault, DOOR, [card])
        return card

    return _on_card(vault, found.id, say_yes)


@router.post("/done/{id}")
def done(vault: TheVault, id: Id) -> Json:
    """Close a card that the owner has dealt with."""
    return _on_card(vault, id, Cards.done)


@router.post("/dismiss/{id}")
def dismiss(vault: TheVault, id: Id) -> Json:
    if isinstance(found := _find(vault, id), Item):
        return _described(vault, Proposals(vault).decide(found.id, DISMISSED))
    return _on_card(vault, found.id, Cards.dismiss)


def _require_seal(found: Card | Item, given: str | None, current: str) -> None:
    """An empty seal says that no payload was shown, so it cannot approve one that has been prepared since."""
    if given is not None and given != current:
        raise Conflict(f"{found.id} has changed since it was shown, so nothing was done. Look at it again.")


def _on_card(vault: Vault, id: str, act: Callable[[Cards, str], Card]) -> Json:
    if isinstance(found := _find(vault, id), Item):
        raise UsageError(f"{found.id} is a proposal, and no card. Approve or dismiss it.")
    card = act(Cards(vault), found.id)
    with public_notes(vault) as notes:
        if not notes.shows_item(card.item.note):
            raise _unknown(id)
    return _described(vault, card)


def _find(vault: Vault, id: str) -> Card | Item:
    """A private one is reported exactly like one that does not exist."""
    with suppress(NotFound, UsageError):
        item, cards = Proposals(vault).queue.find(id), Cards(vault)
        with public_notes(vault) as notes:
            if notes.shows_item(item.note):
                return cards.find(item.id) if is_card(item) else item
    raise _unknown(id)


def _unknown(id: str) -> NotFound:
    return NotFound(f"There is no decision {id!r}. /api/decisions lists them.")


def _described(vault: Vault, found: Card | Item) -> Json:
    return {"kind": "card", **found.as_json()} if isinstance(found, Card) else proposed.described(vault, found)
