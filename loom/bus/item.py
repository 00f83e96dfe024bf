"""Read and add to a queue item: a note whose folder is its state and whose file name ends in its id."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from loom.core.patterns import compiled_on_use
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK
from loom.vault.names import ID_IN_NAME
from loom.vault.note import Note

CLOCK_SLACK = timedelta(minutes=5)  # a time that Loom wrote is this far ahead only if a clock is or was wrong
NOT_BEFORE, PUT_OFF = "not_before", "put_off"
FAILURE, RESULT = "Failed", "Result"  # titles of sections
_SPACE = r"(?:[^\S\r\n]|[\u200b\u2060\ufeff])"
_MARK = rf"%%{_SPACE}*+loom{_SPACE}*+%%"
_END = rf"(?:{_SPACE}|[#*_]|\^[\w-]++)*+\r?$"
# A heading with Loom's mark, as a formatter may leave it. Words that are typed after the mark belong to the section.
SECTION = compiled_on_use(
    rf"""^(
        \#{{1,6}}{_SPACE}*+{_MARK}[^\r\n]++\r?$                  # the mark is before the title
      | \#{{1,6}}[^\r\n]{{1,200}}?{_MARK}(?:{_END})?             # or after it
      | \#{{1,6}}{_SPACE}[^\r\n]{{1,200}}+\s++{_MARK}{_END}      # or on a line of its own
      | \w[^\r\n]{{1,200}}?{_MARK}{_END}\n[-=]{{2,}}+{_END}      # the heading is underlined
    )""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE,
)


def section(title: str, text: str) -> str:
    """Format a part that Loom adds to an item.

    Its title is in sentence case, and a mark tells it from the owner's headings.
    """
    return f"## {title} {LINE_MARK}\n{text.strip()}\n"


def failure_section(reason: str) -> str:
    """The section that `Item.failure` reads back."""
    return section(FAILURE, markdown.quoted(reason))


def result_section(text: str) -> str:
    """The section that `Item.result` reads back, from Markdown."""
    return section(RESULT, text)


def title_of(heading: str) -> str:
    """The title that Loom gave to a match of `SECTION`, whatever case, number or emphasis it has now."""
    words = re.findall(r"[^\W\d_]+", re.sub(rf"{_MARK}|\^[\w-]+", " ", heading, flags=re.IGNORECASE))
    return " ".join(words).capitalize()


def with_plain_headings(body: str) -> str:
    """The body with the heading of each section as Loom wrote it."""
    return SECTION.sub(lambda found: section(title_of(found[0]), "").rstrip() + "\n", body)


def moment(text: str) -> datetime | None:
    """Parse a time from a property, or give None, since the owner may have edited it."""
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        return None


def made_at(note: Note) -> float:
    """When Loom made a note, or 0 if it does not say."""
    created = moment(note.get("created"))
    return created.timestamp() if created else 0


@dataclass(frozen=True)
class Item:
    id: str
    state: str
    note: Note

    @property
    def path(self) -> str:
        return self.note.path

    @property
    def title(self) -> str:
        return self.note.get("title") or ID_IN_NAME.sub(".md", self.path.rpartition("/")[2])[:-3]

    @property
    def opening(self) -> str:
        """The body above the first section."""
        return SECTION.split(self.note.body, maxsplit=1)[0]

    @property
    def text(self) -> str:
        """The item's own text. If its body is empty, that is its name."""
        return self.opening.strip() or self.title

    @property
    def sections(self) -> list[tuple[str, str]]:
        parts = SECTION.split(self.note.body)[1:]
        return list(zip(map(title_of, parts[::2]), parts[1::2], strict=True))

    @property
    def failure(self) -> str:
        """Why it last failed, or nothing if it never has."""
        return self.last_section(FAILURE)

    @property
    def failure_count(self) -> int:
        return [title for title, _ in self.sections].count(FAILURE)

    @property
    def result(self) -> str:
        return self.last_section(RESULT)

    def last_section(self, title: str) -> str:
        """The text of the last section with this title, without the marks that quote it."""
        return re.sub(r"(?m)^> ?", "", dict(self.sections).get(title, "").strip())

    def number(self, key: str, default: int = 0) -> int:
        return int(value) if (value := self.note.get(key)).isdecimal() else default

    def is_due(self, now: datetime) -> bool:
        """Whether its wait is over.

        One that began in the future does not count, or a wrong clock could make it last for years.
        """
        if (moment(self.note.get(NOT_BEFORE)) or now) <= now:
            return True
        return (moment(self.note.get(PUT_OFF) or self.note.get("created")) or now) > now + CLOCK_SLACK
