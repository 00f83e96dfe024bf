"""Call Anki through the AnkiConnect add-on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from loom.core.errors import NothingDone
from loom.core.settings import Settings
from loom.features.anki import AnkiSettings
from loom.features.anki.note_type import BACK, CSS, FIELDS, FRONT, ID_FIELD, NOTE_TYPE, TAG, TEMPLATE
from loom.net.service import Rejected, Service

CLOSED = "Anki is closed, or lacks the AnkiConnect add-on (code 2055492159). Open it, or check LOOM_ANKI_URL."
WRONG_ADDRESS = "Something other than AnkiConnect answers at LOOM_ANKI_URL. Correct that setting."
ADVICE = {
    "valid api key": "AnkiConnect wants its key. Set LOOM_ANKI_KEY to the `apiKey` in the add-on's settings.",
    "collection is not available": "Anki has no profile open. Open yours.",
    "unsupported action": "AnkiConnect is too old. Update it under Tools, Add-ons.",
}


class AnkiNote(NamedTuple):
    id: int
    cards: list[int]


class Anki:
    def __init__(self, settings: Settings) -> None:
        self._service = Service("Anki", "LOOM_ANKI_URL")
        self._url, self._key = AnkiSettings.of(settings).anki_url, AnkiSettings.of(settings).anki_key

    def close(self) -> None:
        self._service.close()

    def has_note_type(self) -> bool:
        return NOTE_TYPE in self._ask("modelNames")

    def looms_notes(self) -> dict[str, AnkiNote]:
        """Find Loom's notes by their id field, which works even if an import has renamed the note type."""
        notes = self._ask("notesInfo", notes=sorted(self._ask("findNotes", query=f"{ID_FIELD}:_*"), reverse=True))
        return {note["fields"][ID_FIELD]["value"]: AnkiNote(note["noteId"], note["cards"]) for note in notes if note}

    def prepare(self, decks: Sequence[str]) -> None:
        """Make the decks, and Loom's own note type, since the stock ones are named in the owner's language."""
        if not self.has_note_type():
            template = {"Name": TEMPLATE, "Front": FRONT, "Back": BACK}
            self._ask("createModel", modelName=NOTE_TYPE, inOrderFields=FIELDS, css=CSS, cardTemplates=[template])
        # AnkiConnect drops what it is given for a field that is not there.
        elif lacking := [name for name in FIELDS if name not in self._ask("modelFieldNames", modelName=NOTE_TYPE)]:
            raise self._service.misconfigured(f"The note type {NOTE_TYPE} lacks the field {lacking[0]}. Put it back.")
        for deck in decks:
            self._ask("createDeck", deck=deck)

    def add(self, deck: str, fields: Mapping[str, str]) -> None:
        """Add one note. In newer versions `addNotes` drops a whole batch for one duplicate."""
        self._ask("addNote", note={"deckName": deck, "modelName": NOTE_TYPE, "fields": fields, "tags": [TAG]})

    def update(self, note: AnkiNote, fields: Mapping[str, str]) -> None:
        self._ask("updateNoteFields", note={"id": note.id, "fields": fields})

    def move(self, note: AnkiNote, deck: str) -> None:
        self._ask("changeDeck", cards=note.cards, deck=deck)

    def suspend(self, note: AnkiNote) -> None:
        self._ask("suspend", cards=note.cards)

    def unsuspend(self, note: AnkiNote) -> None:
        self._ask("unsuspend", cards=note.cards)

    def sync(self) -> None:
        self._ask("sync")

    def _ask(self, action: str, **params: Any) -> Any:
        body = {"action": action, "version": 6, "params": params} | ({"key": self._key} if self._key else {})
        try:
            response = self._service.request("POST", self._url, json=body)
        except NothingDone:
            raise self._service.misconfigured(CLOSED) from None
        reply = self._service.json(response)
        if not isinstance(reply, dict) or not {"result", "error"} <= reply.keys():
            raise self._service.misconfigured(WRONG_ADDRESS)
        if reply["error"] is None:  # a failure has status 200 too
            return reply["result"]
        error = str(reply["error"])[:200]
        if advice := next((advice for words, advice in ADVICE.items() if words in error), None):
            raise self._service.misconfigured(advice)
        raise Rejected(f"Anki says: {error.rstrip('.')}.")
