"""The Loop's cards: list, prepare, approve and close."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from loom.bus.item import Item
from loom.bus.queue import FAILED
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import Conflict, LoomError, Refused, UsageError
from loom.core.result import bold, dim
from loom.features.loop import shown as showings
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card, card_in
from loom.features.loop.types import broken_types
from loom.work.proposals import APPROVED, PENDING


def inbox(call: Call) -> None:
    call.add("--pick", action="store_true", help="choose a card from the list, and decide it")
    if call.parse().pick and call.as_json:
        raise UsageError("--pick asks questions, so it cannot go with --json.")
    cards = Cards(call.vault).all(PENDING)
    for problem in broken_types(call.vault):
        call.warn(problem)
    lines = [f"{number:>3}  " * call.args.pick + _line(call, card) for number, card in enumerate(cards, 1)]
    hint = [dim("`loom loop run ID` prepares one. Then `loom loop approve ID`, `done ID` or `dismiss ID`.")]
    shown = "\n".join(lines + hint * (not call.args.pick)) if cards else "No card waits for you."
    call.report({"decisions": [card.in_short() for card in cards]}, shown)
    note_listed(call, cards)
    if call.args.pick and cards:
        _pick(call, cards)


def run(call: Call) -> None:
    call.add("id")
    call.add("--dry", action="store_true", help="show the action, and write nothing")
    call.add("--text", default="", help="your own words, or - to read them from stdin")
    call.add("--response", default="", help="to an invitation: accepted, declined or tentative")
    call.add("--event", default="", help="of a review: COMMENT, APPROVE or REQUEST_CHANGES")
    args = call.parse()
    text = call.text([args.text]) if args.text else ""
    card = Cards(call.vault).run(args.id, dry=args.dry, text=text, response=args.response, event=args.event)
    report(call, card, dry=args.dry)


def approve(call: Call) -> None:
    call.add("id")
    call.add("--seal", default="", help="do it only if the payload is still the one with this seal")
    args = call.parse()
    if args.seal:
        report(call, Cards(call.vault).approve(args.id, args.seal))
    else:
        approve_as_shown(call, args.id)


def approve_as_shown(call: Call, id: str) -> None:
    """Say yes to the payload that this terminal showed last. If the card has another, show that instead."""
    cards = Cards(call.vault)
    card = cards.find(id)
    if card.status == PENDING and not showings.may_be_meant(call.vault, _terminal(), card):
        note_shown(call, [card])
        raise Conflict(
            f"Card {card.id} has changed since it was shown, so nothing was sent. It would now do this:\n\n"
            f"{card.shown}\n\n`loom approve {card.id}` does exactly this."
        )
    report(call, cards.approve_as_seen(card))


def note_shown(call: Call, cards: Iterable[Card]) -> None:
    showings.note_shown(call.vault, _terminal(), cards)


def note_listed(call: Call, cards: Iterable[Card]) -> None:
    """A list shows no payload. But a yes to a card that it gave as unprepared only asks for one."""
    note_shown(call, (card for card in cards if not card.seal))


def note_items(call: Call, items: Iterable[Item], *, in_full: bool) -> None:
    """The same for commands that show any proposal. A card that cannot be read cannot be approved either."""
    cards = []
    for item in items:
        with suppress(Refused):
            cards.append(card_in(item))
    (note_shown if in_full else note_listed)(call, cards)


def _terminal() -> str:
    """Each window counts alone, so that what a script or an agent is shown does not pass for the owner's."""
    return next((os.ttyname(stream) for stream in (0, 1, 2) if os.isatty(stream)), "no terminal")


def done(call: Call) -> None:
    call.add("id")
    id = call.parse().id
    report(call, Cards(call.vault).done(id))


def dismiss(call: Call) -> None:
    call.add("id")
    id = call.parse().id
    report(call, Cards(call.vault).dismiss(id))


def report(call: Call, card: Card, *, dry: bool = False) -> None:
    if card.status == FAILED and not dry:
        raise LoomError(f"Card {card.id} failed. {card.result}")
    if card.item.state == APPROVED and not dry:
        text = f"Approved: {card.title}. Loom on {call.vault.home} goes on with it."
    elif dry or card.status == PENDING:
        next_step = "This was a dry run: nothing was saved." if dry else f"`loom approve {card.id}` does exactly this."
        text = f"{bold(card.title)}\n\n{card.shown}\n\n{dim(f'Nothing was sent. {next_step}')}"
        note_shown(call, [card])
    else:
        text = f"{card.status.capitalize()}: {card.title}\n{card.result}".strip()
    call.report(card.as_json() | {"state": card.item.state, "change": None, "task": None, "dry": dry}, text)


def _line(call: Call, card: Card) -> str:
    facts = f"{card.type}, {card.confidence:.2f}" + ", prepared" * bool(card.seal)
    return f"{bold(note_link(call.vault, card.path, label=card.id))}  {card.title}  {dim(f'({facts})')}"


def _pick(call: Call, listed: list[Card]) -> None:
    if not (number := _ask(call, "Which one? Its number, or Enter to leave:")):
        return
    if number not in map(str, range(1, len(listed) + 1)):
        raise UsageError(f"Give a number from 1 to {len(listed)}.")
    cards = Cards(call.vault)
    card = cards.find(listed[int(number) - 1].id)
    call.say(f"\n{bold(card.title)}\n{card.why}\n\n{card.shown or card.suggested_action}\n")
    note_shown(call, [card])
    while card.status == PENDING:
        offered = ["run", "words", *["approve"] * bool(card.seal), "done", "dismiss"]
        match answer := _ask(call, f"{', '.join(offered)}, or Enter to leave:").lower():
            case "":
                return
            case _ if answer not in offered:
                continue
            case "run" | "words":
                card = cards.run(card.id, text=_ask(call, "Your words:") if answer == "words" else "")
            case "approve":
                card = cards.approve(card.id, card.seal)
            case _:
                card = cards.done(card.id) if answer == "done" else cards.dismiss(card.id)
        report(call, card)


def _ask(call: Call, question: str) -> str:
    call.say(question)
    return sys.stdin.readline().strip() if sys.stdin else ""
