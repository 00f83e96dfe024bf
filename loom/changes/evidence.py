"""Check quotes against notes, and find the stored quotes that no longer hold."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple
from weakref import WeakKeyDictionary

from loom.changes.citation import Citation, pdf_page_under, stored_quotes
from loom.changes.denials import with_denial
from loom.changes.grounds import Grounds, lead_of
from loom.core.errors import NotFound, Refused
from loom.core.parameters import Arg
from loom.index.entries import day_of
from loom.index.index import Index
from loom.index.update import day_comes_first
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import loom_spans, stale_spans
from loom.vault.edit import Edit
from loom.vault.links import find_links
from loom.vault.names import is_under
from loom.vault.note import Note
from loom.vault.shown_text import ShownText, as_shown, without_page_breaks
from loom.when.dates import day_under

SHORTEST_QUOTE_BYTES = 8
LONGEST_QUOTE = 2000
LOOK_ALIKES = ("'‘’", '"“”„', "-‐‑–—")
# What may not be cut off at the edge of a quote: "safe" must not be cited from "unsafe", nor "15" from "15,000".
UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
COMBINING_MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
LETTERS = rf"(?:[^\W_{UNSPACED_SCRIPTS}]|[{COMBINING_MARKS}])+"
JOINER = r"['’‐‑-]|(?<=\d)(?:[.,:/–](?=\d)|[ \xa0\u2009\u202f](?=\d{3}(?!\d)))"
# Nor "10" or "5" from "10<sup>5</sup>", nor "3" from "3 x 10⁸".
TAGGED = r"<su[pb]>[^<>\n]{1,24}</su[pb]>"
SCRIPT = TAGGED + r"|\^[({]?[-−+]?\w+[)}]?|[⁺⁻⁽⁾]| ?[×x·] ?(?=10(?:<sup>|[\^⁻⁰¹²³⁴-⁹]))"
WHOLE_WORD = re.compile(
    rf"(?:(?<![\w.-])[-−.](?=\d))?(?:{LETTERS}|{TAGGED})"
    rf"(?:(?:{JOINER}){LETTERS}|(?:{SCRIPT})(?:{LETTERS})?)*"
)
LONGEST_WORD = 60
AROUND = 120  # characters on each side of a quote
NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|nor|without|cannot|\w+n['’]t)\b", re.IGNORECASE)

_UNSEEN: WeakKeyDictionary[Gate, dict[tuple[str, str], list[tuple[int, int]]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Quote:
    """What a model claims that a note says."""

    path: Annotated[str, Arg("The note's path.")]
    quote: Annotated[str, Arg("One unbroken passage, copied exactly from the note.")]


def cite_all(notes: Gate, quotes: Sequence[Quote], *, as_evidence: bool) -> list[Citation]:
    """Check every quote, and report all that fail at once: there may be only one chance to correct them."""
    citations, faults = cite_each(notes, quotes, as_evidence=as_evidence)
    if faults:
        raise Refused(" ".join(faults))
    return citations


def cite_each(notes: Gate, quotes: Sequence[Quote], *, as_evidence: bool) -> tuple[list[Citation], list[str]]:
    """Give the quotes that hold, and what is wrong with each of the others."""
    citations, faults = [], []
    for number, quote in enumerate(quotes, 1):
        try:
            citations.append(cite(notes, quote.path, quote.quote, as_evidence=as_evidence))
        except (Refused, NotFound) as fault:
            faults.append(f"Quote {number}: {fault}")
    return list(dict.fromkeys(citations)), faults


def cite(notes: Gate, name: str, quote: str, *, as_evidence: bool = False) -> Citation:
    """Find a quote in a note, forgiving only spacing, typography and markup, or raise. It keeps its clause's denial."""
    note = notes.read(name)
    if not quote.strip() or len(quote) > LONGEST_QUOTE:
        raise Refused(f"A quote needs from 1 to {LONGEST_QUOTE} characters. Quote the sentence that matters.")
    unseen = _unseen(notes, note)
    places = [place for place in _places(note.text, quote) if not overlaps(place, unseen)]
    if not places:
        raise Refused(f"That quote is not in {note.path}. Copy one unbroken passage exactly as the note has it.")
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
    quoted = without_page_breaks(note.text[start:end])
    return Citation(note.path, heading, note.line_at(start), quoted, not own, pdf_page_under(note.text, heading))


def _unseen(notes: Gate, note: Note) -> list[tuple[int, int]]:
    """Where a note has what no quote may show. One call cites a long source many times, so this is found once."""
    known, key = _UNSEEN.setdefault(notes, {}), (note.path, note.version)
    if key not in known:
        known[key] = [*notes.withheld_spans(note.text, note.path), *markdown.spans(note.text, "comment")]
    return list(known[key])


def still_holds(note: Note, citation: Citation) -> bool:
    by_loom = loom_spans(note)
    return any(not overlaps(place, by_loom) for place in _places(note.text, citation.quote))


def stands_in(note: Note, quote: str) -> bool:
    """Whether a note still has a quote. Spacing is ignored, since Loom adds spaces to make a quote harmless."""
    text, wanted = markdown.blank(note.text, "comment"), _squeezed(quote)
    return wanted in _squeezed(text) or wanted in _squeezed(without_page_breaks(text))


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def overlaps(place: tuple[int, int], spans: Sequence[tuple[int, int]]) -> bool:
    return any(start < place[1] and end > place[0] for start, end in spans)


def grounds_of(notes: Gate, citations: Sequence[Citation], question: str = "") -> Grounds:
    """Add to checked quotes the text around each, and the day on which it was written."""
    day_first, around, days, leads = day_comes_first(notes.vault), [], [], []
    for cited in citations:
        note = notes.read(cited.path)
        line_start = len(note.text) - len(note.text.split("\n", cited.line - 1)[-1])
        start = max(line_start, note.text.find(cited.quote[:20], line_start))
        first, last = max(0, start - AROUND), start + len(cited.quote) + AROUND
        unseen = _unseen(notes, note)
        if not cited.by_loom:
            unseen += loom_spans(note)
        seen = markdown.blanked(note.text, unseen)
        around.append(seen[first:last])
        leads.append(lead_of(seen[:start]))
        days.append(day_under(note.title, [cited.heading], day_first) or day_of(note, day_first))
    return Grounds(citations, question=question, around=around, days=days, leads=leads, today=notes.vault.now().date())


def _places(text: str, quote: str) -> list[tuple[int, int]]:
    """Find a quote as it is typed, or else as it is shown."""
    places = list(_literal_places(text, quote))
    if not places and (wanted := as_shown(quote)).strip():
        shown = ShownText(text)
        places = [shown.source_span(*place) for place in _literal_places(shown.text, wanted)]
    return places


def _literal_places(text: str, quote: str) -> Iterator[tuple[int, int]]:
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
    lines = list(stored_quotes(note.text))
    by_loom = loom_spans(note) if lines and not anywhere else []  # it parses the properties, which is slow
    starts, ends = sorted(start for start, _ in by_loom), sorted(end for _, end in by_loom)
    for line in lines:
        is_looms = bisect_left(starts, line.end) > bisect_right(ends, line.start)  # more have begun than ended
        if anywhere or is_looms:
            yield Support(note.path, note.line_at(line.start), line.mark, line.quote, line.target)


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
