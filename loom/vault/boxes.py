"""Read the tick boxes that Loom draws, as phones, formatters and task plugins leave them."""

import re
from typing import NamedTuple

from loom.vault import markdown

DAY = r"\d{4}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d\d?(?!\d)"  # after a sign such as 📅
TICKS = "xXхХｘＸ×✓✔✅☑"  # Latin, Cyrillic and full-width
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]")
# Escaped brackets make no box: that is how Loom shows the words of a model or a stranger.
BOX = re.compile(r"(?:[-*+]|\d{1,9}[.)]) ?\[ ?(?P<mark>[^ \]]?) ?\] ?(?P<label>.*)")
EMPHASIS = re.compile(r"[*_]|~~|==")
# What a plugin adds to a task: a tag, the date on which it was done, or a block id.
ADDED = re.compile(rf"(?<!\S)#[\w/-]+|[✅❌➕📅⏳🛫] ?{DAY}|\[\w+::[^\]]{{0,40}}\]|@done\([^)]{{0,40}}\)|\^[\w-]+$")


class Box(NamedTuple):
    mark: str  # empty if the box is clear
    label: str  # without emphasis or a plugin's additions

    @property
    def is_ticked(self) -> bool:
        """Whether its mark is a tick. Many themes draw other marks, such as [-] and [?], as cancelled or as a doubt."""
        return bool(self.mark) and self.mark in TICKS

    def says(self, word: str) -> bool:
        """Whether the label starts with this word, in any case."""
        return bool(re.match(rf"{re.escape(word)}\b", self.label, re.IGNORECASE))


def plainly_spaced(line: str) -> str:
    """The line with one ordinary space for each run of any kind, and nothing invisible."""
    return " ".join(INVISIBLE.sub("", line).split())


def box_in(line: str) -> Box | None:
    found = BOX.match(plainly_spaced(line)) if "[" in line else None
    if not found:
        return None
    return Box(found["mark"], plainly_spaced(EMPHASIS.sub("", ADDED.sub("", found["label"]))))


def marked(text: str, word: str) -> list[Box]:
    """The boxes that hold any mark and whose label starts with the word. Code and quotes have none."""
    found = map(box_in, markdown.blank(text, "fence").splitlines())
    return [box for box in found if box and box.mark and box.says(word)]
