"""Find the things to do in a dump, with no model: each line, list item and sentence is one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.features.dayplan.plan_note import ITEM
from loom.vault import markdown
from loom.vault.boxes import TICKS
from loom.vault.links import ESCAPE
from loom.vault.note import Note
from loom.vault.sentences import sentences

NEXT_STEP = re.compile(r";\s+|,? and then |, then ", re.IGNORECASE)
FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|so(?! (?:much|many)\b)|um+|uh+|ugh+|oh|and|also|then|todo|don['’]t forget(?: to)?"
    r"|remember to|gotta|(?:i )?(?:really |also |still )?(?:need to|have to|must|should))\b[\s,:]*)*",
    re.IGNORECASE,
)
# Headings, embeds, warnings and page links, as a raw note has them.
NO_ITEM = re.compile(r"#{1,6} .*|!\[.*[\])]|\[.*#page=\d+.*|[^.!?]*:")
WARNING = re.compile(r"^> \[!warning\].*(?:\n>.*)*", re.MULTILINE)
TIME_MARK = re.compile(r"^\*\*[\d:]+\*\* |^[•◦▪☐□·–]\s*")


class DumpItem(NamedTuple):
    words: str  # code reads its time from these
    source: str  # the path of the note that it stands in
    title: str = ""  # a model's, if it gave one that the words bear out
    minutes: int | None = None  # a model's guess, for when the words give none


def readable(note: Note) -> str:
    body = WARNING.sub("", markdown.blank(note.body, "comment", "fence"))
    return ESCAPE.sub("", body).strip()


def items_in(text: str, source: str) -> Iterator[DumpItem]:
    for line in text.splitlines():
        marker = ITEM.match(line)
        words = TIME_MARK.sub("", " ".join(line[marker.end() if marker else 0 :].split()))
        if NO_ITEM.fullmatch(words) or (marker and marker[1] and marker[1] in f"{TICKS}-"):
            continue
        for step in (step for sentence in sentences(words) for step in NEXT_STEP.split(sentence)):
            if re.search(r"[^\W\d_]", step := without_filler(step)):
                yield DumpItem(step, source)


def without_filler(words: str) -> str:
    return FILLER.sub("", words.strip(), count=1).rstrip(" .,!。！")
