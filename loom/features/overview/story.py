"""The event log in sentences: for the logbook, and for `loom replay`."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import groupby, islice

from loom.bus import events
from loom.bus.events import Event
from loom.core.errors import NotFound
from loom.privacy.gate import Gate
from loom.vault.lookup import only, with_id
from loom.vault.markdown import literal
from loom.vault.names import fold, one_line
from loom.vault.vault import Vault

LOGBOOK_EVENTS = 300
# The fields through which the events of one question, its gap and its repair refer to each other.
THREADS = ("question", "complaint", "item", "about", "change", "proposal")
NOUNS = {"builder": "Complaint", "questions": "Question", "proposals": "Proposal", "tasks": "Task"}
SENTENCES = {
    "question.asked": "Asked: “{text}”",
    "question.answered": "Answered, citing {cited}.",
    "question.draft": "Wrote a draft, from {cited}.",
    "question.passages": "Gave the closest passages, from {cited}. {notice}",
    "question.gap": "The notes lack this. {notice}",
    "item.filed": "{noun} {item} filed: “{title}”",
    "item.repeated": "{noun} {item} came up again.",
    "item.todo": "{noun} {item} goes on later.",
    "item.waiting": "{noun} {item} waits: “{title}”",
    "item.replied": "You replied to {item}: “{title}”",
    "item.retry": "{noun} {item} will be tried again. {reason}",
    "item.retried": "You put {item} back in its queue.",
    "item.progress": "{noun} {item} is still running.",
    "item.done": "{noun} {item} is {closed_as}: {outcome}",
    "item.failed": "{noun} {item} failed: “{title}”",
    "item.approved": "You approved {item}: “{title}”",
    "item.dismissed": "You dismissed {item}: “{title}”",
    "item.reopened": "You reopened {item}: “{title}”",
    "change.made": "Change {change}: {summary} ({paths})",
    "change.rolled_back": "Change {change} could not be finished, and was taken back.",
    "agent.run": "The {skill} agent ran for {seconds} s and cost ${cost_usd}: {ended}.",
    "schedule.added": "Scheduled “{title}”: {when}.",
    "schedule.removed": "Removed the schedule “{title}”.",
    "message.sent": "Sent a message to the {to}.",
    "signals.stored": "Signals that came in: {count}.",
    "signals.triaged": "Signals sorted: {count}. New cards: {cards}.",
    "card.prepared": "Card {item} is prepared, and waits for your yes: “{title}”",
    "card.unsent": "Card {item} was not sent, and waits for another yes: “{title}”",
    "card.updated": "Card {item} has a newer message: “{title}”",
    "notice.raised": "Raised a notice.",
    "chat.sent": "Sent a message to {to}.",
}
UNTOLD = ("agent.start", "chat.sending", "memory.used", "question.heard")


def words_of(event: Event) -> defaultdict[str, str]:
    """Put each field in words. One that it lacks is empty."""
    return defaultdict(str, {key: _in_words(value) for key, value in event.items()})


def sentence(event: Event) -> str:
    words = words_of(event)
    words["noun"], words["cited"] = NOUNS.get(words["queue"], "Item"), words["cited"] or "no note"
    words["closed_as"] = words["closed_as"] or "done"
    words["outcome"] = f"{words['outcome']}." if words["outcome"] else f"“{words['title']}”"
    return SENTENCES.get(event["type"], "{actor}: {type} {title}").format_map(words).strip()


def period(vault: Vault, since: datetime) -> list[Event]:
    return _told(events.newest_first(vault, since=since))[::-1]


def thread(vault: Vault, about: str, since: datetime | None = None) -> list[Event]:
    """Tell the story of one question, given by an id or by words from it. The latest that matches is taken."""
    log = _told(events.newest_first(vault, since=since))[::-1]
    wanted = fold(about.strip())
    advice = "Try other words from the question, or an id."
    if fitting := with_id({id for event in log for id in _ids(event)}, about, str):
        ids = {only(fitting, about, "entry in the log", advice)}
    else:
        worded = [event for event in log if wanted in fold(str(event.get("text") or event.get("title") or ""))]
        if not worded:
            raise NotFound(f"The log has nothing on {about!r}. {advice}")
        # The same question asked again, as after a repair, belongs to the story.
        text = worded[-1].get("text") or worded[-1].get("title")
        ids = {id for event in worded if text in (event.get("text"), event.get("title")) for id in _ids(event)}
    while True:
        story = [event for event in log if not ids.isdisjoint(_ids(event))]
        if ids == (ids := ids.union(*map(_ids, story))):
            return story


def logbook_content(gate: Gate) -> str:
    lines = ["The latest of what Loom did, newest first. `loom replay` goes further back.\n"]
    for day, happened in groupby(_told(islice(events.newest_first(gate.vault), LOGBOOK_EVENTS)), _day):
        told = (f"- {events.time_of(each):%H:%M} {_public_sentence(gate, each)}" for each in happened)
        runs = ((line, len(list(same))) for line, same in groupby(told))
        lines += [f"## {day}", *(f"{line} ({count} times)" if count > 1 else line for line, count in runs), ""]
    return "\n".join(lines)


def _public_sentence(gate: Gate, event: Event) -> str:
    if gate.shows_event(event):
        return literal(sentence(event))
    id = event.get("change") or event.get("item") or event.get("question")
    return f"Something private, which `loom replay` tells{f': {literal(str(id))}' if id else '.'}"


def _day(event: Event) -> str:
    return f"{events.time_of(event):%Y-%m-%d}"


def _told(log: Iterable[Event]) -> list[Event]:
    return [event for event in log if event["type"] not in UNTOLD]


def _ids(event: Event) -> set[str]:
    return {id for key in THREADS if isinstance(id := event.get(key), str) and id}


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value[:5]))
    return f"{value:.3g}" if isinstance(value, float) else "" if value is None else one_line(str(value), 160)
