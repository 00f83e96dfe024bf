"""Set a property in the type and the place that the vault has for it."""

import re
from datetime import date, datetime
from typing import Any

from loom.core.errors import Refused, UsageError
from loom.vault.authorship import (
    LOOM_WROTE,
    ORIGINAL,
    SOURCE_HASH,
    WRITTEN_BY_LOOM,
    listed_keys,
    marked_line,
    with_listed_keys,
    with_marked_keys,
)
from loom.vault.checkboxes import CHECKBOX
from loom.vault.inline_fields import InlineField, inline_fields
from loom.vault.links import WIKILINK
from loom.vault.note import Note
from loom.vault.properties import Splice, entry_of
from loom.vault.vault import Vault
from loom.when import forms

LOOMS_OWN = (LOOM_WROTE, SOURCE_HASH, ORIGINAL, *WRITTEN_BY_LOOM)
ALWAYS_LISTS = ("tags", "aliases", "cssclasses")
KEY = re.compile(r"\w[^\n:#\[\]{}\"'`%<>]{0,99}")
DAY = r"\d{4}-\d\d-\d\d"
LIST_PART = re.compile(rf"(?:{WIKILINK.pattern}|[^,\n])+")


def current(note: Note, key: str) -> str:
    """Give a property's value as a person would write it, from the top of the note or an inline field."""
    field = _field(note, key)
    return field.value if field else ", ".join(note.get_list(key.lower()))


def with_value(vault: Vault, note: Note, key: str, text: str, now: datetime, *, add: bool, by_model: bool) -> Note:
    name = key.lower()
    if not KEY.fullmatch(key):
        raise UsageError("A property's name is a few plain words, such as rating or due date.")
    if name in LOOMS_OWN:
        raise Refused(f"Loom itself keeps `{name}`, so it does not set that on request.")
    if field := _field(note, key):
        text = f"{field.value}, {text}" if add and field.value else " ".join(text.split())
        return _with_field(note, field, str(_day(text, now)) if re.fullmatch(DAY, field.value) else text, by_model)
    if isinstance(note.front.values.get(name), dict):
        raise Refused(f"`{key}` has properties inside it in {note.path}. Edit them by hand.")
    kind = _kind(vault, note, name)
    if kind == "list" or add:
        items = [each.strip().removeprefix("#" if name == "tags" else "") for each in LIST_PART.findall(text)]
        edited = _with_items(note, key, list(filter(None, items)), add)
    else:
        edited = note.with_property(key, _typed(text, kind, now))
    if by_model:
        return with_marked_keys(edited, [name])
    # The owner has now vouched for the value, unless a model's items are still in the list.
    return edited if add else with_listed_keys(edited, [each for each in listed_keys(edited) if each != name])


def _field(note: Note, key: str) -> InlineField | None:
    """Find the one inline field that stands for a property. A task's fields are the task's."""
    if key.lower() in note.front.values:
        return None
    named = (each for each in inline_fields(note) if each.key == key.lower())
    fields = [each for each in named if not CHECKBOX.match(note.text, note.text.rfind("\n", 0, each.start) + 1)]
    if fields[1:]:
        raise Refused(f"{note.path} has `{key}::` on several lines, so Loom cannot tell which to set. Edit it by hand.")
    return next(iter(fields), None)


def _with_field(note: Note, field: InlineField, text: str, by_model: bool) -> Note:
    after_key = note.text.index("::", field.start) + 2
    at = note.text.index(field.value, after_key) if field.value else after_key
    edited = note.spliced(Splice(at, at + len(field.value), text if field.value else f" {text}"))
    if [each.value for each in inline_fields(edited) if each.start == field.start] != [text]:
        raise Refused(f"That value would break the field `{field.key}::` in {note.path}. Leave out its brackets.")
    if not by_model:
        return edited
    start, end = edited.text.rfind("\n", 0, at) + 1, at + len(re.split(r"\r?\n", edited.text[at:], maxsplit=1)[0])
    return edited.spliced(Splice(start, end, marked_line(edited.text[start:end])))


def _kind(vault: Vault, note: Note, name: str) -> str:
    """Tell a property's type from Obsidian's list of them, or from the value that it has."""
    types = vault.obsidian().read("types").get("types")
    declared = {key.lower(): kind for key, kind in types.items()}.get(name) if isinstance(types, dict) else None
    if name in ALWAYS_LISTS or declared == "multitext" or isinstance(note.front.values.get(name), list):
        return "list"
    return str(declared or ("day or text" if re.fullmatch(DAY, note.get(name)) else ""))


def _with_items(note: Note, key: str, items: list[str], add: bool) -> Note:
    name = key.lower()
    if not (add and entry_of(note.text, note.front, name)):
        return note.with_property(key, items)
    for item in items:
        note = note.with_list_item(name, item)
    return note


def _day(text: str, now: datetime) -> date | str:
    found = forms.maybe_period(text, now, lean="future")
    return found.first if found and found.days == 1 else text


def _typed(text: str, kind: str, now: datetime) -> Any:
    """Give the value that YAML writes as the text was typed. A number such as 007 or 1.10 stays text."""
    if kind == "text":
        return text
    if kind == "date":
        return forms.day(text, now, lean="future")
    if kind == "day or text" or re.fullmatch(DAY, text):
        return _day(text, now)
    words = {"true": True, "false": False} | ({"yes": True, "no": False} if kind == "checkbox" else {})
    if text.lower() in words:
        return words[text.lower()]
    if re.fullmatch(r"-?\d{1,18}(?:\.\d{1,12})?", text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text or kind == "number" else text
    if kind in ("number", "checkbox"):
        raise UsageError(f"That property is a {kind} in this vault, and “{text[:40]}” is none.")
    return text
