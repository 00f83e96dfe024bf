"""The cleaner, moving a file, and the trash."""

from loom.changes import journal
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.result import bold, dim, first_few, how_to_decide
from loom.core.wording import plural
from loom.features.garden import moving, trash
from loom.features.garden.cleaner import MOST_OPEN, Cleaner, clean
from loom.features.garden.survey import Survey
from loom.index.index import Index
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE

MOST_LISTED = 30


def cleaner(call: Call) -> None:
    call.add("--preview", action="store_true", help="show what it would propose, and file nothing")
    preview, vault = call.parse().preview or call.settings.read_only, call.vault
    with Index(vault) as index:
        survey = Survey(index)
        before = Cleaner(survey)
        found = (
            [(group, None) for group in before.groups()]
            if preview
            else [(group, item.id) for group, item in clean(survey)]
        )
    lines = []
    for group, id in found:
        paths = [edit.path for edit in group.change.edits]
        lines += [f"{bold(id)}  {group.change.summary}" if id else bold(group.change.summary)]
        lines += first_few(paths)
    if waiting := [item.id for item in before.waiting]:
        lines.append(f"Still waiting for you: {', '.join(waiting)}. The cleaner keeps {MOST_OPEN} open at most.")
    if lines:
        lines.append(dim("Nothing was filed." if preview else how_to_decide()))
    proposals = [{"id": id, **group.described()} for group, id in found]
    call.report(
        {"proposals": proposals, "waiting": waiting},
        "\n".join(lines) or "There is nothing to propose.",
    )


def move(call: Call) -> None:
    call.add("old", help="a note or an attachment, by path or name")
    call.add("new", help="a path or a folder in the vault, or a new name if OLD is a name")
    args, vault = call.parse(), call.vault
    vault.require_home()
    journal.recover(vault)
    with Index(vault) as index:
        survey = Survey(index, for_owner=True)
        old = moving.the_one_meant(survey, args.old)
        new = moving.destination(vault, old, args.new, in_place="/" not in args.old)
        planned = moving.plan_move(survey, old, new, "owner")
        was_private = Judge(index).file(old) is PRIVATE
    record = journal.commit(vault, planned.change)
    with Judge(vault) as judge:
        is_private = judge.file(planned.new) is PRIVATE
    if is_private != was_private:
        from loom.work.steps import put_private_files_away

        for problem in put_private_files_away(vault):
            call.warn(problem)
    relinked = f", and rewrote links in {plural(len(planned.relinked), 'file')}" if planned.relinked else ""
    lines = [f"Moved {old} to {note_link(vault, planned.new)}{relinked}. `loom undo {record.id}` takes it back."]
    if was_private and not is_private:
        lines.append("It has left its private folder, so a model may now read it.")
    call.report({"from": old, "path": planned.new, "relinked": planned.relinked, "change": record.id}, "\n".join(lines))


def restore(call: Call) -> None:
    call.add("path", nargs="?", default="", help="its old path or its name; with none, list the trash")
    call.add("--to", default="", metavar="PATH", help="another path or folder for it")
    args, vault = call.parse(), call.vault
    listed = trash.in_trash(vault)
    if not args.path:
        lines = [f"{dim(each.since[:16].replace('T', ' '))}  {each.path}" for each in listed[:MOST_LISTED]]
        lines += [dim(f"and {len(listed) - MOST_LISTED:,} more; --json lists them")] * bool(listed[MOST_LISTED:])
        return call.report({"files": [each.described() for each in listed]}, "\n".join(lines) or "The trash is empty.")
    trashed = trash.find_trashed(listed, args.path)
    wanted = moving.destination(vault, trashed.path, args.to) if args.to else trashed.path
    record = journal.commit(vault, trash.restoring(vault, trashed, "owner", wanted))
    path = record.paths[0]
    beside = f" {wanted} is taken, so it has a new name." if path.lower() != wanted.lower() else ""
    return call.report(
        {"path": path, "file": trashed.file, "change": record.id}, f"Restored {note_link(vault, path)}.{beside}"
    )
