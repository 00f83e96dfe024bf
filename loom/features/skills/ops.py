"""List, make and run skills. A model can read them, and propose a new one, but never write one."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from loom.agent import budget
from loom.agent.session import Session
from loom.changes import journal
from loom.changes.record import Change
from loom.changes.scope import require_in_scope
from loom.core.errors import Refused, UsageError
from loom.core.finding import WARN, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, dim, markdown, note_link
from loom.features.skills import library
from loom.operation.request import Request
from loom.vault.authorship import inert
from loom.vault.edit import Edit
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work.proposals import Proposals
from loom.work.tasks import PROMPT, add_task

Name = Annotated[str, Arg("Lower-case words and hyphens.")]


def list_skills(request: Request) -> Result:
    """List the shipped skills and your own."""
    listed = library.list_skills(request.vault, library.allowed_tools(request.vault))
    return Result(
        {"skills": [each._asdict() for each in listed]},
        [f"{bold(each.name.ljust(15))} {each.problem or one_line(each.description, 100)}" for each in listed],
    )


def new(request: Request, name: Name) -> Result:
    """Start a skill of your own, as a note to edit."""
    vault = request.vault
    note = library.new_skill_note(vault, name, "What it does.", library.STARTING_PROMPT, library.STARTING_TOOLS, [])
    journal.commit(vault, Change("owner", f"New skill: {name}", [Edit(note.path, None, note.data)]))
    other_way = dim('To have one written for you: loom skills run skill-creator "what it should do"')
    return Result(
        {"name": name, "path": note.path}, [f"Edit {note_link(note.path)}, then: loom skills run {name}", other_way]
    )


def run(
    request: Request,
    name: str,
    words: Annotated[str, Words("What you want of it.", shown_as="REQUEST")] = "",
    *,
    queue: Annotated[bool, Arg("Leave the run to the tasks worker.")] = False,
) -> Result:
    """Run a skill."""
    vault = request.vault
    skill = library.runnable_skill(vault, name, library.allowed_tools(vault))
    if queue:
        item = add_task(
            vault, PROMPT, words or f"Run {skill.name}", {"skill": skill.name, "reply_to": request.reply_to}
        )
        return Result({"id": item.id, "path": item.path}, f"Queued as {item.id}. `loom status` shows the result.")
    budget.allowance(vault)  # with no model, say so before the SDK takes its time to load
    from loom.features.skills.runs import run_skill

    request.progress("Working")
    session = Session(vault, skill.name, subject=new_id(), reply_to=request.reply_to, progress=request.progress)
    result = run_skill(session, name, words)
    return Result({"skill": skill.name, "result": result}, markdown(result))


def get_skill(request: Request, name: Annotated[str, Arg("Empty lists them all.")] = "") -> Result:
    """List Loom's skills, or get one's recipe so that you can follow it with Loom's tools."""
    with request.notes() as notes:
        if not name:
            listed = library.list_skills(request.vault)
            usable = (each for each in listed if not each.problem and library.is_offered_to_models(each.name))
            return Result(
                {"skills": [{"name": each.name, "description": notes.masked(each.description)} for each in usable]}
            )
        try:
            skill = library.load_skill(request.vault, name)
        except Refused:  # a private one is reported exactly like one that does not exist
            raise library.no_such_skill(name) from None
        return Result({"name": skill.name, "prompt": notes.masked(skill.prompt), "tools": list(skill.tools)})


def propose(
    request: Request,
    name: Name,
    description: Annotated[str, Arg("What it does, and when.", least=1, most=1024)],
    prompt: Annotated[str, Arg("The agent's instructions.", least=1, most=20_000)],
    tools: Annotated[Sequence[str], Arg("The names of the tools that it may call.")],
    writes: Annotated[Sequence[str], Arg("The folders that `edit` may change.")] = (),
) -> Result:
    """Propose a new skill. It is saved in the vault only when the owner approves."""
    vault, allowed = request.vault, library.allowed_tools(request.vault)
    if unknown := [each for each in tools if each not in allowed]:
        raise UsageError(f"A skill cannot have {unknown[0]!r}. Choose from: {', '.join(allowed)}.")
    for folder in writes:
        require_in_scope(vault, f"{folder.strip('/')}/Note.md")
    note = library.new_skill_note(vault, name, inert(description), inert(prompt), list(tools), list(writes))
    change = Change(request.actor, f"New skill: {name}", [Edit(note.path, None, note.data)], description)
    return Result({"status": "proposed", "proposal": Proposals(vault).file(change, type="skill").id})


def check(vault: Vault) -> Iterator[Finding]:
    listed = library.list_skills(vault, library.allowed_tools(vault))
    yield from (Finding(WARN, f"{skill.path}: {skill.problem}") for skill in listed if skill.problem)
