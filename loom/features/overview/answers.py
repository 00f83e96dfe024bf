"""Word the latest replies and the gaps that were closed, for Loom.md."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from loom.bus import events
from loom.bus.item import CLOCK_SLACK, Item
from loom.bus.queue import DONE
from loom.core.errors import NotFound
from loom.core.settings.values import CHAT_SERVICES
from loom.features.builder.remedies import BY_OWNER, proof_in
from loom.features.builder.replies import words_of
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.links import excerpt, wikilink
from loom.vault.names import one_line
from loom.work import transcripts
from loom.work.complaints import Complaints

MOST_SHOWN, MOST_OPEN, LONGEST = 5, 2, 3000
RECENT = timedelta(days=7)


class Shown(NamedTuple):
    time: str
    text: str  # Markdown
    path: str = ""  # where all of it is


def latest_answers(gate: Gate) -> str:
    """Give a callout for each, newest first. The older ones are folded, so that the rest of the page stays near."""
    latest = f"{gate.vault.now() + CLOCK_SLACK:%Y-%m-%d %H:%M}"  # what a wrong clock dated ahead comes last
    every = sorted([*_messages(gate), *_closed_gaps(gate)], key=lambda each: (each.time <= latest, each.time))
    return "\n".join(_callout(each, at < MOST_OPEN) for at, each in enumerate(every[: -MOST_SHOWN - 1 : -1])).strip()


def _callout(shown: Shown, is_open: bool) -> str:
    first, _, rest = shown.text.strip().partition("\n")
    title, text = (first, rest) if first.startswith("**") and rest.strip() else ("", shown.text)
    if len(text) > LONGEST:
        kept = text[:LONGEST].rpartition("\n")[0] or markdown.literal(one_line(text, LONGEST))
        text = markdown.literal(kept) if markdown.ends_in_open_fence(kept) else kept
        text += f"\n\n{wikilink(shown.path, 'Read all of it')}"
    return f"> [!loom]{'+' if is_open else '-'} {inert(title)} {shown.time}\n{markdown.quoted(inert(text))}"


def _messages(gate: Gate) -> Iterator[Shown]:
    vault = gate.vault
    for channel in (name for name in transcripts.channels(vault) if not name.startswith(CHAT_SERVICES)):
        sent = [each for each in transcripts.messages(vault, channel) if not each.id.endswith(transcripts.IN_REPLY)]
        latest = (vault.now() + CLOCK_SLACK).timestamp()
        for message in sorted(sent, key=lambda message: message.at <= latest)[-MOST_SHOWN:]:
            if message.is_secluded or not gate.shows_message(message.text, message.sources, message.at):
                yield Shown(message.time, "A private message, which loom status shows.")
            else:
                yield Shown(message.time, message.text, message.path)


def _closed_gaps(gate: Gate) -> Iterator[Shown]:
    vault, queue = gate.vault, Complaints(gate.vault).queue
    finished = events.newest_first(vault, since=vault.now() - RECENT, type=f"item.{DONE}")
    for event in islice((each for each in finished if each.get("queue") == queue.name and "item" in each), MOST_SHOWN):
        with suppress(NotFound):
            item = queue.find(str(event["item"]))
            if item.state == DONE and (proof := proof_in(item)) and gate.shows_item(item.note):
                question = markdown.literal(one_line(item.text, 200))
                text = f"**{question}**\nThe gap is closed.\n\n{_reply_to(gate, item) or proof}"
                yield Shown(f"{events.time_of(event):%Y-%m-%d %H:%M}", text, item.path)


def _reply_to(gate: Gate, item: Item) -> str:
    """Quote the owner's reply, if that is what closed the gap."""
    replies = item.note.get_list("replies") if item.note.get("outcome") == BY_OWNER else []
    if not replies or not (note := gate.read_if_shown(replies[-1])):
        return ""
    return f"{excerpt(gate.masked(words_of(note), note.path), 600)} ({wikilink(note.path, 'your reply')})"
