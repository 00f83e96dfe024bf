"""Judge Loom's own records, queue items, messages and events, by the notes that they show."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from loom.bus import events
from loom.bus.item import Item, made_at
from loom.core.errors import Refused
from loom.core.nested import strings_in
from loom.privacy import traces
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing, strictest
from loom.vault import files
from loom.vault.authorship import wholly_by_loom
from loom.vault.edit import Edit, unpack
from loom.vault.layout import TRASH
from loom.vault.links import find_mentions
from loom.vault.markdown import blanked
from loom.vault.names import digest, has_text, id_anywhere_in, id_in, is_note, is_under, name_key
from loom.vault.note import Note, declares_private, readable_note
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import compose
from loom.vault.quiet import as_written

if TYPE_CHECKING:
    from loom.privacy.judge import Judge

NAMING_NOTES = ("sources", "replies", "note", "dump", "lesson", "file", "target", "finds")  # properties of an item
# The properties and fields that hold the id of another item or record, and the part of the layout that it is in.
NAMING_ITEMS = {"complaint": "builder_inbox", "proposal": "proposals", "change": "history", "schedule": "schedules"}
WITH_IDS = (*NAMING_ITEMS.values(), "queues", "tasks")
LONGEST_PATH = 500
BROKEN_LINK = re.compile(r"(?<=\[) (?=\[)|(?<=\]) (?=\()")  # the space by which a card's title is made no link
RETIRING = "Move the transcripts"  # starts the summary of the change by which Loom trashes old ones


class Bookkeeping:
    def __init__(self, judge: "Judge") -> None:
        self._judge, self._vault = judge, judge.vault
        self._by_id, self._private_talk = cache(self._list), cache(self._read_private_talk)

    def file(self, path: str) -> Standing:
        """Judge one of Loom's own files. Items move between folders, so one that has gone is looked for by its id."""
        judge = self._judge
        if judge.place(path) is PRIVATE:
            return PRIVATE
        if not judge.exists(path):
            moved = self.paths_of(path) or self.tasks_named(name_key(path))
            found = strictest(map(judge.file, moved)) if moved else traces.trash_standing(judge, path, ())
            if found is IN_DOUBT and is_under(path, self._vault.layout["chats"]) and not id_in(path):
                # The index does not follow a transcript, so one that the owner took away may be in a private folder.
                return PUBLIC if self.is_retired(path) else PRIVATE
            return found
        if not is_note(path):
            return PUBLIC if is_under(path, self._vault.layout["chats"]) else IN_DOUBT
        try:
            note = judge.read(path)
        except OSError:
            return IN_DOUBT
        return self.note(note) if note else IN_DOUBT

    def note(self, note: Note) -> Standing:
        layout = self._vault.layout
        if is_under(note.path, layout["chats"]):  # a marked turn is stored elsewhere, so a mark here is the owner's
            return PRIVATE if declares_private(re.sub(r"(?m)^> ?", "", note.text)) else self._judge.place(note.path)
        if any(is_under(note.path, layout[name]) for name in ("tasks", "skills")):  # the owner's own notes
            return self._judge.note(note)
        return self.item(note)

    def item(self, note: Note) -> Standing:
        """Judge a record, a proposal, a schedule or a queue's item. A summary can hold half of a link, and a diff a
        part of what rests on one, so it is all or nothing."""
        return strictest(self._reasons_for(as_written(note)))

    def request(self, note: Note) -> Standing:
        """Judge a question or a prompt of the owner's, whose links are masked before a model reads it."""
        links = [link[:2] for link, standing in self._judge.mentions(note.text, "", made_at(note)) if standing]
        is_placed_by_loom = note.get("id") or (id_in(note.path) and note.get("since_when"))
        links = [span for span in links if span[0] >= note.front.body_start]
        if not links or wholly_by_loom(note):
            return self.item(note)
        # The links explain why it is in a private folder, unless the owner wrote it there.
        return self.item(Note.from_text(self._anywhere if is_placed_by_loom else note.path, blanked(note.text, links)))

    def filed_words(self, item: Item) -> Standing:
        """Judge what was filed, apart from what became of it, unless that is known to be private."""
        path, note = self._anywhere, item.note
        # Its record may be in a private folder only for a doubt, as it may be itself.
        values = {key: value for key, value in note.front.values.items() if key != "change"}
        words = re.sub(r"\[\[[^\[\]]* ~\w+\|\w+\]\]", "", note.body)
        whole = self.item(Note.from_text(path, compose(values, words)))
        if whole is not IN_DOUBT:
            return max(whole, self._judge.place(item.path))  # the owner may have put it in a private folder
        asked = {key: note.front.values.get(key) for key in ("created", "target", "sources")}
        return self.item(Note.from_text(path, compose(asked, item.text)))

    def message(self, text: str, sources: Collection[str], since: float = 0) -> Standing:
        """Judge something that was said. It rests on the notes that its author had seen, and those that it names."""
        return PRIVATE if declares_private(text) else strictest(self._reasons_in(text, sources, "", since))

    def event(self, event: Mapping[str, Any]) -> Standing:
        """Judge an event. It is public only while what it tells of is there to judge."""
        if event.get(events.STUB_MARK):
            return PRIVATE
        return strictest(self._reasons_at(event))

    def with_id(self, id: str, *parts: str) -> Standing | None:
        """Judge the item or record with that id, and its copies. None if there is none."""
        paths = [path for part in parts or WITH_IDS for path in self.paths_with_id(part, id)]
        return strictest(map(self._judge.file, paths)) if paths else None

    def proposal(self, id: str) -> Standing | None:
        """Judge a proposal by its id, also one of the older cards, which Loom moves to the trash."""
        found = self.with_id(id, "proposals")
        if found is None and (trashed := self._trashed_proposals.get(id)):
            return strictest(map(self._trashed_item, trashed))
        return found

    def paths_of_proposal(self, id: str) -> list[str]:
        return self.paths_with_id("proposals", id) or self._trashed_proposals.get(id, [])

    def paths_of(self, path: str) -> list[str]:
        """The present paths of the item that once had this path."""
        id = id_in(path)
        parts = [part for part in WITH_IDS if is_under(path, self._vault.layout[part])] or WITH_IDS
        return [found for part in parts for found in self.paths_with_id(part, id)] if id else []

    def paths_with_id(self, part: str, id: str) -> list[str]:
        return self._by_id(part).get(id, [])

    def is_retired(self, path: str) -> bool:
        """Whether Loom itself moved a transcript to the trash."""
        return path in self._retired

    def tasks_named(self, key: str) -> list[str]:
        """The board's notes of this name. They are not in the index, and links to them name no folder."""
        return self._tasks.get(key, [])

    def names_of_tasks(self) -> list[str]:
        return list(self._tasks)

    @property
    def _anywhere(self) -> str:
        """A path by which an item is judged for its contents alone."""
        return f"{self._vault.layout['queues']}/item.md"

    @cached_property
    def _tasks(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._notes_under("tasks"):
            found.setdefault(name_key(path), []).append(path)
        return found

    @cached_property
    def _trashed_proposals(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._notes_in(f"{TRASH}/{self._vault.layout['proposals']}"):
            if id := id_anywhere_in(path):
                found.setdefault(id, []).append(path)
        return found

    def _trashed_item(self, path: str) -> Standing:
        """Judge an item as if it were back in its folder."""

        def answer() -> Standing:
            try:
                data = files.read_note(self._vault.root / path)
                return self.item(readable_note(path.removeprefix(f"{TRASH}/"), data))
            except (OSError, ValueError):
                return IN_DOUBT

        return self._judge.once("trashed item", path, answer)

    @cached_property
    def _retired(self) -> set[str]:
        records = (self._judge.read(path) for path in self._notes_under("history") if RETIRING in path)
        return {path for note in records if note and not note.get("undone") for path in note.get_list("paths")}

    def _reasons_for(self, note: Note) -> Iterator[Standing]:
        judge, since = self._judge, made_at(note)
        yield PRIVATE if note.marked_private else judge.place(note.path)
        yield from self._changed_by(note, since)
        for name in (name for key in NAMING_NOTES for name in _names_in(note.front.values.get(key))):
            if since and not any(find_mentions(name)) and "." in name:
                yield judge.former(name, since)
                continue
            for link in list(find_mentions(name)) or find_mentions(f"[[{name}]]"):  # typed by hand, it may be misspelt
                yield judge.link(link.target, "", rests_on=bool(since), since=since)
        yield from self._reasons_in(note.text, (), note.get("paths"), since)
        if (title := BROKEN_LINK.sub("", note.get("title"))) != note.get("title"):
            yield from self._reasons_in(title, (), "", since)
        opening = note.body.strip().partition("\n")[0].strip()
        if note.get("kind") and "/" in opening[:LONGEST_PATH]:  # a task's whole text can be what it works on
            yield judge.place(f"{opening}/") if judge.place(f"{opening}/") is PRIVATE else judge.link(opening, "")
        for key, part in NAMING_ITEMS.items():
            if id := note.get(key):
                yield self.with_id(id, part) or PUBLIC

    def _reasons_in(self, text: str, sources: Collection[str], source: str, since: float) -> Iterator[Standing]:
        yield from (self._judge.former(path, since) for path in sources)
        yield from (standing for _, standing in self._judge.mentions(text, source, since))

    def _changed_by(self, note: Note, since: float) -> Iterator[Standing]:
        judge, paths = self._judge, note.get_list("paths")
        try:
            edits = unpack(note) if paths else []
        except Refused:
            edits = []
        present = (edit for edit in edits if is_note(edit.path) and judge.exists(edit.path))
        versions = ((edit.path, data) for edit in present for data in (edit.before, edit.after) if data)
        yield PRIVATE if any(judge.words.went_private(*version) for version in versions) else PUBLIC
        if not edits or all(map(judge.exists, paths)):
            yield from (judge.former(path, since) for path in paths)
            return
        is_made = is_under(note.path, self._vault.layout["history"]) and judge.exists(note.path)
        renamed = {edit.origin for edit in edits}
        for edit in edits:
            if edit.origin:
                yield self._renamed(edit, since)
            elif edit.before is None and not is_made and not judge.exists(edit.path):
                text = (edit.after or b"").decode(errors="replace") if is_note(edit.path) else ""  # Loom writes UTF-8
                yield judge.note(Note.from_text(edit.path, text))
                yield judge.place(edit.path)
            elif edit.path not in renamed:
                yield self._edited(edit, since, was_trashed=edit.after is None or bool(note.get("undone")))

    def _renamed(self, edit: Edit, since: float) -> Standing:
        """Judge a rename by its two paths, at one of which there is nothing."""
        judge, origin = self._judge, self._vault.root / edit.origin
        if edit.is_restore and judge.exists(edit.origin):
            return traces.trashed_file_standing(judge, origin, edit.path)
        ends = [judge.former(path, since) for path in edit.paths]
        return PRIVATE if PRIVATE in ends else min(ends)

    def _edited(self, edit: Edit, since: float, *, was_trashed: bool) -> Standing:
        versions = [digest(data) for data in (edit.before, edit.after) if data and has_text(edit.path)]
        found = self._judge.former(edit.path, since, versions)
        if found is IN_DOUBT and was_trashed and not self._judge.exists(edit.path):
            return max(
                self._judge.place(edit.path), traces.trash_standing(self._judge, edit.path, versions, by_loom=True)
            )
        return found

    def _reasons_at(self, event: Mapping[str, Any]) -> Iterator[Standing]:
        time = events.time_of(dict(event))
        yield self._judge.place(self._vault.layout["event_log"])
        ids = [(event.get(key), (part,)) for key, part in NAMING_ITEMS.items()]
        for id, parts in [*ids, (event.get("card"), ("proposals",)), (event.get("item"), ())]:
            if id:
                is_proposal = parts == ("proposals",) or (not parts and event.get("queue") == "proposals")
                found = self.proposal(str(id)) if is_proposal else self.with_id(str(id), *parts)
                yield IN_DOUBT if found is None else found
        if event.get("question"):  # one that was asked at a prompt has no item
            yield self.with_id(str(event["question"]), "queues") or PUBLIC
        # A change's record has judged its paths, and knows more of them.
        named = [] if event["type"] == "change.made" else _names_in([event.get("paths"), event.get("cited")])
        if is_note(about := str(event.get("about"))):
            named.append(about)
        words = "\n".join(str(event[key]) for key in events.WORDED if event.get(key))
        yield PRIVATE if declares_private(words) else PUBLIC
        yield from self._reasons_in(words, named, "", time.timestamp())
        opening = _bare(str(event.get("text") or event.get("title") or ""))[:40]
        yield PRIVATE if opening and opening in self._private_talk(f"{time:%Y-%m-%d}") else PUBLIC

    def _list(self, part: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._notes_under(part):
            if id := id_in(path):
                found.setdefault(id, []).append(path)
        return found

    def _notes_under(self, part: str) -> Iterator[str]:
        return self._notes_in(self._vault.layout[part])

    def _notes_in(self, top: str) -> Iterator[str]:
        start = len(str(self._vault.root)) + 1
        for folder, _, names in os.walk(self._vault.root / top):
            yield from (f"{folder[start:]}/{name}" for name in names if is_note(name) and name[0] != ".")

    def _read_private_talk(self, day: str) -> str:
        """The words of a day's private transcripts. A question's event names no chat, so it is known by its words."""
        chats, said = self._vault.layout["chats"], []
        for channel in files.names_in(self._vault.root / chats):
            path = f"{chats}/{channel}/{day}.md"
            if self._judge.exists(path) and self.file(path) is PRIVATE:
                for each in (path, f"{chats}/{channel}/{PRIVATE_FOLDER}/{day}.md"):
                    with suppress(OSError):
                        said.append(_bare(Note(each, files.read_note(self._vault.root / each)).text))
        return " ".join(said)


def _names_in(value: object) -> list[str]:
    """List the names in a value, however deep, since YAML reads an unquoted [[link]] as a list in a list."""
    return [name for text in strings_in(value) if (name := text.strip())]


def _bare(text: str) -> str:
    """Strip a text of the marks and breaks by which a transcript's copy differs."""
    return re.sub(r"[\W_]", "", text)
