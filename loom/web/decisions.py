"""The Loop's cards and the other pending proposals, as one queue. Each is decided by its own feature's code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from loom.agent.tool import Arguments
from loom.bus.item import Item
from loom.bus.queue import FAILED
from loom.errors import Conflict, NotFound, Refused, UsageError
from loom.loop.card import REPORTED
from loom.loop.cards import Card, Cards
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.web.asked import Id, Limit, TheCaller, TheVault, public_notes
from loom.web.documents import served_note
from loom.web.privacy import shows_record
from loom.web.replies import Json
from loom.work.payloads import SEAL
from loom.work.proposals import APPROVED, DISMISSED, PENDING, Proposals, is_card, shown_in

LONGEST_INLINE = 20_000
router = APIRouter()


class Wording(Arguments):
    words: Annotated[str, Field(max_length=50_000, description="The text of the reply.")] = ""
    response: Literal["", "accepted", "declined", "tentative"] = ""


class Approval(Arguments):
    seal: Annotated[str | None, Field(description="That of the payload which was shown.")] = None


@router.get("/decisions")
def list_decisions(
    vault: TheVault, status: Literal["pending", "done", "dismissed", "failed", "all"] = "pending", limit: Limit = 200
) -> Json:
    found = public_decisions(vault, *[status] * (status != "all"))
    return {"decisions": list(map(_described, found[:limit])), "more": len(found) > limit}


@router.get("/decision/{id}")
def read_decision(vault: TheVault, id: Id) -> Json:
    """With the memory notes that it refers to."""
    decision, memory = _described(_find(vault, id)), []
    with public_notes(vault) as notes:
        for ref in decision["memory_refs"]:
            with suppress(NotFound):
                note = served_note(notes, ref)
                memory.append({"ref": ref, **note, **{key: note[key][:LONGEST_INLINE] for key in ("text", "body")}})
    return {**decision, "memory": memory}


@router.post("/run/{id}")
def run(caller: TheCaller, id: Id, dry: bool = False, wording: Wording | None = None) -> Json:
    """Prepare a card's action. Nothing goes out."""
    vault, given = caller.vault, wording or Wording()
    words = vault.redact(given.words)
    return _on_card(vault, id, lambda cards, id: cards.run(id, dry=dry, text=words, response=given.response))


@router.post("/approve/{id}")
def approve(vault: TheVault, id: Id, approval: Approval | None = None) -> Json:
    """Perform what was shown, once. A card with no payload is only prepared."""
    seal = approval.seal if approval else None
    if isinstance(found := _find(vault, id), Item):
        _require_seal(found, seal, _described(found)["seal"])
        return _described(Proposals(vault).decide(found.id, APPROVED))
    _require_seal(found, seal, found.seal)
    return _on_card(vault, found.id, lambda cards, id: cards.approve(id, found.seal))


@router.post("/done/{id}")
def done(vault: TheVault, id: Id) -> Json:
    """Close a card that the owner has dealt with."""
    return _on_card(vault, id, Cards.done)


@router.post("/dismiss/{id}")
def dismiss(vault: TheVault, id: Id) -> Json:
    if isinstance(found := _find(vault, id), Item):
        return _described(Proposals(vault).decide(found.id, DISMISSED))
    return _on_card(vault, found.id, Cards.dismiss)


def public_decisions(vault: Vault, *statuses: str) -> list[Card | Item]:
    """Newest first. With no status, all of them."""
    cards = Cards(vault)
    found: list[Card | Item] = [*cards.public(cards.all(*statuses))]
    pending = Proposals(vault).pending() if PENDING in statuses or not statuses else []
    if others := [item for item in pending if not is_card(item)]:
        with public_notes(vault) as notes:
            found += [item for item in others if shows_record(notes, item.note)]
    return sorted(found, key=lambda each: each.created if isinstance(each, Card) else each.note.get("created"))[::-1]


def _require_seal(found: Card | Item, given: str | None, current: str) -> None:
    """An empty seal says that no payload was shown, so it cannot approve one that has been prepared since."""
    if given is not None and given != current:
        raise Conflict(f"{found.id} has changed since it was shown, so nothing was done. Look at it again.")


def _on_card(vault: Vault, id: str, act: Callable[[Cards, str], Card]) -> Json:
    if isinstance(found := _find(vault, id), Item):
        raise UsageError(f"{found.id} is a proposal, and no card. Approve or dismiss it.")
    cards = Cards(vault)
    if not cards.public([card := act(cards, found.id)]):
        raise _unknown(id)
    return _described(card)


def _find(vault: Vault, id: str) -> Card | Item:
    """A private one is reported exactly like one that does not exist."""
    with suppress(NotFound, UsageError):
        item, cards = Proposals(vault).queue.find(id), Cards(vault)
        with public_notes(vault) as notes:
            if not is_card(item) and shows_record(notes, item.note):
                return item
        if is_card(item) and not item.note.marked_private and cards.public([card := cards.find(item.id)]):
            return card
    raise _unknown(id)


def _unknown(id: str) -> NotFound:
    return NotFound(f"There is no decision {id!r}. /api/decisions lists them.")


def _described(found: Card | Item) -> Json:
    if isinstance(found, Card):
        return {"kind": "card", **found.as_json()}
    try:
        shown, notice = shown_in(found), ""
    except Refused as edited:
        shown, notice = "", str(edited)
    return {
        **dict.fromkeys(REPORTED),
        **{key: found.note.get(key) for key in ("type", "created")},
        **{key: getattr(found, key) for key in ("id", "title", "path")},
        "kind": "proposal",
        "status": found.state,
        "why": _unquoted(found, "Why"),
        "memory_refs": [],
        "shown": shown,
        "seal": found.note.get(SEAL) or id_for(shown),
        "result": _unquoted(found, "Failed") if found.state == FAILED else _result_of(found),
        "notice": notice,
    }


def _result_of(item: Item) -> str:
    if task := item.note.get("task"):
        return f"Queued. `loom queue show {task}` says how it went."
    return f"Applied as change {change}." if (change := item.note.get("change")) else ""


def _unquoted(item: Item, section: str) -> str:
    lines = dict(item.sections).get(section, "").strip().splitlines()
    return "\n".join(line.removeprefix(">").removeprefix(" ") for line in lines)
