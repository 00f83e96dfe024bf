"""`loom memory schemas`: named sets of fields, and their templates."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call, positive
from loom.cli.terminal import note_link
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.memory.schemas import sets, templates
from loom.features.memory.schemas.notes import Schemas, SetChanges
from loom.features.memory.schemas.templates import AS_JSON, COMPACT, LONGEST_TEXT, Template
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.note import decode
from loom.vault.private_folders import require_private_folders

NO_SET = "No schema set is active. `loom memory schemas new NAME` makes one, and `switch NAME` chooses one."


@contextmanager
def _shelf(call: Call, *, takes_set: bool = False) -> Iterator[Schemas]:
    if takes_set:
        call.add("--set", metavar="NAME", default="", help="a set other than the active one")
    call.parse()
    with Index(call.vault) as index:
        yield Schemas(Gate(index, Caller.terminal()))


def _report(call: Call, data: Mapping[str, Any], text: str) -> None:
    call.report(data, text)
    for problem in data.get("problems", ()):
        call.warn(problem)


def _report_change(call: Call, done: SetChanges, text: str) -> None:
    call.report(done.as_json(), text if done.change else "There was nothing to change.")


def list_sets(call: Call) -> None:
    with _shelf(call) as shelf:
        found = sets.list_sets(shelf)
    lines = [f"{'*' if each['active'] else ' '} {_heading(call, each)}" for each in found]
    call.report({"sets": found}, "\n".join(lines) or NO_SET)


def _heading(call: Call, about: Mapping[str, Any]) -> str:
    name = note_link(call.vault, about["path"], label=about["set"])
    return f"{bold(name)}  {about['filled']} of {about['fields']} filled  {dim(about['description'])}"


def inspect(call: Call) -> None:
    with _shelf(call, takes_set=True) as shelf:
        found = sets.inspect(shelf, call.args.set)
    lines = [_heading(call, found) if found["set"] else NO_SET]
    for domain, fields in found["domains"].items():
        lines.append(bold(domain))
        for name, field in fields.items():
            state = ("by Loom" if field["written_by_loom"] else "yours") if field["filled"] else "empty"
            lines.append(f"  {name:<16} {state:<8} {dim(field['description'])}")
    _report(call, found, "\n".join(lines))


def recall(call: Call) -> None:
    call.add("domain", nargs="?", default="", metavar="DOMAIN")
    with _shelf(call, takes_set=True) as shelf:
        found = sets.recall(shelf, call.args.set, call.args.domain)
    nothing = f"Nothing is filled in yet. Type values into {found['path']}, or run `build`." if found["set"] else NO_SET
    _report(call, found, found["text"] or nothing)


def build(call: Call, *, from_history: bool = False) -> None:
    from loom.agent import budget
    from loom.features.memory.schemas.fill import HISTORY_DAYS, fill

    if from_history:
        call.add("--days", type=positive, default=HISTORY_DAYS, metavar="N", help="days of each chat to go over")
    call.add("--template", metavar="NAME", default="", help="what a set that --set names is made from, if it is new")
    with _shelf(call, takes_set=True) as shelf:
        budget.allowance(call.vault)
        found = sets.ensure_set(shelf, call.args.set, call.args.template)
    require_private_folders(call.vault)
    with Gate(call.vault) as for_a_model:
        if not for_a_model.shows(found.path):
            raise Refused(f"{found.path} is private, so no model may fill it. Type its values in by hand.")
    filled = fill(call.vault, found.name, days=call.args.days if from_history else 0)
    lines = [f"Read {plural(filled.turns, 'turn')} of yours, and filled {', '.join(filled.done.changed) or 'nothing'}."]
    if filled.done.proposed:
        lines.append(f"You typed {', '.join(filled.done.proposed)}, so the change waits in `loom proposals`.")
    call.report(filled.as_json(), "\n".join([*lines, *(dim(f"Refused {each}") for each in filled.refused)]))


def update(call: Call) -> None:
    build(call, from_history=True)


def forget(call: Call) -> None:
    call.add("domain", nargs="?", default="", metavar="DOMAIN")
    call.add("--all", action="store_true", help="every domain")
    with _shelf(call, takes_set=True) as shelf:
        domain = call.args.domain.strip()
        if bool(domain) == call.args.all:
            raise UsageError("Name one domain to forget, or give --all.")
        done = sets.forget(shelf, call.args.set, domain)
    _report_change(call, done, f"Forgot {', '.join(done.changed)}. `loom undo {done.change}` brings it back.")


def reset(call: Call) -> None:
    call.add("--template", metavar="NAME", default="", help="also replace the fields with this template's")
    with _shelf(call, takes_set=True) as shelf:
        done = sets.reset(shelf, call.args.set, call.args.template)
    _report_change(call, done, f"Reset. The backup is {done.change}, and `loom memory schemas restore` brings it back.")


def restore(call: Call) -> None:
    call.add("backup", nargs="?", default="", metavar="BACKUP", help="its id; by default, the last reset")
    call.add("--list", action="store_true", help="only list the backups")
    with _shelf(call, takes_set=True) as shelf:
        if call.args.list:
            found = sets.backups(shelf, call.args.set)
            lines = [f"{each['id']}  {each['created'][:16].replace('T', ' ')}  {each['summary']}" for each in found]
            call.report({"backups": found}, "\n".join(lines) or "There are no backups. A reset makes one.")
        else:
            done = sets.restore(shelf, call.args.set, call.args.backup)
            _report_change(call, done, f"Restored. What the set held just now is the backup {done.change}.")


def new(call: Call) -> None:
    call.add("name", metavar="NAME")
    call.add("--template", metavar="NAME", default="", help="general, unless you name another")
    with _shelf(call) as shelf:
        _make(call, shelf, call.args.name, call.args.template)


def _make(call: Call, shelf: Schemas, name: str, template: str) -> None:
    about = sets.summary_of(shelf, sets.new_set(shelf, name, template))
    call.report(
        about, f"Made {note_link(call.vault, about['path'])}, with {plural(about['fields'], 'field')}. It is active."
    )


def switch(call: Call) -> None:
    call.add("name", nargs="?", default="", metavar="NAME")
    call.add("--off", action="store_true", help="leave no set active")
    with _shelf(call) as shelf:
        if bool(call.args.name) == call.args.off:
            raise UsageError("Name the set to switch to, or give --off.")
        name = None if call.args.off else shelf.find(call.args.name).name
        call.report({"set": name, **sets.switch(shelf, name).as_json()}, f"{name or 'No set'} is active.")


def list_templates(call: Call) -> None:
    with _shelf(call) as shelf:
        found = templates.all_templates(shelf)
    lines = [f"{each.name:<16} {'custom' if each.path else 'built in':<9} {dim(each.description)}" for each in found]
    call.report({"templates": [each.as_json() for each in found]}, "\n".join(lines))


def show_template(call: Call) -> None:
    call.add("name", metavar="TEMPLATE")
    with _shelf(call) as shelf:
        found = templates.find_template(shelf, call.args.name)
    call.report(found.as_json(), _outline(found))


def _outline(template: Template) -> str:
    lines = [f"{bold(template.name)}  {template.description}"]
    for domain, fields in template.domains.items():
        lines += [bold(domain), *(f"  {name:<16} {dim(description)}" for name, description in fields.items())]
    return "\n".join(lines)


def use_template(call: Call) -> None:
    call.add("name", metavar="TEMPLATE")
    call.add("--set", metavar="NAME", default="", help="the new set's name, if not the template's")
    with _shelf(call) as shelf:
        _make(call, shelf, call.args.set or call.args.name, call.args.name)


def delete_template(call: Call) -> None:
    call.add("name", metavar="TEMPLATE")
    with _shelf(call) as shelf:
        done = templates.delete_template(shelf, call.args.name)
    _report_change(call, done, "Moved it to the trash. The sets that were made from it stay.")


def create_template(call: Call) -> None:
    call.parser.epilog = f"A template is {AS_JSON}, or {COMPACT}."
    call.add("words", nargs="*", metavar="FILE|TEXT", help="with none, what is piped in")
    with _shelf(call) as shelf:
        made = templates.create_template(shelf, _definition(call, call.args.words))
    call.report(made.as_json(), f"{_outline(made)}\n\nSaved as {note_link(call.vault, made.path)}.")


def _definition(call: Call, words: list[str]) -> str:
    """Each argument is a line."""
    if len(words) == 1 and os.path.exists(words[0]):
        with Path(words[0]).open("rb") as stream:
            return decode(stream.read(4 * LONGEST_TEXT + 8))[0]
    if len(words) == 1 and words != ["-"] and ":" not in words[0]:
        raise NotFound(f"There is no file {words[0][:200]!r}. Give a file, JSON, or {COMPACT}.")
    return call.text(["\n".join(words)] if words else [])


TEMPLATE_ACTIONS = {
    "list": Action(list_templates, "List the templates."),
    "show": Action(show_template, "Show a template's domains and fields."),
    "use": Action(use_template, "Make a set from a template, and make it active."),
    "create": Action(create_template, "Add a template, from JSON or compact text."),
    "delete": Action(delete_template, "Move one of your templates to the trash."),
}
ACTIONS = {
    "list": Action(list_sets, "List the sets. A star marks the active one."),
    "inspect": Action(inspect, "Show a set's fields, and who filled each."),
    "recall": Action(recall, "Show a set's values, within LOOM_SCHEMA_BUDGET."),
    "build": Action(build, "Fill a set from what you have said since its last fill."),
    "update": Action(update, "Fill a set from your chat history."),
    "forget": Action(forget, "Empty one domain, or all."),
    "reset": Action(reset, "Empty a set, and keep a backup."),
    "restore": Action(restore, "Bring back a backup."),
    "new": Action(new, "Make a set, and make it active."),
    "switch": Action(switch, "Choose the active set."),
    "templates": Action(lambda call: dispatch(call, TEMPLATE_ACTIONS, "list"), "What new sets are made from."),
}


def schemas(call: Call) -> int | None:
    return dispatch(call, ACTIONS, "list")
