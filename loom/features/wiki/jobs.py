"""The wiki and research as long jobs. Their modules load only when there is one."""

from loom.bus.item import Item
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.ingest.drop import WIKI_TASK
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import TaskKind, reported, task_queue
from loom.work.worker import Outcome

WIKI, RESEARCH = WIKI_TASK, "research"


def _build(vault: Vault, item: Item) -> Outcome:
    from loom.features.wiki.building import build

    try:
        built = build(vault, item.text, outbox.progress_for(vault, item))
    except NotFound as error:
        raise UsageError(str(error)) from None  # trying again would not make the folder appear
    return reported(vault, item, built.as_text()) if built.sources or built.problems else Outcome()


def _research(vault: Vault, item: Item) -> Outcome:
    from loom.features.wiki import research
    from loom.features.wiki.searching import Found

    with Gate(vault) as notes:
        notes.require_open()
        if not notes.shows_item(item.note):
            raise Refused("This task is private, so its topic cannot go to the web.")
    research.cluster_for(vault, item.text)
    progress = outbox.progress_for(vault, item)
    found = Found(item.note.get_list("urls"), item.note.get_list("questions"))
    if not item.note.get("searched"):  # the search is the dear part, so a crash after it does not repeat it
        found = research.search(vault, item.text, found.addresses, progress, item.id)
        task_queue(vault).update(item, {"searched": True, "urls": found.addresses, "questions": found.questions})
    return reported(vault, item, research.work_up(vault, item.text, found, progress).as_text())


KINDS = {WIKI: TaskKind(_build, needs_model=True), RESEARCH: TaskKind(_research, needs_model=True)}
