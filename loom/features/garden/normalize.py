"""Propose one spelling for each tag and property name, and lists where Obsidian wants lists."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count, pairwise
from typing import Any, NamedTuple

from loom.bus.item import Item
from loom.changes.record import Change
from loom.changes.scope import is_behind_link
from loom.core.errors import Refused
from loom.features.garden.lint import PLURALS
from loom.features.garden.references import queries_in
from loom.features.garden.survey import Survey
from loom.privacy.judge import says_private
from loom.vault import markdown
from loom.vault.authorship import ORIGINAL, SOURCE_HASH, WRITTEN_BY_LOOM, listed_keys, marked_spans, with_listed_keys
from loom.vault.edit import Edit
from loom.vault.names import fold, id_for
from loom.vault.note import Note
from loom.vault.properties import ENTRY, TEMPLATE_CODE, Splice, entry_of, scalars
from loom.vault.tags import tags_in, typed_tags
from loom.work.proposals import DISMISSED, PENDING, Proposals

NORMALIZE = "normalize"
MOST_BYTES = 2_000_000  # of notes in one proposal, which holds each of them twice
MEANINGFUL = ("loom", *WRITTEN_BY_LOOM, ORIGINAL, SOURCE_HASH)
COLOUR = re.compile(r"[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8}", re.IGNORECASE)
SHORTEST_SINGULAR = 4
NEEDS_NO_QUOTES = re.compile(r"(?!(?:true|false|null|yes|no|on|off)$)[^\W\d][\w /-]*", re.IGNORECASE)


class Respelling(NamedTuple):
    tags: dict[str, str]
    properties: dict[str, str]
    left: list[str]  # spellings that a base or a query names
    edits: list[Edit]
    later: list[str]  # notes that did not fit

    def described(self) -> dict[str, Any]:
        paths = [edit.path for edit in self.edits]
        return {
            "tags": self.tags,
            "properties": self.properties,
            "left": self.left,
            "paths": paths,
            "more": len(self.later),
        }

    def lines(self) -> list[str]:
        renames = [f"#{old} becomes #{new}" for old, new in self.tags.items()]
        return renames + [f"The property {old} becomes {new}" for old, new in self.properties.items()]


def plan_respelling(survey: Survey, *, plurals: bool = False) -> Respelling:
    # Templates too, or they would go on making the old spelling. A source's text stays as it came.
    readable = (survey.texts[path] for path in survey.index.notes() if path in survey.texts and survey.is_tended(path))
    notes = [note for note in readable if not note.get(SOURCE_HASH) and survey.shows(note.path)]
    notes = [note for note in notes if not is_behind_link(survey.vault, note.path)]
    notes = [note for note in notes if not (marked_spans(note) and survey.withheld_spans(note))]
    tags = _tag_renames(map(tags_in, notes), plurals=plurals)
    keys = _key_renames([entry[1] for entry in _entries(note)] for note in notes)
    queries = "\n".join(query for note in survey.texts.values() for query in queries_in(note)) if tags or keys else ""
    needs_tag, needs_key = _needed_by(queries, ignores_case=True), _needed_by(queries, ignores_case=False)
    left = [f"#{old}" for old in tags if needs_tag(old, tags[old])] + [old for old in keys if needs_key(old, keys[old])]
    tags = {old: new for old, new in tags.items() if f"#{old}" not in left}
    keys = {old: new for old, new in keys.items() if old not in left}
    plan, room = Respelling({}, {}, left, [], []), MOST_BYTES
    for note in notes:
        with suppress(Refused):  # an encoding that cannot hold the new spelling
            is_changed = (after := _normalized(note, tags, keys)).data != note.data
            if is_changed and room <= 0:
                plan.later.append(note.path)
            elif is_changed:
                room -= len(note.data)
                plan.edits.append(Edit(note.path, note.data, after.data))
                gone = {entry[1] for entry in _entries(note)} - {entry[1] for entry in _entries(after)}
                plan.properties.update((key, keys[key]) for key in sorted(gone) if key in keys)
                plan.tags.update((tag, tags[tag]) for tag in tags_in(note) if tag in tags and tag not in tags_in(after))
    return plan


def propose_respelling(survey: Survey, plan: Respelling, actor: str) -> Item | None:
    """File the plan, unless another is waiting. The owner may ask again after a no, but a model may not."""
    proposals = Proposals(survey.vault)
    if not plan.edits:
        return None
    if waiting := [item for item in proposals.pending() if item.note.get("type") == NORMALIZE]:
        return waiting[0]
    lines = plan.lines() or ["Text with commas becomes a list, where Obsidian expects one"]
    summary = f"Tidy the tags and properties of {len(plan.edits)} {'note' if len(plan.edits) == 1 else 'notes'}"
    change = Change(actor, summary, plan.edits, "".join(f"- {markdown.literal(line)}\n" for line in lines))
    filed = (proposals.file(change, type=NORMALIZE, key=id_for(plan.edits, attempt)) for attempt in count())
    return next(item for item in filed if item.state == PENDING or (item.state == DISMISSED and survey.caller.is_model))


def _entries(note: Note) -> list[re.Match[str]]:
    return list(ENTRY.finditer(note.text, note.front.start, note.front.end))


def _normalized(note: Note, tags: dict[str, str], keys: dict[str, str]) -> Note:
    after = note
    names = [entry[1].lower() for entry in _entries(note)]
    has_code = "<%" in note.text[: note.front.end]
    if names and not note.front.problem and not has_code and len(set(names)) == len(names):
        edited = _with_tags_renamed(_with_keys_renamed(_with_lists(note), keys), tags)
        if (
            not edited.front.problem
            and edited.body == note.body
            and says_private(edited.text) == says_private(note.text)
        ):
            after = edited
    if note.get("excalidraw-plugin"):
        return after  # its text is a copy of the drawing's
    typed = typed_tags(after) if tags else ()
    return after.with_splices([Splice(tag.start, tag.end, tags[tag.name]) for tag in typed if tag.name in tags])


def _with_lists(note: Note) -> Note:
    """Turn `tags: a, b` into `tags: [a, b]`."""
    splices = []
    for key in (*PLURALS, *PLURALS.values()):
        value, entry = note.front.values.get(key), entry_of(note.text, note.front, key)
        if entry and isinstance(value, str) and not TEMPLATE_CODE.search(value):
            items = [item.strip() for item in re.split("," if key.startswith("alias") else r"[\s,]", value)]
            written = scalars(note.text, *entry.span())[-1]
            if len(items) > 1 and written.style not in ("|", ">"):
                shown = map(_as_item, filter(None, items))
                splices.append(Splice(written.start, written.end, f"[{', '.join(shown)}]"))
    return note.with_splices(splices)


def _as_item(text: str) -> str:
    return text if NEEDS_NO_QUOTES.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _with_keys_renamed(note: Note, keys: dict[str, str]) -> Note:
    listed = listed_keys(note)
    for old in [entry[1] for entry in _entries(note) if entry[1] in keys]:
        new, value = keys[old], note.front.values.get(old.lower())
        entry = entry_of(note.text, note.front, old.lower())
        if entry and (old.lower() == new.lower() or new.lower() not in note.front.values):
            note = note.spliced(Splice(*entry.span(1), new))
        elif entry and new in PLURALS.values() and "#" not in entry[0] and _is_plain_list(value):
            with suppress(Refused):  # both then stay, as two other keys do that hold a value each
                merged = note
                for item in note.get_list(old.lower()):
                    merged = merged.with_list_item(new, item)
                note = merged.with_property(old.lower(), None)
    gone = set(listed).difference(note.front.values)  # a model's property stays marked under its new name
    return with_listed_keys(note, [*listed, *(new.lower() for old, new in keys.items() if old.lower() in gone)])


def _is_plain_list(value: object) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _with_tags_renamed(note: Note, tags: dict[str, str]) -> Note:
    entry = entry_of(note.text, note.front, "tags")
    if not entry or not any(tag.lstrip("#") in tags for tag in note.get_list("tags")):
        return note
    splices: list[Splice] = []
    seen = set()
    for previous, item in pairwise(scalars(note.text, *entry.span())):
        old = item.value.lstrip("#")
        new, at = tags.get(old, old), note.text.find(old, item.start, item.end)
        around = note.text[previous.end : item.start] + note.text[item.end : note.text.index("\n", item.end - 1)]
        if new in seen and "#" not in around:  # a comment stays with its item
            splices.append(Splice(previous.end, item.end, ""))
        elif new != old and at >= 0:
            splices.append(Splice(at, at + len(old), new))
        seen.add(new)
    return note.with_splices(splices)


# Renaming one of these would change what Loom or a plugin makes of the note.


def _tag_renames(tags_by_note: Iterable[Iterable[str]], *, plurals: bool = False) -> dict[str, str]:
    """Choose one spelling for each tag. Each level is settled alone, so `Work/a` and `work/b` get one parent."""

    def key_of(part: str) -> str:
        key = _key(part)
        return key.removesuffix("s") if plurals and len(key) > SHORTEST_SINGULAR and not key.endswith("ss") else key

    def levels(tag: str) -> list[tuple[tuple[str, ...], str]]:
        parts = tag.split("/")
        return [(tuple(map(key_of, parts[:depth])), part) for depth, part in enumerate(parts, 1)]

    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    seen = set()
    for tags in tags_by_note:
        seen.update(named := [tag for tag in tags if not (COLOUR.fullmatch(tag) and re.search(r"\d|(.)\1\1", tag))])
        for level, part in {each for tag in named for each in levels(tag)}:
            votes[level][part] += 1
    settled = {tag: "/".join(_winner(votes[level]) for level, _ in levels(tag)) for tag in sorted(seen)}
    return {tag: kept for tag, kept in settled.items() if tag != kept}


def _key_renames(keys_by_note: Iterable[Iterable[str]]) -> dict[str, str]:
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for keys in keys_by_note:
        for key in set(keys):
            votes[_key(key)][key] += 1
    fixed = {_key(name): kept for singular, kept in PLURALS.items() for name in (singular, kept)}
    left = {key for key in votes if key in map(_key, MEANINGFUL) or "plugin" in key}
    settled = {
        name: fixed.get(key) or _winner(votes[key]) for key in sorted(votes.keys() - left) for name in votes[key]
    }
    return {name: kept for name, kept in settled.items() if name != kept}


def _needed_by(queries: str, *, ignores_case: bool) -> Callable[[str, str], bool]:
    """Make a test of whether a base or a query would stop finding notes if one spelling became the other."""

    def is_needed(old: str, new: str) -> bool:
        if fold(old) in PLURALS or (ignores_case and fold(old) == fold(new)):
            return False
        return bool(re.search(rf"(?<![\w-]){re.escape(old)}(?![\w-])", queries, re.IGNORECASE if ignores_case else 0))

    return is_needed


def _key(name: str) -> str:
    return re.sub(r"(?<=[^\W_])[ _-](?=[^\W\d_])|(?<=[^\W\d_])[ _-](?=\d)", "", fold(name))  # v1-2 is not v12


def _winner(votes: Counter[str]) -> str:
    return min(votes, key=lambda name: (-votes[name], name != name.lower(), "-" not in name, name))
