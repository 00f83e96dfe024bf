"""The settings of Anki."""

from loom.core.settings.values import Field, Given, switch, url


class AnkiSettings(Given):
    anki = Field(switch, "0", "Switch Anki cards on.")
    anki_url = Field(url, "http://127.0.0.1:8765", "Where the AnkiConnect add-on listens.", receives="anki_key")
    anki_key = Field(str, "", "AnkiConnect's `apiKey`, if you gave it one.", secret=True)
    anki_deck = Field(str, "Loom", "The deck under which each topic gets a deck of its own.")
