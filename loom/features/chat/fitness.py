"""`/fitness`."""

from loom.core.errors import UsageError
from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply
from loom.features.fitness.jobs import PLAN, SYNC
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.work.tasks import add_task

QUEUED = {"plan": (PLAN, "Plan today's training"), "sync": (SYNC, "Sync Oura and Strava")}
MOST_LISTED = 30


def _fitness(message: Received, words: str) -> Reply:
    from loom.features.fitness import reports, wording
    from loom.features.fitness.history import shown_history

    action = words.strip().lower() or "status"
    if action in QUEUED:
        add_task(message.vault, *QUEUED[action], {"reply_to": message.chat}, id=id_for("fitness", message.id))
        return Reply("Loom is on it, and will answer here.")
    if action not in ("status", "week"):
        raise UsageError("Send /fitness, /fitness week, /fitness plan or /fitness sync.")
    with message.notes() as notes:
        history = shown_history(notes)
    if action == "week":
        lines = wording.query_lines(reports.week(history, history.today), MOST_LISTED, literal)
    else:
        lines = list(map(literal, wording.status_text(reports.status(history)).splitlines()))
    return Reply("\n".join([*lines, *map(literal, history.problems[:3])]))


COMMANDS: dict[str, Command] = {
    "fitness": Command(_fitness, "[week|plan|sync]", "show readiness and training load", True, "fitness")
}
