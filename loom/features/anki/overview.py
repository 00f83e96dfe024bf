"""How the cards stand, and the same cards as a file."""

from collections import Counter
from pathlib import Path
from typing import Any

from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.anki.fields import fields_of
from loom.features.anki.ledger import (
    DELETED,
    HELD,
    REFUSED,
    SENT,
    SUSPENDED,
    WAITING,
    CardRecord,
    may_rewrite,
    open_ledger,
    read_ledger,
)
from loom.features.anki.pushing import trouble_with_anki
from loom.features.anki.shelf import Shelf, Shelved
from loom.vault import files
from loom.vault.names import fold
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault

STALE, MOST_LISTED = "stale", 200
WORDS = {
    SENT: "in Anki",
    WAITING: "waiting",
    HELD: "held until you push",
    STALE: "stale",
    REFUSED: "refused by Anki",
    DELETED: "deleted in Anki",
}


def _state(each: Shelved, rows: dict[str, CardRecord]) -> str:
    state = rows.get(each.card.id, CardRecord()).state
    return STALE if each.is_stale and state != DELETED else WAITING if state == SUSPENDED else state


def status(vault: Vault, caller: Caller) -> dict[str, Any]:
    shelf, rows = Shelf(vault), read_ledger(vault)
    counts, trouble = Counter(_state(each, rows) for each in shelf.public), trouble_with_anki(vault, rows)
    result = {"reachable": not trouble, "trouble": trouble or None, "cards": len(shelf.public)}
    result |= {state: counts[state] for state in WORDS}
    private = {"private": len(shelf.cards) - len(shelf.public)} if caller.sees_private else {}
    return result | private | {"decks": dict(Counter(each.deck for each in shelf.public)), "problems": shelf.problems}


def counted(found: dict[str, Any]) -> str:
    counts = ", ".join(f"{found[state]} {words}" for state, words in WORDS.items() if found[state])
    return f"Cards: {counts}." if counts else "There are no cards yet."


def listed(vault: Vault, caller: Caller, topic: str) -> dict[str, Any]:
    """For a model: what is asked already on a topic, and the stale cards that it may correct."""
    shelf, rows = Shelf(vault), read_ledger(vault)
    cards = [each for each in shelf.public if each.source and fold(topic.strip()) in fold(each.topic)]
    caller.read.update(each.source for each in cards)
    stale = [
        {"id": each.card.id, "question": each.card.question, "answer": each.card.answer, "path": each.source}
        for each in cards
        if may_rewrite(each, rows) and _state(each, rows) == STALE
    ]
    return {"questions": [each.card.question for each in cards[-MOST_LISTED:]], "correctable": stale[:MOST_LISTED]}


def export(vault: Vault, file: Path, *, sent_too: bool = False) -> dict[str, Any]:
    """An import cannot recognise a pushed card, so no card takes both ways unless the owner asks for it."""
    from loom.features.anki.package import package

    require_private_folders(vault)
    if file.suffix.lower() != ".apkg":
        raise UsageError("Give a file name that ends in .apkg.")
    if not file.parent.is_dir():
        raise NotFound(f"There is no folder {file.parent}. Choose one that exists.")
    if file.resolve().is_relative_to(vault.root):
        vault.require_writable()
    shelf, rows = Shelf(vault), read_ledger(vault)
    cards = [each for each in shelf.public if _state(each, rows) not in (STALE, DELETED)]
    sent = [each for each in cards if rows.get(each.card.id, CardRecord()).state in (SENT, SUSPENDED)]
    left_out = len(shelf.cards) - len(cards)
    cards = cards if sent_too else [each for each in cards if each not in sent]
    if sent and not cards:
        raise NotFound("Every card is in Anki already, and importing would double it. For another Anki, add --all.")
    if not cards:
        raise NotFound("There are no cards to export. Make some with `loom anki --generate TOPIC`.")
    data = package([(each.deck, fields_of(vault, each)) for each in cards], vault.now().timestamp())
    files.write(file, data, files.read(file))
    held = not sent_too and vault.is_home and not vault.settings.read_only
    if held:
        _hold(vault, cards)
    return {"file": str(file), "cards": len(cards), "left_out": left_out, "already_sent": len(sent), "held": held}


def _hold(vault: Vault, cards: list[Shelved]) -> None:
    """Or the schedule could push them between Anki's opening and the import."""
    with open_ledger(vault) as rows:
        for each in cards:
            if (row := rows.get(each.card.id, CardRecord())).state == WAITING:
                rows[each.card.id] = row._replace(state=HELD)
