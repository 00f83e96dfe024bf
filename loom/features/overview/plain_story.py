"""Word an event for the page, which links to what it names and so needs none of the ids that `story` gives."""

from loom.bus.events import Event
from loom.changes.record import as_title
from loom.features.overview import story

NOUNS = {"builder": "gap", "questions": "question", "proposals": "proposal", "tasks": "job", "kanban": "task"}
# By the type of the event, with its queue or how a card was closed where those matter.
SENTENCES = {
    "question.answered": "Answered from your notes.",
    "question.draft": "Wrote a draft.",
    "question.passages": "Gave the closest passages.",
    "question.gap": "Your notes did not have the answer.",
    "item.filed": "New {noun}: “{title}”",
    "item.filed builder": "Noted a gap to fill: “{title}”",
    "item.filed proposals": "For you to decide: {title}",  # for several cards it ends in “and 2 more”
    "item.repeated": "A gap came up again: “{title}”",
    "item.waiting": "Waiting to go on with “{title}”",
    "item.waiting builder": "Loom has a question for you about “{title}”",
    "item.replied": "You replied about “{title}”",
    "item.retried": "You asked for another try at a {noun}.",
    "item.done": "Finished “{title}”",
    "item.done builder": "Closed the gap “{title}”",
    "item.done proposals": "Done: “{title}”",
    "item.done sent": "Sent: “{title}”",
    "item.done marked done": "Marked done: “{title}”",
    "item.done settled": "Settled elsewhere: “{title}”",
    "item.failed": "Failed: “{title}”",
    "item.approved": "You approved “{title}”",
    "item.dismissed": "You dismissed “{title}”",
    "card.prepared": "Ready for your yes: “{title}”",
    "card.unsent": "Not sent: “{title}”",
    "card.updated": "A newer message came: “{title}”",
    "item.reopened": "You reopened “{title}”",
    "task.moved": "Moved a task to {state}.",
    "change.made": "{summary}",
    "change.rolled_back": "A change could not be finished, and was taken back.",
}
ROUTINE = {
    *("agent.run", "chat.sent", "message.sent", "notice.raised", "signals.stored", "signals.triaged"),
    *("item.progress", "item.retry", "item.todo"),
    *("item.filed tasks", "item.filed questions", "item.done questions"),  # the result, or the answer, is told
}


def is_routine(event: Event) -> bool:
    return not ROUTINE.isdisjoint(_kinds(event))


def sentence(event: Event) -> str:
    event = {**event, "reason": ""}  # an error's text can name any note
    if not (wording := next(filter(None, map(SENTENCES.get, _kinds(event))), None)):
        return story.sentence(event)
    words = story.words_of(event)
    words["noun"], words["summary"] = NOUNS.get(words["queue"], "job"), as_title(words["summary"])
    return wording.format_map(words)


def _kinds(event: Event) -> list[str]:
    """Name an event's kind, most exactly first."""
    return [f"{event['type']} {event.get('closed_as')}", f"{event['type']} {event.get('queue')}", event["type"]]
