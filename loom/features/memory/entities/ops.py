"""List, add, update, link and merge entities, and give a brief on one.

A brief should start as fast as a search, so the code that writes is imported where it is used.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from loom.core.errors import UsageError
from loom.core.parameters import Arg, Text, Words
from loom.core.result import Result, command
from loom.features.memory.entities.brief import Brief
from loom.features.memory.entities.entity import Entity, Kind
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.queries import Insights
from loom.features.memory.usage import record_use
from loom.operation.request import Request
from loom.operation.terminal import Terminal

NAMED_BY = "A name, alias, address or path."
LONGEST_NAME, MOST_FOR_TOOLS, MOST_IN_BRIEF = 1000, 25, 100_000
SECTIONS = {"actions": "Open action items", "current": "Current", "past": "Past"}

Name = Annotated[str, Words(NAMED_BY, most=LONGEST_NAME)]
AnyKind = Literal["", Kind]
Aliases = Annotated[Sequence[str], Arg("Another name.", flag="--alias", shown_as="ALIAS")]
Addresses = Annotated[
    Sequence[str], Arg("An email address, phone number or handle.", flag="--address", shown_as="ADDRESS")
]
Description = Annotated[str, Arg("Words to add to the note.", shown_as="TEXT")]
Several = Annotated[Sequence[str], Arg(most=MOST_FOR_TOOLS)]


def list_entities(terminal: Terminal, *, kind: Annotated[AnyKind, Arg("Only this kind.")] = "") -> Result:
    """List the people, groups, concepts, projects and companies."""
    with _entities(terminal) as known:
        listed = known.all(kind)
    problems = [{"path": path, "reason": reason} for path, reason in known.problems.items()]
    lines = [f"{each.kind:<8} {each.name}  ({each.path})" for each in listed]
    return Result(
        {"entities": [each.as_json() for each in listed], "problems": problems},
        lines or f"There are none yet. Add one with {command('entities add', 'NAME')}.",
    )


def show(
    request: Request, name: Name, *, limit: Annotated[int, Arg("The most items in each part.", least=1)] = 10
) -> Result:
    """Give a brief: who they are, insights, open actions and the latest mentions."""
    with _entities(request) as known:
        entity = known.find(name)
        brief = Brief(known, entity, min(limit, MOST_IN_BRIEF)).as_json()
    record_use(request.vault, request.actor, [entity.path])
    return Result(brief, lambda: _brief_lines(entity, brief))


def show_or_list(
    request: Request, name: Name = "", kind: AnyKind = "", limit: Annotated[int, Arg(least=1, most=500)] = 20
) -> Result:
    """Give a brief on a person, group, concept, project or company.

    It has who they are, current and past insights, open actions and the latest notes that mention them. With no name,
    this gives a list. If a name is ambiguous, ask the owner.
    """
    if name:
        return show(request, name, limit=limit)
    with _entities(request) as known:
        known.notes.require_open()
        listed = known.all(kind)
    return Result({"entities": [each.as_json() for each in listed[:limit]], "count": len(listed)})


def add(
    terminal: Terminal,
    name: Annotated[str, Words()],
    *,
    kind: Kind = "person",
    aliases: Aliases = (),
    addresses: Addresses = (),
    description: Description = "",
) -> Result:
    """Add one. A note that you have for it already is used."""
    from loom.features.memory.entities.changes import remember_entity

    with _entities(terminal) as known:
        existing = known.known(kind, name, addresses)
        if existing and existing not in known.named(name):
            raise UsageError(
                f"That address is {existing.name}'s. If they are one, use `loom entities update` with --alias. "
                "If they share it, add the name alone, then update it with --address."
            )
    entity = remember_entity(
        terminal.vault, terminal.caller, kind, name, aliases=aliases, addresses=addresses, description=description
    )
    said = f"{entity.name} is known already" if existing else f"Added {entity.name}"
    return Result({**entity.as_json(), "new": not existing}, [f"{said}: {entity.path}", *_details(entity)])


def update(
    terminal: Terminal,
    name: Name,
    *,
    kind: Annotated[AnyKind, Arg("Change its kind.")] = "",
    remove: Annotated[Sequence[str], Arg("An alias or address to take out.", shown_as="TEXT")] = (),
    aliases: Aliases = (),
    addresses: Addresses = (),
    description: Description = "",
) -> Result:
    """Add or remove aliases and addresses, add text, or change the kind."""
    from loom.features.memory.entities.changes import update_entity

    if not (kind or remove or aliases or addresses or description):
        raise UsageError("There is nothing to change. Give --alias, --address, --description, --kind or --remove.")
    with _entities(terminal) as known:
        entity, change = update_entity(
            known,
            known.find(name),
            aliases=aliases,
            addresses=addresses,
            description=description,
            kind=kind,
            remove=remove,
        )
    if change:
        said = f"Updated {entity.path}. {command('undo', change)} takes it back."
    else:
        said = f"{entity.path} has that already."
    return Result({**entity.as_json(), "change": change}, [said, *_details(entity)])


def link(terminal: Terminal, name: Name, insight: Annotated[str, Arg("The insight's id.")]) -> Result:
    """Say that an insight is about an entity."""
    from loom.features.memory.entities.changes import link_insight

    with _entities(terminal) as known:
        entity = known.find(name)
        path, change = link_insight(known, entity, insight)
    said = f"Linked {path} to {entity.name}." if change else f"{path} is linked to {entity.name} already."
    return Result({"path": entity.path, "insight": path, "change": change}, said)


def save(
    request: Request,
    name: Name,
    kind: Annotated[AnyKind, Arg("To add it if it is new. Empty: it must be known.")] = "",
    aliases: Several = (),
    addresses: Several = (),
    description: str = "",
    insights: Annotated[Sequence[str], Arg("The ids of insights that are about it.", most=MOST_FOR_TOOLS)] = (),
) -> Result:
    """Add an entity, or add aliases, addresses, text or insights to a known one. Nothing is overwritten."""
    from loom.changes import scope
    from loom.features.memory.entities.changes import link_insight, remember_entity, update_entity

    with _entities(request) as known:
        entity = known.known(kind, name, addresses) if kind else known.find(name)
        linked = [Insights(known.notes).find(id).path for id in insights]
        for path in [entity.path if entity else f"{known.folder}/Note.md", *linked]:
            scope.require_in_scope(request.vault, path, request.folders)
        if entity:
            entity, _ = update_entity(known, entity, aliases=aliases, addresses=addresses, description=description)
        else:
            entity = remember_entity(
                request.vault, request.caller, kind, name, aliases=aliases, addresses=addresses, description=description
            )
        for path in linked:
            link_insight(known, entity, path)
    return Result({**entity.as_json(), "insights": linked})


def merge(
    request: Request,
    duplicate: Annotated[str, Text(f"The one that goes to the trash. {NAMED_BY}", most=LONGEST_NAME)],
    *,
    keep: Annotated[str, Text("The one that is kept.", flag="--into", shown_as="NAME", most=LONGEST_NAME)],
) -> Result:
    """Move a duplicate's names, addresses, text and links to the one that is kept.

    The duplicate goes to the trash. If a note of the owner's would change, this only files a proposal.
    """
    from loom.changes import scope
    from loom.features.garden.survey import Survey
    from loom.features.memory.changes import make
    from loom.features.memory.entities.changes import merge_needs_approval, plan_merge

    vault, caller = request.vault, request.caller
    with _entities(request) as known:
        kept, gone = known.find(keep), known.find(duplicate)
        if caller.is_model:
            for each in (kept, gone):
                scope.require_in_scope(vault, each.path, request.folders)
        change = plan_merge(Survey(known.index, caller), kept, gone, request.actor)
    made = make(vault, change, ask=caller.is_model and merge_needs_approval(vault, change))
    data = {"path": kept.path, "merged": gone.path, "change": made.change, "proposal": made.proposal}
    if not caller.sees_private:  # a private note may be among those that were relinked
        return Result(data)
    relinked = [edit.path for edit in change.edits if edit.path not in (kept.path, gone.path)]
    undo = command("undo", made.change or "")
    return Result(
        {**data, "relinked": relinked},
        f"Merged {gone.path} into {kept.path}. Notes relinked: {len(relinked)}. {undo} takes it back.",
    )


@contextmanager
def _entities(request: Request) -> Iterator[Entities]:
    with request.notes() as notes:
        known = Entities(notes)
        yield known
    for path, reason in known.problems.items():
        request.warn(f"{path}: {reason}.")


def _details(entity: Entity) -> list[str]:
    listed = {"also": [alias for alias in entity.aliases if alias != entity.name], "addresses": entity.addresses}
    return [f"  {label}: {', '.join(values)}" for label, values in listed.items() if values]


def _brief_lines(entity: Entity, brief: Mapping[str, Any]) -> list[str]:
    lines = [f"{entity.name}, {entity.kind}  ({entity.path})", *_details(entity)]
    lines += [f"  {key}: {value}" for key, value in brief["properties"].items()]
    if about := brief["about"]:
        lines.append(f"\n(Loom wrote:) {about}" if entity.by_loom else f"\n{about}")
    parts = {title: [*map(_insight_line, brief[name])] for name, title in SECTIONS.items()}
    for name in brief["more"]:
        parts[SECTIONS[name]].append("… and more; raise --limit")
    parts[SECTIONS["actions"]] += [f"{task['text']}  ({task['path']})" for task in brief["tasks"]]
    parts["Latest mentions"] = [_above(f"{each['date']}  {each['path']}", each["text"]) for each in brief["mentions"]]
    parts["Related"] = [f"{each['title']}  ({each['path']})" for each in brief["related"]]
    for title, items in parts.items():
        if items:
            lines += [f"\n{title}", *(f"  {item}" for item in items)]
    return lines


def _insight_line(insight: Mapping[str, Any]) -> str:
    facts = [insight["id"], insight["validity"], "by Loom" if insight["by_loom"] else ""]
    return _above(f"{insight['title']}  ({', '.join(filter(None, facts))})", insight["description"])


def _above(line: str, detail: str) -> str:
    return f"{line}\n      {detail}" if detail else line
