"""`loom entities`: people, groups, concepts, projects and companies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call, positive
from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.features.memory.entities.changes import remember_entity
from loom.features.memory.entities.entity import KINDS, PERSON, Entity
from loom.features.memory.entities.queries import Ambiguous, Entities
from loom.index.index import Index
from loom.privacy.gate import Gate

NAME = "a name, alias, address or path"
SECTIONS = {"actions": "Open action items", "current": "Current", "past": "Past"}


def entities(call: Call) -> int | None:
    try:
        return dispatch(call, ACTIONS, default="list")
    except Ambiguous as error:
        candidates = [each.as_json() for each in error.candidates]
        call.report({"error": str(error), "code": error.code, "candidates": candidates}, "")
        raise


@contextmanager
def _opened(call: Call) -> Iterator[Entities]:
    with Index(call.vault) as index:
        known = Entities(Gate(index, Caller.terminal()))
        yield known
    for path, reason in known.problems.items():
        call.warn(f"{path}: {reason}.")


def _list(call: Call) -> None:
    call.add("--kind", choices=KINDS, default="", help="only this kind")
    kind = call.parse().kind
    with _opened(call) as known:
        listed = known.all(kind)
    problems = [{"path": path, "reason": reason} for path, reason in known.problems.items()]
    text = "\n".join(f"{each.kind:<8} {each.name}  ({each.path})" for each in listed)
    data = {"entities": [each.as_json() for each in listed], "problems": problems}
    call.report(data, text or "There are none yet. Add one with `loom entities add NAME`.")


def _take_details(call: Call) -> dict[str, Any]:
    call.add("--alias", action="append", default=[], help="another name; it can be repeated")
    call.add("--address", action="append", default=[], help="an email address, phone number or handle; likewise")
    call.add("--description", default="", metavar="TEXT", help="words to add to the note")
    args = call.parse()
    return {"aliases": args.alias, "addresses": args.address, "description": args.description}


def _add(call: Call) -> None:
    call.add("name", nargs="+")
    call.add("--kind", choices=KINDS, default=PERSON, help="person, if not given")
    details, name = _take_details(call), call.text(call.args.name)
    with _opened(call) as known:
        existing = known.known(call.args.kind, name, details["addresses"])
        if existing and existing not in known.named(name):
            raise UsageError(
                f"That address is {existing.name}'s. If they are one, use `loom entities update` with --alias. "
                "If they share it, add the name alone, then update it with --address."
            )
    entity = remember_entity(call.vault, Caller.terminal(), call.args.kind, name, **details)
    said = f"{entity.name} is known already" if existing else f"Added {entity.name}"
    call.report({**entity.as_json(), "new": not existing}, "\n".join([f"{said}: {entity.path}", *_details(entity)]))


def _show(call: Call) -> None:
    from loom.features.memory.entities.brief import Brief
    from loom.features.memory.usage import record_use

    call.add("name", nargs="+", help=NAME)
    call.add("--limit", type=positive, default=10, metavar="N", help="the most items in each part")
    args = call.parse()
    with _opened(call) as known:
        entity = known.find(call.text(args.name))
        brief = Brief(known, entity, min(args.limit, 100_000)).as_json()
    record_use(call.vault, "owner", [entity.path])
    call.report(brief, _in_words(entity, brief))


def _update(call: Call) -> None:
    from loom.features.memory.entities.changes import update_entity

    call.add("name", nargs="+", help=NAME)
    call.add("--kind", choices=KINDS, default="", help="change its kind")
    call.add("--remove", action="append", default=[], metavar="TEXT", help="an alias or address to take out")
    asked = _take_details(call) | {"kind": call.args.kind, "remove": call.args.remove}
    if not any(asked.values()):
        raise UsageError("There is nothing to change. Give --alias, --address, --description, --kind or --remove.")
    with _opened(call) as known:
        entity, change = update_entity(known, known.find(call.text(call.args.name)), **asked)
    said = (
        f"Updated {entity.path}. `loom undo {change}` takes it back." if change else f"{entity.path} has that already."
    )
    call.report({**entity.as_json(), "change": change}, "\n".join([said, *_details(entity)]))


def _link(call: Call) -> None:
    from loom.features.memory.entities.changes import link_insight

    call.add("name", nargs="+", help=NAME)
    call.add("insight", help="its id")
    args = call.parse()
    with _opened(call) as known:
        entity = known.find(call.text(args.name))
        path, change = link_insight(known, entity, args.insight)
    said = f"Linked {path} to {entity.name}." if change else f"{path} is linked to {entity.name} already."
    call.report({"path": entity.path, "insight": path, "change": change}, said)


def _merge(call: Call) -> None:
    from loom.changes import journal
    from loom.features.garden.survey import Survey
    from loom.features.memory.entities.merge import plan_merge

    call.add("duplicate", help="the one that goes to the trash")
    call.add("--into", required=True, metavar="NAME", help="the one that is kept")
    args = call.parse()
    with _opened(call) as known:
        kept, gone = known.find(call.text([args.into])), known.find(call.text([args.duplicate]))
        change = plan_merge(Survey(known.index, for_owner=True), kept, gone, "owner")
    id = journal.commit(call.vault, change).id
    relinked = [edit.path for edit in change.edits if edit.path not in (kept.path, gone.path)]
    call.report(
        {"path": kept.path, "merged": gone.path, "relinked": relinked, "change": id},
        f"Merged {gone.path} into {kept.path}. Notes relinked: {len(relinked)}. `loom undo {id}` takes it back.",
    )


def _details(entity: Entity) -> list[str]:
    listed = {"also": [alias for alias in entity.aliases if alias != entity.name], "addresses": entity.addresses}
    return [f"  {label}: {', '.join(values)}" for label, values in listed.items() if values]


def _in_words(entity: Entity, brief: Mapping[str, Any]) -> str:
    lines = [f"{entity.name}, {entity.kind}  ({entity.path})", *_details(entity)]
    lines += [f"  {key}: {value}" for key, value in brief["properties"].items()]
    lines += [f"\n{'(Loom wrote:) ' * entity.by_loom}{brief['about']}"] if brief["about"] else []
    parts = {title: [*map(_insight_line, brief[name])] for name, title in SECTIONS.items()}
    for name in brief["more"]:
        parts[SECTIONS[name]].append("… and more; raise --limit")
    parts[SECTIONS["actions"]] += [f"{task['text']}  ({task['path']})" for task in brief["tasks"]]
    parts["Latest mentions"] = [
        f"{each['date']}  {each['path']}" + (each["text"] and f"\n      {each['text']}") for each in brief["mentions"]
    ]
    parts["Related"] = [f"{each['title']}  ({each['path']})" for each in brief["related"]]
    for title, items in parts.items():
        lines += [f"\n{title}", *(f"  {item}" for item in items)] if items else []
    return "\n".join(lines)


def _insight_line(insight: Mapping[str, Any]) -> str:
    facts = [insight["id"], insight["validity"], "by Loom" * insight["by_loom"]]
    below = insight["description"] and f"\n      {insight['description']}"
    return f"{insight['title']}  ({', '.join(filter(None, facts))}){below}"


ACTIONS = {
    "list": Action(_list, "List the people, groups, concepts, projects and companies."),
    "add": Action(_add, "Add one. A note that you have for it already is used."),
    "show": Action(_show, "A brief: who they are, insights, open actions and the latest mentions."),
    "update": Action(_update, "Add or remove aliases and addresses, add text, or change the kind."),
    "link": Action(_link, "Say that an insight is about an entity."),
    "merge": Action(_merge, "Move a duplicate's names, addresses, text and links to the one that is kept."),
}
