"""Find a note's tags, in its text and in its properties."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.vault import markdown
from loom.vault.links import WIKILINK, find_links
from loom.vault.note import Note

# Obsidian ends a tag at ASCII and general punctuation, apart from `_`, `-` and `/`.
NAME = r"[^\s!-,.:-@\[-^`{-~\u2000-\u200c\u200e-\u206f\u2e00-\u2e7f]+"
INLINE = re.compile(rf"#(?:(?<!\S#)|(?<=\\[\[\]]#))({NAME})")  # after a space, or an escaped bracket
# A `#` in these is a colour, an anchor or a parameter.
MARKUP = re.compile(rf"<(style|script|svg)\b.*?(?:</\1>|\Z)|<[a-zA-Z!][^<>]{{0,2000}}>|{WIKILINK.pattern}", re.DOTALL)


class Tag(NamedTuple):
    start: int  # after the `#`
    end: int
    name: str


def typed_tags(note: Note) -> Iterator[Tag]:
    """Yield the tags in a note's body, with their places."""
    if not INLINE.search(note.text, note.front.body_start):
        return
    text = markdown.without_math(markdown.visible(note.text, note.front.body_start))
    taken = [*(found.span() for found in MARKUP.finditer(text)), *(link[:2] for link in find_links(text))]
    outside = markdown.blanked(text, taken)
    for found in INLINE.finditer(text):
        if not found[1].isdecimal() and outside[found.start()] == "#":
            yield Tag(*found.span(1), found[1])


def listed_tags(note: Note) -> list[str]:
    words = re.findall(r"[^\s,#]+", " ".join([*note.get_list("tags"), *note.get_list("tag")]))
    return [word for word in words if re.fullmatch(NAME, word) and not word.isdecimal()]


def tags_in(note: Note) -> list[str]:
    """A note's tags, each spelling once."""
    return list(dict.fromkeys([*listed_tags(note), *(tag.name for tag in typed_tags(note))]))


def tags_as_in_obsidian(note: Note) -> list[str]:
    """A note's tags, without those in `tag: a` and `tags: a, b`, which Obsidian no longer reads."""
    entries = (entry.removeprefix("#") for entry in note.get_list("tags"))
    listed = [entry for entry in entries if re.fullmatch(NAME, entry) and not entry.isdecimal()]
    return list(dict.fromkeys([*listed, *(tag.name for tag in typed_tags(note))]))
