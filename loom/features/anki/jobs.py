"""Cards as long jobs, and the schedule that keeps Anki up to date. The modules load only when there is work."""

from loom.bus.item import Item, result_section
from loom.core.errors import NotFound, Unavailable, UsageError
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import TaskKind, add_task, reported
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome

CARDS, CORRECT, LONGEST_NAME = "anki-cards", "anki-correct", 200


def checked_name(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise UsageError(f"A topic or a deck needs from 1 to {LONGEST_NAME} characters.")
    return " ".join(name.split())


def queue_cards(vault: Vault, topic: str, *, reply_to: str, key: str, deck: str = "", origin: str = "") -> Item:
    """The same `key` is queued once. `origin` is the note that the topic was taken from."""
    vault.settings.require("anki")
    properties = {"reply_to": reply_to, "deck": deck or None, "sources": origin or None}
    return add_task(vault, CARDS, checked_name(topic), properties, id=id_for(CARDS, key))


def push_or_wait(vault: Vault) -> str:
    from loom.features.anki.pushing import push

    try:
        pushed = push(vault)
    except Unavailable as error:
        return f"The cards wait in the vault. {error}"
    return " ".join([pushed.as_text(), *pushed.warnings])


def _make(vault: Vault, item: Item) -> Outcome:
    from loom.features.anki.generating import described, generate

    with Gate(vault) as notes:
        notes.require_item(item.note, "This task")
    vault.settings.require("anki")
    origin = item.note.get("sources")
    try:
        written = generate(vault, item.text, item.note.get("deck"), outbox.progress_for(vault, item), origin=origin)
    except NotFound as error:
        return reported(vault, item, str(error), item.note.get_list("sources"))
    told = described(written, ", ".join(map(wikilink, written.paths)))
    return reported(vault, item, f"{told} {push_or_wait(vault)}" if written.paths else told, written.paths)


def _correct(vault: Vault, item: Item) -> Outcome:
    from loom.features.anki.generating import described, generate

    vault.settings.require("anki")
    written = generate(vault, item.note.get("topic"), only_correct=True)
    told = f"{described(written, '')} {push_or_wait(vault)}" if written.rewritten else "No card could be corrected."
    return Outcome(text=result_section(told))


def _has_work(vault: Vault) -> bool:
    if not vault.settings.anki:
        return False
    from loom.features.anki.upkeep import has_work

    return has_work(vault)


def _keep_up(vault: Vault, item: Item) -> Outcome:
    from loom.features.anki.upkeep import follow_sources

    vault.settings.require("anki")
    follow_sources(vault)
    return Outcome(text=result_section(push_or_wait(vault)))


KINDS = {CARDS: TaskKind(_make, needs_model=True), CORRECT: TaskKind(_correct, needs_model=True)}
UPKEEP = {"anki": Upkeep("every 15m", "Send waiting and changed cards to Anki", _has_work, TaskKind(_keep_up))}
