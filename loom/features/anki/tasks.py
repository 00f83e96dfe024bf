"""Make cards in the background, and keep them in step with their notes and with Anki."""

from loom.agent import budget
from loom.bus.item import Item, result_section
from loom.core.errors import NotFound, Unavailable
from loom.features.anki import AnkiSettings
from loom.features.anki.flashcards import (
    DELETED,
    CardBox,
    CardRecord,
    FiledCard,
    checked_name,
    may_rewrite,
    open_ledger,
    read_ledger,
)
from loom.features.anki.sync import push, trouble_with_anki, unsent
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.names import id_for
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.flashcards import CardMaker, CardsWanted
from loom.work.tasks import add_task, reported
from loom.work.worker import Outcome

CARDS, CORRECT = "anki-cards", "anki-correct"


def queue_cards(vault: Vault, topic: str, *, reply_to: str, key: str, deck: str = "", origin: str = "") -> Item:
    """Queue the making of cards, once for each `key`. `origin` is the note that the topic was taken from."""
    properties = {"reply_to": reply_to, "deck": deck or None, "sources": origin or None}
    return add_task(vault, CARDS, checked_name(topic), properties, id=id_for(CARDS, key) if key else "")


def _queue_wanted(vault: Vault, wanted: CardsWanted) -> Item:
    deck = f"{AnkiSettings.of(vault.settings).anki_deck}::{wanted.subject}"
    return queue_cards(vault, wanted.topic, reply_to=wanted.reply_to, key=wanted.key, deck=deck, origin=wanted.origin)


CARD_MAKER = CardMaker(_queue_wanted, "loom anki --generate", "/anki")


def push_or_wait(vault: Vault) -> str:
    try:
        pushed = push(vault)
    except Unavailable as error:
        return f"The cards wait in the vault. {error}"
    return " ".join([pushed.as_text(), *pushed.warnings])


def make_cards(vault: Vault, item: Item) -> Outcome:
    from loom.features.anki.author import described, generate

    with Gate(vault) as notes:
        notes.require_item(item.note, "This task")
    origin = item.note.get("sources")
    try:
        written = generate(vault, item.text, item.note.get("deck"), outbox.progress_for(vault, item), origin=origin)
    except NotFound as error:
        return reported(vault, item, str(error), item.note.get_list("sources"))
    told = described(written, ", ".join(map(wikilink, written.paths)))
    return reported(vault, item, f"{told} {push_or_wait(vault)}" if written.paths else told, written.paths)


def correct_cards(vault: Vault, item: Item) -> Outcome:
    from loom.features.anki.author import described, generate

    written = generate(vault, item.note.get("topic"), only_correct=True)
    told = f"{described(written, '')} {push_or_wait(vault)}" if written.rewritten else "No card could be corrected."
    return Outcome(text=result_section(told))


def keep_up(vault: Vault, item: Item) -> Outcome:
    follow_sources(vault)
    return Outcome(text=result_section(push_or_wait(vault)))


def has_work(vault: Vault) -> bool:
    """Tell whether upkeep has anything to do. Anki is asked only when a card waits for it."""
    if missing_folder_notice(vault):
        return False
    box, rows = CardBox(vault), read_ledger(vault)
    if box.stale_mark_edits() or _to_correct(box, rows):
        return True
    return bool(unsent(box, rows)) and not trouble_with_anki(vault, rows)


def follow_sources(vault: Vault) -> None:
    """Flag each card whose quote is gone, and ask a model, once, to correct it."""
    with open_ledger(vault) as rows:
        box = CardBox(vault)
        box.update_stale_marks()
        stale = _to_correct(box, rows)
        for topic in dict.fromkeys(each.topic for each in stale):
            id = id_for(CORRECT, [(each.card.id, each.card.fact) for each in stale if each.topic == topic])
            sources = sorted({each.note.path for each in stale if each.topic == topic})
            add_task(vault, CORRECT, f"Correct the stale cards on {topic}", {"topic": topic, "sources": sources}, id=id)
        rows |= {each.card.id: rows[each.card.id]._replace(rewrite=each.card.fact) for each in stale}


def _to_correct(box: CardBox, rows: dict[str, CardRecord]) -> list[FiledCard]:
    stale = ((each, rows[each.card.id]) for each in box.public if may_rewrite(each, rows))
    untried = [each for each, row in stale if row.rewrite != each.card.fact and row.state != DELETED]
    return untried if budget.has_model(box.vault) else []
