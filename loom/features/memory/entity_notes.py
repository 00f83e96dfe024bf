"""What Loom writes in an entity's note. It only ever adds, and marks what a model supplied."""

import re
from collections.abc import Collection, Sequence

from loom.changes.scope import UNSAFE_IN_NEW_NAME
from loom.core.caller import Caller
from loom.core.errors import Refused, UsageError
from loom.features.memory.entity import ADDRESSES, KIND, PERSON, Entity, address_form, name_form
from loom.privacy.origins import callout_after_reading, with_origins
from loom.vault import markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, wholly_by_loom, with_lasting_marks, with_marked_keys
from loom.vault.names import safe_name
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault

LONGEST_LINE, MOST_AT_ONCE, LONGEST_TEXT = 200, 50, 20_000


def checked_line(vault: Vault, text: str, what: str, by_model: bool) -> str:
    line = " ".join(vault.redact(text).encode(errors="replace").decode().replace("\0", " ").split())
    if not 0 < len(line) <= LONGEST_LINE:
        raise UsageError(f"The {what} must have from 1 to {LONGEST_LINE} characters.")
    return inert(line) if by_model else line


def file_stem(name: str) -> str:
    is_safe = not UNSAFE_IN_NEW_NAME.search(name) and not re.search(r"^\.|/", name) and len(name.encode()) <= 150
    stem = name if is_safe else safe_name(name)
    return f"{stem} (name)" if UNSAFE_IN_NEW_NAME.search(stem) else stem  # Windows reserves Con and its like


def new_note(path: str, kind: str, name: str, caller: Caller) -> Note:
    aliases = None if path.endswith(f"/{name}.md") else [name]
    author = WRITTEN_BY_LOOM if caller.is_model else {}
    return Note.from_text(path, compose({KIND: kind, "aliases": aliases, **author}, ""))


def with_details(
    vault: Vault, caller: Caller, note: Note, aliases: Sequence[str], addresses: Sequence[str], text: str = ""
) -> Note:
    if len(aliases) + len(addresses) > MOST_AT_ONCE or len(text) > LONGEST_TEXT:
        raise UsageError(f"Give at most {MOST_AT_ONCE} aliases and addresses, and {LONGEST_TEXT:,} characters of text.")
    before, by_model = note, caller.is_model
    for alias in aliases:
        note = with_alias(note, checked_line(vault, alias, "alias", by_model))
    for address in addresses:
        note = with_address(note, checked_line(vault, address, "address", by_model), by_model=by_model)
    note = with_text(note, vault.redact(text).strip(), by_model=by_model, read=caller.read - {note.path})
    if note is before:
        return note
    return with_lasting_marks(with_origins(vault, note, caller.read) if by_model else note)


def with_alias(note: Note, alias: str) -> Note:
    if name_form(alias) in map(name_form, [note.title, *note.aliases]):
        return note
    return note.with_list_item("aliases", alias)


def with_address(note: Note, address: str, *, by_model: bool) -> Note:
    if address_form(address) in map(address_form, Entity.of(note, PERSON).addresses):
        return note
    return with_item(note, ADDRESSES, address, by_model=by_model)


def with_item(note: Note, key: str, item: str, *, by_model: bool) -> Note:
    after = note.with_list_item(key, item)
    if after is note:
        return note
    return with_marked_keys(after, [key]) if by_model and not wholly_by_loom(note) else with_lasting_marks(after)


def with_text(note: Note, text: str, *, by_model: bool, read: Collection[str] = ()) -> Note:
    if by_model and text:
        text = (inert(text) if wholly_by_loom(note) else callout_after_reading("Noted by Loom", text, read)).strip()
    if not text or f"\n{text}\n" in f"\n{note.body}\n".replace("\r", ""):
        return note
    if markdown.ends_in_open_fence(note.body):
        raise Refused(f"{note.path} ends inside a code block, so added text would show as code. Close the block.")
    return note.appended(f"{text}\n")
