"""Tell the owner's own words from a model's."""

import re
from collections.abc import Iterable

from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import loom_spans


def as_typed(text: str, sources: Iterable[str]) -> str:
    """Give the lines of a text as they stand in the sources, forgiving only case and spacing. Empty if one does not."""
    sources, found = list(sources), []
    for line in filter(str.strip, text.splitlines()):
        words = r"\s+".join(map(re.escape, line.split()))
        pattern = re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)
        if not (place := next(filter(None, map(pattern.search, sources)), None)):
            return ""
        found.append(place[0])
    return "\n".join(found)


def as_name(target: str) -> str:
    """Turn "my shopping list" into the name of a new note."""
    name = re.sub(r"\A(?:my|the|our|a) | note\Z", "", target.strip().strip("[]"), flags=re.IGNORECASE)
    return name[:1].upper() + name[1:]


def own_texts(notes: Gate, paths: Iterable[str]) -> dict[str, str]:
    """Give what may be shown of each note, without the parts that Loom wrote."""
    read = filter(None, map(notes.read_if_shown, sorted(paths)))
    return {note.path: notes.masked(markdown.blanked(note.text, loom_spans(note)), note.path) for note in read}
