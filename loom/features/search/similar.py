"""List the notes that are about the same thing as one note, as the caller may see them."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Annotated, NamedTuple

from loom.core.parameters import Arg, Words
from loom.core.result import Result, dim, note_link
from loom.index.entries import Passage, entry_of, passages_of
from loom.index.scores import Hit, snippet_at
from loom.index.shown_index import NOWHERE, ShownIndex
from loom.index.similar import Similar, similar_to
from loom.index.terms import analyzer, language_of_text, words_in
from loom.operation.display import place
from loom.operation.request import Request
from loom.privacy.gate import WITHHELD, Gate, masked_by_line
from loom.vault.markdown import blank
from loom.vault.names import stem
from loom.vault.note import Note
from loom.work.conventions import Templates

MOST_HITS, MOST_HITS_IN_A_CHAT = 50, 5
WORDS_NAMED, NEIGHBOURS_NAMED = 4, 2


class SimilarHit(NamedTuple):
    hit: Hit
    text: str  # its whole passage
    linked: bool
    reason: str


def similar(
    request: Request,
    path: Annotated[str, Words("A note's path, name or [[link]].", shown_as="NOTE")],
    *,
    limit: Annotated[int, Arg(f"How many hits, up to {MOST_HITS}.", least=1)] = 10,
) -> Result:
    """List the notes that are about the same thing as a note, and say which are not linked with it yet.

    They are found by words, links and meaning. `linked` is true if either note links to the other."""
    with request.notes() as notes:
        path = notes.find(path)
        request.progress(f"Looking for notes like {path}")
        most = min(limit, MOST_HITS_IN_A_CHAT if request.most_listed else MOST_HITS)
        found = list(islice(SimilarNotes(notes).like(path), most))
        if notes.caller.sees_private and notes.index.notice:
            request.warn(notes.index.notice)

    def text() -> list[str] | str:
        lines = []
        for hit, _, linked, reason in found:
            why = dim(reason) if linked else f"Not linked yet. {dim(reason)}"
            if request.most_listed:
                lines.append(f"{note_link(hit.path)}\n{why}")
            else:
                lines.append(f"{place(request.vault, hit.path, hit.heading, hit.line)}\n    {why}\n    {hit.snippet}")
        return ("\n\n" if request.most_listed else "\n").join(lines) or f"No note is like {note_link(path)}."

    hits = [{**each.hit._asdict(), "linked": each.linked, "reason": each.reason} for each in found]
    return Result({"path": path, "hits": hits}, text)


class SimilarNotes:
    """Compares notes for one caller. What is withheld is left out first, so it moves no score either."""

    def __init__(self, notes: Gate) -> None:
        notes.require_open()
        self._notes, self._templates = notes, Templates(notes.vault)
        hidden, spans = notes.withheld_in_all()
        masked = {}
        for path in spans:
            if note := notes.index.read_if_present(path):
                rest = _without_marks(self._masked(note).text).encode(errors="replace")
                masked[path] = entry_of(f"{path.rpartition('.')[0]}.md", rest, searched=True, day_first=None)
        masked = {path: entry for path, entry in masked.items() if entry.terms}
        self._shown = ShownIndex(notes.index, hidden | (spans.keys() - masked.keys()), masked)

    def like(self, path: str) -> Iterator[SimilarHit]:
        """Yield the notes that are like a shown one, best first. Templates are none."""
        note = self._masked(self._notes.read(path))
        if path not in self._shown.lengths:  # it became public only just now
            return
        rest, language = Note.from_text(path, _without_marks(note.text)), language_of_text(note.text)
        spellings = _spellings(" ".join([rest.text, note.title]), language)
        admits = cache(lambda other: other not in self._templates)
        for each in similar_to(self._shown, rest, language, self._notes.index.vectors, admits):
            if other := self._notes.read_if_shown(each.path):
                hit, passage = _best_place(self._masked(other), each)
                yield SimilarHit(hit, passage, each.is_linked, self._reason(each, spellings))

    def _masked(self, note: Note) -> Note:
        spans = self._notes.withheld_spans(note.text, note.path)
        return Note.from_text(note.path, masked_by_line(note.text, spans)) if spans else note

    def _reason(self, found: Similar, spellings: dict[str, str]) -> str:
        words = [spellings[term] for term in found.terms if term in spellings][:WORDS_NAMED]
        shown = (each for each in found.neighbours if each.startswith(NOWHERE) or self._notes.shows_name(each))
        neighbours = list(islice(shown, NEIGHBOURS_NAMED))
        self._notes.caller.read.update(each for each in neighbours if not each.startswith(NOWHERE))
        parts = [f"Words: {', '.join(words)}."] if words else []
        if neighbours:
            parts.append(f"Links: {', '.join(dict.fromkeys(map(stem, neighbours)))}.")
        if found.is_close_in_meaning:
            parts.append("Close in meaning.")
        return self._notes.vault.redact(" ".join(parts))


def _without_marks(masked: str) -> str:
    return masked.replace(WITHHELD, "\ufffc")  # which is no word


def _spellings(text: str, language: str) -> dict[str, str]:
    """Give for each term the shortest word of the text that has it."""
    words = sorted(set(words_in(text)), key=lambda word: (-len(word), word))
    terms = ((word, analyzer(language).terms(word).split()) for word in words)
    return {term: word if len(every) == 1 else term for word, every in terms for term in every}


def _best_place(note: Note, found: Similar) -> tuple[Hit, str]:
    """Pick the passage that has most of the telling words. In a tie, that is the first."""
    language, terms = language_of_text(note.text), set(found.terms[: 2 * WORDS_NAMED])

    def worth(passage: Passage) -> tuple[bool, int]:
        return bool(passage.text), len(terms.intersection(analyzer(language).terms(passage.text).split()))

    passage = max(passages_of(note), key=worth)
    if not passage.text and note.front.values:  # a note may be all properties
        passage = Passage((), 2, note.front.start, blank(note.text[note.front.start : note.front.end], "comment"))
    below, snippet = snippet_at(passage.text, terms, language)
    return Hit(note.path, passage.heading, passage.line + below, snippet, float(f"{found.score:.4g}")), passage.text
