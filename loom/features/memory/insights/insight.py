"""One insight, as its note has it now."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, get_args

from loom.core.errors import Refused
from loom.index.selection import Outline
from loom.index.validity import NO, created_at, in_words, is_set, lifetime_of
from loom.vault import markdown
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import fold, id_for, id_in, stem
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.when import forms

Type = Literal["decision", "action_item", "note", "preference", "relationship", "event"]
Level = Literal["low", "medium", "high"]
TYPES, LEVELS = get_args(Type), get_args(Level)
CHOICES = {"type": TYPES, "importance": LEVELS, "urgency": LEVELS}
DEFAULTS = {"type": "note", "importance": "medium", "urgency": "low"}
EVIDENCE, DETAILS, TIMELINE = SECTIONS = ("Evidence", "Details", "Timeline")
SUPERSEDES, SUPERSEDED_BY = "supersedes", "superseded-by"


class HalfEdited(Refused):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path} is half-edited: {reason}. Mend the note, then try again.")
        self.reason = reason


class Insight(NamedTuple):
    id: str
    path: str
    title: str
    description: str
    type: str
    importance: str
    urgency: str
    channels: list[str]
    people: list[str]  # wikilinks or names
    favourite: bool
    source: str
    subject: str
    created: datetime | None
    valid_from: date | None
    valid_until: date | None  # the first day on which it no longer holds
    supersedes: list[str]  # wikilinks
    superseded_by: list[str]
    archived: bool
    by_loom: bool
    evidence: str
    details: str
    timeline: str

    @classmethod
    def of(cls, note: Note, mask: Callable[[str], str] = str) -> "Insight":
        """Read an insight from its note. `mask` takes out of each text what its reader may not see."""
        lifetime = lifetime_of(note)
        chosen = {key: note.get(key).lower() or DEFAULTS[key] for key in CHOICES}
        unknown = (f"its `{key}` must be one of {', '.join(CHOICES[key])}" for key in CHOICES if _is_odd(note, key))
        if note.front.problem:
            raise HalfEdited(note.path, "its properties are not valid YAML")
        if reason := lifetime.unclear or next(unknown, ""):
            raise HalfEdited(note.path, reason)
        texts = {
            name: mask(note.text[start:end].replace("\r", "").strip()) for name, (start, end) in parts_of(note).items()
        }
        id, title = _id_and_title(note.path, mask(note.get("id")), note.get("title"))
        return cls(
            id=id,
            path=note.path,
            title=mask(title),
            description="" if texts[""] == mask(title) else texts[""],
            type=chosen["type"],
            importance=chosen["importance"],
            urgency=chosen["urgency"],
            channels=[*map(mask, note.get_list("channels"))],
            people=[*map(mask, note.get_list("people"))],
            favourite=is_set(note, "favourite"),
            source=mask(note.get("source")),
            subject=mask(note.get("subject")),
            created=created_at(note),
            valid_from=lifetime.days[0],
            valid_until=lifetime.days[1],
            supersedes=[*map(mask, note.get_list(SUPERSEDES))],
            superseded_by=[*map(mask, note.get_list(SUPERSEDED_BY))],
            archived=is_set(note, "archived"),
            by_loom=wholly_by_loom(note),
            evidence=texts.get(EVIDENCE, ""),
            details=texts.get(DETAILS, ""),
            timeline=texts.get(TIMELINE, ""),
        )

    @property
    def validity(self) -> str:
        return in_words(self.valid_from, self.valid_until, self.archived)

    def holds_on(self, day: date) -> bool:
        return (self.valid_from or day) <= day and not (self.valid_until and self.valid_until <= day)

    def in_short(self) -> dict[str, Any]:
        return {"id": self.id, "title": self.title, "path": self.path, "type": self.type, "validity": self.validity}

    def as_json(self) -> dict[str, Any]:
        return {key: value.isoformat() if isinstance(value, date) else value for key, value in self._asdict().items()}


def listed(outline: Outline) -> dict[str, Any]:
    """Give part of `Insight.as_json` from the index alone."""
    values, days = outline.properties, outline.lifetime.days
    id, title = _id_and_title(outline.path, values.get("id", ""), outline.title or "")
    flags = {key: values.get(key, "") not in NO for key in ("favourite", "archived")}
    return {
        "id": id,
        "title": title,
        "path": outline.path,
        **{key: values.get(key) or default for key, default in DEFAULTS.items()},
        **{key: day and day.isoformat() for key, day in zip(("valid_from", "valid_until"), days, strict=True)},
        **flags,
        "validity": in_words(*days, flags["archived"]),
    }


def _id_and_title(path: str, id: str, title: str) -> tuple[str, str]:
    """Give an insight's id and title, which come from its path if a hand-written note has neither."""
    in_name = id_in(path)
    return in_name or fold(id) or id_for("insight", path), title or stem(path).removesuffix(f" ~{in_name}")


def _is_odd(note: Note, key: str) -> bool:
    return any(value.lower() not in CHOICES[key] for value in note.get_list(key))


def parts_of(note: Note) -> dict[str, tuple[int, int]]:
    """Find where the text of each section lies. The description's name is empty."""
    headings = [each for each in markdown.headings(note.text, note.front.body_start) if each.text.title() in SECTIONS]
    starts = [("", note.front.body_start), *((each.text.title(), each.end) for each in headings)]
    ends = [*(each.start for each in headings), len(note.text)]
    return {name: (start, end) for (name, start), end in zip(starts, ends, strict=True)}


def insights_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/insights")


def day_named(vault: Vault, given: date | str | None, *, lean: forms.Lean = "past", last: bool = False) -> date | None:
    """Take a day that a program gave as a date, or a person as text."""
    if isinstance(given, str):
        return forms.day(given, vault.now(), lean=lean, last=last)
    return given.date() if isinstance(given, datetime) else given
