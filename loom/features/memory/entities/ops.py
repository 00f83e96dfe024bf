"""Entities and the owner's profile, for a model. It only adds, and a merge of the owner's notes is a proposal."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.changes import scope
from loom.features.garden.survey import Survey
from loom.features.memory.changes import make
from loom.features.memory.context import context_of
from loom.features.memory.entities.brief import Brief
from loom.features.memory.entities.changes import link_insight, remember_entity, update_entity
from loom.features.memory.entities.merge import plan_merge, touches_the_owners_words
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.queries import Insights
from loom.features.memory.usage import record_use

Kind = Literal["", "person", "group", "concept", "project", "company"]
Name = Annotated[str, Field(max_length=1000, description="A name, alias, address or path.")]
Several = Annotated[tuple[str, ...], Field(max_length=25)]


@tool(read_only=True)
def entities(
    session: Session, name: Name = "", kind: Kind = "", limit: Annotated[int, Field(ge=1, le=500)] = 20
) -> Result:
    """A brief on a person, group, concept, project or company: who they are, current and past insights, open actions
    and the latest notes that mention them. With no name, a list. If a name is ambiguous, ask the owner."""
    with session.notes() as notes:
        known = Entities(notes)
        if not name:
            notes.require_open()
            listed = known.all(kind)
            return {"entities": [each.as_json() for each in listed[:limit]], "count": len(listed)}
        brief = Brief(known, known.find(name), limit).as_json()
    record_use(session.vault, session.actor, [brief["path"]])
    return brief


@tool()
def save_entity(
    session: Session,
    name: Name,
    kind: Annotated[Kind, Field(description="To add it if it is new. Empty: it must be known.")] = "",
    aliases: Several = (),
    addresses: Several = (),
    description: str = "",
    insights: Annotated[Several, Field(description="The ids of insights that are about it.")] = (),
) -> Result:
    """Add an entity, or add aliases, addresses, text or insights to a known one. Nothing is overwritten."""
    vault = session.vault
    with session.notes() as notes:
        known = Entities(notes)
        entity = known.known(kind, name, addresses) if kind else known.find(name)
        linked = [Insights(notes).find(id).path for id in insights]
        for path in [entity.path if entity else f"{known.folder}/Note.md", *linked]:
            scope.require_in_scope(vault, path, session.folders)
        if entity:
            entity, _ = update_entity(known, entity, aliases=aliases, addresses=addresses, description=description)
        else:
            entity = remember_entity(
                vault, session.caller, kind, name, aliases=aliases, addresses=addresses, description=description
            )
        for path in linked:
            link_insight(known, entity, path)
    return {**entity.as_json(), "insights": linked}


@tool()
def merge_entities(session: Session, keep: Name, duplicate: Name) -> Result:
    """Move a duplicate's names, addresses, text and links to the entity that is kept, and trash it. If a note of the
    owner's would change, this only files a proposal."""
    with session.notes() as notes:
        known = Entities(notes)
        kept, gone = known.find(keep), known.find(duplicate)
        for each in (kept, gone):
            scope.require_in_scope(session.vault, each.path, session.folders)
        change = plan_merge(Survey(notes.index), kept, gone, session.actor)
    memory = session.vault.layout["memory"]
    stays_in_memory = all(edit.path.startswith(f"{memory}/") for edit in change.edits)
    made = make(session.vault, change, ask=touches_the_owners_words(change) or not stays_in_memory)
    return {"path": kept.path, "change": made.change, "proposal": made.proposal}


@tool(read_only=True)
def memory_context(session: Session) -> Result:
    """The owner's profile and current projects, as background for a conversation. Empty unless they switched it on."""
    return context_of(session.vault) if session.vault.settings.memory_notes else {"on": False, "notes": [], "text": ""}


FOR_SKILLS: tuple[Tool, ...] = (entities, save_entity, merge_entities)
FOR_HOSTS: tuple[Tool, ...] = (memory_context,)
