"""The day plan in a chat. Both commands are queued, since a link or a model may take minutes."""

from datetime import datetime

from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply
from loom.features.dayplan.jobs import ASKED, DUMP
from loom.vault.names import id_for
from loom.when import forms
from loom.work.tasks import add_task


def _dayplan(message: Received, words: str) -> Reply:
    sent = datetime.fromtimestamp(message.sent).astimezone()
    properties = {"day": forms.day(words or "today", sent, lean="future"), "reply_to": message.chat}
    add_task(message.vault, ASKED, "Plan the day", properties, id=id_for(ASKED, message.id))
    return Reply("Loom is laying out the day.")


def _plan(message: Received, words: str) -> Reply:
    from loom.features.dayplan.dump import save_dump

    saved = [save_dump(message.vault, message.caller, words, key=f"plan {message.id}")] if words else []
    message.kept_in += saved
    properties = {"dump": saved or None, "reply_to": message.chat}
    add_task(message.vault, DUMP, "Add a dump to the plan", properties, id=id_for(DUMP, message.id))
    return Reply("Saved. Loom is adding it to the plan." if words else "Loom is planning from what you just sent.")


COMMANDS: dict[str, Command] = {
    "dayplan": Command(_dayplan, "[DAY]", "lay out the rest of the day", True, "dayplan"),
    "plan": Command(_plan, "[TEXT]", "add a messy dump to the plan; alone, what you just sent", switch="dayplan"),
}
