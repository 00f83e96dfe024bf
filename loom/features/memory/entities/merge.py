"""Merge two entities: the one that is kept gains the other's names, addresses, properties, text and links."""

from loom.changes.record import Change
from loom.core.errors import Refused, UsageError
from loom.features.garden.moves import RELINKED_BOOKKEEPING, Relinker
from loom.features.garden.survey import Survey
from loom.features.memory.entities.changes import with_address, with_alias, with_item, with_text
from loom.features.memory.entities.entity import ADDRESS_KEYS, ALIAS_KEYS, KIND, Entity
from loom.privacy.judge import SAID_IN, Judge
from loom.privacy.origins import callout_after_reading, origins_of, with_origins
from loom.vault import markdown
from loom.vault.authorship import (
    LOOM_WROTE,
    WRITTEN_BY_LOOM,
    marked_keys,
    marked_line,
    wholly_by_loom,
    with_lasting_marks,
    with_marked_keys,
)
from loom.vault.edit import Edit
from loom.vault.note import Note
from loom.vault.properties import Splice, entry_of
from loom.vault.vault import Vault

NOT_COPIED = (KIND, SAID_IN, "loom", LOOM_WROTE, *WRITTEN_BY_LOOM, *ALIAS_KEYS, *ADDRESS_KEYS)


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


def needs_approval(vault: Vault, change: Change) -> bool:
    """Tell whether a model's merge reaches beyond Loom's own notes in memory."""
    memory = f"{vault.layout['memory']}/"
    notes = (Note(edit.path, edit.before or b"") for edit in change.edits)
    return not all(note.path.startswith(memory) and wholly_by_loom(note) for note in notes)


def _merged(vault: Vault, kept: Note, other: Note, gone: Entity) -> Note:
    if wholly_by_loom(kept) and not gone.by_loom:
        kept = _as_the_owners(kept)
    for alias in (gone.name, *gone.aliases):
        kept = with_alias(kept, alias)
    by_model = any(_is_a_models(other, key) for key in ADDRESS_KEYS)
    for address in gone.addresses:
        kept = with_address(kept, address, by_model=by_model)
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
    return with_text(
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
