"""Count and list the cards, and export them as a file."""

from collections import Counter
from pathlib import Path
from typing import Any

from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.anki.flashcards import (
    DELETED,
    HELD,
    REFUSED,
    SENT,
    SUSPENDED,
    WAITING,
    CardBox,
    CardRecord,
    FiledCard,
    may_rewrite,
    open_ledger,
    read_ledger,
)
from loom.features.anki.note_type import fields_of
from loom.features.anki.sync import trouble_with_anki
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


def _state(each: FiledCard, rows: dict[str, CardRecord]) -> str:
    state = rows.get(each.card.id, CardRecord()).state
    if each.is_stale and state != DELETED:
        return STALE
    return WAITING if state == SUSPENDED else state


def status(vault: Vault, caller: Caller) -> dict[str, Any]:
    box, rows = CardBox(vault), read_ledger(vault)
    counts, trouble = Counter(_state(each, rows) for each in box.public), trouble_with_anki(vault, rows)
    result = {"reachable": not trouble, "trouble": trouble or None, "cards": len(box.public)}
    result |= {state: counts[state] for state in WORDS}
    private = {"private": len(box.cards) - len(box.public)} if caller.sees_private else {}
    return result | private | {"decks": dict(Counter(each.deck for each in box.public)), "problems": box.problems}


def counted(found: dict[str, Any]) -> str:
    counts = ", ".join(f"{found[state]} {words}" for state, words in WORDS.items() if found[state])
    return f"Cards: {counts}." if counts else "There are no cards yet."


def listed(vault: Vault, caller: Caller, topic: str) -> dict[str, Any]:
    """List for a model what is already asked on a topic, and the stale cards that it may correct."""
    box, rows = CardBox(vault), read_ledger(vault)
    cards = [each for each in box.public if each.source and fold(topic.strip()) in fold(each.topic)]
    caller.read.update(each.source for each in cards)
    stale = [
        {"id": each.card.id, "question": each.card.question, "answer": each.card.answer, "path": each.source}
        for each in cards
        if may_rewrite(each, rows) and _state(each, rows) == STALE
    ]
    return {"questions": [each.card.question for each in cards[-MOST_LISTED:]], "correctable": stale[:MOST_LISTED]}


def export(vault: Vault, file: Path, *, sent_too: bool = False) -> dict[str, Any]:
    """Write an .apkg file. Pushed cards are left out unless `sent_too`, since an import would double them."""
    from loom.features.anki.package import package

    require_private_folders(vault)
    if file.suffix.lower() != ".apkg":
        raise UsageError("Give a file name that ends in .apkg.")
    if not file.parent.is_dir():
        raise NotFound(f"There is no folder {file.parent}. Choose one that exists.")
    if file.resolve().is_relative_to(vault.root):
        vault.require_writable()
    box, rows = CardBox(vault), read_ledger(vault)
    cards = [each for each in box.public if _state(each, rows) not in (STALE, DELETED)]
    sent = [each for each in cards if rows.get(each.card.id, CardRecord()).state in (SENT, SUSPENDED)]
    left_out = len(box.cards) - len(cards)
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


def _hold(vault: Vault, cards: list[FiledCard]) -> None:
    """Hold exported cards back, or the schedule could push them between Anki's opening and the import."""
    with open_ledger(vault) as rows:
        for each in cards:
            if (row := rows.get(each.card.id, CardRecord())).state == WAITING:
                rows[each.card.id] = row._replace(state=HELD)
