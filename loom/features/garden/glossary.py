"""Collect the terms that the notes define, each with the sentence that defines it."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from loom.features.garden.excerpts import as_read, blocks_of, first_sentence, quotable
from loom.features.garden.lint import is_dated
from loom.features.garden.survey import Survey
from loom.index.terms import FUNCTION_WORDS, without_accents
from loom.vault import markdown
from loom.vault.links import wikilink
from loom.vault.names import fold
from loom.vault.note import Note

MOST_TERMS, MOST_WORDS, OPENING_BLOCKS = 1000, 5, 3
ARTICLE = r"(?:(?:an?|the|der|die|das|eine?|le|la|les|une?|el|los|las|una) |l['’])?"
OPENING = re.compile(ARTICLE)
DEFINES = re.compile(
    r"s?(?: \([^()]{1,80}\))?(?:, or [^,]{1,60},)? "
    r"(?:(?:is|are) (?:an?|the|when|how|what|any|one of|defined as)|refers? to|means"
    r"|stands for|describes?|ist (?:eine?|der|die|das)|sind|bezeichnet|est (?:une?|le|la)|es (?:una?|el|la)) \S+ \S"
)
EXPLAINS = re.compile(r" ?[:—–-] ?\S+ \S+ \S")
BOLD_TERM = re.compile(rf"{ARTICLE}\*\*([^*]{{2,60}}?):?\*\*", re.IGNORECASE)
ABBREVIATION = re.compile(r"\(([A-Z]{2,6})s?\)")
WORDS_IN_A_ROW = re.compile(r"[\w'’]++(?:[ -][\w'’]++)*+ ")
JOINING_WORDS = ("of", "and", "for", "the", "to", "in", "on")
# These head a point in many notes, and are no terms.
LABEL = re.compile(r"note|example|warning|tip|todo|summary|source|update|question|answer|goal|problem|solution|result")


class Term(NamedTuple):
    term: str
    quote: str
    path: str


def terms_in(survey: Survey) -> list[Term]:
    """List the terms. Where several notes define one, the note that is named for it wins, and then the most linked."""
    notes = sorted(survey.owners_notes, key=lambda note: (-len(survey.backlinks.get(note.path, ())), note.path))
    plain = [note for note in notes if survey.has_nothing_withheld(note)]  # the rest depend on other notes too
    remembered = survey.of_each("terms", plain, lambda note: list(_defined_in(survey, note)))
    known = {note.path: terms for note, terms in zip(plain, remembered, strict=True)}
    in_each = (known[note.path] if note.path in known else _defined_in(survey, note) for note in notes)
    found = [(rank, Term(*term)) for terms in in_each for rank, term in terms]
    terms: dict[str, Term] = {}
    for _, term in sorted(found, key=lambda each: each[0]):
        terms.setdefault(_order(term.term).removesuffix("s"), term)
    return sorted(islice(terms.values(), MOST_TERMS), key=lambda term: _order(term.term))


def glossary_content(terms: list[Term]) -> str:
    parts = ["The terms that your notes define, in their own words. `loom glossary` brings this up to date."]
    if not terms:
        parts.append("No note defines a term yet, as “A heat pump is a …” would in a note named Heat pump.")
    for initial, group in groupby(
        terms, lambda term: _order(term.term)[0].upper() if term.term[0].isalpha() else "0–9"
    ):
        lines = (f"- **{markdown.literal(term)}** {quotable(quote)} — {wikilink(path)}" for term, quote, path in group)
        parts.append("\n".join([f"## {initial}", *lines]))
    return "\n\n".join(parts)


def _order(term: str) -> str:
    return without_accents(fold(term))


def _defined_in(survey: Survey, note: Note) -> Iterator[tuple[int, Term]]:
    if note.get("excalidraw-plugin"):
        return
    names = [] if is_dated(note.path) else [note.get("title"), note.title, *note.aliases]
    for number, (_, block) in enumerate(blocks_of(survey, note)):
        may_define = number < OPENING_BLOCKS or "**" in block or ABBREVIATION.search(block)
        if not may_define or not (sentence := first_sentence(block)):
            continue
        for name in filter(_is_a_term, names) if number < OPENING_BLOCKS else ():
            if _goes_on(sentence, name.removesuffix("s"), DEFINES):
                yield 0, Term(name, sentence, note.path)
                names = []
                break
        if (bold := BOLD_TERM.match(block)) and _is_a_term(term := re.sub(r"^(?:An?|The) ", "", as_read(bold[1]))):
            is_entry = _goes_on(sentence, term, EXPLAINS) and _is_glossary(note)
            if is_entry or _goes_on(sentence, term, DEFINES):
                yield 1, Term(term, sentence, note.path)
        for short in ABBREVIATION.finditer(sentence):
            if spelt_out := _spelt_out(short[1], sentence[: short.start()]):
                yield 2, Term(short[1], f"{spelt_out} {short[0]}", note.path)


def _goes_on(sentence: str, term: str, pattern: re.Pattern[str]) -> bool:
    """Tell whether a sentence opens with the term, and the pattern follows.

    A pattern for each term would take long to compile.
    """
    sentence, term = fold(sentence), fold(term)
    forms = (sentence, OPENING.sub("", sentence, count=1))
    return any(form.startswith(term) and pattern.match(form, len(term)) for form in forms)


def _is_glossary(note: Note) -> bool:
    """Whether a note is a glossary. Elsewhere, a bold word and a colon seldom start a definition."""
    titles = [note.title, *(heading.text for heading in markdown.headings(note.text))]
    return any(
        re.search(r"glossa|terminolog|\bterms\b|definitions|vocabulary", title, re.IGNORECASE) for title in titles
    )


def _is_a_term(name: str) -> bool:
    words = fold(name).split()
    is_plain = bool(re.fullmatch(r"[^\W_][^$\[\]:?!]*", name))
    return (
        is_plain
        and len(words) <= MOST_WORDS
        and not LABEL.fullmatch(fold(name))
        and not FUNCTION_WORDS["english"].issuperset(words)
    )


def _spelt_out(short: str, before: str) -> str | None:
    """Give the words before a bracket, if the letters in it are their initials."""
    for start in (word.start() for word in re.finditer(r"\b\w", before) if word[0].upper() == short[0]):
        words = re.split("[ -]", before[start:-1])
        if WORDS_IN_A_ROW.fullmatch(before, start) and _are_initials(short[1:], words[1:]):
            return before[start:-1]
    return None


def _are_initials(letters: str, words: list[str]) -> bool:
    if not letters or not words:
        return not letters and not words
    gives_letter = words[0][0].upper() == letters[0] and _are_initials(letters[1:], words[1:])
    return gives_letter or (words[0].lower() in JOINING_WORDS and _are_initials(letters, words[1:]))
