"""Retell a stretch of a note in plain sentences, which is all that the reranker and the reader were trained on.

Properties and table rows are spelt out, markup goes, and "I" becomes whoever says it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from loom.index.terms import BASE_FORMS, DEFAULT, FUNCTION_WORDS
from loom.vault.properties import ENTRY, Splice
from loom.vault.shown_text import MARKUP, as_shown
from loom.vault.tables import tables_in

OWNER = "Quinlan"  # a reader keeps names apart, but takes any "I" for any other. It is never shown
SOMEONE_ELSE = "the author"
FIRST_PERSON = re.compile(
    r"\b(?:I(?:['’](?:m|ve|ll|d)| am| have)?(?![./-]\w)|[Mm]y(?:self)?|me|mine|[Ww]e(?:['’](?:re|ve|ll|d))?|[Oo]ur)\b"
)
ENDINGS = {"my": "'s", "our": "'s", "mine": "'s", "i'm": " is", "i am": " is", "i've": " has", "i have": " has"}
ENDINGS |= {"i'll": " will", "i'd": " would", "we're": " is", "we've": " has", "we'll": " will", "we'd": " would"}
VERB_BEFORE_I = re.compile(r"\b(?:am|do|have)(?= (?:I|we)\b)", re.IGNORECASE)
HOW_TO = re.compile(r"how (?:long |often )?(?:do|can|should) (?:I|we)\b", re.IGNORECASE)
THIRD_PERSON = {"am": "is", "do": "does", "have": "has"}
NAME = r"[A-Z][\w'’.-]*(?: [A-Z][\w'’.-]*){0,2}"
SPEAKER = re.compile(rf"[ \t>*+-]*(?:\[?\d\d?:\d\d\]? )?(?:from )?[*\[]*({NAME})[*\]]*:(?!:)")
NO_SPEAKER = re.compile(r"(?i:me|i|notes?|updates?|edit|p\.?s\.?|n\.?b\.?|to ?do|reminder|idea|answer|a)\Z")
QUOTED = re.compile(r"“[^“”\n]*”|\"[^\"\n]*\"|^[ \t]*>.*", re.MULTILINE)
LINE = re.compile(r"^(?P<lead>[ \t>]*(?:(?:[-*+]|\d{1,3}[.)])[ \t]+(?:\[.\][ \t]+)?)?)(?P<text>.*?)[ \t\r]*$", re.M)
VALUE_MARKS = re.compile(r"(?P<comma>[\"']?[ \t]*\r?\n[ \t]*- +[\"']?)|(?<!\w)[\"']|[\"'](?!\w)|(?<!\])\]\Z")
NOISE = re.compile(
    r"~~[^~\n]+~~|<(del|s|strike|script)>.{0,1000}?</\1>|<!--.*?-->|(?<=:):(?= )|!\[\[[^\[\]\n]*\]\]"
    r"|</?(?:[abipu]|em|strong|span|mark|font|div|ins|small|code|kbd|center|img|li|[ou]l)(?: [^<>\n]{0,200})?>"
)
LINE_BREAK = re.compile(r"<br ?/?>")
FIELD = re.compile(r"[\w -]{1,40}(?=:: )")
NEXT_LINE = re.compile(r"[ \t\r]*\n[ \t>]*+(?![-*+] |\d+[.)] |[#|]|.*::)(\S)")
DEED = re.compile(r"([A-Z][a-z]{2,}) (?!.*\bby [A-Z\[])")
PAST_FORMS = {*BASE_FORMS[DEFAULT], "put", "read", "had", "did", "saw", "left", "cut", "set"}
FARTHEST_LOOK_BACK = 20_000  # characters, for the head of a table or the start of a line
Span = tuple[int, int]


class Retold:
    """`text[start:end]` in plain sentences, with the way back to its offsets.

    With a `subject`, the stretch holds that note's properties. What is `hidden` is left out.
    """

    def __init__(
        self, text: str, start: int, end: int, *, subject: str = "", author: str = OWNER, hidden: Sequence[Span] = ()
    ) -> None:
        self._source, self._start, self._end = text, start, end
        inside = [(max(first, start), min(last, end)) for first, last in hidden if first < end and last > start]
        self._splices: list[Splice] = []
        for wanted in (
            [Splice(first, last, " … ") for first, last in _merged(inside)],
            [Splice(*found.span(), "") for found in NOISE.finditer(text, start, end)],
            [Splice(*found.span(), " ") for found in LINE_BREAK.finditer(text, start, end)],
            self._properties(subject) if subject else self._rows(),
            [Splice(*found.span(), as_shown(found[0]) if found.lastindex else "") for found in self._markup()],
            () if subject else self._lines(author),
            self._persons(author),
        ):
            for splice in wanted:
                self._add(splice)
        edges = [start, *(edge for splice in self._splices for edge in splice[:2]), end]
        kept = [text[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True)]
        parts = [
            kept[0],
            *(part for splice, own in zip(self._splices, kept[1:], strict=True) for part in (splice[2], own)),
        ]
        self.text = "".join(parts).replace("\n", " ").replace("\r", " ")
        self._edges, self._places = edges, [0, *accumulate(map(len, parts))]

    def source_span(self, start: int, end: int) -> Span:
        """Find what a span was in the note. Words that the retelling put in stand for all that they replaced."""
        first, last = bisect_right(self._places, start) - 1, bisect_left(self._places, end) - 1
        begins = self._edges[first] + (0 if first % 2 else start - self._places[first])
        return begins, self._edges[last + 1] if last % 2 else self._edges[last] + end - self._places[last]

    def _add(self, new: Splice) -> None:
        at = bisect_right(self._splices, new[:2], key=lambda splice: splice[:2])
        is_free = not any(
            each.start < new.end and new.start < each.end for each in self._splices[max(0, at - 1) : at + 1]
        )
        if is_free and self._start <= new.start <= new.end <= self._end:
            self._splices.insert(at, new)

    def _markup(self) -> Iterator[re.Match[str]]:
        return MARKUP.finditer(self._source, self._start, self._end)

    def _properties(self, subject: str) -> Iterator[Splice]:
        for entry in ENTRY.finditer(f"{self._source[: self._end]}\n", self._start):
            words = entry[0][entry.end(1) - entry.start() :].partition(":")[2].rstrip()
            end = entry.start() + len(entry[0].rstrip())
            start = end - len(re.sub(r"\A\s*(?:- +)?(?:\[(?!\[))?", "", words))
            if not re.search(r"\w", words) or re.match(r"\W*https?:", words):
                yield Splice(entry.start(), end, "")
                continue
            key = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", entry[1]).lower()
            yield Splice(entry.start(), start, f"The {key} of {subject} is ")
            for mark in VALUE_MARKS.finditer(self._source, start, end):
                yield Splice(*mark.span(), ", " if mark["comma"] else "")
            yield Splice(end, end, ".")

    def _rows(self) -> Iterator[Splice]:
        if "|" not in self._source[self._start : self._end]:
            return
        offset = max(0, self._start - FARTHEST_LOOK_BACK)
        for table in tables_in(self._source[offset : self._end]):
            if offset + table.rule_end > self._start:
                yield Splice(max(self._start, offset + table.start), offset + table.rule_end, "")
            for row in (row for row in table.rows if offset + row.start >= self._start):
                position, subject = row.start, ""
                for heading, (start, end) in zip(table.headings, row.spans().values(), strict=False):
                    cell = self._source[offset + start : offset + end]
                    if cell.strip():
                        lead = f". The {heading.lower()} of {subject} is " if subject else f"{heading} "
                        yield Splice(offset + position, offset + end - len(cell.lstrip()), lead)
                        position, subject = start + len(cell.rstrip()), subject or as_shown(cell.strip())[:60]
                yield Splice(offset + position, offset + row.end, ".")

    def _lines(self, author: str) -> Iterator[Splice]:
        """Make a sentence of each line: with no list marker, with a full stop, and with the "I" that a diary omits."""
        for line in LINE.finditer(self._source, self._start, self._end):
            field = FIELD.match(self._source, *line.span("text"))
            is_diary = author == OWNER and not field and opens_with_a_deed(line["text"])
            if line["lead"] or is_diary:
                yield Splice(*line.span("lead"), f"{OWNER} " if is_diary else "")
            if is_diary:
                yield Splice(line.start("text"), line.start("text") + 1, line["text"][0].lower())
            if field:
                yield Splice(field.start(), field.end() + 1, f"The {field[0]} is")
            is_wrapped = runs_on(self._source, line.end("text"))
            if re.search(r"[^.!?:;,|]\Z", line["text"].rstrip('*_"”)')) and not is_wrapped:
                yield Splice(line.end("text"), line.end("text"), ".")

    def _persons(self, author: str) -> Iterator[Splice]:
        text = self._source
        first_line = text.rfind("\n", max(0, self._start - FARTHEST_LOOK_BACK), self._start) + 1
        quoted = [found.span() for found in QUOTED.finditer(text, first_line, self._end)]
        for word in FIRST_PERSON.finditer(text, self._start, self._end):
            is_quoted = any(first < word.start() < last for first, last in quoted)
            person = speaker_at(text, word.start()) or (SOMEONE_ELSE if is_quoted else author)
            yield Splice(*word.span(), _as_name(word[0], person))


def runs_on(text: str, end: int) -> bool:
    """Tell whether the line that ends at an offset was broken in the middle of a sentence."""
    following, last = NEXT_LINE.match(text, end), text[max(0, end - 20) : end].split()
    if not (following and last) or last[-1][-1] in ".!?:|":
        return False
    return following[1].islower() or last[-1] in FUNCTION_WORDS[DEFAULT]


def speaker_at(text: str, at: int) -> str:
    """Give the name with which the line at an offset opens, as in "**Ann:** I can", if there is one."""
    label = SPEAKER.match(text, text.rfind("\n", 0, at) + 1, at)
    return label[1] if label and not NO_SPEAKER.match(label[1]) else ""


def retold_question(question: str, *, only_possessions: bool = False) -> str:
    """Put the owner's name for "I" in a question. "How do I…" asks how anyone does."""
    question = re.sub(r"\bi\b", "I", " ".join(as_shown(question).split()))
    if only_possessions or HOW_TO.match(question):
        return re.sub(r"\b(?:[Mm]y|[Oo]ur)\b", f"{OWNER}'s", question)
    question = VERB_BEFORE_I.sub(lambda verb: THIRD_PERSON[verb[0].lower()], question)
    return FIRST_PERSON.sub(lambda word: _as_name(word[0], OWNER), question)


def opens_with_a_deed(line: str) -> bool:
    """Tell "Lent Ann the ladder" from "Serviced by Ann"."""
    verb = DEED.match(line)
    return bool(verb and (verb[1].endswith("ed") or verb[1].lower() in PAST_FORMS))


def _as_name(pronoun: str, name: str) -> str:
    return name + ENDINGS.get(pronoun.lower().replace("’", "'"), "")


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
