"""Find out what a chat had been shown when the owner wrote, which is what a bare answer of theirs is for."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from loom.bus import events
from loom.bus.item import Item
from loom.features.chat import quiet_hours
from loom.operation.request import with_seal
from loom.vault.names import ID_CHARACTERS, ID_LETTERS, SHORTEST_ID_PREFIX
from loom.work import transcripts
from loom.work.proposals import shown_as

if TYPE_CHECKING:
    from loom.features.chat.received import Received

CODE = rf"[{ID_LETTERS}][{ID_CHARACTERS}]{{{SHORTEST_ID_PREFIX - 1},9}}"
HEADING = re.compile(rf"(?:Proposal|Question) (?P<code>{CODE})\b(?: \(ready (?P<seal>\w+)\):)?")
REMEMBERED = timedelta(days=transcripts.RECENT_DAYS)  # for how long a transcript can tell what was pushed
CLOCK_STEP = timedelta(seconds=1)  # services give whole seconds


def quoted_by(message: "Received", items: Sequence[Item]) -> Item | None:
    """Find the item that the message is a reply to. Only a real prompt counts, and no text that looks like one."""
    if not (heading := HEADING.match(message.item.note.get("quoted"))):
        return None
    shown = {about.partition(":")[0] for about in _shown_before(message)}
    return next((item for item in items if item.id.startswith(heading["code"]) and item.id in shown), None)


def just_shown(message: "Received", items: Sequence[Item]) -> Item | None:
    """Find the item that Loom's last message was about, unless the one before was about another that is still open."""
    if not items or message.item.note.get("quoted"):
        return None
    shown, by_id = _shown_before(message), {shown_as(item): item for item in items}
    last, earlier = next(shown, ""), next(shown, "")
    return by_id.get(last) if earlier == last or earlier not in by_id else None


def had_payload(message: "Received", id: str, seal: str) -> bool:
    """Tell whether this is the last payload of a proposal that the chat was sent before the message."""
    heading = HEADING.match(message.item.note.get("quoted"))
    if heading and not (id.startswith(heading["code"]) and heading["seal"] == seal[:SHORTEST_ID_PREFIX]):
        return False  # it answers another payload
    # A service gives whole seconds, so the moment at which the message was stored counts too.
    stamp = message.item.path.rpartition("/")[2].partition(" ")[0]
    stored = datetime.fromtimestamp(int(stamp) / 1e9, UTC) if stamp.isdecimal() else None
    showings = (about for about in _shown_before(message, stored) if about.partition(":")[0] == id)
    return next(showings, "") == with_seal(id, seal)


def _shown_before(message: "Received", latest: datetime | None = None) -> Iterator[str]:
    """Yield what each of Loom's messages was about, newest first, among those that the owner had when they wrote."""
    sent = datetime.fromtimestamp(message.sent, UTC)
    until = min(sent + CLOCK_STEP, latest or sent + CLOCK_STEP)
    for event in events.newest_first(message.vault, since=sent - REMEMBERED, type=quiet_hours.SENT):
        if event.get("to") == message.chat and events.time_of(event) < until:
            yield str(event.get("about") or "")
