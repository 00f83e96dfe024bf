"""Cut a note into passages, and work out all that the index keeps of it. Nothing here touches the database."""

import re
from collections.abc import Iterator
from datetime import date
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from loom.index.blocks import entry_days
from loom.index.database import LAST_DAY, PASSAGE_BITS, RESTS_ON, IndexEntry, unreadable
from loom.index.terms import analyzer, language_of_text
from loom.index.validity import bookkeeping_spans, lifetime_of
from loom.vault import markdown
from loom.vault.authorship import marked_spans, wholly_by_loom
from loom.vault.inline_fields import inline_fields
from loom.vault.links import spelt_path
from loom.vault.names import fold, name_key
from loom.vault.note import Note, readable_note, targets_in
from loom.vault.properties import TEMPLATE_CODE
from loom.vault.sources import links_in
from loom.vault.tags import tags_in
from loom.vault.timestamps import as_local
from loom.vault.uses import key_of, uses_in
from loom.when.dates import day_in, day_under

MAY_HAVE_BOX = re.compile(r"\[(?<=\s\[).\ufe0f?\]")
MAY_HAVE_DATED_BOX = re.compile(r"\[[^xX\n]\ufe0f?\].{0,2000}?(?:::|\d{4}-)")
LONGEST_TITLE = 2000  # with its aliases; it is repeated for each passage
LONGEST_VALUE = 500
BINARY = "it holds binary data, or UTF-16 with no byte-order mark; save it as UTF-8"

SHORTEST, LONGEST = 350, 1000
BREAKS = [re.compile(each) for each in (r"\n[ \t\r]*\n", r"[.!?。！？](?:\s|(?<![.!?]))", r"\n", " ")]  # best first
NON_SPACE = re.compile(r"\S")


class Passage(NamedTuple):
    headings: tuple[str, ...]  # those that it stands under, outermost first
    line: int
    start: int
    text: str  # the note's text from `start`, with comments turned to spaces

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


def entry_of(path: str, data: bytes, *, searched: bool, day_first: bool | None) -> IndexEntry:
    try:
        note = readable_note(path, data)
    except ValueError as error:
        return unreadable(str(error))
    unpadded = note.text.rstrip("\0") or note.text  # a crash can leave zeros after the text
    if unpadded.count("\0") > 2 + len(unpadded) // 100:
        return unreadable(BINARY)
    front = note.front
    is_at_fault = searched and front.problem and not TEMPLATE_CODE.search(note.text, front.start, front.end)
    entry = IndexEntry(front.problem if is_at_fault else None, note.marked_private)
    if note.get("loom") == "page":
        return entry
    links = [(target, name_key(target)) for target in targets_in(note)]
    entry = entry._replace(links=links, uses=[(key_of(use), use) for use in uses_in(note.text)])
    return _with_text(entry._replace(task_days=_task_days(note)), note, day_first) if searched else entry


def _task_days(note: Note) -> list[tuple[int]]:
    """List the days of the open checkboxes. Any note that may have a checkbox also gets the last day there is."""
    any_day = [(LAST_DAY,)] if MAY_HAVE_BOX.search(note.text) else []
    if not MAY_HAVE_DATED_BOX.search(note.text):
        return any_day
    from loom.vault.checkboxes import checkboxes_in  # most notes have none

    boxes = checkboxes_in(note.with_plain_spaces())
    return [*{(box.day.toordinal(),) for box in boxes if box.is_open and box.day}.union(any_day)]


def _with_text(entry: IndexEntry, note: Note, day_first: bool | None) -> IndexEntry:
    language = language_of_text(note.text)
    analyzed, tags, marked = analyzer(language), list(dict.fromkeys(map(fold, tags_in(note)))), _marked(note)
    names = note.names
    title = analyzed.terms(" ".join(names)[:LONGEST_TITLE])
    note_day = day_of(note, day_first)

    passages, terms = [], []
    for headings, section in groupby(_with_properties(note), lambda passage: passage.headings):
        day = (headings and day_under(note.title, headings, day_first)) or note_day
        heading = analyzed.terms(headings[-1]) if headings else ""
        for passage in section:
            is_body = passage.start >= note.front.body_start
            facts = (_content_key(passage) if is_body else None, day and day.toordinal(), _share_of(passage, marked))
            passages.append((*facts, passage.heading, passage.line, passage.start, passage.text))
            terms.append(
                (title, heading if is_body else analyzed.terms(" ".join(tags)), analyzed.terms_by_line(passage.text))
            )
    # Nobody writes the bracket of "Mercury (planet)" when they mention it.
    mentioned_as = (analyzed.terms(re.sub(r" \(.*\)$", "", name[:200])).split() for name in names)
    return entry._replace(
        language=language,
        lifetime=lifetime_of(note),
        title=note.get("title")[:LONGEST_TITLE].encode(errors="replace").decode() or None,
        length=sum(body.count(" ") + 1 for *_, body in terms),
        passages=passages,
        terms=terms,
        mentions=_mentions(note),
        titles=[(" ".join(words), max(words, key=len)) for words in mentioned_as if words],
        properties=[*properties_of(note), *(("#", tag[:LONGEST_VALUE]) for tag in tags)],
        fields=fields_of(note),
        entry_days=[
            (day.toordinal(), not (is_link or any(start <= at < end for start, end in marked)))
            for at, day, is_link in entry_days(note, day_first)
        ],
    )


def properties_of(note: Note) -> list[tuple[str, str]]:
    return [
        (fold(key), fold(value)[:LONGEST_VALUE]) for key in note.front.values for value in note.get_list(key) or [""]
    ]


def fields_of(note: Note) -> list[tuple[str, str, bool]]:
    """List each inline field's key and value, and whether Loom wrote it."""
    fields = list(inline_fields(note))
    marked = _marked(note) if fields else []
    return [
        (fold(field.key), fold(field.value)[:LONGEST_VALUE], any(start <= field.start < end for start, end in marked))
        for field in fields
    ]


def day_of(note: Note, day_first: bool | None) -> date | None:
    dated = (as_local(note.get("date")), note.title, note.path, as_local(note.get("created")))
    return next(filter(None, (day_in(text, day_first) for text in dated if text)), None)


def _mentions(note: Note) -> list[tuple[str, str]]:
    """List the name and the folder of each note that this one names. If Loom's words rest on one, add RESTS_ON."""
    links = list(links_in(note.text))
    spelt = {spelt_path(link.target, note.path) for link, _ in links}
    found = [(name_key(path), path.rpartition("/")[0]) for path in spelt]
    return [*found, (RESTS_ON, "")] if any(rests_on for _, rests_on in links) else found


def _with_properties(note: Note) -> Iterator[Passage]:
    telling = markdown.blanked(note.text[: note.front.end], bookkeeping_spans(note))
    if text := telling[note.front.start :].rstrip():
        yield Passage((), 2, note.front.start, markdown.blank(text, "comment"))
    yield from passages_of(note)[: (1 << PASSAGE_BITS) - 1]


def _marked(note: Note) -> list[tuple[int, int]]:
    if wholly_by_loom(note):
        return [(0, len(note.text))]
    return marked_spans(note)


def _share_of(passage: Passage, spans: list[tuple[int, int]]) -> float:
    if not spans:
        return 0
    end = passage.start + len(passage.text)
    return sum(max(0, min(end, last) - max(passage.start, first)) for first, last in spans) / (len(passage.text) or 1)


def _content_key(passage: Passage) -> int | None:
    """What a passage's vector is filed under. It leaves the note's name out, so that a rename costs nothing."""
    words = f"{passage.heading}\n{passage.text}".replace("\r", "").encode(errors="replace")
    return int.from_bytes(blake2b(words, digest_size=7).digest()) if passage.text else None


def passages_of(note: Note) -> list[Passage]:
    """Cut a note's body into passages. There is always one, so that an empty note is still found by its name."""
    text = markdown.blank(note.text, "comment")
    passages, line, counted = [], 1, 0
    for headings, start, end in _sections(note):
        for first, last in list(_pieces(text, start, end)) or ([(start, start)] if headings else []):
            line += text.count("\n", counted, first)
            counted = first
            passages.append(Passage(headings, line, first, text[first:last].rstrip()))
    return passages or [Passage((), 1, note.front.body_start, "")]


def _sections(note: Note) -> Iterator[tuple[tuple[str, ...], int, int]]:
    above: list[markdown.Heading] = []
    start = note.front.body_start
    for heading in markdown.headings(note.text, start):
        yield tuple(each.text for each in above), start, heading.start
        above, start = [*(each for each in above if each.level < heading.level), heading], heading.end
    yield tuple(each.text for each in above), start, len(note.text)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    uncut = [(start, end)]
    while uncut:
        start, end = uncut.pop()
        if first := NON_SPACE.search(text, start, end):
            if end - first.start() <= LONGEST:
                yield first.start(), end
            else:
                cut = _best_cut(text, first.start() + SHORTEST, end - SHORTEST)
                uncut += [(cut, end), (first.start(), cut)]


def _best_cut(text: str, start: int, end: int) -> int:
    """Choose where to cut.

    The words after a break decide, not its position, so an edit leaves other passages as they were.
    """
    middle = (start + end) // 2
    for pattern in BREAKS:
        if cuts := [found.end() for found in pattern.finditer(text, start, end)]:
            return min(cuts, key=lambda at: (crc32(text[at : at + 24].encode(errors="replace")), abs(at - middle)))
    return middle
