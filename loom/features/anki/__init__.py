"""Flashcards that rest on quotes, kept in the vault and pushed to Anki."""

from loom.core.feature import Adds, Check, Every, Feature, Hook, Op, Task
from loom.core.settings.values import Field, Given, switch, url


class AnkiSettings(Given):
    anki = Field(switch, "0", "Switch Anki cards on.")
    anki_url = Field(url, "http://127.0.0.1:8765", "Where the AnkiConnect add-on listens.", receives="anki_key")
    anki_key = Field(str, "", "AnkiConnect's `apiKey`, if you gave it one.", secret=True)
    anki_deck = Field(str, "Loom", "The deck under which each topic gets a deck of its own.")


FEATURE = Feature(
    __name__,
    "Make flashcards that rest on your notes.",
    group="Study",
    switch="anki",
    needs=["search"],
    settings=AnkiSettings,
    operations=[
        Op(
            "ops:status",
            cli=("anki --status", "anki"),
            chat="/anki",
            tool="anki_status",
            read_only=True,
            for_skills=True,
            in_plain_words=True,
            busy="Working",
        ),
        Op("ops:generate", cli="anki --generate", chat="/anki", in_plain_words=True, busy="Working"),
        Op("ops:push", cli="anki --push", tool="anki_push", busy="Working"),
        Op("ops:export", cli="anki --export", busy="Working"),
        Op("author:add_cards", tool="anki_add_cards", for_skills=True),
    ],
    tasks=[
        Task("anki-cards", "tasks:make_cards", needs_model=True),
        Task("anki-correct", "tasks:correct_cards", needs_model=True),
    ],
    upkeep=[
        Every("every 15m", "anki", "tasks:keep_up", "Send waiting and changed cards to Anki", has_work="tasks:has_work")
    ],
    doctor=[Check("anki", "ops:check", may_use=["anki_key"])],
    hooks=[Adds(Hook.FLASHCARDS, "tasks:CARD_MAKER"), Adds(Hook.WHAT_LEAVES, "sync:WHAT_LEAVES")],
    skills=["anki"],
)
