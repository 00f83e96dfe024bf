"""/anki."""

from loom.agent import budget
from loom.features.anki.jobs import queue_cards
from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply


def _anki(message: Received, topic: str) -> Reply:
    if not topic:
        from loom.features.anki import overview

        found = overview.status(message.vault, message.caller)
        return Reply(f"{overview.counted(found)} {found['trouble'] or 'Anki is open.'}")
    queue_cards(message.vault, topic, reply_to=message.chat, key=message.id)
    waits = "" if budget.has_model(message.vault) else " They need a model, and wait until there is one."
    return Reply(f"The cards are queued, and Loom will report here.{waits}")


COMMANDS = {"anki": Command(_anki, "[TOPIC]", "make flashcards on a topic, or count them", True, "anki")}
