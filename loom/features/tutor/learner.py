"""The learner note of a subject: a table of topics, and a list of slips. Loom changes only the cells of a topic that
was just asked, and adds lines, so whatever else the owner types there stays."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.index.terms import words_in
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.edit import Edit
from loom.vault.links import find_links, wikilink
from loom.vault.names import SYNC_CONFLICT, is_note, stem
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import Splice, compose
from loom.vault.tables import Row, Table, join_row, tables_in
from loom.vault.vault import Vault

WEAK, LEARNING, UNTRIED, KNOWN, SKIP = STANDINGS = ("weak", "learning", "untried", "known", "skip")
MOST_HELP, OPENING_CHOICES = 3, 5
UNSEARCHED = {"loom": "page", **WRITTEN_BY_LOOM}  # so it answers no question, and is private when a source is
COLUMNS = ("Topic", "Standing", "Help", "Last asked", "Source")
KEYS = ("topic", "standing", "help", "last_asked", "source")
TABLE_HEAD = f"{join_row(COLUMNS)}\n{join_row('---' for _ in COLUMNS)}\n"
SLIPS = re.compile(r"^## Slips[ \t\r]*$(?:\s*\n- .*)*", re.MULTILINE)
ROW_OR_SLIP = re.compile(r"[ \t]*\||[-*+] \d{4}-\d\d-\d\d, ")
INTRODUCTION = """\
A topic is **known** once you have recalled it without help, **learning** if you needed help or had a part of it, \
**weak** if you missed it, and **untried** until it is asked. Change a standing, add a row or write below, and the \
tutor goes by that. It leaves alone a topic that you mark **skip**.
"""


class Topic(NamedTuple):
    name: str
    standing: str = UNTRIED
    help: int = 0  # the strongest hint that its next question may have
    asked: str = ""  # the day
    source: str = ""  # the path of a note that has it


class Weak(NamedTuple):
    subject: str
    topic: str
    path: str


def key_of(topic: str) -> str:
    return " ".join(words_in(topic))


def folder_of(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['study']}/learners")


def path_of(vault: Vault, subject: str) -> str:
    return whereabouts(vault, vault.layout.existing_case(f"{folder_of(vault)}/{subject}.md"))


def subjects(vault: Vault) -> list[str]:
    names = shelter.names_in(vault, folder_of(vault))
    return [stem(name) for name in names if is_note(name) and name[0] != "." and not SYNC_CONFLICT.search(name)]


def weak_items(notes: Gate, limit: int) -> list[Weak]:
    """List the topics that are not known yet, in every subject, weakest first."""
    paths = {subject: path_of(notes.vault, subject) for subject in subjects(notes.vault)}
    shown = (subject for subject, path in paths.items() if notes.shows(path))
    found = [(topic, subject) for subject in shown for topic in weakest(topics_of(notes, subject))]
    found.sort(key=lambda pair: _strength(pair[0]))
    return [Weak(subject, topic.name, paths[subject]) for topic, subject in found[:limit]]


def weakest(topics: Sequence[Topic]) -> list[Topic]:
    return sorted((topic for topic in topics if topic.standing not in (KNOWN, SKIP)), key=_strength)


def weak_spots(topics: Sequence[Topic]) -> list[Topic]:
    """List the topics with which a new lesson may open."""
    return weakest(topics)[:OPENING_CHOICES]


def topics_of(notes: Gate, subject: str) -> list[Topic]:
    """List the topics of a subject that a model may see."""
    note = _shown_lines(notes, subject)
    topics = [topic for topic, _ in _rows(note)]
    found = (notes.index.leads_to(topic.source, note.path) if topic.source else [] for topic in topics)
    return [topic._replace(source=next(iter(paths), "")) for topic, paths in zip(topics, found, strict=True)]


def remarks_on(notes: Gate, subject: str) -> str:
    """Give a learner note's text without its table: the slips, and what the owner has written."""
    body = _shown_lines(notes, subject).body.replace(INTRODUCTION.strip(), "")
    for table in reversed(_tables(body)):
        body = body[: table.start] + body[table.end :]
    return markdown.blank(body, "comment").strip()


def record(
    vault: Vault,
    subject: str,
    topics: Sequence[Topic],
    slips: Sequence[tuple[Topic, str]] = (),
    key: str = "",
    origin: str = "",
) -> None:
    """Write topics and slips to a learner note. A topic that was not asked is only added, with a link to `origin`."""
    path = path_of(vault, subject)
    found = shelter.read(vault, path)
    path, before = (found.path, found.data) if found else (path, None)
    note = Note(path, before) if before else Note.from_text(path, compose(UNSEARCHED, INTRODUCTION))
    for topic in topics:
        note = _with_topic(note, topic, origin)
    for topic, slip in slips:
        source = f" ({wikilink(topic.source)})" if topic.source else ""
        note = _with_slip(note, f"- {topic.asked}, {markdown.literal(f'{topic.name}: {slip}')}{source}")
    if topics and note.data != before:
        sources = [topic.source for topic in topics if topic.source]
        change = Change("study", f"Update what you know of {subject}", [Edit(path, before, note.data)], sources=sources)
        journal.commit(vault, change, key)


def _strength(topic: Topic) -> tuple[int, int, str]:
    return STANDINGS.index(topic.standing), -topic.help, topic.asked


def _shown_lines(notes: Gate, subject: str) -> Note:
    """Read a learner note without the lines whose source is private, so that lessons go on with the rest."""
    path = path_of(notes.vault, subject)
    note = shelter.read(notes.vault, path)
    if not note or not notes.shows_parts_of(note):
        return Note(path, b"")

    def is_shown(line: str) -> bool:
        if ROW_OR_SLIP.match(line):
            return notes.shows_derived(line, note.path)
        return not notes.withheld_spans(line, note.path)

    return Note.from_text(note.path, "".join(filter(is_shown, note.text.splitlines(keepends=True))))


def _tables(text: str) -> list[Table]:
    return [table for table in tables_in(text) if "topic" in table.keys]


def _rows(note: Note) -> Iterator[tuple[Topic, Row]]:
    for row in (row for table in _tables(note.text) for row in table.rows):
        name, standing, help, asked, _ = (row.cells.get(key, "") for key in KEYS)
        standing = next((word for word in words_in(standing) if word in STANDINGS), UNTRIED)
        level = min(int(help), MOST_HELP) if re.fullmatch(r"[0-9]", help) else 0
        source = note.text[slice(*row.spans().get("source", (0, 0)))]  # as typed, since an escaped link is none
        target = next((link.target for link in find_links(source.replace("\\|", "|"))), "")
        if key_of(name):
            yield Topic(name, standing, level, asked, target), row


def _with_topic(note: Note, topic: Topic, origin: str) -> Note:
    source = wikilink(topic.source) if topic.source else ""
    if source and origin:
        source += f", for {origin}"
    values = (
        markdown.literal(topic.name),
        topic.standing,
        str(topic.help or ""),
        topic.asked,
        source.replace("|", "\\|"),
    )
    cells = dict(zip(KEYS, values, strict=True))
    for listed, row in _rows(note):
        if key_of(listed.name) == key_of(topic.name):
            if not topic.asked or listed.standing == SKIP:
                return note
            kept = ("topic", "source") if row.cells.get("source") else ("topic",)
            changed = {key: span for key, span in row.spans().items() if key in cells and key not in kept}
            return note.with_splices(Splice(*span, f" {cells[key]} ") for key, span in changed.items())
    if not (found := _tables(note.text)):
        return _with_topic(note.appended(TABLE_HEAD), topic, origin)
    end = len(note.text[: found[0].end].rstrip())
    return note.spliced(Splice(end, end, f"\n{join_row(cells.get(key, '') for key in found[0].keys)}"))


def _with_slip(note: Note, line: str) -> Note:
    if not (slips := SLIPS.search(note.text)):
        return note.appended(f"## Slips\n{line}\n")
    end = slips.start() + len(slips[0].rstrip())
    return note if line in slips[0] else note.spliced(Splice(end, end, f"\n{line}"))
