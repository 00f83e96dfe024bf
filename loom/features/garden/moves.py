"""Move or rename a file, so that every link leads where it led before."""

import os
import posixpath
from functools import cache
from typing import NamedTuple

from loom.changes import scope
from loom.changes.evidence import supports_in
from loom.changes.record import Change
from loom.core.errors import Refused, UsageError
from loom.features.garden.references import Target, references_in, retargeted
from loom.features.garden.survey import Survey, by_name
from loom.index.index import no_such_note
from loom.vault import markdown
from loom.vault.authorship import with_lasting_marks
from loom.vault.edit import Edit
from loom.vault.links import resolve
from loom.vault.names import fold, is_note, name_key
from loom.vault.note import Note
from loom.vault.properties import Splice
from loom.vault.vault import Vault
from loom.work.page import looms_lines

# Records and proposals must keep their diffs, and an open item may move on at any moment.
RELINKED_BOOKKEEPING = ("schedules", "skills", "tasks", "chats", "builder_inbox/done")
RELATIVE, ABSOLUTE, SHORTEST = "relative", "absolute", "shortest"


class Move(NamedTuple):
    old: str
    new: str
    change: Change

    @property
    def relinked(self) -> list[str]:
        return [self.new if edit.path == self.old else edit.path for edit in self.change.edits if not edit.origin]


def the_one_meant(survey: Survey, given: str) -> str:
    """Find the file to move. Unlike a link, this does not guess between several with one name."""
    if (
        given.strip()
        and survey.caller.sees_private
        and (survey.vault.root / given).is_dir()
        and not survey.resolve(given, "")
    ):
        raise UsageError(f"{given} is a folder, and Loom moves one file at a time. Move it in Obsidian.")
    path = survey.index.find(given)
    others = [other for other in survey.named(name_key(path)) if other != path and survey.shows(other)]
    if not survey.shows(path):
        raise no_such_note(given.strip())
    if others and "/" in path and "/" not in given:
        raise UsageError(f"Several files have that name: {', '.join([path, *others][:5])}. Give the path.")
    return path


def destination(vault: Vault, old: str, given: str, *, in_place: bool = False) -> str:
    """Read a path or a folder as `mv` does. If the file is renamed `in_place`, a bare name keeps its folder."""
    given = given.strip().removeprefix(f"{vault.root}/")
    if not given:
        raise UsageError("The new name is empty. Give a name, a folder, or a path in the vault.")
    folder, name = posixpath.split(old)
    extension = posixpath.splitext(name)[1]
    if given.endswith("/") or (vault.root / given).is_dir():
        given = posixpath.join(given, name)
    elif in_place and "/" not in given:
        given = posixpath.join(folder, given)
    given = given.removeprefix("./")
    given += "" if given.lower().endswith(extension.lower()) else extension
    scope.require_inside(given)
    folder, new_name = posixpath.split(given)
    return posixpath.join(vault.layout.existing_case(folder) if folder else "", new_name)


def plan_move(survey: Survey, old: str, new: str, actor: str) -> Move:
    if new == old:
        raise UsageError(f"{old} is there already. Give another name or folder.")
    _require_free(survey, old, new)
    if survey.unreadable:
        path, why = next(iter(survey.unreadable.items()))
        named = f"{path}, which may link to it: {why}" if survey.shows(path) else "a note that may link to it"
        raise Refused(f"Nothing was moved, because Loom cannot read {named}.")
    relinker = Relinker(survey, old, new)
    notes = [*survey.texts.values(), *dict(survey.read_all(survey.bookkeeping(*RELINKED_BOOKKEEPING))).values()]
    edits = [Edit(note.path, note.data, after.data) for note in notes if (after := relinker.relinked(note)) is not note]
    change = Change(actor, f"Move {old} to {new}", [*edits, Edit.rename(old, new)])
    return Move(old, new, change)


def _require_free(survey: Survey, old: str, new: str) -> None:
    vault = survey.vault
    kept = {*old.split("/"), *(part for path in survey.paths for part in path.split("/")[:-1])}
    for part in new.split("/"):
        if part not in kept:  # a name that the vault has already is the owner's affair
            scope.require_portable(part)
    if vault.layout.is_bookkeeping(new):
        raise Refused(f"{new} is among Loom's own files. Choose another folder.")
    twins = [path for path in survey.named(name_key(new)) if fold(path) == fold(new) and path != old]
    if twins or (os.path.lexists(vault.root / new) and fold(new) != fold(old)):
        raise Refused(f"The name {new} is not free. Choose another.")


class Relinker:
    """Turns the links to `old` towards `new`, which is a free path or a note that is there already."""

    def __init__(self, survey: Survey, old: str, new: str) -> None:
        self._survey, self._old, self._new = survey, old, new
        self._names = {name_key(old), name_key(new)}
        self._named = by_name(list(dict.fromkeys(map(self._moved, survey.paths))))
        self._format = survey.vault.obsidian().app.get("newLinkFormat", SHORTEST)
        self._from_records = {survey.vault.layout["home_note"], survey.vault.layout["logbook"]}
        self._cached_target_for = cache(self._target_for)

    def relinked(self, note: Note) -> Note:
        """Rewrite a note's links. Returns the note itself if none has to change."""
        note = self._requoted(note)
        left = looms_lines(note) if note.path in self._from_records else []
        references = references_in(note)
        wanted = {
            each: target
            for each in references
            if (target := self._cached_target_for(each.target, each.form, note.path))
            and not any(start <= each.at < end for start, end in left)
        }
        if not wanted:
            return note
        try:
            after = retargeted(note, lambda each: Target(wanted[each]) if each in wanted else None)
        except Refused as refusal:
            raise refusal if self._survey.shows(note.path) else self._cannot_rewrite(note) from None
        expected = [wanted.get(each, each.target) for each in references]
        if [each.target for each in references_in(after)] != expected or (
            after.front.problem and not note.front.problem
        ):
            raise self._cannot_rewrite(note)
        return with_lasting_marks(after) if is_note(note.path) else after

    def _requoted(self, note: Note) -> Note:
        """Rewrite the links in the quotes under Loom's text, or the move would make that text stale."""
        if "\\[" not in note.text or not is_note(note.path):
            return note
        splices = []
        for support in supports_in(note, anywhere=self._survey.vault.layout.is_bookkeeping(note.path)):
            written, source = markdown.literal(support.quote), self._survey.resolve(support.target, note.path)
            if source and is_note(source) and (at := note.text.rfind(written, 0, support.mark[0])) >= 0:
                quote = Note.from_text(source, support.quote)
                if (now := self.relinked(quote)) is not quote:
                    splices.append(Splice(at, at + len(written), markdown.literal(now.text)))
        return note.with_splices(splices)

    def _cannot_rewrite(self, note: Note) -> Refused:
        named = note.path if self._survey.shows(note.path) else "one note"
        return Refused(f"Nothing was moved: a link in {named} cannot be written for that name. Choose a plainer one.")

    def _moved(self, path: str) -> str:
        return self._new if path == self._old else path

    def _target_for(self, target: str, form: str, source: str) -> str | None:
        if source != self._old and name_key(target) not in self._names:
            return None
        if not (path := self._survey.resolve(target, source)):
            return None
        style = ABSOLUTE if form == "card" else self._style_of(target, source, path)
        source, path = self._moved(source), self._moved(path)
        is_exact = _is(path, _beside(source, target)) if style == RELATIVE else _is(path, target.lstrip("/"))
        if self._leads_to(target, source) == path and (is_exact or style == SHORTEST):
            return None
        return spelt(path, source, self._named, style, like=target)

    def _style_of(self, target: str, source: str, path: str) -> str:
        is_beside = _is(path, _beside(source, target))
        if target.startswith(("./", "../")) or (is_beside and self._format == RELATIVE):
            return RELATIVE
        if _is(path, target.lstrip("/")) and ("/" in target or self._format == ABSOLUTE):
            return ABSOLUTE
        return RELATIVE if is_beside and "/" in target else SHORTEST

    def _leads_to(self, target: str, source: str) -> str | None:
        return resolve(target, source, lambda key: self._named.get(key, []))


def spelt(path: str, source: str, named: dict[str, list[str]], style: str, like: str) -> str:
    """Spell a link to the path, with `.md`, `./` and a leading `/` where the one that it is `like` has them."""
    relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
    dotted = relative if relative.startswith("../") else f"./{relative}"
    choices = {
        RELATIVE: [dotted] if like.startswith("./") else [relative, dotted],
        ABSOLUTE: [f"/{path}"] if like.startswith("/") else [],
        SHORTEST: [posixpath.basename(path)] if len(named[name_key(path)]) == 1 else [],
    }.get(style, [])
    for choice in [*choices, path]:
        for target in [choice[:-3], choice] if is_note(path) and not is_note(like) else [choice]:
            if resolve(target, source, lambda key: named.get(key, [])) == path:
                return target
    return path


def _beside(source: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), target))


def _is(path: str, spelling: str) -> bool:
    return fold(path) in (fold(spelling), f"{fold(spelling)}.md")
