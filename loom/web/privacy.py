"""Whether a piece of Loom's bookkeeping may be served. Each is judged by the notes as they are now."""

from functools import cache, cached_property

from loom.bus import events
from loom.bus.events import Event
from loom.bus.item import Item
from loom.bus.queue import Entry
from loom.changes import record as records
from loom.overview.status import queues
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.names import id_in, is_note
from loom.vault.note import Note
from loom.work import transcripts

NAMING_NOTES = ("target", "note")  # properties of items


def shows_record(notes: Gate, note: Note) -> bool:
    """For a change's record or a queue's item, which name the notes that they show."""
    named = [*note.get_list("paths"), *note.get_list("sources")]
    return (
        not notes.vault.in_private_folder(note.path)
        and not records.shows_private(note, notes.index)
        and all(map(notes.shows, records.with_later_names(notes.vault, named)))
        and not _links_to_private(notes, note.text, next(iter(named), note.path))
    )


def _links_to_private(notes: Gate, text: str, source: str) -> bool:
    """All of it is withheld then: a summary can hold half of a link, and a diff a part of what rests on one."""
    return bool(notes.withheld_spans(notes.vault.redact(text), source))


class PublicEvents:
    """The log cannot forget, so an event is shown only while what it tells of is there to judge, and is public."""

    def __init__(self, notes: Gate) -> None:
        self.notes, self.vault, self._queues = notes, notes.vault, queues(notes.vault)
        self._shows_item, self._shows_change = cache(self._judge_item), cache(self._judge_change)
        self._entries, self._private_talk = cache(self._list), cache(self._read_private_talk)

    def shows(self, event: Event) -> bool:
        paths = [path for key in ("paths", "cited") if isinstance(event.get(key), list) for path in event[key]]
        items = [(event.get("queue"), event.get("item")), ("proposals", event.get("proposal") or event.get("card"))]
        words = str(event.get("text") or event.get("title") or "")
        opening = _bare(words)[:40]
        return (
            not self.vault.in_private_folder(self.vault.layout["event_log"])
            and not any(map(self._is_private, records.with_later_names(self.vault, [*map(str, paths)])))
            and all(self._shows_item(str(queue), str(id)) for queue, id in items if id)
            and (not event.get("change") or self._shows_change(str(event["change"])))
            and (not event.get("schedule") or event["schedule"] in self._public_schedules)
            and not _links_to_private(self.notes, words, "")
            and not (opening and opening in self._private_talk(f"{events.time_of(event):%Y-%m-%d}"))
        )

    def hides_card(self, id: str | None) -> bool:
        return bool(id and id in self._entries("proposals") and not self._shows_item("proposals", id))

    def _is_private(self, path: str) -> bool:
        return self.notes.index.stands_for_private(path) or not self.notes.shows(path)

    def _judge_change(self, id: str) -> bool:
        record = records.lookup(self.vault, id)
        return bool(record and shows_record(self.notes, record.note))

    def _judge_item(self, name: str, id: str) -> bool:
        entry = self._entries(name).get(id)
        item = entry and self._queues[name].read(entry)
        return bool(item and shows_record(self.notes, item.note) and not self._is_about_private(item))

    def _is_about_private(self, item: Item) -> bool:
        """A task's whole text can be the path of the note or the folder that it works on."""
        names = filter(None, [item.text[:500], *map(item.note.get, NAMING_NOTES)])
        meant = self.notes.index.leads_to
        return any(
            self.vault.in_private_folder(f"{name}/") or not all(map(self.notes.shows, meant(name, "")))
            for name in names
        )

    def _list(self, name: str) -> dict[str, Entry]:
        queue = self._queues.get(name)
        return {entry.id: entry for entry in queue.entries(*queue.states)} if queue else {}

    @cached_property
    def _public_schedules(self) -> set[str | None]:
        folder = self.vault.layout["schedules"]
        names = filter(is_note, files.names_in(self.vault.root / folder))
        return {id_in(name) for name in names if not self.vault.is_private(f"{folder}/{name}")}

    def _read_private_talk(self, day: str) -> str:
        """A question's event does not say in which chat it was asked, so it is known by its words."""
        paths = (f"{transcripts.folder_of(self.vault, each)}/{day}.md" for each in transcripts.channels(self.vault))
        private = filter(self.vault.is_private, paths)
        return " ".join(_bare(Note(path, files.read(self.vault.root / path) or b"").text) for path in private)


def _bare(text: str) -> str:
    """Without the marks and breaks by which a transcript's copy differs."""
    return "".join(filter(str.isalnum, text))
