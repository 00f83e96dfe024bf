"""Decide when a set is filled, and queue that. The code that fills it is loaded only when there is work."""

from loom.agent import budget
from loom.bus.item import Item, result_section
from loom.bus.queue import WORKING
from loom.core.errors import NotFound
from loom.features.memory import MemorySettings
from loom.features.memory.schemas import active, turns
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.links import wikilink
from loom.vault.names import fold
from loom.vault.vault import Vault
from loom.work.tasks import add_task, task_queue
from loom.work.worker import Outcome

KIND = "schemas"


def queue_fill(vault: Vault, name: str, *, session: str = "", days: int = 0, at_least: int = 1) -> Item:
    """Queue a fill, unless the same one is waiting already, which will read the newer turns too."""
    queue = task_queue(vault)
    wanted = {"kind": KIND, "set": name, "session": session, "days": str(days or ""), "at-least": str(at_least)}
    with vault.lock("schema-tasks"):
        for item in queue.items(queue.ready, WORKING):
            if all(item.note.get(key) == value for key, value in wanted.items()):
                return item
        properties = {key: value or None for key, value in wanted.items()}
        link = wikilink(f"{active.sets_folder(vault)}/{name}.md")  # by which the task turns private with the set
        return add_task(vault, KIND, "Fill a schema set", {**properties, "sources": [link]})


def has_work(vault: Vault) -> bool:
    if not budget.has_model(vault) or not (name := active.read(vault).name):
        return False
    folder = active.sets_folder(vault)
    paths = [f"{folder}/{each}" for each in files.names_in(vault.root / folder) if fold(each) == fold(f"{name}.md")]
    if not paths or len(turns.unread(vault, name)) < MemorySettings.of(vault.settings).schema_build_turns:
        return False
    with Gate(vault) as notes:
        return notes.shows(paths[0])


def run_fill(vault: Vault, item: Item) -> Outcome:
    from loom.features.memory.schemas.fill import fill

    name, session = item.note.get("set"), item.note.get("session")
    at_least = item.number("at-least") or MemorySettings.of(vault.settings).schema_build_turns
    try:
        filled = fill(vault, name, session=session, days=item.number("days"), at_least=at_least)
    except NotFound:
        return Outcome(text=result_section("The set has gone, or is private or no longer active."))
    counts = f"{len(filled.done.changed)} filled, {len(filled.done.proposed)} proposed, {len(filled.refused)} refused"
    return Outcome(properties={"change": filled.done.change or None}, text=result_section(f"Values: {counts}."))
