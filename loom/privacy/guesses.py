"""Keep a search from confirming a guess at the words that are withheld in a note."""

from loom.index.blocks import blocks_in
from loom.index.entries import day_of, fields_of, properties_of
from loom.index.filters import has_phrase, value_test
from loom.index.query import Filter, parse_query
from loom.index.scores import Match
from loom.index.terms import analyzer, language_of_text, words_in
from loom.index.update import day_comes_first
from loom.vault.note import Note
from loom.vault.vault import Vault


def stands_without(match: Match, query: str, note: Note, rest: Note, vault: Vault) -> bool:
    """Whether a note is a hit for the `rest` of it, which is what may be shown."""
    if any(_tests_a_guess(wanted, note, rest, vault) for wanted in parse_query(query, lambda key: True).filters):
        return False
    if "time" in match.reasons or not (match.terms or "meaning" in match.reasons):
        return True
    return not match.terms.isdisjoint(analyzer(language_of_text(note.text)).terms(f"{note.title} {rest.text}").split())


def _tests_a_guess(wanted: Filter, note: Note, rest: Note, vault: Vault) -> bool:
    if wanted.kind in ("path", "file"):
        return False
    if wanted.kind == "date":
        day_first = day_comes_first(vault)
        days, shown = (
            {block.day for block in blocks_in(each, day_of(each, day_first), day_first)} for each in (note, rest)
        )
        return days != shown
    # A note goes whatever was asked, or its staying would tell.
    if wanted.negated and wanted.kind != "tag" and (wanted.value or _keys(note) != _keys(rest)):
        return True
    if wanted.kind == "property":
        passes, language = value_test(wanted.value, vault.now().date()), language_of_text(note.text)
        whole, in_part = (
            any(key == wanted.key and passes(value, language) for key, value in _values(each)) for each in (note, rest)
        )
        return whole and not in_part
    words = " ".join(words_in(wanted.value))
    return has_phrase(note.text, words) and not has_phrase(f"{note.title} {rest.text}", words)


def _values(note: Note) -> list[tuple[str, str]]:
    return [*properties_of(note), *((key, value) for key, value, _ in fields_of(note))]


def _keys(note: Note) -> set[str]:
    return {key for key, _ in _values(note)}
