"""Add, update and merge entities, and link insights to them. What a model supplied is marked as Loom's."""

import re
from collections.abc import Callable, Collection, Sequence

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.changes.scope import UNSAFE_IN_NEW_NAME
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.garden.moves import RELINKED_BOOKKEEPING, Relinker
from loom.features.garden.survey import Survey
from loom.features.memory.changes import placed, with_owner_kept
from loom.features.memory.entities.entity import (
    ADDRESS_KEYS,
    ADDRESSES,
    ALIAS_KEYS,
    KIND,
    PERSON,
    Entity,
    address_form,
    checked_kind,
    name_form,
)
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.queries import Insights
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN, Judge
from loom.privacy.origins import callout_after_reading, lasting_link, origins_of, with_origins
from loom.vault import markdown
from loom.vault.authorship import (
    LOOM_WROTE,
    WRITTEN_BY_LOOM,
    inert,
    marked_keys,
    marked_line,
    wholly_by_loom,
    with_lasting_marks,
    with_marked_keys,
)
from loom.vault.edit import Edit
from loom.vault.names import is_note, name_key, new_id, safe_name
from loom.vault.note import Note
from loom.vault.private_folders import as_told, outside_shelter
from loom.vault.properties import Splice, compose, entry_of
from loom.vault.vault import Vault
from loom.work.conventions import Templates

LONGEST_LINE, MOST_AT_ONCE, LONGEST_TEXT = 200, 50, 20_000
NOT_COPIED = (KIND, SAID_IN, "loom", LOOM_WROTE, *WRITTEN_BY_LOOM, *ALIAS_KEYS, *ADDRESS_KEYS)


def remember_entity(
    vault: Vault,
    caller: Caller,
    kind: str,
    name: str,
    *,
    addresses: Sequence[str] = (),
    aliases: Sequence[str] = (),
    key: str = "",
    description: str = "",
) -> Entity:
    """Add the details to the entity of that kind with this name or one of these addresses, or make a new one."""
    kind, name = checked_kind(kind), _checked_line(vault, name, "name", caller.is_model)
    with Gate(vault, caller) as notes:
        entities = Entities(notes)
        known = entities.known(kind, name, addresses)
        before = notes.index.read(known.path) if known else None if caller.is_model else _plain_note(entities, name)
        if before:
            note = before if known else before.with_property(KIND, kind)
        else:
            note = with_origins(vault, _new_note(_free_path(entities, kind, name), kind, name, caller), caller.read)
        note = _with_details(vault, caller, note, aliases, addresses, description)
        note = note if before else placed(vault, note)
        _save(notes, before, note, f"Remember {name}", key)
        entity = entities.describe(notes.index.read_if_present(note.path) or note, kind)
    return entity._replace(path=as_told(vault, caller, entity.path))


def update_entity(
    entities: Entities,
    entity: Entity,
    *,
    aliases: Sequence[str] = (),
    addresses: Sequence[str] = (),
    description: str = "",
    kind: str = "",
    remove: Sequence[str] = (),
) -> tuple[Entity, str | None]:
    """Update an entity, and give it back with the change's id. `kind` and `remove` are for the owner alone."""
    notes, kind = entities.notes, checked_kind(kind or entity.kind)
    before = note = entities.index.read(entity.path)
    for value in remove:
        less = _without(_without(note, ALIAS_KEYS, value, name_form), ADDRESS_KEYS, value, address_form)
        if less is note:
            raise NotFound(f"{entity.path} lists no alias or address {value[:80]!r} on its own. Edit the note by hand.")
        note = less
    note = note if kind == entity.kind else note.with_property(KIND, kind)
    note = _with_details(notes.vault, notes.caller, note, aliases, addresses, description)
    return entities.describe(note, kind), _save(notes, before, note, f"Update {entity.name}")


def link_insight(entities: Entities, entity: Entity, id: str) -> tuple[str, str | None]:
    """Name an entity among an insight's people. Returns the insight's path and the change's id."""
    notes, insights = entities.notes, Insights(entities.notes)
    before = insights.note(insights.find(id).path)
    if any(entities.matching(name) == [entity] for name in before.get_list("people")):
        return before.path, None
    after = with_item(before, "people", lasting_link(notes.vault, entity.path), by_model=notes.caller.is_model)
    after = with_owner_kept(before, after) if notes.caller.is_model else after
    return before.path, _save(notes, before, after, f"Link an insight to {entity.name}")


def plan_merge(survey: Survey, kept: Entity, gone: Entity, actor: str) -> Change:
    if kept.path == gone.path:
        raise UsageError(f"Both names lead to {kept.path}, so there is nothing to merge.")
    if survey.unreadable:
        raise Refused("Nothing was merged, because Loom cannot read a note that may link there. `loom lint` names it.")
    judge = Judge(survey.index)
    # A note that is private only through its sources comes back with them, and would bring the other's words along.
    if judge.own(gone.path) > judge.own(kept.path) or judge.file(gone.path) > judge.file(kept.path):
        raise Refused(f"{gone.path} is private and {kept.path} is not. Keep the private one, or make both private.")
    for note in (survey.texts[kept.path], survey.texts[gone.path]):
        if note.front.problem:
            raise Refused(f"Nothing was merged: the properties of {note.path} are not valid YAML. Correct them first.")
    relinker = Relinker(survey, gone.path, kept.path)
    before = survey.texts | dict(survey.read_all(survey.bookkeeping(*RELINKED_BOOKKEEPING)))
    after = {path: relinker.relinked(note) for path, note in before.items()}
    merged = with_lasting_marks(_merged(survey.vault, after[kept.path], with_lasting_marks(after.pop(gone.path)), gone))
    after[kept.path] = merged if kept.kind == gone.kind else merged.with_property(KIND, kept.kind)
    edits = [Edit(path, before[path].data, note.data) for path, note in after.items() if note.data != before[path].data]
    return Change(actor, f"Merge {gone.name} into {kept.name}", [*edits, Edit(gone.path, before[gone.path].data, None)])


def merge_needs_approval(vault: Vault, change: Change) -> bool:
    """Tell whether a model's merge reaches beyond Loom's own notes in memory."""
    memory = f"{vault.layout['memory']}/"
    notes = (Note(edit.path, edit.before or b"") for edit in change.edits)
    return not all(note.path.startswith(memory) and wholly_by_loom(note) for note in notes)


def _checked_line(vault: Vault, text: str, what: str, by_model: bool) -> str:
    line = " ".join(vault.redact(text).encode(errors="replace").decode().replace("\0", " ").split())
    if not 0 < len(line) <= LONGEST_LINE:
        raise UsageError(f"The {what} must have from 1 to {LONGEST_LINE} characters.")
    return inert(line) if by_model else line


def file_stem(name: str) -> str:
    is_safe = not UNSAFE_IN_NEW_NAME.search(name) and not re.search(r"^\.|/", name) and len(name.encode()) <= 150
    stem = name if is_safe else safe_name(name)
    return f"{stem} (name)" if UNSAFE_IN_NEW_NAME.search(stem) else stem  # Windows reserves Con and its like


def _new_note(path: str, kind: str, name: str, caller: Caller) -> Note:
    aliases = None if path.endswith(f"/{name}.md") else [name]
    author = WRITTEN_BY_LOOM if caller.is_model else {}
    return Note.from_text(path, compose({KIND: kind, "aliases": aliases, **author}, ""))


def _with_details(
    vault: Vault, caller: Caller, note: Note, aliases: Sequence[str], addresses: Sequence[str], text: str = ""
) -> Note:
    if len(aliases) + len(addresses) > MOST_AT_ONCE or len(text) > LONGEST_TEXT:
        raise UsageError(f"Give at most {MOST_AT_ONCE} aliases and addresses, and {LONGEST_TEXT:,} characters of text.")
    before, by_model = note, caller.is_model
    for alias in aliases:
        note = _with_alias(note, _checked_line(vault, alias, "alias", by_model))
    for address in addresses:
        note = _with_address(note, _checked_line(vault, address, "address", by_model), by_model=by_model)
    note = _with_text(note, vault.redact(text).strip(), by_model=by_model, read=caller.read - {note.path})
    if note is before:
        return note
    return with_lasting_marks(with_origins(vault, note, caller.read) if by_model else note)


def _with_alias(note: Note, alias: str) -> Note:
    if name_form(alias) in map(name_form, [note.title, *note.aliases]):
        return note
    return note.with_list_item("aliases", alias)


def _with_address(note: Note, address: str, *, by_model: bool) -> Note:
    if address_form(address) in map(address_form, Entity.of(note, PERSON).addresses):
        return note
    return with_item(note, ADDRESSES, address, by_model=by_model)


def with_item(note: Note, key: str, item: str, *, by_model: bool) -> Note:
    after = note.with_list_item(key, item)
    if after is note:
        return note
    return with_marked_keys(after, [key]) if by_model and not wholly_by_loom(note) else with_lasting_marks(after)


def _with_text(note: Note, text: str, *, by_model: bool, read: Collection[str] = ()) -> Note:
    if by_model and text:
        text = (inert(text) if wholly_by_loom(note) else callout_after_reading("Noted by Loom", text, read)).strip()
    if not text or f"\n{text}\n" in f"\n{note.body}\n".replace("\r", ""):
        return note
    if markdown.ends_in_open_fence(note.body):
        raise Refused(f"{note.path} ends inside a code block, so added text would show as code. Close the block.")
    return note.appended(f"{text}\n")


def _without(note: Note, keys: Sequence[str], value: str, form: Callable[[str], str]) -> Note:
    for key in keys:
        if (kept := [each for each in note.get_list(key) if form(each) != form(value)]) != note.get_list(key):
            note = note.with_property(key, kept or None)
    return note


def _save(notes: Gate, before: Note | None, after: Note, summary: str, key: str = "") -> str | None:
    """Commit a note, and give the change's id. With nothing to change, there is none."""
    if before and before.data == after.data:
        return None
    vault, is_model = notes.vault, notes.caller.is_model
    if is_model:
        scope.require_in_scope(vault, after.path if before else outside_shelter(vault, after.path))
    edit = Edit(after.path, before.data if before else None, after.data)
    return journal.commit(vault, Change("memory" if is_model else "owner", summary, [edit]), key).id


def _plain_note(entities: Entities, name: str) -> Note | None:
    """Find the owner's one note of that name, which nothing marks as an entity yet."""
    index, templates = entities.index, Templates(entities.vault)
    paths = [path for path in index.named(name_form(name)) if is_note(path) and index.is_searched(path)]
    paths = [path for path in paths if path not in templates and not entities.at(path)]
    return index.read(paths[0]) if len(paths) == 1 else None


def _free_path(entities: Entities, kind: str, name: str) -> str:
    """Choose a name that no other file has, since links to that file might otherwise lead here."""
    stem = file_stem(name)
    stems = (stem, f"{stem} ({kind})", f"{stem} ({new_id()})")
    return f"{entities.folder}/{next(each for each in stems if not entities.index.named(name_key(f'{each}.md')))}.md"


def _merged(vault: Vault, kept: Note, other: Note, gone: Entity) -> Note:
    if wholly_by_loom(kept) and not gone.by_loom:
        kept = _as_the_owners(kept)
    for alias in (gone.name, *gone.aliases):
        kept = _with_alias(kept, alias)
    by_model = any(_is_a_models(other, key) for key in ADDRESS_KEYS)
    for address in gone.addresses:
        kept = _with_address(kept, address, by_model=by_model)
    differing = ""
    for key, value in other.front.values.items():
        entry, has = entry_of(other.text, other.front, key), kept.front.values.get(key)
        if key in NOT_COPIED or not value or value == has:
            continue
        if entry and key not in kept.front.values:  # as it is written, so that a date or a number stays one
            kept = (
                kept.spliced(Splice(kept.front.end, kept.front.end, entry[0]))
                if kept.front.end
                else _opened(kept, entry[0])
            )
            kept = with_marked_keys(kept, [key]) if _is_a_models(other, key) and not wholly_by_loom(kept) else kept
        elif _is_words(value) and _is_words(has or []) and (not has or list in (type(has), type(value))):
            for item in other.get_list(key):
                kept = with_item(kept, key, item, by_model=_is_a_models(other, key))
        else:
            line = f"- {' '.join(entry[0].split()) if entry else f'{key}: {value}'}"
            differing += f"{marked_line(line) if key in marked_keys(other) and not gone.by_loom else line}\n"
    text = "\n\n".join(filter(None, [differing.strip(), other.body.strip("\r\n").rstrip()]))
    read = origins_of(other)
    kept = with_origins(vault, kept, read)
    return _with_text(
        kept, text and f"## From {markdown.literal(gone.name)}\n\n{text}", by_model=gone.by_loom, read=read
    )


def _opened(note: Note, entry: str) -> Note:
    return note.spliced(Splice(0, 0, f"---\n{entry}---\n"))


def _is_words(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(each, str) for each in value))


def _is_a_models(note: Note, key: str) -> bool:
    return wholly_by_loom(note) or key in marked_keys(note)


def _as_the_owners(note: Note) -> Note:
    """Move Loom's mark from the whole note to its own part, so that the owner's words stay theirs in it."""
    text = callout_after_reading("Noted by Loom", note.body, origins_of(note)) if note.body.strip() else ""
    note = note.spliced(Splice(note.front.body_start, len(note.text), text)).with_property(SAID_IN, None)
    return with_marked_keys(note, ADDRESS_KEYS).with_property("written-by", None)
