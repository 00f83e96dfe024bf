"""What memory keeps of a card that was carried out. It is marked as Loom's, since much of it is other people's."""

from email.utils import parseaddr

from loom.core.caller import Caller
from loom.features.loop import outgoing
from loom.features.loop.card import Card
from loom.features.loop.card_note import plain
from loom.features.memory.insights.changes import add_insight
from loom.vault import markdown
from loom.vault.links import wikilink
from loom.vault.names import one_line
from loom.vault.vault import Vault

PERSON_FIELDS = ("from", "user_name", "author", "organizer")


def learn(vault: Vault, card: Card) -> str:
    """Returns the insight's path. It links to the card's notes, and so turns private with them."""
    action, facts = card.payload or {}, card.facts
    is_todo = action["platform"] == outgoing.MEMORY
    said = outgoing.text_in(action) if is_todo else card.shown
    notes = ", ".join(map(wikilink, card.item.note.get_list("sources")))
    parts = [
        plain(card.why if is_todo else card.result),
        markdown.quoted(plain(said)),
        f"From memory: {notes}" if notes else "",
    ]
    who = str(next(filter(None, map(facts.get, PERSON_FIELDS)), ""))
    name, address = parseaddr(who) if "@" in who else (who, "")
    source = facts.get("url") or facts.get("message_id") or f"card {card.id}"
    caller = Caller.model()
    caller.read.update(card.sources, card.drafted_from)
    return add_insight(
        vault,
        caller,
        card.title if is_todo else f"Done: {card.title}",
        "\n\n".join(part.strip() for part in parts if part),
        type="action_item" if is_todo else "decision",
        channels=[_short(card.signal["source"])],
        people=[_short(_known_as(vault, address) or name or address)] if who else [],
        source=_short(source),
        key=f"card {card.id} {card.seal}",
    ).path


def _known_as(vault: Vault, address: str) -> str:
    """The address, if memory has it, since it names the person more surely than a name."""
    from loom.features.memory.entities import Entities
    from loom.index.index import Index
    from loom.privacy.gate import Gate

    with Index(vault) as index:
        return address if address and Entities(Gate(index)).matching(address) else ""


def _short(value: object) -> str:
    return one_line(plain(str(value)), 300)
