"""AnkiConnect's protocol, thinly, over the real Anki engine."""

import anki.lang
from anki.collection import Collection, ImportAnkiPackageRequest
from anki.notes import NoteFieldsCheckResult

from tests.support.chat.fake import Fake, Reply

NOTE_FAULTS = {
    NoteFieldsCheckResult.EMPTY: "because it is empty",
    NoteFieldsCheckResult.DUPLICATE: "because it is a duplicate",
}


class Failed(Exception):
    pass


class FakeAnki(Fake):
    def __init__(self, file, language="en", *, rolls_back=True):
        super().__init__()
        anki.lang.set_lang(language)
        self.collection, self.rolls_back = Collection(str(file)), rolls_back
        self.key, self.errors = None, {}  # an error for each action that is to fail
        self.env = {"LOOM_ANKI": "1", "LOOM_ANKI_URL": self.url}
        self.env["SSL_CERT_DIR"] = str(file.parent)  # loading every authority is most of the cost of a push

    def close(self):
        super().close()
        self.collection.close()

    def actions(self):
        return [request.json()["action"] for request in self.requests]

    def notes(self):
        return [self.collection.get_note(id) for id in sorted(self.collection.find_notes(""))]

    def import_package(self, file):
        self.collection.import_anki_package(ImportAnkiPackageRequest(package_path=str(file)))

    def handle(self, request):
        body = request.json()
        assert body["version"] == 6 and "Origin" not in request.headers
        try:
            if body.get("key") != self.key:
                raise Failed("valid api key must be provided")
            if body["action"] in self.errors:
                raise Failed(self.errors[body["action"]])
            return Reply(200, {"result": getattr(self, f"do_{body['action']}")(**body["params"]), "error": None})
        except Failed as error:
            return Reply(200, {"result": None, "error": str(error)})

    def do_modelNames(self):
        return [each.name for each in self.collection.models.all_names_and_ids()]

    def do_modelFieldNames(self, modelName):
        return [field["name"] for field in self.collection.models.by_name(modelName)["flds"]]

    def do_createModel(self, modelName, inOrderFields, css, cardTemplates):
        models = self.collection.models
        assert not models.by_name(modelName)
        model = models.new(modelName) | {"css": css}
        for name in inOrderFields:
            models.add_field(model, models.new_field(name))
        for each in cardTemplates:
            models.add_template(
                model, models.new_template(each["Name"]) | {"qfmt": each["Front"], "afmt": each["Back"]}
            )
        models.add(model)

    def do_createDeck(self, deck):
        return self.collection.decks.id(deck)

    def do_addNote(self, note):
        model, deck = self.collection.models.by_name(note["modelName"]), self.collection.decks.by_name(note["deckName"])
        if not model or not deck:
            raise Failed(f"deck was not found: {note['deckName']}" if model else "model was not found")
        new = self.collection.new_note(model)
        new.tags, new.fields = note["tags"], [note["fields"].get(name, "") for name in new.keys()]  # noqa: SIM118
        if fault := new.fields_check():
            raise Failed(f"cannot create note {NOTE_FAULTS.get(fault, 'for unknown reason')}")
        self.collection.add_note(new, deck["id"])
        return new.id

    def do_addNotes(self, notes):
        """The old add-on gives null for each failure. The new one takes the whole batch back."""
        ids, errors = [], []
        for note in notes:
            try:
                ids.append(self.do_addNote(note))
            except Failed as error:
                ids.append(None)
                errors.append(str(error))
        if errors and self.rolls_back:
            self.collection.remove_notes(list(filter(None, ids)))
            raise Failed(str(errors))
        return ids

    def do_findNotes(self, query):
        return list(self.collection.find_notes(query))

    def do_notesInfo(self, notes):
        return [
            {"noteId": note.id, "cards": list(note.card_ids()), "fields": {k: {"value": v} for k, v in note.items()}}
            for note in map(self.collection.get_note, notes)
        ]

    def do_updateNoteFields(self, note):
        found = self.collection.get_note(note["id"])
        for name, value in note["fields"].items():
            if name in found:
                found[name] = value
        self.collection.update_note(found)

    def do_changeDeck(self, cards, deck):
        self.collection.set_deck(cards, self.do_createDeck(deck))

    def do_suspend(self, cards):
        self.collection.sched.suspend_cards(cards)

    def do_unsuspend(self, cards):
        self.collection.sched.unsuspend_cards(cards)

    def do_sync(self):
        return None
