"""Put checked sentences into a note as paragraphs, with a footnote for each quote."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from loom.changes.citation import FOOTNOTE_MARK, Citation, as_footnote, stored_quotes
from loom.core.errors import Refused
from loom.vault import markdown
from loom.vault.authorship import STALE_MARK, callout, wholly_by_loom
from loom.vault.links import WIKILINK, label_of
from loom.vault.names import fold, id_for
from loom.vault.note import Note
from loom.vault.properties import Splice
from loom.vault.shown_text import as_shown

LEAD = ""  # stands for the heading of the text above the first one
OVERVIEW, SOURCES, QUOTES = "Overview", "Sources", "Quotes"
FINGERPRINT_LENGTH = 6
# An opening that makes sense only after the sentence before it. "This paper" needs none.
LEANS_BACK = re.compile(
    r"\W*(?:this(?! (?:paper|article|essay|manual|book|report|document|source|study|specification|page|post)\b)"
    r"|these|that|those|it|its|they|their|he|his|she|her|such|both|the (?:former|latter|same)"
    r"|however|but|yet|so|thus|hence|therefore|instead|then|otherwise|as a result|for example|by contrast"
    r"|dies(?:e[mnrs]?)?|deshalb|daher|jedoch|cela|ceci|cette|ces|cependant|esto|eso|sin embargo)\b(?!-)",
    re.IGNORECASE,
)
TIGHT_LINE = re.compile(r"- |\[\^[^\s\[\]]+\]: ")  # the next of its kind follows it with no blank line

Resolver = Callable[[str], str | None]
"""Gives the path that a link of the note leads to."""


class Sentence(NamedTuple):
    text: str  # a model's words, until `ClusterNotes` has made them safe to write
    evidence: Sequence[Citation] = ()
    starts_paragraph: bool = False


Paragraph = Sequence[Sentence]  # or a list item, which starts with "- "


class Footnotes:
    """Hands out the labels of a note's footnotes. A quote that has one keeps it."""

    def __init__(self, labels: Iterator[str], known: Iterable[tuple[str, str | None, str]] = ()) -> None:
        """`known` has the quote, the source and the label of each footnote that may be used again."""
        self._unused = labels
        self._labels = {_key(quote, path): label for quote, path, label in known}
        self.new: list[str] = []

    @classmethod
    def of(cls, note: Note, resolve: Resolver) -> "Footnotes":
        taken = FOOTNOTE_MARK.findall(note.text)
        # Past the highest and never in a gap, since an undo may bring a footnote back.
        highest = max((int(label) for label in taken if re.fullmatch(r"[0-9]{1,9}", label)), default=0)
        stored = stored_quotes(markdown.blank(note.text, "fence", "comment"))
        known = ((each.quote, resolve(each.target), each.label) for each in stored if each.label)
        return cls(map(str, count(highest + 1)), known)

    def marked(self, paragraph: Paragraph) -> str:
        return " ".join(each.text + "".join(dict.fromkeys(map(self._mark, each.evidence))) for each in paragraph)

    def _mark(self, cited: Citation) -> str:
        key = _key(cited.quote, cited.path)
        if key not in self._labels:
            self._labels[key] = next(self._unused)
            self.new.append(as_footnote(cited, self._labels[key]))
        return f"[^{self._labels[key]}]"


def _key(quote: str, path: str | None) -> tuple[str, str | None]:
    return "".join(quote.split()), path


def paragraphs_of(sentences: Iterable[Sentence]) -> list[Paragraph]:
    paragraphs: list[list[Sentence]] = []
    for sentence in sentences:
        if sentence.starts_paragraph or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(sentence)
    return list(paragraphs)


def without_repeats(
    paragraphs: Iterable[Paragraph], text: str, is_said: Callable[[Sentence], bool] = lambda sentence: False
) -> list[Paragraph]:
    """Leave out each sentence that a text has already, unless the next one needs it."""
    said, kept = set(_sentences_in(text)), []
    for paragraph in paragraphs:
        is_new = []
        for sentence in paragraph:
            is_new.append(_wording(sentence.text) not in said and not is_said(sentence))
            said.add(_wording(sentence.text))
        for at in reversed(range(1, len(paragraph))):
            if is_new[at] and LEANS_BACK.match(as_shown(paragraph[at].text)):
                is_new[at - 1] = True
        kept.append([sentence for sentence, is_kept in zip(paragraph, is_new, strict=True) if is_kept])
    return [paragraph for paragraph in kept if paragraph]


def _sentences_in(text: str) -> Iterator[str]:
    for line in markdown.without_quote_marks(text).splitlines():
        yield from map(_wording, FOOTNOTE_MARK.sub("\n", line).split("\n"))


def _wording(text: str) -> str:
    return fold(" ".join(as_shown(text).split())).removeprefix("- ")


def with_paragraphs(note: Note, heading: str, paragraphs: Sequence[Paragraph], resolve: Resolver) -> Note:
    """Add to a section. In a note that is not Loom's own, the text goes at the end, in a callout."""
    if markdown.ends_in_open_fence(note.text):
        raise Refused(f"{note.path} ends inside a code block, so nothing can be added to it. Leave it out.")
    if not wholly_by_loom(note):
        return note.appended(as_callout(note, heading, paragraphs))
    footnotes = Footnotes.of(note, resolve)
    note = in_section(note, heading, map(footnotes.marked, paragraphs))
    return in_section(note, QUOTES, footnotes.new)


def as_callout(note: Note, title: str, paragraphs: Sequence[Paragraph]) -> str:
    """Write a callout that holds all of its footnotes, since it is withheld and put away as a whole.

    Its labels start with its fingerprint. So they are none of the owner's, nor those of a callout that is away.
    """

    def written(prefix: str) -> str:
        labels = (f"{prefix}-{number}" for number in count(1))
        footnotes = Footnotes(label for label in labels if f"[^{label}]" not in note.text)
        text = _joined(map(footnotes.marked, paragraphs))
        return callout(title, "\n\n".join([text, _joined(footnotes.new)]))

    return written(fingerprint(written("draft")))


def fingerprint(text: str) -> str:
    """Digest Loom's text, to tell later whether it was edited. Labels, stale marks and where links lead don't count."""
    text = WIKILINK.sub(lambda link: f"[[{label_of(link[0])}]]", FOOTNOTE_MARK.sub("[^]", text))
    return id_for(*text.replace(STALE_MARK, "").split())[:FINGERPRINT_LENGTH]


def in_section(note: Note, heading: str, blocks: Iterable[str]) -> Note:
    """Add blocks at the end of a section, which is made if need be."""
    if not (text := _joined(blocks)):
        return note
    headings = [each for each in markdown.headings(note.text, note.front.body_start) if each.level <= 2]
    names, starts = [LEAD, *(each.text for each in headings)], [*(each.start for each in headings), len(note.text)]
    if heading in names:
        end = len(note.text[: starts[names.index(heading)]].rstrip())
        last_line = note.text[note.text.rfind("\n", 0, end) + 1 : end]
        return note.spliced(Splice(end, end, _gap(last_line, text) + text))
    for each in headings:
        if _comes_before(heading, each):
            return note.spliced(Splice(each.start, each.start, f"## {heading}\n{text}\n\n"))
    return note.appended(f"## {heading}\n{text}\n")


def _comes_before(new: str, heading: markdown.Heading) -> bool:
    if new == OVERVIEW:
        return heading.level == 2
    return new != QUOTES and heading.text in (SOURCES, QUOTES)


def _joined(blocks: Iterable[str]) -> str:
    parts: list[str] = []
    for block in blocks:
        parts += [_gap(parts[-1], block), block] if parts else [block]
    return "".join(parts)


def _gap(above: str, below: str) -> str:
    return "\n" if above[:1] == below[:1] and TIGHT_LINE.match(above) and TIGHT_LINE.match(below) else "\n\n"
