"""`loom tool`, `loom mcp` and `loom skills`: what agents can do, from a shell."""

from loom import catalogue
from loom.agent import budget
from loom.agent.session import Session
from loom.changes import journal
from loom.changes.record import Change
from loom.cli.asking import spinner
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import UsageError
from loom.core.result import bold, dim
from loom.features.skills import library
from loom.operation.request import TERMINAL
from loom.vault.edit import Edit
from loom.vault.names import new_id, one_line
from loom.work.tasks import PROMPT, add_task

SKILLS_USAGE = "loom skills [list] | new NAME | run NAME [REQUEST] [--queue]"


def skills(call: Call) -> None:
    call.parser.usage = SKILLS_USAGE
    call.add("words", nargs="*", metavar="{list,new,run}")
    call.add("--queue", action="store_true", help="leave the run to the tasks worker")
    match call.parse().words:
        case [] | ["list"]:
            listed = library.list_skills(call.vault, catalogue.for_skills(call.settings))
            lines = (
                f"{bold(each.name.ljust(15))} {each.problem or one_line(each.description, 100)}" for each in listed
            )
            call.report({"skills": [each._asdict() for each in listed]}, "\n".join(lines))
        case ["new", name]:
            _new_skill(call, name)
        case ["run", name, *words]:
            _run_skill(call, name, call.text(words) if words else "")
        case _:
            raise UsageError(f"Use: {SKILLS_USAGE}")


def _new_skill(call: Call, name: str) -> None:
    note = library.new_skill_note(
        call.vault, name, "What it does.", library.STARTING_PROMPT, library.STARTING_TOOLS, []
    )
    journal.commit(call.vault, Change("owner", f"New skill: {name}", [Edit(note.path, None, note.data)]))
    other_way = dim('To have one written for you: loom skills run skill-creator "what it should do"')
    shown = f"Edit {note_link(call.vault, note.path)}, then: loom skills run {name}\n{other_way}"
    call.report({"name": name, "path": note.path}, shown)


def _run_skill(call: Call, name: str, request: str) -> None:
    tools = catalogue.for_skills(call.settings)
    skill = library.runnable_skill(call.vault, name, tools)
    if call.args.queue:
        item = add_task(call.vault, PROMPT, request or f"Run {skill.name}", {"skill": skill.name, "reply_to": TERMINAL})
        return call.report({"id": item.id, "path": item.path}, f"Queued as {item.id}. `loom status` shows the result.")
    budget.allowance(call.vault)  # with no model, say so before the SDK takes its time to load
    from loom.features.skills.running import run_skill

    session = Session(call.vault, skill.name, subject=new_id(), reply_to=TERMINAL)
    with spinner(call) as progress:
        session.progress = progress or session.progress
        result = run_skill(session, name, request, tools)
    return call.report({"skill": skill.name, "result": result}, result)
