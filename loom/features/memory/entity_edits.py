"""Change an entity that is there: its details, and the insights that are about it."""

from collections.abc import Callable, Sequence

from loom.core.errors import NotFound
from loom.features.memory.entities import Entities, save
from loom.features.memory.entity import ADDRESS_KEYS, ALIAS_KEYS, KIND, Entity, address_form, checked_kind, name_form
from loom.features.memory.entity_notes import with_details, with_item
from loom.features.memory.insights.queries import Insights
from loom.features.memory.ownership import with_owner_kept
from loom.privacy.origins import lasting_link
from loom.vault.note import Note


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
    """The entity as it is then, and the change. `kind` and `remove` overwrite, so they are for the owner alone."""
    notes, kind = entities.notes, checked_kind(kind or entity.kind)
    before = note = entities.index.read(entity.path)
    for value in remove:
        less = _without(_without(note, ALIAS_KEYS, value, name_form), ADDRESS_KEYS, value, address_form)
        if less is note:
            raise NotFound(f"{entity.path} lists no alias or address {value[:80]!r} on its own. Edit the note by hand.")
        note = less
    note = note if kind == entity.kind else note.with_property(KIND, kind)
    note = with_details(notes.vault, notes.caller, note, aliases, addresses, description)
    return entities.describe(note, kind), save(notes, before, note, f"Update {entity.name}")


def link_insight(entities: Entities, entity: Entity, id: str) -> tuple[str, str | None]:
    """The insight's path, and the change."""
    notes, insights = entities.notes, Insights(entities.notes)
    before = insights.note(insights.find(id).path)
    if any(entities.matching(name) == [entity] for name in before.get_list("people")):
        return before.path, None
    after = with_item(before, "people", lasting_link(notes.vault, entity.path), by_model=notes.caller.is_model)
    after = with_owner_kept(before, after) if notes.caller.is_model else after
    return before.path, save(notes, before, after, f"Link an insight to {entity.name}")


def _without(note: Note, keys: Sequence[str], value: str, form: Callable[[str], str]) -> Note:
    for key in keys:
        if (kept := [each for each in note.get_list(key) if form(each) != form(value)]) != note.get_list(key):
            note = note.with_property(key, kept or None)
    return note
