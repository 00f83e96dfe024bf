"""Skills, for a model. It can read them, and propose a new one, but never write one."""

from collections.abc import Callable, Collection
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.changes.record import Change
from loom.changes.scope import require_in_scope
from loom.core.errors import Refused, UsageError
from loom.features.skills import library
from loom.vault.authorship import inert
from loom.vault.edit import Edit
from loom.vault.vault import Vault
from loom.work.proposals import Proposals


@tool(read_only=True)
def get_skill(session: Session, name: Annotated[str, Field(description="Empty lists them all.")] = "") -> Result:
    """List Loom's skills, or get one's recipe so that you can follow it with Loom's tools."""
    with session.notes() as notes:
        if not name:
            listed = library.list_skills(session.vault)
            usable = (each for each in listed if not each.problem and library.is_offered_to_models(each.name))
            return {"skills": [{"name": each.name, "description": notes.masked(each.description)} for each in usable]}
        try:
            skill = library.load_skill(session.vault, name)
        except Refused:  # a private one is reported exactly like one that does not exist
            raise library.no_such_skill(name) from None
        return {"name": skill.name, "prompt": notes.masked(skill.prompt), "tools": list(skill.tools)}


def proposing(allowed_tools: Callable[[Vault], Collection[str]]) -> Tool:
    @tool()
    def propose_skill(
        session: Session,
        name: Annotated[str, Field(description="Lower-case words and hyphens.")],
        description: Annotated[str, Field(min_length=1, max_length=1024, description="What it does, and when.")],
        prompt: Annotated[str, Field(min_length=1, max_length=20_000, description="The agent's instructions.")],
        tools: Annotated[list[str], Field(description="The names of the tools that it may call.")],
        writes: Annotated[tuple[str, ...], Field(description="The folders that `edit` may change.")] = (),
    ) -> Result:
        """Propose a new skill. It is saved in the vault only when the owner approves."""
        vault = session.vault
        if unknown := [each for each in tools if each not in allowed_tools(vault)]:
            raise UsageError(f"A skill cannot have {unknown[0]!r}. Choose from: {', '.join(allowed_tools(vault))}.")
        for folder in writes:
            require_in_scope(vault, f"{folder.strip('/')}/Note.md")
        note = library.new_skill_note(vault, name, inert(description), inert(prompt), tools, list(writes))
        change = Change(session.actor, f"New skill: {name}", [Edit(note.path, None, note.data)], description)
        proposal = Proposals(vault).file(change, type="skill")
        return {"status": "proposed", "proposal": proposal.id}

    return propose_skill
