"""Find the note or the task that some words mean. If several fit, ask which."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date

from loom.changes import scope
from loom.core.errors import NotFound, Refused, Unclear, UsageError
from loom.index.terms import FUNCTION_WORDS, analyzer, words_in
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.links import find_links, without_links
from loom.vault.names import fold, is_note, name_key, one_line, stem
from loom.vault.note import Note
from loom.when import forms
from loom.work.conventions import Templates
from loom.work.todos import Todo, checkboxes, open_todos

LONGEST_NAME, SHORTEST_PREFIX = 300, 4
ARTICLE = re.compile(r"\A(?:my|the|our) +", re.IGNORECASE)
KIND_OF_NOTE = re.compile(r" +(?:notes?|page|file|list|project)\Z", re.IGNORECASE)
DAILY = r"(?:daily(?: notes?)?|journal|diary|note|log)"
A_DAY = re.compile(rf"(?:{DAILY} (?:for|of) )?(?P<day>.+?)(?:(?:['’]?s)? {DAILY})?", re.IGNORECASE)
FILLER = {"task", "tasks", "todo", "item", "one", "thing", "project", "list", "note"}.union(
    FUNCTION_WORDS["english"], FUNCTION_WORDS["german"]
)


def day_meant(request: Request, name: str) -> date | None:
    """Read "today", "yesterday's note" or no name at all as a daily note's day."""
    name = ARTICLE.sub("", name.strip())
    if not name or re.fullmatch(r"daily(?: notes?)?", name, re.IGNORECASE):
        return request.said_at.date()
    found = A_DAY.fullmatch(name[:LONGEST_NAME])
    if found and re.fullmatch(r"today|yesterday|tomorrow|\d{4}-\d\d-\d\d", found["day"], re.IGNORECASE):
        return forms.day(found["day"], request.said_at, lean="past")
    return None


def find_note(notes: Gate, name: str, parameter: str, *, exactly: bool = False) -> Note:
    """Find a note by its path, its name, an alias or, unless `exactly`, some words of its name."""
    if len(name) > LONGEST_NAME:
        raise UsageError(f"A note's name can have {LONGEST_NAME} characters at most.")
    notes.require_open()
    templates = Templates(notes.vault)
    for paths in _candidates(notes, name.strip(), exactly):
        fitting = [path for path in paths if is_note(path) and notes.index.is_searched(path)]
        fitting = [path for path in notes.shown_among(fitting) if path not in templates or "/" in name]
        if fitting[1:]:
            choices = {path: path.removesuffix(".md") for path in sorted(fitting)}
            notes.caller.read.update(fitting)
            raise Unclear.among("Which note do you mean?", parameter, choices, sorted(fitting))
        if fitting and (note := notes.read_if_shown(fitting[0])):
            return note
    raise NotFound(f"There is no note “{one_line(name, 60)}”.")


def _candidates(notes: Gate, name: str, exactly: bool) -> Iterator[Sequence[str]]:
    """Yield the notes that a name may mean, from the closest reading to the loosest."""
    index = notes.index
    name = next((link.target for link in find_links(name)), name).removeprefix(f"{notes.vault.root}/")
    if "/" in name or is_note(name):
        yield [path] if (path := index.resolve(name)) else []
    if exactly:
        yield [] if "/" in name else index.named(name_key(name))
        return
    bare = ARTICLE.sub("", name)
    for spelling in dict.fromkeys([name, bare, KIND_OF_NOTE.sub("", bare)]):
        if "/" not in spelling:
            yield index.named(name_key(spelling))
            yield index.titled(spelling)
    has_words, paths = word_test(notes, bare), index.notes()
    first = min(words_in(bare), key=lambda word: (word in FILLER, not word.isascii()), default="")[:3]
    near = [path for path in paths if first in fold(path) or not path.isascii()]  # stemming every name takes too long
    inbox = f"{notes.vault.layout['inbox']}/"
    near = [path for path in near if not path.startswith(inbox)]  # a capture is named after its first words
    yield [path for path in near if has_words(stem(path))]
    yield [path for path in near if has_words(path) and word_test(notes, stem(path))(bare)]


def word_test(notes: Gate, wanted: str) -> Callable[[str], bool]:
    """Make a test for whether a text has each telling word, in any form, or a word that starts with it."""
    words = words_in(wanted)
    words = [word for word in words if word not in FILLER] or words
    analyzers = [analyzer(language) for language in notes.index.languages() or ["english"]]
    forms_of = [(word, [set(each.terms(word).split()) for each in analyzers]) for word in words]

    def has_words(text: str) -> bool:
        terms, plain = [set(each.terms(text).split()) for each in analyzers], words_in(text)
        return bool(words) and all(
            any(own <= had for own, had in zip(stems, terms, strict=True))
            or (len(word) >= SHORTEST_PREFIX and word.isalpha() and any(each.startswith(word) for each in plain))
            for word, stems in forms_of
        )

    return has_words


def new_note(request: Request, notes: Gate, name: str) -> Note:
    """Start a note at a path, or in the vault's folder for new notes."""
    app, path = notes.vault.obsidian().app, f"{name.strip().strip('[]').removesuffix('.md')}.md"
    if "/" not in path and app.get("newFileLocation") == "folder":
        path = posixpath.join(str(app.get("newFileFolderPath") or "").strip("/"), path)
    scope.require_inside(path)
    scope.require_portable(path)
    path = notes.vault.layout.existing_case(path)
    if (notes.vault.root / path).exists() or not notes.shows_place(path):
        raise Refused(f"Loom cannot make {path}. Choose another name.")
    return Note.from_text(path, "")


def matching(notes: Gate, todos: Sequence[Todo], words: str) -> list[Todo]:
    """Keep the tasks that have the words, in themselves, their heading or their note's path."""
    has_words = word_test(notes, words)
    return [todo for todo in todos if has_words(f"{todo.text} {todo.heading} {todo.path.removesuffix('.md')}")]


def find_todo(notes: Gate, wanted: str) -> Todo:
    """Find an open task by its id or its words."""
    if not wanted.strip() or len(wanted) > LONGEST_NAME:
        raise UsageError(f"Name the task by its id or some of its words, in {LONGEST_NAME} characters at most.")
    found = _closest(notes, open_todos(notes), wanted)
    notes.caller.read.update(each.path for each in found)
    if found[1:]:
        today = notes.vault.now().date()
        places = {each.id: ", ".join(filter(None, [stem(each.path), each.timing(today)])) for each in found}
        choices = {each.id: f"{one_line(without_links(each.label))} ({places[each.id]})" for each in found}
        raise Unclear.among("Which task do you mean?", "task", choices, [each.path for each in found])
    if found:
        return found[0]
    if _closest(notes, checkboxes(notes, are_open=False), wanted):
        raise NotFound(f"No open task fits “{one_line(wanted, 60)}”. One that does is closed already.")
    raise NotFound(f"No open task fits “{one_line(wanted, 60)}”.")


def _closest(notes: Gate, todos: Sequence[Todo], wanted: str) -> list[Todo]:
    if by_id := [todo for todo in todos if todo.id == wanted.strip().lower()]:
        return by_id
    has_words, around = word_test(notes, wanted), matching(notes, todos, wanted)
    inside = [todo for todo in around if has_words(todo.text)]
    whole = [todo for todo in inside if words_in(without_links(todo.label)) == words_in(wanted)]
    # A project's name alone does not pick its one task.
    in_part = [todo for todo in around if set(words_in(wanted)).difference(FILLER) & set(words_in(todo.text))]
    return whole or inside or in_part
