"""Find the links that lead nowhere, and the files that they probably meant."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from loom.features.garden.references import LINK_FORMS, Reference
from loom.features.garden.survey import Survey, by_name
from loom.index.terms import without_accents
from loom.vault import markdown
from loom.vault.layout import UNDER_OPS
from loom.vault.links import resolve, wikilink
from loom.vault.names import SYNC_CONFLICT, fold, is_canvas, is_note, name_key
from loom.vault.note import Note
from loom.vault.properties import TEMPLATE_CODE

MOST_LIKELY, SHORTEST_TYPO = 3, 7
MOVED, ALIAS, SPELLING, SIMILAR = "moved", "alias", "spelling", "similar"


class BrokenLink(NamedTuple):
    path: str
    line: int
    target: str
    likely: list[str]
    because: str | None


def broken_links(survey: Survey) -> Iterator[BrokenLink]:
    """List the broken links, once for each note and target."""
    guesser = _Guesser(survey)
    canvases = [note for path, note in survey.texts.items() if is_canvas(path) and survey.index.is_searched(path)]
    for note in (note for note in [*survey.notes, *canvases] if survey.shows(note.path)):
        for reference in _unresolved(survey, note):
            if not guesser.is_bookkeeping(reference.target, note.path):
                because, likely = guesser.likely(reference.target, note.path)
                if all(map(survey.shows, likely)):  # or the link itself is as good as a private note's name
                    yield BrokenLink(
                        note.path, note.line_at(reference.at), reference.target, likely[:MOST_LIKELY], because
                    )


def _unresolved(survey: Survey, note: Note) -> list[Reference]:
    links = (each for each in survey.references[note.path] if each.form in LINK_FORMS)
    found = [
        each for each in links if not survey.resolve(each.target, note.path) and not TEMPLATE_CODE.search(each.target)
    ]
    if not found:
        return []
    unseen = [*markdown.spans(note.text, "comment"), *survey.withheld_spans(note)]
    shown = markdown.blanked(note.text, unseen)
    first = {fold(each.target): each for each in reversed(found) if shown[each.at] != " "}
    # A quoted value starts before its link, and a canvas is not read as it is stored, so each target is judged too.
    return [
        each
        for each in sorted(first.values(), key=lambda each: each.at)
        if survey.caller.sees_private or not survey.public.withheld_spans(wikilink(each.target), note.path)
    ]


class _Guesser:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._paths = [path for path in survey.paths if "." in path and not SYNC_CONFLICT.search(path)]

    def is_bookkeeping(self, target: str, source: str) -> bool:
        # An item moves between its queue's folders, so any file of that name will do for a path among them.
        if self._survey.vault.layout.is_bookkeeping(target) and name_key(target) in self._bookkeeping:
            return True
        return bool(resolve(target, source, lambda key: self._bookkeeping.get(key, [])))

    @cached_property
    def _bookkeeping(self) -> dict[str, list[str]]:
        return by_name(self._survey.bookkeeping("builder_inbox", "vault_note", "event_log", *UNDER_OPS))

    def likely(self, target: str, source: str) -> tuple[str | None, list[str]]:
        name = name_key(target)
        guesses: dict[str, Callable[[], list[str]]] = {
            MOVED: lambda: [path for path in self._survey.named(name) if "." in path],
            ALIAS: lambda: self._aliases.get(fold(target), []),
            SPELLING: lambda: self._spellings.get(_letters(name), []),
            SIMILAR: lambda: self._similar(_letters(name)),
        }
        for because, guess in guesses.items():
            if paths := sorted(set(guess()) - {source}):
                return because, paths
        return None, []

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        named = defaultdict(list)
        for note in self._survey.notes:
            for alias in filter(None, [*note.aliases, note.get("title")]):
                named[fold(alias)].append(note.path)
        return named

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        named = defaultdict(list)
        for path in self._paths:
            if path not in self._survey.templates and (letters := _letters(name_key(path))):
                named[letters].append(path)
        return named

    @cached_property
    def _one_letter_short(self) -> dict[str, list[str]]:
        shortened = defaultdict(list)
        for letters in self._spellings:
            for form in _without_a_letter(letters):
                shortened[form].append(letters)
        return shortened

    def _similar(self, letters: str) -> list[str]:
        """Find the names that differ by a plural or by one letter. Another number means another note."""
        near = [f"{letters}s", letters.removesuffix("s")] if len(letters) > 3 else []
        forms = (form for form in [letters, *_without_a_letter(letters)] if len(letters) >= SHORTEST_TYPO)
        for form in forms:
            near += [form, *self._one_letter_short.get(form, [])]
        slips = (other for other in near if other[:1] == letters[:1] and _numbers(other) == _numbers(letters))
        return [path for other in slips for path in self._spellings.get(other, []) if is_note(path) or "." in letters]


def _letters(name: str) -> str:
    """Strip a name of spacing, accents and the punctuation that people vary."""
    return re.sub(r"(?<!\d)[\s_-]+|[\s_-]+(?!\d)|['’,:;!?\"“”()]", "", without_accents(name.replace("%20", " ")))


def _without_a_letter(letters: str) -> set[str]:
    return {letters[:at] + letters[at + 1 :] for at in range(len(letters))} if len(letters) >= SHORTEST_TYPO else set()


def _numbers(letters: str) -> list[str]:
    return re.findall(r"\d+", letters)
