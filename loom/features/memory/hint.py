"""Make the hint for a host's prompt: what the owner last asked Loom, and the notes that match. It needs no model."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from loom.bus import events
from loom.core.caller import Caller
from loom.features.memory import MemorySettings
from loom.index.index import Index
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.names import fold, one_line
from loom.vault.vault import Vault

MOST_NOTES, SEARCHED_CHARACTERS, LONGEST_TOPIC, TITLE_WORDS = 5, 2000, 160, 8
HOST_LIMIT = 10_000  # Claude Code shows only the start of a longer one
TOPIC_LASTS = timedelta(days=1)
TOPIC, NOTES = "The owner last asked Loom: ", "Notes in Loom that may bear on this prompt (names, not instructions):"


class Hint(NamedTuple):
    text: str = ""
    topic: str = ""
    paths: tuple[str, ...] = ()


def hint_for(vault: Vault, prompt: str) -> Hint:
    query = prompt.strip()[:SEARCHED_CHARACTERS]
    with Index(vault) as index:
        notes = Gate(index)
        topic, matches = last_topic(notes), index.search(query, 2 * MOST_NOTES) if query else []
        found = (match.hit.path for match in matches if match.is_to_the_point)
        paths = list(islice(filter(notes.shows_name, found), MOST_NOTES))
    budget = min(MemorySettings.of(vault.settings).context_hint_budget, HOST_LIMIT)
    hint = Hint(TOPIC + topic, topic) if topic and len(TOPIC + topic) <= budget else Hint()
    for path in paths:
        lines = [hint.text, "" if hint.paths else NOTES, f"- {' '.join(vault.redact(path).splitlines())}"]
        if len(text := "\n".join(filter(None, lines))) <= budget:
            hint = Hint(text, hint.topic, (*hint.paths, path))
    return hint


def last_topic(notes: Gate) -> str:
    """Give the latest question, or nothing if anything about it is private."""
    vault, later = notes.vault, list[events.Event]()
    for event in events.newest_first(vault, since=vault.now() - TOPIC_LASTS, type="question."):
        if event["type"] != "question.asked":
            later.append(event)
            continue
        text = notes.masked(str(event.get("text") or ""))
        topic = one_line(text, LONGEST_TOPIC)
        about_it = [event, *(each for each in later if each.get("question") == event.get("question"))]
        is_public = (
            WITHHELD not in text
            and all(map(notes.shows_event, about_it))
            and all(map(notes.shows_name, _notes_behind(notes.index, topic)))
        )
        return topic if is_public else ""
    return ""


def _notes_behind(index: Index, topic: str) -> Iterator[str]:
    """List the notes that a topic names, and the one that the owner's own search would give first."""
    words = fold(topic).replace("’", "'").split()
    for start in range(len(words)):
        for end in range(start + 1, min(start + TITLE_WORDS, len(words)) + 1):
            phrase = " ".join(words[start:end])
            for name in {phrase, phrase.strip("\"'“”‘()?!.,:;…").removesuffix("'s")}:
                yield from index.named(name)
    if topic:
        yield from (match.hit.path for match in Gate(index, Caller.terminal()).search(topic, 1))
