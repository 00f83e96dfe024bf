"""Read the owner's checkboxes, with the dates and priorities of the Tasks plugin and of Dataview."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from loom.vault import markdown
from loom.vault.boxes import DAY, TICKS
from loom.vault.inline_fields import fields_in
from loom.vault.note import Note
from loom.when.dates import day_in

CHECKBOX = re.compile(
    r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)++\[(?P<status>[^\n\]])\ufe0f?\](?:[ \t\xa0]++|(?=\r?$))(?P<text>.*)",
    re.MULTILINE,
)
# Each date by its name here, with the Tasks plugin's signs and Dataview's key.
DATES = {
    "due": ("📅📆🗓", "due"),
    "scheduled": ("⏳⌛", "scheduled"),
    "start": ("🛫", "start"),
    "created": ("➕", "created"),
    "completed": ("✅", "completion"),
    "cancelled": ("❌", "cancelled"),
}
SIGNS = "".join(signs for signs, _ in DATES.values())
SIGNED_DATE = re.compile(rf"([{SIGNS}])\ufe0f?\s*(?:\[\[)?({DAY})")
PRIORITIES = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
RECURRENCE = re.compile(r"🔁\ufe0f?\s*([a-zA-Z0-9, !]+)")
CANCELLED = "-"


class Checkbox(NamedTuple):
    start: int  # of its line
    status: str  # the character in the box
    text: str  # the rest of the line
    dates: dict[str, date]
    priority: str | None
    recurrence: str | None

    @property
    def is_done(self) -> bool:
        return self.status in TICKS

    @property
    def day(self) -> date | None:
        """The first day on which it asks for attention."""
        return min(filter(None, map(self.dates.get, ("due", "scheduled"))), default=None)

    @property
    def is_open(self) -> bool:
        return not self.is_done and self.status != CANCELLED


def checkboxes_in(note: Note) -> Iterator[Checkbox]:
    """Yield the checkboxes of a note's body. Code blocks and comments have none."""
    if not CHECKBOX.search(note.text, note.front.body_start):
        return
    shown = markdown.without_html_comments(markdown.visible(note.text, note.front.body_start))
    with_code = markdown.blank(note.text, "comment")
    for found in CHECKBOX.finditer(shown):
        text = with_code[found.end("status") + 1 : found.end()].removeprefix("]").strip()
        yield _checkbox(found.start(), found["status"], text, found["text"])


def _checkbox(start: int, status: str, text: str, prose: str) -> Checkbox:
    fields = {field.key: field.value for field in fields_in(prose)} if "::" in prose else {}
    signed = SIGNED_DATE.findall(prose)
    dates = {}
    for name, (signs, key) in DATES.items() if signed or fields else ():
        written = next((day for sign, day in signed if sign in signs), fields.get(key, ""))
        if day := day_in(written):
            dates[name] = day
    priority = next((name for sign, name in PRIORITIES.items() if sign in prose), fields.get("priority", "").lower())
    repeats = RECURRENCE.search(prose)
    return Checkbox(
        start, status, text, dates, priority or None, repeats[1].strip() if repeats else fields.get("repeat")
    )


def without_facts(text: str) -> str:
    """Give a checkbox's words without its dates, priority, rule and block id."""
    keys = "|".join([*(key for _, key in DATES.values()), "priority", "repeat"])
    facts = rf"{SIGNED_DATE.pattern}(?:\]\])?|{RECURRENCE.pattern}|[{''.join(PRIORITIES)}]\ufe0f?| \^[\w-]+\Z"
    return " ".join(re.sub(rf"{facts}|[\[(](?:{keys})::(?:\[\[.*?\]\]|[^\])])*[\])]", "", text).split())
