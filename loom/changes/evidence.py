"""Check quotes against notes and claims against quotes, and find the stored quotes that no longer hold."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from loom.changes.citation import Citation, pdf_page_under
from loom.changes.denials import clauses_of, denials_in, require_same_sense, verdict_of, with_denial
from loom.core.errors import NotFound, Refused
from loom.core.parameters import Arg
from loom.index.index import Index
from loom.index.terms import FUNCTION_WORDS, analyzer, language_of, words_in
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK, STALE_MARK, loom_spans, stale_spans
from loom.vault.edit import Edit
from loom.vault.links import find_links
from loom.vault.names import is_under
from loom.vault.note import Note

SHORTEST_QUOTE_BYTES = 8
LONGEST_QUOTE = 2000
LOOK_ALIKES = ("'‘’", '"“”„', "-‐‑–—")
# What may not be cut off at the edge of a quote: "safe" must not be cited from "unsafe", nor "15" from "15,000".
UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
COMBINING_MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
LETTERS = rf"(?:[^\W_{UNSPACED_SCRIPTS}]|[{COMBINING_MARKS}])+"
JOINER = r"['’‐‑-]|(?<=\d)(?:[.,:/–](?=\d)|[ \xa0\u2009\u202f](?=\d{3}(?!\d)))"
WHOLE_WORD = re.compile(rf"(?:(?<![\w.-])[-−.](?=\d))?{LETTERS}(?:(?:{JOINER}){LETTERS})*")
LONGEST_WORD = 60
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# Not "one", which is as often no number.
_SPELT = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen "
    "nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million"
)
SPELT_NUMBERS = dict(zip(_SPELT.split(), map(str, (*range(2, 20), *range(20, 101, 10), 1000, 10**6)), strict=True))
NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|nor|without|cannot|\w+n['’]t)\b", re.IGNORECASE)

# A rewrite adds Loom's mark to the line, and Obsidian adds a block id when the owner links to it.
SUPPORT_LINE = re.compile(
    rf"^[> \t]*- “(?P<quote>.*)” — (?P<link>\[.*?[\])])(?P<stale> {STALE_MARK})?(?: {LINE_MARK}| \^[\w-]+)*[ \t\r]*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Quote:
    """What a model claims that a note says."""

    path: Annotated[str, Arg("The note's path.")]
    quote: Annotated[str, Arg("One unbroken passage, copied exactly from the note.")]


def cite_all(notes: Gate, quotes: Sequence[Quote], *, as_evidence: bool) -> list[Citation]:
    """Check every quote, and report all that fail at once: there may be only one chance to correct them."""
    citations, faults = [], []
    for number, quote in enumerate(quotes, 1):
        try:
            citations.append(cite(notes, quote.path, quote.quote, as_evidence=as_evidence))
        except (Refused, NotFound) as fault:
            faults.append(f"Quote {number}: {fault}")
    if faults:
        raise Refused(" ".join(faults))
    return list(dict.fromkeys(citations))


def cite(notes: Gate, name: str, quote: str, *, as_evidence: bool = False) -> Citation:
    """Find a quote in a note, forgiving only spacing and typographic marks, or raise. It keeps its clause's denial."""
    note = notes.read(name)
    if not quote.strip() or len(quote) > LONGEST_QUOTE:
        raise Refused(f"A quote needs from 1 to {LONGEST_QUOTE} characters. Quote the sentence that matters.")
    unseen = [*notes.withheld_spans(note.text, note.path), *markdown.spans(note.text, "comment")]
    places = [place for place in _places(note.text, quote) if not overlaps(place, unseen)]
    if not places:
        raise Refused(
            f"That quote is not in {note.path}. Copy one unbroken passage exactly as the note has it, "
            "with any Markdown in it, such as **bold** and [[links]]."
        )
    places = [place for place in places if _says_enough(note.text, *place)]
    if not places:
        raise Refused(f"That quote from {note.path} is too short to show anything. Quote the whole sentence.")
    if all(overlaps(place, stale_spans(note)) for place in places):
        raise Refused(f"Loom wrote those words in {note.path}, and their source has changed since. Quote the source.")
    by_loom = loom_spans(note)
    own = [place for place in places if not overlaps(place, by_loom)]
    if as_evidence and not own:
        raise Refused(
            f"Loom wrote those words in {note.path}, so they are not evidence. Quote the source they rest on."
        )
    start, end = with_denial(note.text, *(own or places)[0])
    if overlaps((start, end), unseen) or (own and overlaps((start, end), by_loom)):
        raise Refused(f"That quote from {note.path} is only a part of what its sentence says. Quote another passage.")
    heading = notes.masked(markdown.heading_at(note.text, start, note.front.body_start), note.path)
    return Citation(
        note.path, heading, note.line_at(start), note.text[start:end], not own, pdf_page_under(note.text, heading)
    )


def still_holds(note: Note, citation: Citation) -> bool:
    by_loom = loom_spans(note)
    return any(not overlaps(place, by_loom) for place in _places(note.text, citation.quote))


def stands_in(note: Note, quote: str) -> bool:
    """Whether a note still has a quote. Spacing is ignored, since Loom adds spaces to make a quote harmless."""
    return _squeezed(quote) in _squeezed(markdown.blank(note.text, "comment"))


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def overlaps(place: tuple[int, int], spans: Sequence[tuple[int, int]]) -> bool:
    return any(start < place[1] and end > place[0] for start, end in spans)


def require_supported(claim: str, citations: Sequence[Citation], question: str = "") -> None:
    """Refuse a claim that says what its quotes do not. The question may lend it words, but no numbers."""
    if not citations:
        raise Refused("Added text needs evidence. Give the quotes that it rests on.")
    require_same_sense(claim, [cited.quote for cited in citations], question)
    claim = verdict_of(claim)[1] if question else claim  # a yes or no has just been checked against the question
    support = " ".join(f"{cited.path} {cited.heading} {cited.quote}" for cited in citations)
    language = language_of(words_in(f"{claim} {support}"))
    terms = analyzer(language).terms
    known, asked = set(terms(support).split()), set(terms(question).split())

    def lacking(word: str, among: set[str]) -> bool:
        return not among.issuperset(terms(word).split())

    # A denial may be worded in another way than its quote's: "never" for "not", "not safe" for "unsafe".
    affixed = {term for clause in clauses_of(support, language, language) for term in clause.affixed}
    known |= affixed
    is_denying = bool(denials_in(support, language))
    denying = [clause for clause in clauses_of(claim, language, language) if clause.denial]
    denials = [clause.denial for clause in denying if not is_denying and affixed.isdisjoint(clause.denied)]
    small = FUNCTION_WORDS[language].union(denials_in(claim, language))
    words = [word for word in dict.fromkeys(words_in(claim)) if word not in small]
    new = [word for word in words if lacking(word, asked)]
    unsupported = [word for word in new if lacking(word, known)]
    names = words_in(" ".join(names_in(claim)))
    quoted_numbers = set(NUMBER.findall(support))
    numbers = [number for number in NUMBER.findall(claim) if number not in quoted_numbers]
    numbers += [word for word in words if re.search(r"\d", word) and lacking(word, known)]
    numbers += unquoted_spelt_numbers(claim, support)
    invented = numbers + denials + [word for word in unsupported if word in names]
    if invented or len(unsupported) * 2 > len(new):
        listed = ", ".join(list(dict.fromkeys(invented or unsupported))[:8])
        raise Refused(f"The quotes do not support these words: {listed}. Say only what the quotes say.")


def unquoted_spelt_numbers(claim: str, support: str) -> list[str]:
    """The claim's English number words that the support has neither in words nor in digits."""
    known = {*re.findall(r"[a-z]+", support.lower()), *(digits.replace(",", "") for digits in NUMBER.findall(support))}
    spelt = (word for word in dict.fromkeys(re.findall(r"\w+", claim.lower())) if word in SPELT_NUMBERS)
    return [word for word in spelt if known.isdisjoint((word, SPELT_NUMBERS[word]))]


def names_in(text: str) -> list[str]:
    """The words that have a capital inside a sentence."""
    return [word for word in re.findall(r"(?<=[\w,] )\w+", text) if word[0].isupper()]


def _places(text: str, quote: str) -> Iterator[tuple[int, int]]:
    for form in dict.fromkeys([quote, unicodedata.normalize("NFC", quote), unicodedata.normalize("NFD", quote)]):
        pattern = r"\s+".join("".join(map(_forgiving, word)) for word in form.split())
        for found in re.finditer(pattern, text):
            yield _word_around(text, found.start())[0], _word_around(text, found.end())[1]


def _word_around(text: str, edge: int) -> tuple[int, int]:
    words = WHOLE_WORD.finditer(text, max(0, edge - LONGEST_WORD), edge + LONGEST_WORD)
    return next((word.span() for word in words if word.start() < edge < word.end()), (edge, edge))


def _forgiving(char: str) -> str:
    return next((f"[{alike}]" for alike in LOOK_ALIKES if char in alike), re.escape(char))


def _says_enough(text: str, start: int, end: int) -> bool:
    """Whether a quote is long enough. A few letters count only if they are a whole line, as a short reply is."""
    rest_of_line = text[text.rfind("\n", 0, start) + 1 : start] + text[end : end + 200].partition("\n")[0]
    return len(text[start:end].encode()) >= SHORTEST_QUOTE_BYTES or not re.search(r"\w", rest_of_line)


class Support(NamedTuple):
    path: str  # of the note whose text rests on the quote
    line: int
    mark: tuple[int, int]  # where the stale mark is, or would go
    quote: str
    target: str

    @property
    def is_marked(self) -> bool:
        return self.mark[0] < self.mark[1]


def supports_in(note: Note, *, anywhere: bool = False) -> Iterator[Support]:
    """Yield the quotes under Loom's text in a note. With `anywhere`, as for a record, the whole note counts."""
    lines = list(SUPPORT_LINE.finditer(note.text))
    by_loom = loom_spans(note) if lines and not anywhere else []  # it parses the properties, which is slow
    starts, ends = sorted(start for start, _ in by_loom), sorted(end for _, end in by_loom)
    for found in lines:
        is_looms = bisect_left(starts, found.end()) > bisect_right(ends, found.start())  # more have begun than ended
        link = next(find_links(found["link"]), None)
        if link and (anywhere or is_looms):
            mark = (found.end("link"), found.end("stale" if found["stale"] else "link"))
            quote = re.sub(r"\\(.)", r"\1", found["quote"])
            yield Support(note.path, note.line_at(found.start()), mark, quote, link.target)


class Sources:
    """The notes that quotes come from, each read once."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._notes: dict[str, Note | None] = {}

    def of(self, support: Support) -> list[str]:
        return self._index.leads_to(support.target, support.path)

    def hold(self, support: Support) -> bool:
        for path in self.of(support):
            if path not in self._notes:
                try:
                    self._notes[path] = self._index.read_if_present(path)
                except OSError:
                    return not support.is_marked  # offloaded or locked, which says nothing new
            if (note := self._notes[path]) and stands_in(note, support.quote):
                return True
        return False


def linked_in(index: Index, edits: Iterable[Edit]) -> list[str]:
    """The notes and transcripts that the edited notes link to. A record holds those notes whole, so it rests on all."""
    found, chats = set[str](), index.vault.layout["chats"]
    for edit in edits:
        texts = (Note(edit.path, data).text for data in (edit.before, edit.after) if data)
        for target in {link.target for text in texts for link in find_links(text)}:
            is_transcript = is_under(target, chats)
            found.update([f"{target.removesuffix('.md')}.md"] if is_transcript else index.leads_to(target, edit.path))
    return sorted(found)


def stale_supports(index: Index) -> list[Support]:
    """Each quote in Loom's text that its source no longer has, marked or not."""
    sources, notes = Sources(index), filter(None, map(index.read_if_present, index.with_looms_text()))
    return [support for note in notes for support in supports_in(note) if not sources.hold(support)]
