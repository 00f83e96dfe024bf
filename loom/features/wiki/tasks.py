"""Build a cluster or research a topic as a queued task."""

from loom.bus.item import Item
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.wiki import research
from loom.features.wiki.build import build
from loom.features.wiki.web_search import FoundSources
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import reported, task_queue
from loom.work.worker import Outcome


def build_cluster(vault: Vault, item: Item) -> Outcome:
    try:
        built = build(vault, item.text, outbox.progress_for(vault, item))
    except NotFound as error:
        raise UsageError(str(error)) from None  # trying again would not make the folder appear
    return reported(vault, item, built.as_text()) if built.sources or built.problems else Outcome()


def research_topic(vault: Vault, item: Item) -> Outcome:
    with Gate(vault) as notes:
        notes.require_open()
        if not notes.shows_item(item.note):
            raise Refused("This task is private, so its topic cannot go to the web.")
    research.cluster_for(vault, item.text)
    progress = outbox.progress_for(vault, item)
    found = FoundSources(item.note.get_list("urls"), item.note.get_list("questions"))
    if not item.note.get("searched"):  # the search is the dear part, so a crash after it does not repeat it
        found = research.search(vault, item.text, found.addresses, progress, item.id)
        task_queue(vault).update(item, found.as_properties())
    return reported(vault, item, research.work_up(vault, item.text, found, progress).as_text())
