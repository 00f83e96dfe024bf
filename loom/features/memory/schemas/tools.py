"""The tools with which a host fills and manages schema sets."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.core.errors import Refused, UsageError
from loom.core.result import Json
from loom.features.memory.schemas import sets, templates, turns
from loom.features.memory.schemas.fill import Values, brief_for, in_batches, write_values
from loom.features.memory.schemas.notes import Schemas
from loom.features.memory.schemas.ops import MadeFrom, SetName, forget, opened
from loom.features.memory.schemas.templates import COMPACT
from loom.features.memory.schemas.turns import HISTORY_DAYS
from loom.features.memory.schemas.upkeep import queue_fill

Operation = Literal[
    "list", "new", "switch", "reset", "backups", "restore",
    "templates", "show_template", "create_template", "delete_template",
]  # fmt: skip


def loom_build(session: Session, values: Values = (), set: SetName = "", template: MadeFrom = "") -> Json:
    """Write values into a schema set, marked as Loom's. Quote only from turns that Loom gave you. With no values, fill
    it from the owner's new chat turns: Loom queues that or, if it has no model, gives you the turns to fill from."""
    return _build(session, values, set, template, days=0)


def loom_update(session: Session, values: Values = (), set: SetName = "", template: MadeFrom = "") -> Json:
    """Like loom_build, but it goes over the chat history again, not only the new turns."""
    return _build(session, values, set, template, days=HISTORY_DAYS)


def _build(session: Session, values: Values, name: str, template: str, days: int) -> Json:
    vault = session.vault
    vault.require_home()
    with session.notes() as notes:
        found = sets.ensure_set(Schemas(notes, session.actor), name, template)
        if values:
            said = turns.history(vault, days=HISTORY_DAYS) if any(value.quote for value in values) else []
            done, refused = write_values(
                notes, session.models, session.actor, found.name, values, said, needs_quotes=False
            )
            if len(refused) == len(values):
                raise Refused(" ".join(refused[:5]))
            return {"set": found.name, **done.as_json(), "refused": refused}
        if budget.has_model(vault):
            return {"set": found.name, "task": queue_fill(vault, found.name, days=days).id}
        batches = list(in_batches(notes, turns.history(vault, days=days) if days else turns.unread(vault, found.name)))
    if not days and batches:
        turns.mark_read(vault, found.name, [turn for turn, _ in batches[0]])
    batch = batches[-1 if days else 0] if batches else []
    advice = "Call this again with `values`, for the fields that these turns or your own conversation settle."
    return {**brief_for(found, batch), "turns_left_out": sum(map(len, batches)) - len(batch), "next": advice}


def loom_forget(
    session: Session, domain: Annotated[str, Field(description="A domain, or * for all.")], set: SetName = ""
) -> Json:
    """Empty a domain of a schema set, with undo. Values that the owner typed wait for their approval."""
    if not domain.strip():
        raise UsageError("Name a domain, or give * for all.")
    return (forget(session, all=True, set=set) if domain == "*" else forget(session, domain, set=set)).json()


def loom_schemas(
    session: Session,
    operation: Operation,
    set: SetName = "",
    template: Annotated[str, Field(description="A template's name. With new or reset, the one to use.")] = "",
    definition: Annotated[str, Field(description=f"For create_template: {COMPACT}.")] = "",
    backup: Annotated[str, Field(description="For restore: an id from backups. Empty means the last reset.")] = "",
) -> Json:
    """Manage schema sets and their templates. What would remove the owner's words waits for their approval."""
    with opened(session) as schemas:
        match operation:
            case "list":
                return {"sets": sets.list_sets(schemas)}
            case "new":
                return sets.summary_of(schemas, sets.new_set(schemas, set, template))
            case "switch":
                return sets.switch(schemas, set).as_json()
            case "reset":
                return sets.reset(schemas, set, template).as_json()
            case "backups":
                return {"backups": sets.backups(schemas, set)}
            case "restore":
                return sets.restore(schemas, set, backup).as_json()
            case "templates":
                return {"templates": [each.as_json() for each in templates.all_templates(schemas)]}
            case "show_template":
                return templates.find_template(schemas, template).as_json()
            case "create_template":
                return templates.create_template(schemas, definition).as_json()
            case "delete_template":
                return templates.delete_template(schemas, template).as_json()
