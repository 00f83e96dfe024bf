"""Work out what a card would do. Nothing is written or sent here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from loom.agent import budget
from loom.core.errors import LoomError, Refused
from loom.features.loop import outgoing, platforms, types
from loom.features.loop.card import Card
from loom.features.loop.card_note import WORDS, words_in
from loom.features.loop.outgoing import Words
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.types import DecisionType
from loom.privacy.gate import Gate
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work.payloads import Payload


def kind_of(vault: Vault, card: Card) -> DecisionType:
    kind = next((each for each in types.decision_types(vault) if each.name == card.type), None)
    if not kind:
        raise Refused(f"There is no decision type {card.type}. Mend its note in {types.types_folder(vault)}.")
    return kind if kind.fits(card.signal) else kind._replace(action="")


def typed_digest(card: Card) -> str:
    return id_for(typed.split()) if (typed := words_in(card.item)) else ""


def prepared(vault: Vault, card: Card, given: Words) -> Card:
    kind, earlier = kind_of(vault, card), card.payload or {}
    words, sources = _owners_words(card, kind, given), list[str]()
    outgoing.action_for(card, kind, words, {}, "")  # a signal that cannot be answered costs no model run
    is_drafted = outgoing.lacks_text(kind, words) and budget.has_model(vault) and _may_go_to_model(vault, card)
    context = _context(vault, card, kind) if is_drafted or kind.action == types.REVIEW else {}
    if is_drafted:
        from loom.features.loop.drafting import draft

        text, sources = draft(vault, card, kind, context)
        words = outgoing.checked(kind, words._replace(text=text))
    elif outgoing.lacks_text(kind, words):
        words, sources = words._replace(text=outgoing.text_in(earlier)), [*card.drafted_from]
    if outgoing.lacks_text(kind, words):
        raise Refused(
            f"No model can draft this, so it needs your words. Type them under “{WORDS}” in the card, run "
            f'`loom loop run {card.id} --text "…"`, or in a chat send “reply {card.id[:4]}” and the words.'
        )
    action = vault.redact.deep(outgoing.action_for(card, kind, words, context, vault.settings.mail_address))
    payload = Payload.of(card.type + card.versions[-1], vault.redact(outgoing.shown(card, action)), action)
    return replace(card, action=payload, drafted_from=sources, typed_then=typed_digest(card), notice="", result="")


def _may_go_to_model(vault: Vault, card: Card) -> bool:
    with Gate(vault) as notes:
        notes.require_open()
        return notes.shows_item(card.item.note)


def _owners_words(card: Card, kind: DecisionType, given: Words) -> Words:
    """Those given now, else those in the note. A response or a verdict stands until they give another."""
    earlier, text = card.payload or {}, given.text or words_in(card.item)
    if kind.action == types.RSVP and not given.text and earlier and typed_digest(card) == card.typed_then:
        given = given._replace(response=given.response or earlier.get("response", ""))
    if kind.action == types.REVIEW:
        given = given._replace(event=given.event or earlier.get("event", ""))
    return outgoing.checked(kind, given._replace(text=text))


def _context(vault: Vault, card: Card, kind: DecisionType) -> Mapping[str, Any]:
    name = outgoing.PLATFORM_OF[kind.action]
    if name not in platforms.connected(vault.settings):
        return {}
    try:
        with platforms.open_platform(name, vault.settings) as platform:
            return platform.context(Signal(card.signal["source"], card.signal["type"], dict(card.facts)))
    except LoomError:
        if kind.action == types.REVIEW:  # it has to name the commit that was read
            raise
        return {"missing": "The rest of the thread could not be fetched."}
