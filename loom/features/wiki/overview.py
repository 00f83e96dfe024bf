"""Replace the overview in a hub. It is the one text of the wiki that Loom rewrites, so that it stays one account.

Each paragraph of Loom's carries a fingerprint: as its block id, or in a callout as the start of its footnotes' labels.
One that no longer matches has been edited, and stays like anything else that the owner wrote.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from loom.changes.citation import FOOTNOTE_MARK, StoredQuote, stored_quotes
from loom.features.wiki import prose
from loom.features.wiki.prose import FINGERPRINT_LENGTH, OVERVIEW, QUOTES, Footnotes, Paragraph, Resolver, Sentence
from loom.vault import markdown
from loom.vault.authorship import wholly_by_loom
from loom.vault.note import Note
from loom.vault.properties import Splice

PARAGRAPH = re.compile(rf"^(?P<text>[^\r\n]+) \^(?P<id>\w{{{FINGERPRINT_LENGTH}}})(?=\r?$)", re.MULTILINE)
CALLOUT = re.compile(rf"^> \[!loom\] {OVERVIEW}(?:\r?\n>[^\r\n]*)+", re.MULTILINE)
CONTINUATION = re.compile(r"(?:\s*\n(?:\t| {2})[^\r\n]*\S)*")  # a footnote's further lines
Span = tuple[int, int]


def quotes_in_overview(hub: Note, linked_ids: Collection[str]) -> list[StoredQuote]:
    """List the footnotes of the paragraphs that a new overview would replace."""
    return _footnotes_of(hub, _untouched(hub, linked_ids))


def with_overview(hub: Note, paragraphs: Sequence[Paragraph], resolve: Resolver, linked_ids: Collection[str]) -> Note:
    """Replace the overview, but for the paragraphs whose block ids the owner has linked to."""
    old = _untouched(hub, linked_ids)
    rest = markdown.blanked(hub.text, old)
    edited = {(each.quote, resolve(each.target)) for each in _footnotes_of(hub, _edited(hub, old))}

    def is_reworded_by_owner(sentence: Sentence) -> bool:
        return all((" ".join(cited.quote.split()), cited.path) in edited for cited in sentence.evidence)

    if not (paragraphs := prose.without_repeats(paragraphs, rest, is_reworded_by_owner)):
        return hub
    if not wholly_by_loom(hub):
        if not old:
            return prose.with_paragraphs(hub, OVERVIEW, paragraphs, resolve)
        return _replaced(hub, old, prose.as_callout(Note.from_text(hub.path, rest), OVERVIEW, paragraphs).rstrip())
    footnotes, labels = Footnotes.of(hub, resolve), {each.label for each in _footnotes_of(hub, old)}
    texts = [footnotes.marked(paragraph) for paragraph in paragraphs]
    defined = _definitions("\n".join([hub.text, *footnotes.new]))
    blocks = [f"{text} ^{_fingerprint(text, defined)}" for text in texts]
    hub = _replaced(hub, old, "\n\n".join(blocks)) if old else prose.in_section(hub, OVERVIEW, blocks)
    return _without_unused(prose.in_section(hub, QUOTES, footnotes.new), labels)


def _untouched(hub: Note, linked_ids: Collection[str]) -> list[Span]:
    text = markdown.blank(hub.text, "fence", "comment")
    if wholly_by_loom(hub):
        defined = _definitions(hub.text)
        found = (each for each in PARAGRAPH.finditer(text, hub.front.body_start) if each["id"] not in linked_ids)
        return [each.span() for each in found if each["id"] == _fingerprint(hub.text[slice(*each.span(1))], defined)]
    spans = (each.span() for each in CALLOUT.finditer(text))
    return [span for span in spans if f"[^{prose.fingerprint(written := hub.text[slice(*span)])}-" in written]


def _edited(hub: Note, untouched: Sequence[Span]) -> Iterator[Span]:
    """Yield the parts of the overview that stay."""
    yield from (each.span() for each in CALLOUT.finditer(hub.text) if each.span() not in untouched)
    rest = markdown.blanked(hub.text, untouched)
    if section := re.search(rf"^## {OVERVIEW}\r?$(?:\n(?!##? ).*)*", rest, re.MULTILINE):
        yield from (line.span() for line in re.compile(r"\S.*").finditer(rest, *section.span()))


def _definitions(text: str) -> dict[str, str]:
    further = ((each, CONTINUATION.match(text, each.end)) for each in stored_quotes(text))
    return {each.label: text[each.start : more.end() if more else each.end] for each, more in further}


def _fingerprint(paragraph: str, definitions: dict[str, str]) -> str:
    """Take in its footnotes, which go with it."""
    footnotes = (definitions.get(label, "") for label in FOOTNOTE_MARK.findall(paragraph))
    return prose.fingerprint(" ".join([paragraph, *footnotes]))


def _footnotes_of(hub: Note, spans: Iterable[Span]) -> list[StoredQuote]:
    labels = {label for span in spans for label in FOOTNOTE_MARK.findall(hub.text, *span)}
    return [each for each in stored_quotes(hub.text) if each.label in labels]


def _replaced(hub: Note, old: Sequence[Span], text: str) -> Note:
    """Put the text in place of the first span, and take out the others."""
    splices = [Splice(*old[0], text)]
    for start, end in old[1:]:
        gap = re.search(r"(?:\r?\n){1,2}\Z", hub.text[max(0, start - 4) : start])
        splices.append(Splice(start - len(gap[0]) if gap else start, end, ""))
    return hub.with_splices(splices)


def _without_unused(hub: Note, labels: set[str]) -> Note:
    """Take out those of these footnotes to which no mark leads."""
    unused = (each for each in stored_quotes(hub.text) if each.label in labels)
    lines = (each for each in unused if hub.text.count(f"[^{each.label}]") == 1)
    return hub.with_splices(Splice(each.start, min(each.end + 1, len(hub.text)), "") for each in lines)
