"""Add to a note, list, add, tick and move tasks, and set a property."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Annotated

from loom.changes import scope
from loom.core.errors import Conflict, NotFound, Refused, UsageError
from loom.core.parameters import Arg, Day, Words
from loom.core.result import Result, code, dim, note_link
from loom.features.hands import targets, task_lines, values
from loom.features.hands.writing import Intended, edit_of, write
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault import additions
from loom.vault.authorship import with_read_notes
from loom.vault.checkboxes import Checkbox, checkboxes_in
from loom.vault.daily_notes import DailyNotes
from loom.vault.edit import Edit
from loom.vault.given_text import as_line, as_text
from loom.vault.links import wikilink, without_links
from loom.vault.names import one_line, stem
from loom.vault.note import Note, note_at
from loom.vault.properties import Splice
from loom.when import forms
from loom.work.todos import ID_LENGTH, Todo, as_todo, open_todos

To = Annotated[str, Arg("A note's name or path. With none, today's daily note.", shown_as="NOTE")]
Under = Annotated[str, Arg("A heading in it, which is made if it is not there.", shown_as="HEADING")]
Which = Annotated[str, Words("Its id, or some of its words.", shown_as="TASK")]
MOST_LISTED = 50
PUBLISHES = re.compile(r"publi|share|draft|permalink|private|\Aloom\Z", re.IGNORECASE)


def add(
    request: Request,
    text: Annotated[str, Words("The words. On a list, each line becomes an item.")],
    *,
    to: To = "",
    under: Under = "",
    new: Annotated[bool, Arg("Make the note if there is none of that name.")] = False,
) -> Result:
    """Add words to a note, or to today's daily note.

    They take the style of the list that they join. What a model adds is marked as Loom's, and is never evidence.
    """
    return _add(request, text, to, under, new, None)


def add_task(
    request: Request,
    text: Annotated[str, Words("What is to be done.")],
    *,
    due: Annotated[str, Day("A day, such as 2027-06-12, tomorrow or friday.")] = "",
    to: To = "",
    under: Under = "",
) -> Result:
    """Add a checkbox to a note, or to today's daily note."""
    day = _day(request, due) if due else None

    def as_tasks(notes: Gate, words: str) -> str:
        style, today = task_lines.style_of(notes), request.said_at.date()
        lines = (re.sub(r"\A[-*+] +(?:\[ \] +)?", "", line.strip()) for line in words.splitlines())
        return "\n".join(task_lines.new_task(line, day, style, today) for line in lines if line)

    return _add(request, text, to, under, False, as_tasks)


def list_tasks(
    request: Request,
    words: Annotated[str, Words("Words of the tasks, or of their heading, note or folder.")] = "",
    *,
    due_by: Annotated[str, Day("Only those that are due on this day or before.")] = "",
    limit: Annotated[int | None, Arg("How many.", least=1, most_for_tools=MOST_LISTED)] = None,
) -> Result:
    """List your open checkboxes and cards, earliest due first."""
    last, today = _day(request, due_by) if due_by else None, request.vault.now().date()
    with request.notes() as notes:
        every = [each for each in open_todos(notes) if not last or (each.due and each.due <= last)]
        every = targets.matching(notes, every, words) if words.strip() else every
    todos = every[: limit or request.most_listed]
    request.caller.read.update(each.path for each in todos)

    def lines() -> list[str]:
        more = [f"… and {len(every) - len(todos)} more."] if every[len(todos) :] else []
        asked = f"{f' fits “{one_line(words, 60)}”' if words else ''}{' and' if words and last else ''}"
        nothing = f"No open task{asked}{f' is due by {last:%a} {last}' if last else ''}."
        return [*(_listed(each, today) for each in todos), *more] or [nothing]

    return Result({"tasks": [each.as_json() for each in todos], "total": len(every)}, lines)


def tick(request: Request, task: Which) -> Result:
    """Tick a task.

    A recurring one gets its next. If a model asks, it waits for the owner's yes.
    """

    def intend(notes: Gate) -> Intended:
        todo = targets.find_todo(notes, task)
        summary, data = f"Tick: {without_links(todo.label)}", {"tasks": [todo._replace(status="x").as_json()]}
        if todo.path_when_done:
            path = todo.path_when_done()
            said = f"Moved the card {note_link(path, todo.label)} to done."
            return Intended(Edit.rename(todo.path, path), summary, said, (), data, rewrites=True)
        note, box, line = _checkbox_of(notes, todo)
        is_habit = any("completed" in each.dates for each in checkboxes_in(note))
        today = request.said_at.date()
        lines = task_lines.ticked(line, box, task_lines.style_of(notes), today, others_are_dated=is_habit)
        said = f"Ticked in {note_link(note.path)}:"
        if box.recurrence:
            following = "with the next one" if lines[1:] else "with no next one, since Loom cannot read its rule"
            said = f"Ticked in {note_link(note.path)}, {following}:"
        edited = note.spliced(Splice(box.start, box.start + len(line), "\n".join(lines)))
        return Intended(edit_of(note, edited), summary, said, lines, data, rewrites=True)

    return write(request, intend)


def move_task(request: Request, task: Which, *, due: Annotated[str, Day("The new day.")]) -> Result:
    """Give a task another day.

    If a model asks, it waits for the owner's yes.
    """
    day = _day(request, due)

    def intend(notes: Gate) -> Intended:
        todo = targets.find_todo(notes, task)
        name = "scheduled" if todo.scheduled and not todo.due else "due"
        moved = todo._replace(scheduled=day) if name == "scheduled" else todo._replace(due=day)
        if todo.path_when_done:
            note = note_at(request.vault.root, todo.path) or Note(todo.path, b"")
            edited, line = note.with_property("due", day), todo.label
        else:
            note, box, old = _checkbox_of(notes, todo)
            line = task_lines.with_date(old, name, day, task_lines.style_of(notes))
            edited = note.spliced(Splice(box.start, box.start + len(old), line))
            moved = _as_todos(notes, edited, range(todo.line, todo.line + 1))[0]
        said = f"Moved to {day:%A %-d %B} in {note_link(note.path)}:"
        summary = f"Move to {day}: {without_links(todo.label)}"
        return Intended(edit_of(note, edited), summary, said, [line], {"tasks": [moved.as_json()]}, rewrites=True)

    return write(request, intend)


def move_task_in_words(request: Request, task: Which, day: Annotated[str, Day("One word, such as friday.")]) -> Result:
    """Give a task another day."""
    return move_task(request, re.sub(r" to\Z", "", task), due=day)


def set_property(
    request: Request,
    note: Annotated[str, Arg("A note's name or path.")],
    key: Annotated[str, Arg("The property's name.")],
    value: Annotated[str, Words("For a list, its items with commas between them.")],
    *,
    add: Annotated[bool, Arg("Add to a list, such as tags, and keep what it has.")] = False,
) -> Result:
    """Set a property of a note.

    What a model sets is marked as Loom's. If it replaces a value, it waits for the owner's yes.
    """
    vault, by_model, key = request.vault, request.caller.is_model, key.strip()
    if not (text := as_text(vault, value, by_model)):
        raise UsageError("The value is empty. To remove a property, edit the note.")
    sources = sorted(request.caller.read) if by_model else []

    def intend(notes: Gate) -> Intended:
        found, is_new, _ = _note_meant(request, notes, note, "note", new=False)
        before = values.current(found, key)
        edited = values.with_value(vault, found, key, text, request.said_at, add=add, by_model=by_model)
        after = values.current(edited, key)
        if after == before:
            return Intended(edit_of(found, found), "", "")
        was = f" (it was {one_line(notes.masked(before, found.path), 80)})" if before and not add else ""
        said, line = f"Set in {note_link(found.path)}{was}:", f"{key}: {after}"
        needs_a_yes = bool(before or PUBLISHES.search(key))
        edited = with_read_notes(edited, (wikilink(path) for path in sources if path != found.path))
        edit = edit_of(found, edited, is_new=is_new)
        return Intended(edit, f"Set {key} of {found.title}", said, [line], rewrites=needs_a_yes)

    return write(request, intend)


def _add(
    request: Request, text: str, to: str, under: str, new: bool, as_tasks: Callable[[Gate, str], str] | None
) -> Result:
    vault, by_model = request.vault, request.caller.is_model
    words, heading = as_text(vault, text, by_model), as_line(vault, under, by_model)
    if not words:
        raise UsageError("There is nothing to add.")

    def intend(notes: Gate) -> Intended:
        note, is_new, is_daily = _note_meant(request, notes, to, "to", new=new)
        if not notes.shows_note(note) and (by_model or heading):  # its headings may not be told of
            raise Refused("Loom cannot add that to the daily note from here. Name another note.")
        worded = as_tasks(notes, words) if as_tasks else words
        added = additions.added(
            note, worded, under=heading, as_task=bool(as_tasks), by_model=by_model, is_daily=is_daily
        )
        above = "" if added.heading == note.title else notes.masked(added.heading, note.path)
        place = note_link(note.path, heading=above) + (f" under “{without_links(above)}”" if above else "")
        said = f"Added to {'the new note ' if is_new else ''}{place}:"
        todos = _as_todos(notes, added.note, range(added.line, added.line + len(added.lines)))
        data = {"line": added.line, "tasks": [each.as_json() for each in todos]}
        summary = f"Add to {note.title}: {without_links(words[:200])}"
        return Intended(edit_of(note, added.note, is_new=is_new), summary, said, added.lines, data)

    return write(request, intend)


def _note_meant(request: Request, notes: Gate, name: str, parameter: str, *, new: bool) -> tuple[Note, bool, bool]:
    """Give the note that a name means, whether it has yet to be made, and whether it is a daily note."""
    if day := targets.day_meant(request, name):
        daily = DailyNotes(request.vault)
        scope.require_inside(path := daily.path_for(day))
        there = note_at(request.vault.root, path)
        return there or daily.fresh(path, day), not there, True
    with suppress(*([NotFound] if new else [])):
        return targets.find_note(notes, name, parameter, exactly=new), False, False
    return targets.new_note(request, notes, name), True, False


def _day(request: Request, text: str) -> date:
    return forms.day(text, request.said_at, lean="future", last=True)


def _checkbox_of(notes: Gate, todo: Todo) -> tuple[Note, Checkbox, str]:
    """Read a task's note anew, and give it with the checkbox and its line."""
    note = notes.read_if_shown(todo.path)
    for box in checkboxes_in(note.with_plain_spaces()) if note else ():
        if note and note.line_at(box.start) == todo.line and _as_todo(notes, note, box).text == todo.text:
            return note, box, re.split(r"\r?\n", note.text[box.start :], maxsplit=1)[0]
    raise Conflict(f"{todo.path} is being edited, so Loom changed nothing. Try again.")


def _as_todos(notes: Gate, note: Note, lines: range) -> list[Todo]:
    return [
        _as_todo(notes, note, box)
        for box in checkboxes_in(note.with_plain_spaces())
        if note.line_at(box.start) in lines
    ]


def _as_todo(notes: Gate, note: Note, box: Checkbox) -> Todo:
    """Describe a checkbox as the list of tasks does, which has no secret or private name in it."""
    return as_todo(note, box, notes.vault.redact(notes.masked(box.text, note.path)).strip())


def _listed(todo: Todo, today: date) -> str:
    facts = [todo.timing(today), f"{todo.priority} priority" if todo.priority else ""]
    place = note_link(todo.path, "card" if todo.path_when_done else stem(todo.path))
    return f"{dim(code(todo.id, ID_LENGTH))} {without_links(todo.label)} ({', '.join([*filter(None, facts), place])})"
