"""List, recall, fill, empty and restore schema sets, and manage the templates that they are made from."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from loom.agent import budget
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.parameters import Arg
from loom.core.result import Result, bold, command, dim, note_link
from loom.core.wording import plural
from loom.features.memory.schemas import sets, templates
from loom.features.memory.schemas.notes import Schemas, SetChanges
from loom.features.memory.schemas.templates import AS_JSON, COMPACT, LONGEST_TEXT, Template
from loom.features.memory.schemas.turns import HISTORY_DAYS
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.vault.note import decode
from loom.vault.private_folders import require_private_folders

SetName = Annotated[str, Arg("A set other than the active one.", shown_as="NAME")]
MadeFrom = Annotated[str, Arg("What the set is made from, if it is new. Empty means general.", shown_as="NAME")]
TemplateName = Annotated[str, Arg(shown_as="TEMPLATE")]


def list_sets(terminal: Terminal) -> Result:
    """List the sets. A star marks the active one."""
    with opened(terminal) as schemas:
        found = sets.list_sets(schemas)
    lines = [f"{'*' if each['active'] else ' '} {_heading(each)}" for each in found]
    return Result({"sets": found}, lines or _none_active())


def inspect(request: Request, *, set: SetName = "") -> Result:
    """Show a set's fields, and who filled each.

    A schema set has domains, and each domain has described fields.
    """
    with opened(request) as schemas:
        schemas.notes.require_open()
        found = sets.inspect(schemas, set)
    lines = [_heading(found) if found["set"] else _none_active()]
    for domain, fields in found["domains"].items():
        lines.append(bold(domain))
        for name, field in fields.items():
            state = ("by Loom" if field["written_by_loom"] else "yours") if field["filled"] else "empty"
            lines.append(f"  {name:<16} {state:<8} {dim(field['description'])}")
    for problem in found["problems"]:
        request.warn(problem)
    return Result(found, lines)


def recall(request: Request, domain: Annotated[str, Arg("Only this domain.")] = "", *, set: SetName = "") -> Result:
    """Show a set's values, within LOOM_SCHEMA_BUDGET.

    A schema set holds lasting facts about the owner. If some are left out, ask for their domain.
    """
    with opened(request) as schemas:
        schemas.notes.require_open()
        found = sets.recall(schemas, set, domain)
    for problem in found["problems"]:
        request.warn(problem)
    if not found["set"]:
        return Result(found, _none_active())
    return Result(
        found, found["text"] or f"Nothing is filled in yet. Type values into {found['path']}, or run `build`."
    )


def build(terminal: Terminal, *, set: SetName = "", template: MadeFrom = "") -> Result:
    """Fill a set from what you have said since its last fill."""
    return _fill(terminal, set, template, days=0)


def update(
    terminal: Terminal,
    *,
    days: Annotated[int, Arg("How many days of each chat to go over.", least=1)] = HISTORY_DAYS,
    set: SetName = "",
    template: MadeFrom = "",
) -> Result:
    """Fill a set from your chat history."""
    return _fill(terminal, set, template, days)


def forget(
    request: Request, domain: str = "", *, all: Annotated[bool, Arg("Every domain.")] = False, set: SetName = ""
) -> Result:
    """Empty one domain, or all."""
    if bool(domain.strip()) == all:
        raise UsageError("Name one domain to forget, or give --all.")
    with opened(request) as schemas:
        done = sets.forget(schemas, set, domain.strip())
    return _changed(done, f"Forgot {', '.join(done.changed)}. {command('undo', done.change)} brings it back.")


def reset(
    terminal: Terminal,
    *,
    template: Annotated[str, Arg("Also replace the fields with this template's.", shown_as="NAME")] = "",
    set: SetName = "",
) -> Result:
    """Empty a set, and keep a backup."""
    with opened(terminal) as schemas:
        done = sets.reset(schemas, set, template)
    return _changed(
        done, f"Reset. The backup is {done.change}, and {command('memory schemas restore')} brings it back."
    )


def restore(
    terminal: Terminal, backup: Annotated[str, Arg("Its id. With none, the last reset.")] = "", *, set: SetName = ""
) -> Result:
    """Bring back a backup."""
    with opened(terminal) as schemas:
        done = sets.restore(schemas, set, backup)
    return _changed(done, f"Restored. What the set held just now is the backup {done.change}.")


def list_backups(terminal: Terminal, *, set: SetName = "") -> Result:
    """List the backups."""
    with opened(terminal) as schemas:
        found = sets.backups(schemas, set)
    lines = [f"{each['id']}  {each['created'][:16].replace('T', ' ')}  {each['summary']}" for each in found]
    return Result({"backups": found}, lines or "There are no backups. A reset makes one.")


def new(terminal: Terminal, name: str, *, template: MadeFrom = "") -> Result:
    """Make a set, and make it active."""
    with opened(terminal) as schemas:
        about = sets.summary_of(schemas, sets.new_set(schemas, name, template))
    return Result(about, f"Made {note_link(about['path'])}, with {plural(about['fields'], 'field')}. It is active.")


def switch(terminal: Terminal, name: str = "", *, off: Annotated[bool, Arg("Leave no set active.")] = False) -> Result:
    """Choose the active set."""
    if bool(name) == off:
        raise UsageError("Name the set to switch to, or give --off.")
    with opened(terminal) as schemas:
        chosen = None if off else schemas.find(name).name
        done = sets.switch(schemas, chosen)
    return Result({"set": chosen, **done.as_json()}, f"{chosen or 'No set'} is active.")


def list_templates(terminal: Terminal) -> Result:
    """List the templates."""
    with opened(terminal) as schemas:
        found = templates.all_templates(schemas)
    lines = [f"{each.name:<16} {'custom' if each.path else 'built in':<9} {dim(each.description)}" for each in found]
    return Result({"templates": [each.as_json() for each in found]}, lines)


def show_template(terminal: Terminal, name: TemplateName) -> Result:
    """Show a template's domains and fields."""
    with opened(terminal) as schemas:
        found = templates.find_template(schemas, name)
    return Result(found.as_json(), _outline(found))


def use_template(
    terminal: Terminal,
    name: TemplateName,
    *,
    set: Annotated[str, Arg("The new set's name, if not the template's.", shown_as="NAME")] = "",
) -> Result:
    """Make a set from a template, and make it active."""
    return new(terminal, set or name, template=name)


def create_template(
    terminal: Terminal,
    lines: Annotated[
        Sequence[str], Arg(f"With none, what is piped in. A template is {AS_JSON}, or {COMPACT}.", shown_as="FILE|TEXT")
    ] = (),
) -> Result:
    """Add a template, from JSON or compact text."""
    with opened(terminal) as schemas:
        made = templates.create_template(schemas, _definition(terminal, lines))
    return Result(made.as_json(), [*_outline(made), f"\nSaved as {note_link(made.path)}."])


def delete_template(terminal: Terminal, name: TemplateName) -> Result:
    """Move one of your templates to the trash."""
    with opened(terminal) as schemas:
        done = templates.delete_template(schemas, name)
    return _changed(done, "Moved it to the trash. The sets that were made from it stay.")


@contextmanager
def opened(request: Request) -> Iterator[Schemas]:
    with request.notes() as notes:
        yield Schemas(notes, request.actor)


def _fill(terminal: Terminal, name: str, template: str, days: int) -> Result:
    from loom.features.memory.schemas.fill import fill

    vault = terminal.vault
    with opened(terminal) as schemas:
        budget.allowance(vault)
        found = sets.ensure_set(schemas, name, template)
    require_private_folders(vault)
    with Gate(vault) as for_a_model:
        if not for_a_model.shows(found.path):
            raise Refused(f"{found.path} is private, so no model may fill it. Type its values in by hand.")
    filled = fill(vault, found.name, days=days)
    lines = [f"Read {plural(filled.turns, 'turn')} of yours, and filled {', '.join(filled.done.changed) or 'nothing'}."]
    if filled.done.proposed:
        lines.append(f"You typed {', '.join(filled.done.proposed)}, so the change waits in {command('proposals')}.")
    return Result(filled.as_json(), [*lines, *(dim(f"Refused {each}") for each in filled.refused)])


def _definition(terminal: Terminal, lines: Sequence[str]) -> str:
    """Read a template from the file that one argument names, from the arguments as lines, or from what is piped in."""
    if len(lines) == 1 and os.path.exists(lines[0]):
        with Path(lines[0]).open("rb") as stream:
            return decode(stream.read(4 * LONGEST_TEXT + 8))[0]
    if len(lines) == 1 and lines[0] != "-" and ":" not in lines[0]:
        raise NotFound(f"There is no file {lines[0][:200]!r}. Give a file, JSON, or {COMPACT}.")
    return terminal.text_of("\n".join(lines) if lines else "-")


def _changed(done: SetChanges, text: str) -> Result:
    return Result(done.as_json(), text if done.change else "There was nothing to change.")


def _none_active() -> str:
    return f"No schema set is active. {command('memory schemas new', 'NAME')} makes one, and `switch NAME` chooses one."


def _heading(about: Mapping[str, Any]) -> str:
    name = note_link(about["path"], about["set"])
    return f"{bold(name)}  {about['filled']} of {about['fields']} filled  {dim(about['description'])}"


def _outline(template: Template) -> list[str]:
    lines = [f"{bold(template.name)}  {template.description}"]
    for domain, fields in template.domains.items():
        lines += [bold(domain), *(f"  {name:<16} {dim(description)}" for name, description in fields.items())]
    return lines
