"""The task that gives a capture a title and links it to related notes."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.bus.item import Item
from loom.changes import journal
from loom.changes import record as records
from loom.changes.draft import Draft
from loom.changes.record import Record
from loom.core.errors import Conflict, NotFound, Refused
from loom.core.result import Json
from loom.vault.vault import Vault
from loom.work.worker import Outcome, failure

SHOWN_LENGTH = 6000
FINISHED = Outcome(is_kept=False)


@dataclass
class TitleRun(Session):
    capture: str = ""  # the id of the change that saved it


def title_and_link(vault: Vault, item: Item) -> Outcome:
    from loom.agent import runner

    saved = records.lookup(vault, item.note.get("change")) if item.note.get("change") else None
    if (saved and saved.note.get(journal.JOINED)) or journal.made_for(vault, _key(item.note.get("note"))):
        return FINISHED
    session = TitleRun(vault, "capture", subject=item.note.get("note"), capture=item.note.get("change"))
    with session.notes() as notes:
        try:
            note = notes.read(session.subject)
        except NotFound:
            return FINISHED  # undone, moved or made private since
        text = notes.masked(note.text, note.path, 0, SHOWN_LENGTH)
        similar = [match.hit for match in notes.search(text[:SHOWN_LENGTH], 9) if match.hit.path != note.path]
    session.versions[note.path] = note.version
    brief = {
        "path": note.path,
        "text": text,
        "similar": [{"path": hit.path, "snippet": hit.snippet} for hit in similar],
    }
    with suppress(Inconclusive):
        runner.run(session, shipped_skill("title"), [title_capture], json.dumps(brief, ensure_ascii=False))
    if isinstance(session.outcome, Conflict):
        raise session.outcome  # so the task is tried again later, on the note as it is then
    if not isinstance(session.outcome, Record):
        return failure("The model gave no title. The capture is as you saved it.")
    return FINISHED


def title_capture(
    session: Session,
    path: Annotated[str, Field(description="The capture's path.")],
    title: Annotated[str, Field(description="A few plain words.")],
    related: Annotated[tuple[str, ...], Field(max_length=5, description="Paths of notes on the same subject.")] = (),
    version: Annotated[str, Field(description="The version that `read` gave, if you read it.")] = "",
) -> Json:
    """Give a note in the inbox a title, and link it to related notes. Its own words stay as they are."""
    vault = session.vault
    with session.notes() as notes:
        path = notes.find(path) if session.hosted else session.subject
        draft = Draft(notes, [vault.layout["inbox"]])
        try:
            draft.open(path, (session.hosted and version) or session.versions.get(path, ""))
        except Conflict as conflict:
            session.outcome = conflict  # the task's model has no way to read the note again
            raise
        draft.add_title(path, title)
        if related:
            draft.add_links(path, related)
    change = draft.change(session.actor, f"Title and link: {title}", "A new capture.")
    if not change.edits:
        raise Refused(f"{path} has this title and these links already.")
    joined = journal.join(vault, session.capture, change) if isinstance(session, TitleRun) else None
    record = session.outcome = joined or journal.commit(vault, change, "" if session.hosted else _key(path))
    return {"change": record.id, "path": path}


def _key(path: str) -> str:
    return f"title {path}"
