"""Tend the vault. A model sees public notes only, and what it would remove or rewrite becomes a proposal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Annotated, Any

from loom.changes import journal, scope
from loom.core.caller import Caller
from loom.core.errors import ModelUnavailable, RunFailed
from loom.core.parameters import Arg
from loom.core.result import Result, bold, command, dim, first_few, how_to_decide, note_link
from loom.core.wording import plural
from loom.features.garden import cleaner, moves, pages, trash
from loom.features.garden.lint import Fault, as_sections, counts_of, find_faults
from loom.features.garden.normalize import plan_respelling, propose_respelling
from loom.features.garden.survey import Survey
from loom.features.garden.sync import run_due
from loom.features.garden.why import trace
from loom.index.index import no_such_note
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.names import has_text, is_note, one_line
from loom.work.conventions import conventions_of
from loom.work.proposals import Proposals
from loom.work.steps import put_private_files_away

LINT_LINES, TRASH_LINES = 8, 30  # on a screen
FAULTS_FOR_TOOLS, MOST_FAULTS_FOR_TOOLS = 20, 500  # of each kind
LISTED_FOR_TOOLS, QUOTES_FOR_TOOLS = 50, 40


def lint(
    request: Request,
    *,
    agent: Annotated[bool, Arg("Have a model look for contradictions too.", terminal_only=True)] = False,
    limit: Annotated[
        int | None,
        Arg(f"How many of each kind: {LINT_LINES} on a screen, {FAULTS_FOR_TOOLS} in a tool's result.", least=1),
    ] = None,
) -> Result:
    """List broken links, orphans, duplicates and the like.

    It also finds conflict copies, bad properties, stale text, empty notes and unused attachments. A broken link comes
    with its likely targets. `counts` has the full numbers.
    """
    contradictions: list[Fault] = []
    problem = None
    with _survey(request, request.caller) as survey:
        faults = find_faults(survey)
        if agent:
            from loom.features.garden.contradictions import find_contradictions  # it loads pydantic

            try:
                find_contradictions(survey, contradictions)
            except (ModelUnavailable, RunFailed) as error:
                problem = f"The search for contradictions did not finish. {error}"
                request.warn(problem)
    listed = faults = faults + contradictions
    if request.is_tool_call:
        most = min(limit or FAULTS_FOR_TOOLS, MOST_FAULTS_FOR_TOOLS)
        listed = [each for _, kind in groupby(faults, lambda each: each["kind"]) for each in islice(kind, most)]
    return Result(
        {"counts": counts_of(faults), "findings": listed, "problem": problem},
        lambda: "\n\n".join(as_sections(faults, limit or LINT_LINES)) or "Nothing is amiss.",
        failed=bool(problem),
    )


def normalize(
    request: Request,
    *,
    plurals: Annotated[bool, Arg("Take #book and #books for one tag too.", terminal_only=True)] = False,
) -> Result:
    """Propose one spelling for tags and properties.

    Nothing changes until the owner approves.
    """
    with _survey(request, request.caller) as survey:
        plan = plan_respelling(survey, plurals=plurals)
        actor = request.actor if request.caller.is_model else "normalize"
        proposal = None if _only_previews(request) else propose_respelling(survey, plan, actor)
    lines = [*plan.lines(), *(dim(f"{name} stays, since a base or a query names it.") for name in plan.left)]
    if proposal:
        lines.append(f"{bold(proposal.id)}  {proposal.title}")
        lines.append(dim(f"{command('diff', proposal.id)} shows it, and {command('approve', proposal.id)} applies it."))
        if plan.later:
            lines.append(f"{plural(len(plan.later), 'note')} did not fit. Run this again after your yes.")
    elif plan.edits:
        notes = plural(len(plan.edits) + len(plan.later), "note")
        lines.append(f"{notes} would change. Read-only, so nothing was proposed.")
    data = {
        **plan.described(),
        "paths": [edit.path for edit in plan.edits[: _room(request)]],
        "notes": len(plan.edits),
        "proposal": proposal and proposal.id,
        "state": proposal and proposal.state,
    }
    return Result(data, lines or "Tags and properties are in order.")


def glossary(request: Request) -> Result:
    """Write a glossary of the vault's terms.

    It brings the glossary page up to date: the terms that the notes define, each with its quote.
    """
    with _survey(request) as survey:
        page = pages.keep_glossary(survey)
    count = len(page["terms"])
    data = {**page, "count": count, "terms": page["terms"][: _room(request)]}
    return Result(data, f"{_written(page)} It has {plural(count, 'term')}.")


def digest(request: Request) -> Result:
    """Write the overview note.

    It brings that page up to date, and gives its text: folders, most linked notes, tags and latest edits.
    """
    with _survey(request) as survey:
        page = pages.keep_digest(survey)
    return Result(page, _written(page))


def schema(request: Request) -> Result:
    """Show the vault's own conventions.

    They are its link style, folders, properties, tags, date format and templates. Follow them.
    """
    with request.notes() as notes:  # even the owner is shown what the agents are told
        found = conventions_of(Gate(notes.index) if request.caller.sees_private else notes)
    sample = f", judged from {found['sampled']:,}" if found["sampled"] < found["notes"] else ""
    rows = {
        "Notes": f"{found['notes']:,}{sample}",
        "Links": f"{found['links']['syntax']}, {found['links']['paths']} paths",
        "Folders": ", ".join(f"{name} ({count:,})" for name, count in found["folders"].items()),
        "New notes": found["new_notes_in"],
        "Attachments": found["attachments_in"],
        "Daily notes": found["daily_notes_in"],
        "Properties": ", ".join(f"{each['name']} ({each['kind']})" for each in found["properties"]),
        "Tags": found["tags"] and f"{' '.join(f'#{tag}' for tag in found['tags'])}, mostly in the {found['tags_in']}",
        "Dates": found["date_format"],
        "Templates": ", ".join(found["templates"]),
    }
    return Result(found, [f"{bold(f'{name:<12}')} {value}" for name, value in rows.items() if value])


def sync(request: Request) -> Result:
    """Run the passes that are due.

    They mark stale text, and update the glossary and the overview.
    """
    done = run_due(request.vault)
    with Gate(request.vault, request.caller) as notes:
        stale = list(filter(notes.shows, done["stale"]))
    lines = [
        *(f"Updated the stale marks in {note_link(path)}." for path in stale),
        *(f"Wrote {note_link(path)}." for path in done["written"]),
        *(f"Filed proposal {id}." for id in done["proposals"]),
    ]
    return Result({**done, "stale": stale}, lines or "Everything is up to date.")


def clean(
    request: Request,
    *,
    preview: Annotated[bool, Arg("Show what it would propose, and file nothing.", terminal_only=True)] = False,
) -> Result:
    """Propose a few tidy-ups.

    It files those that `clean_preview` shows. Nothing changes until the owner approves.
    """
    preview = preview or _only_previews(request)
    with _survey(request) as survey:
        before = cleaner.Cleaner(survey)
        found: list[tuple[cleaner.Group, str | None]]
        if preview:
            found = [(group, None) for group in before.groups()]
        else:
            found = [(group, item.id) for group, item in cleaner.clean(survey)]
        notes = Gate(survey.index, request.caller)
        waiting = [item.id for item in before.waiting if notes.shows_item(item.note)]
    lines = []
    for group, id in found:
        lines.append(f"{bold(id)}  {group.change.summary}" if id else bold(group.change.summary))
        lines += first_few([edit.path for edit in group.change.edits])
    if waiting:
        lines.append(
            f"Still waiting for you: {', '.join(waiting)}. The cleaner keeps {cleaner.MOST_OPEN} open at most."
        )
    if lines:
        lines.append(dim("Nothing was filed.") if preview else how_to_decide())
    proposals = [{"id": id, **group.described()} for group, id in found]
    return Result({"proposals": proposals, "waiting": waiting}, lines or "There is nothing to propose.")


def clean_preview(request: Request) -> Result:
    """List the tidy-ups that `clean` would propose now. It files nothing."""
    with _survey(request) as survey:
        found = cleaner.Cleaner(survey)
        return Result({"groups": [group.described() for group in found.groups()], "waiting": len(found.waiting)})


def move(
    terminal: Terminal,
    path: Annotated[str, Arg("A note or an attachment, by path or name.", shown_as="OLD")],
    to: Annotated[str, Arg("A path or a folder in the vault, or a new name if OLD is a name.", shown_as="NEW")],
) -> Result:
    """Move or rename a note, and rewrite the links to it."""
    vault = terminal.vault
    vault.require_home()
    journal.recover(vault)
    with _survey(terminal, terminal.caller) as survey:
        old = moves.the_one_meant(survey, path)
        new = moves.destination(vault, old, to, in_place="/" not in path)
        planned = moves.plan_move(survey, old, new, "owner")
        was_private = Judge(survey.index).file(old) is PRIVATE
    record = journal.commit(vault, planned.change)
    with Judge(vault) as judge:
        is_private = judge.file(new) is PRIVATE
    if is_private != was_private:
        for problem in put_private_files_away(vault):
            terminal.warn(problem)
    relinked = f", and rewrote links in {plural(len(planned.relinked), 'file')}" if planned.relinked else ""
    lines = [f"Moved {old} to {note_link(new)}{relinked}. {command('undo', record.id)} takes it back."]
    if was_private and not is_private:
        lines.append("It has left its private folder, so a model may now read it.")
    return Result({"from": old, "path": new, "relinked": planned.relinked, "change": record.id}, lines)


def propose_move(
    request: Request,
    path: Annotated[str, Arg("The note or attachment.")],
    to: Annotated[str, Arg("A new name, a folder that ends in /, or a path.")],
) -> Result:
    """Propose to move or rename a file, and to rewrite every link to it. Nothing changes until the owner approves."""
    vault = request.vault
    with _survey(request) as survey:
        old = moves.the_one_meant(survey, path)
        if has_text(old) and not survey.index.is_searched(old):
            raise no_such_note(path.strip())
        new = moves.destination(vault, old, to, in_place=True)
        for each in (old, new):
            scope.require_in_scope(vault, each if is_note(each) else f"{each}.md", request.folders)
        planned = moves.plan_move(survey, old, new, request.actor)
    proposal = Proposals(vault).file(planned.change, type="move")
    return Result({"proposal": proposal.id, "state": proposal.state, "path": old, "to": new})


def restore(
    terminal: Terminal,
    path: Annotated[str, Arg("Its old path or its name. With none, list the trash.")] = "",
    *,
    to: Annotated[str, Arg("Another path or folder for it.", shown_as="PATH")] = "",
) -> Result:
    """Bring a file back from the trash."""
    vault = terminal.vault
    listed = trash.in_trash(vault)
    if not path:
        lines = [f"{dim(each.since[:16].replace('T', ' '))}  {each.path}" for each in listed[:TRASH_LINES]]
        if left_out := listed[TRASH_LINES:]:
            lines.append(dim(f"and {len(left_out):,} more; --json lists them"))
        return Result({"files": [each.described() for each in listed]}, lines or "The trash is empty.")
    trashed = trash.find_trashed(listed, path)
    wanted = moves.destination(vault, trashed.path, to) if to else trashed.path
    record = journal.commit(vault, trash.restoring(vault, trashed, "owner", wanted))
    restored = record.paths[0]
    beside = f" {wanted} is taken, so it has a new name." if restored.lower() != wanted.lower() else ""
    data = {"path": restored, "file": trashed.file, "change": record.id}
    return Result(data, f"Restored {note_link(restored)}.{beside}")


def propose_restore(
    request: Request, path: Annotated[str, Arg("The file's old path. With none, list the files.")] = ""
) -> Result:
    """List the files that Loom has moved to the trash, or propose to bring one back."""
    with request.notes() as notes:
        listed = trash.public_in_trash(notes)
    if not path:
        return Result({"files": [each.described() for each in listed[:LISTED_FOR_TOOLS]]})
    trashed = trash.find_trashed(listed, path)
    change = trash.restoring(request.vault, trashed, request.actor)
    proposal = Proposals(request.vault).file(change, type="restore", key=f"restore {trashed.file} {trashed.since}")
    return Result({"proposal": proposal.id, "state": proposal.state, "path": trashed.path})


def why(request: Request, path: Annotated[str, Arg("A note's path, name or [[link]].", shown_as="NOTE")]) -> Result:
    """Show what a note rests on, and what rests on it.

    It gives the quotes under Loom's text in the note, and the text elsewhere that quotes the note.
    """
    with request.notes() as notes:
        found = trace(notes, notes.index.find(path) if request.caller.sees_private else notes.find(path))
    lines = []
    if found["original"]:
        lines.append(f"Its text was read from {note_link(found['original'])}")
    if found["url"]:
        lines.append(f"That came from {found['url']}")
    for title, key in (("It rests on", "rests_on"), ("Resting on it", "supports")):
        if request.is_tool_call:
            found[key] = found[key][:QUOTES_FOR_TOOLS]
        lines.append(bold(title))
        if not found[key]:
            lines.append(dim("  nothing"))
        for each in {(each["path"], each["quote"]): each for each in found[key]}.values():  # callouts repeat quotes
            state = bold(" stale: the source no longer says this") if each["stale"] else ""
            lines += [f"  {note_link(each['path'])}{state}", dim(f"    > {one_line(each['quote'], 160)}")]
    return Result(found, lines)


@contextmanager
def _survey(request: Request, caller: Caller | None = None) -> Iterator[Survey]:
    """Survey the vault. With no caller it names only public notes, as Loom's own pages and proposals must."""
    with request.notes() as notes:
        yield Survey(notes.index, caller)


def _only_previews(request: Request) -> bool:
    """Whether to show what would be proposed. A model is refused instead, so that it takes nothing for filed."""
    return request.settings.read_only and not request.caller.is_model


def _room(request: Request) -> int | None:
    return LISTED_FOR_TOOLS if request.is_tool_call else None


def _written(page: Mapping[str, Any]) -> str:
    link = note_link(page["path"])
    return f"Wrote {link}." if page["changed"] else f"{link} is up to date."
