"""Add, update and delete insights. Each is one change that splices the note, and can be undone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from typing import Any, NamedTuple

from loom.changes import citation, journal, scope
from loom.changes.citation import Citation
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused, UsageError
from loom.features.memory.changes import Made, actor, as_looms_own, is_looms_own, make, placed, with_owner_kept
from loom.features.memory.insights.insight import (
    CHOICES,
    DEFAULTS,
    DETAILS,
    EVIDENCE,
    SUPERSEDED_BY,
    SUPERSEDES,
    TIMELINE,
    Insight,
    day_named,
    insights_folder,
    parts_of,
)
from loom.features.memory.insights.queries import GivenDay, Insights
from loom.index.validity import INSIGHT, VALID_FROM, VALID_UNTIL
from loom.privacy.gate import Gate
from loom.privacy.origins import callout_after_reading, lasting_link, with_origins
from loom.vault import files, markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, marked_line
from loom.vault.edit import Edit
from loom.vault.given_text import as_line, as_text
from loom.vault.links import without_links
from loom.vault.names import id_for, name_with_id, new_id, one_line
from loom.vault.note import Note
from loom.vault.private_folders import as_told
from loom.vault.properties import Splice, compose
from loom.vault.vault import Vault


def require_choices(given: Mapping[str, Any]) -> None:
    for key, choices in CHOICES.items():
        if given.get(key) not in (None, *choices):
            raise UsageError(f"The {key} cannot be {given[key][:40]!r}. Use one of: {', '.join(choices)}.")


def require_span(first: date | None, until: date | None) -> None:
    if first and until and until <= first:
        raise UsageError(
            f"Valid-until ({until}) must be after valid-from ({first}). It is the first day on which the insight no "
            "longer holds."
        )


def with_section_text(note: Note, section: str, text: str) -> Note:
    if markdown.ends_in_open_fence(note.text):
        raise Refused(f"{note.path} ends in an open code block, which would swallow the update. Close it first.")
    parts = parts_of(note)
    if section in parts:
        start, end = parts[section]
        end = start + len(note.text[start:end].rstrip())
        return note.spliced(Splice(end, end, ("\n" if section == TIMELINE or end == start else "\n\n") + text.rstrip()))
    block = f"## {section}\n{text.rstrip()}\n"
    if TIMELINE not in parts:
        return note.appended(block)
    at = note.text.rfind("\n", 0, parts[TIMELINE][0]) + 1
    return note.spliced(Splice(at, at, f"{block}\n"))


def retitled(note: Note, old: str, new: str) -> Note:
    """Change a description that only repeats the old title to the new one."""
    start, end = parts_of(note)[""]
    if note.text[start:end].strip() != old:
        return note
    at = note.text.index(old, start)
    return note.spliced(Splice(at, at + len(old), new))


def with_end(note: Note, day: date, by: str) -> Note:
    """Close an insight on a day, with a link to the one that replaces it. One that ended earlier keeps its end."""
    until = Insight.of(note).valid_until
    ended = note if until and until <= day else note.with_property(VALID_UNTIL, day)
    return with_owner_kept(note, ended.with_list_item(SUPERSEDED_BY, by))


def moves_owners_end(before: Note, after: Note) -> bool:
    return not is_looms_own(before) and before.get(VALID_UNTIL) not in ("", after.get(VALID_UNTIL))


def checked_facts(
    vault: Vault,
    caller: Caller,
    *,
    title: str | None = None,
    type: str | None = None,
    importance: str | None = None,
    urgency: str | None = None,
    subject: str | None = None,
    channels: Sequence[str] = (),
    people: Sequence[str] = (),
    favourite: bool | None = None,
    source: str | None = None,
) -> dict[str, Any]:
    """Check the facts that were given, and make them safe to store."""
    if title is not None and not title.strip():
        raise UsageError("An insight needs a title. Say the fact in one line.")
    lines = {"title": title, "type": type, "importance": importance, "urgency": urgency, "subject": subject}
    given: dict[str, Any] = {name: as_line(vault, text, caller.is_model) for name, text in lines.items() if text}
    for name, items in (("channels", channels), ("people", people)):
        given[name] = list(dict.fromkeys(filter(None, (as_line(vault, item, caller.is_model) for item in items))))
    given["source"] = as_line(vault, source or "", caller.is_model)
    require_choices(given)
    return {name: value for name, value in given.items() if value} | (
        {} if favourite is None else {"favourite": favourite}
    )


def linked_people(insights: Insights, people: Sequence[str]) -> list[str]:
    """Turn names into links to their entities. A name that fits several stays a name."""
    found = ((name, insights.entities.called(name)) for name in people)
    return list(dict.fromkeys(lasting_link(insights.vault, entity.path) if entity else name for name, entity in found))


def contradicted(
    insights: Insights, replaces: str, subject: str, first: date | None, until: date | None
) -> tuple[date | None, list[Note], Insight | None]:
    """Work out the day from which a new insight holds, those that it closes, and the one that closes it."""
    replaced = [insights.find(replaces)] if replaces else []
    rivals = insights.select(subject=subject) if subject else []
    today = insights.vault.now().date()
    if not first and (replaced or _overlapping(rivals, today, until)):
        first = max([today, *(old.valid_from or today for old in replaced)])
        require_span(first, until)
    start = first or date.min
    if replaced and (replaced[0].valid_from or start) > start:
        raise UsageError(
            f"{replaced[0].id} holds only from {replaced[0].valid_from}. Replace it from that day or later."
        )
    rivals = _overlapping(rivals, start, until)
    earlier = {old.path: None for old in [*replaced, *rivals] if first and (old.valid_from or start) <= start}
    after = (each for each in rivals if (each.valid_from or start) > start)
    return (
        first,
        [*map(insights.index.read, earlier)],
        min(after, key=lambda each: each.valid_from or start, default=None),
    )


def replacing(insights: Insights, new: Insight, old: Note, first: date | None) -> dict[str, Any]:
    if old.path == new.path:
        raise UsageError("An insight cannot replace itself. Give the id of the earlier one.")
    first, *_ = contradicted(insights, old.path, "", first or new.valid_from, new.valid_until)
    return {VALID_FROM: first, SUPERSEDES: [lasting_link(insights.vault, old.path)]}


def _overlapping(others: Sequence[Insight], first: date, until: date | None) -> list[Insight]:
    return [
        each
        for each in others
        if max(first, each.valid_from or date.min) < min(until or date.max, each.valid_until or date.max)
    ]


class Added(NamedTuple):
    insight: Insight
    change: str | None
    closed: Sequence[Insight] = ()
    proposal: str | None = None  # to close one whose end the owner had set


@contextmanager
def opened(vault: Vault, caller: Caller) -> Iterator[Insights]:
    with Gate(vault, caller) as notes:
        notes.require_open()  # or what a new insight contradicts would stay open
        yield Insights(notes)


def add_insight(vault: Vault, caller: Caller, title: str, description: str = "", **facts: Any) -> Insight:
    """Add an insight, with the arguments of `add_and_close`."""
    return add_and_close(vault, caller, title, description, **facts).insight


def add_and_close(
    vault: Vault,
    caller: Caller,
    title: str,
    description: str = "",
    *,
    valid_from: GivenDay = None,
    valid_until: GivenDay = None,
    replaces: str = "",
    evidence: Sequence[Citation] = (),
    key: str = "",
    **facts: Any,
) -> Added:
    """Add an insight, and close those that it contradicts.

    `facts` are those of `checked_facts`. The same `key` is added once.
    """
    if key and (record := journal.made_for(vault, key)):
        return Added(Insight.of(Note(record.edits[0].path, record.edits[0].after or b"")), record.id)
    given = checked_facts(vault, caller, title=title, **facts)
    read = () if evidence else set(caller.read)  # with quotes, it says no more than they do
    first, until = day_named(vault, valid_from), day_named(vault, valid_until, lean="future")
    require_span(first, until)
    id = id_for("insight", key) if key else new_id()
    path = f"{insights_folder(vault)}/{name_with_id(without_links(given['title']), id)}"
    body = as_text(vault, description, caller.is_model) or given["title"]  # or search would have nothing to quote
    quotes = evidence and f"## {EVIDENCE}\n{citation.as_markdown(evidence)}"
    if caller.is_model:
        scope.require_in_scope(vault, path)
    vault.require_home()
    with vault.lock("insights"), ExitStack() as stack:
        earlier: list[Note] = []
        later = None
        if replaces or given.get("subject") or given.get("people"):
            insights = stack.enter_context(opened(vault, caller))
            given["people"] = linked_people(insights, given.get("people", ())) or None
            first, earlier, later = contradicted(insights, replaces, given.get("subject", ""), first, until)
        properties = {
            "kind": INSIGHT,
            "id": id,
            "title": "",
            **DEFAULTS,
            **given,
            "created": vault.timestamp(),
            **(WRITTEN_BY_LOOM if caller.is_model else {}),
            SUPERSEDES: [lasting_link(vault, old.path) for old in earlier] or None,
            SUPERSEDED_BY: later and [lasting_link(vault, later.path)],
            VALID_FROM: first,
            VALID_UNTIL: later.valid_from if later else until,
        }
        note = Note.from_text(path, compose(properties, "\n".join(filter(None, [body and f"{body}\n", quotes or ""]))))
        note = as_looms_own(with_origins(vault, note, read)) if caller.is_model else note
        return _commit(vault, placed(vault, note), earlier, later, evidence, caller, key)


def _commit(
    vault: Vault,
    note: Note,
    earlier: Sequence[Note],
    later: Insight | None,
    evidence: Sequence[Citation],
    caller: Caller,
    key: str,
) -> Added:
    new, now, asked, closed = Insight.of(note), [Edit(note.path, None, note.data)], [], []
    link = lasting_link(vault, note.path)
    for old in earlier:
        ended = with_end(old, new.valid_from or date.min, link)
        if caller.is_model and moves_owners_end(old, ended):
            asked.append(Edit(old.path, old.data, ended.data))
        else:
            now.append(Edit(old.path, old.data, ended.data))
            closed.append(Insight.of(ended))
    if later:
        after = Note(later.path, files.read_note(vault.root / later.path))
        now.append(Edit(after.path, after.data, after.with_list_item(SUPERSEDES, link).data))
    title = one_line(without_links(new.title), 60)
    made = make(vault, Change(actor(caller), f"Add an insight: {title}", now, evidence=evidence), key=key)
    closing = Change(actor(caller), f"Close what “{title}” replaces", asked, sources=[note.path])
    new = new._replace(path=as_told(vault, caller, new.path))
    return Added(new, made.change, closed, make(vault, closing, ask=True).proposal if asked else None)


def update_insight(
    vault: Vault,
    caller: Caller,
    id: str,
    *,
    details: str = "",
    timeline: str = "",
    replaces: str = "",
    valid_from: GivenDay = None,
    valid_until: GivenDay = None,
    archived: bool | None = None,
    key: str = "",
    **facts: Any,
) -> Made:
    """Add to an insight's texts and lists, and set its values.

    A model that would overwrite a value of the owner's files a proposal.
    """
    given, read = checked_facts(vault, caller, **facts), set(caller.read)
    given |= {
        VALID_FROM: day_named(vault, valid_from),
        VALID_UNTIL: day_named(vault, valid_until, lean="future"),
        "archived": archived,
    }
    with opened(vault, caller) as insights:
        before = note = insights.note(id)
        given["people"] = linked_people(insights, given.get("people", ()))
        replaced = [insights.note(replaces)] if replaces else []
        if replaced:
            given |= replacing(insights, Insight.of(before), replaced[0], given[VALID_FROM])
    read.discard(note.path)
    old, changed, overwrites = Insight.of(before), [], False
    if given[VALID_FROM] or given[VALID_UNTIL]:
        require_span(given[VALID_FROM] or old.valid_from, given[VALID_UNTIL] or old.valid_until)
    for name, value in given.items():
        if isinstance(value, list):
            for item in (item for item in value if item not in before.get_list(name)):
                note = note.with_list_item(name, item)
                changed.append(f"replaces {Insight.of(replaced[0]).id}" if name == SUPERSEDES else f"{name} + {item}")
        elif value is not None and value != getattr(old, name.replace("-", "_")):
            note, overwrites = note.with_property(name, value), overwrites or bool(before.get(name))
            changed.append(f"{name}: {value}" if not isinstance(value, bool) else name if value else f"not {name}")
    if archived and not note.get("kind"):  # by which search knows to rank it lower
        note = note.with_property("kind", INSIGHT)
    is_foreign = caller.is_model and not old.by_loom
    if "title" in given:
        note = retitled(note, old.title, marked_line(given["title"]) if is_foreign else given["title"])
    if details := as_text(vault, details, caller.is_model):
        added = callout_after_reading("Added by Loom", details, read) if is_foreign else details
        note = with_section_text(note, DETAILS, added)
    said = " ".join(as_text(vault, timeline, caller.is_model).split())
    if not (event := "; ".join(filter(None, [said, *changed])) or (details and "details added")):
        raise UsageError(f"That would change nothing in {old.id}. Give details, a timeline entry or a new value.")
    line = f"- {vault.now().date()}: {event}"
    if is_foreign and said and read:  # only a callout can say what it rests on
        line = "\n" + callout_after_reading("Added by Loom", line, read)
    elif is_foreign:
        line = marked_line(line)
    note = with_section_text(note, TIMELINE, line)
    if caller.is_model:
        has_new_words = details or said or "title" in given
        note = with_owner_kept(before, with_origins(vault, note, read if has_new_words else ()))
    summary = f"Update an insight: {one_line(without_links(old.title), 60)}"
    ended = [(each, with_end(each, given[VALID_FROM], lasting_link(vault, note.path))) for each in replaced]
    made = [Edit(was.path, was.data, now.data) for was, now in [(before, note), *ended] if was.data != now.data]
    has_new_subject = note.get("subject") != before.get("subject")  # the next insight on it would close this one
    overrules = (overwrites or bool(archived) or has_new_subject) and not is_looms_own(before)
    ask = caller.is_model and (overrules or any(moves_owners_end(*each) for each in ended))
    return make(vault, Change(actor(caller), summary, made), ask=ask, key=key)


def delete_insight(vault: Vault, caller: Caller, id: str, *, key: str = "") -> Made:
    """Move an insight to the trash. A model only proposes that for the owner's."""
    with opened(vault, caller) as insights:
        note = insights.note(id)
    change = Change(actor(caller), f"Delete an insight: {note.title}", [Edit(note.path, note.data, None)])
    return make(vault, change, ask=caller.is_model and not is_looms_own(note), key=key)
