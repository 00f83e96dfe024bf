"""Word the overview note: what the vault holds, what is most linked, and what is new. It counts public notes only."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from loom.core.wording import plural
from loom.features.garden.broken_links import broken_links
from loom.features.garden.excerpts import blocks_of, first_sentence, quotable
from loom.features.garden.leftovers import is_attachment
from loom.features.garden.survey import Survey
from loom.vault import markdown
from loom.vault.authorship import marked_spans
from loom.vault.links import wikilink
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.tags import tags_in

MOST_LISTED, FEWEST_WORDS = 10, 5


def digest_content(survey: Survey) -> str:
    notes = {note.path: note for note in survey.notes if survey.shows(note.path)}
    paths = set(notes)
    linked = Counter({path: len(survey.backlinks.get(path, set()) & paths) for path in notes})
    own = {note.path for note in survey.owners_notes}
    hubs = [
        f"{wikilink(path)}, from {_notes(count)}" + (_opening(survey, notes[path]) if path in own else "")
        for path, count in linked.most_common(MOST_LISTED)
        if count
    ]
    sections = {
        "Folders": _folders(linked),
        "Most linked": hubs,
        "Tags": _tags(survey, survey.owners_notes),
        "Edited last": _edited_last(survey, notes),
        "Linked to, but not written": _unwritten(survey),
    }
    parts = [f"This vault has {_notes(len(notes))} that Loom may read. `loom digest` brings this up to date."]
    parts += [
        "\n".join([f"## {title}", *(f"- {line}" for line in lines)]) for title, lines in sections.items() if lines
    ]
    return "\n\n".join(parts)


def _notes(count: int) -> str:
    return plural(count, "note")


def _opening(survey: Survey, note: Note) -> str:
    _, block = next(blocks_of(survey, note), ("", ""))
    sentence = first_sentence(block) or ""
    is_prose = len(sentence.split()) >= FEWEST_WORDS and not re.match(
        r"(see|related|source|from)\b", sentence, re.IGNORECASE
    )
    return f": {quotable(sentence)}" if is_prose else ""


def _folders(linked: Counter[str]) -> list[str]:
    folders = defaultdict(list)
    for path, _ in linked.most_common():
        folders[path.partition("/")[0] if "/" in path else ""].append(path)
    largest = sorted(folders.items(), key=lambda each: (-len(each[1]), each[0]))[: MOST_LISTED * 2]
    return [
        f"**{markdown.literal(folder) or 'At the top'}**: {_notes(len(paths))}, "
        + ("such as " if len(paths) > 3 else "")
        + ", ".join(map(wikilink, paths[:3]))
        for folder, paths in largest
    ]


def _tags(survey: Survey, notes: Iterable[Note]) -> list[str]:
    """Count the tags. They are escaped, or this page would turn up under every one of them."""
    own = (note for note in notes if not (marked_spans(note) and survey.withheld_spans(note)))
    counts = Counter(tag for note in own for tag in dict.fromkeys(map(fold, tags_in(note))))
    return [f"{markdown.literal(f'#{tag}')}: {_notes(count)}" for tag, count in counts.most_common(MOST_LISTED)]


def _edited_last(survey: Survey, paths: Iterable[str]) -> list[str]:
    edited = {}
    for path in paths:
        with suppress(OSError, ValueError, OverflowError):
            moment = (survey.vault.root / path).stat().st_mtime
            edited[path] = (moment, date.fromtimestamp(moment))
    # A clone or a restore stamps all its files at once, which says nothing of when they were written.
    at_once = Counter(int(moment) for moment, _ in edited.values())
    edited = {path: time for path, time in edited.items() if at_once[int(time[0])] <= MOST_LISTED * 2}
    # Within a day they go by name, so that saving a note again does not rewrite the page.
    last = sorted(sorted(edited, key=edited.__getitem__, reverse=True)[:MOST_LISTED])
    return [
        f"{edited[path][1]} {wikilink(path)}" for path in sorted(last, key=lambda path: edited[path][1], reverse=True)
    ]


def _unwritten(survey: Survey) -> list[str]:
    wanted = (link.target for link in broken_links(survey) if not link.likely)
    counts = Counter(target for target in wanted if not is_attachment(target))
    return [
        f"{markdown.literal(name)}, from {_notes(count)}"
        for name, count in counts.most_common(MOST_LISTED)
        if count > 1
    ]
