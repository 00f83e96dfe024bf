"""Send plain text to one chat service: a reply from the outbox at least once, and an approved message at most once."""

import re
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from loom.bus import events
from loom.bus.item import Item, made_at
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, NothingDone, Refused, Unavailable, UsageError
from loom.features.chat import echoes, quiet_hours
from loom.features.chat.channels import open_channel
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.links import ESCAPE, EXTERNAL, LINK
from loom.vault.names import stem
from loom.vault.vault import Vault
from loom.work import chats, outbox, transcripts
from loom.work.tasks import task_queue
from loom.work.worker import STEPPED_ASIDE, Duty, Outcome

if TYPE_CHECKING:
    from loom.features.chat.channels.channel import Channel

WITHHELD = "A message to you was withheld, since a note that it rests on has been moved or made private."
TRIES_IN_LINE = 10  # about five minutes
SECONDS_ASIDE = 1800
Send = Callable[..., None]
INLINE = re.compile(rf"(?P<escape>\\[^\w\s]|\\_)|`(?P<code>[^`\n]+)`|\*\*(?P<bold>[^*\n]+)\*\*|!?(?:{LINK.pattern})")
BREAKS = ("\n\n", "\n", ". ", " ")


class Sender:
    def __init__(self, vault: Vault, name: str) -> None:
        self.vault, self.name = vault, name
        self.queue = chats.outgoing(vault, name)
        self.duty = Duty(self.queue, self._send, once=lambda item: True)

    @cached_property
    def channel(self) -> "Channel":
        return open_channel(self.name, self.vault.settings)

    def send_approved(self, task: Item, address: str, text: str) -> None:
        """Send the text as it was shown. It bypasses the outbox, which would repeat a send that got no answer."""
        from loom.net.service import Rejected

        id, sources = outbox.message_id(f"send {task.id}"), task.note.get_list("sources")
        if not self._is_public(text, sources):
            raise Refused("It was not sent, since a note that it rests on has been moved or made private.")
        if seconds := self._seconds_to_wait(task, address):
            raise NothingDone(f"Loom sends at most {echoes.MOST_A_MINUTE} messages a minute there.", seconds)
        sends = self._text_sends(address, self.vault.redact(text))
        for number, send in list(enumerate(sends))[task.number("parts_sent") :]:
            so_far = f" {number} of the message's {len(sends)} parts went out before that." if number else ""
            try:
                send(f"{id}-{number}", tried_at=0)
            except Rejected as error:
                raise Refused(f"{error}{so_far}") from None
            except NothingDone:
                raise
            except Unavailable as error:
                raise LoomError(f"{error}{so_far}") from None
            if number + 1 < len(sends):
                task_queue(self.vault).update(task, {"parts_sent": number + 1})
        transcripts.add_turn(self.vault, address, transcripts.LOOM, text, id=id, sources=sources)
        events.announce(self.vault, "outbox", quiet_hours.SENT, message=id, to=address, about="", unprompted=False)

    def _send(self, item: Item) -> Outcome:
        from loom.net.service import Rejected

        address = chats.resolved(self.vault.settings, item.note.get("to") or self.name)
        chat = address.partition(":")[2]
        if not self.channel.may_send_to(chat):
            raise Refused(f"{address or self.name} is not on the allow-list, so nothing was sent to it.")
        if seconds := self._seconds_to_wait(item, address):
            not_before = self.vault.now() + timedelta(seconds=seconds)
            return Outcome(self.queue.ready, {"not_before": not_before.isoformat(timespec="milliseconds")})
        text, sources = chats.text_of(item), item.note.get_list("sources")
        if not item.note.get("passing"):
            transcripts.add_turn(self.vault, address, transcripts.LOOM, text, id=item.id, sources=sources)
        sends, is_whole = self._sends(item, address, chat)
        for number, send in list(enumerate(sends))[item.number("parts_sent") :]:
            tried_at = item.number("tried_at")
            if not tried_at:
                item = self.queue.update(item, {"tried_at": int(time.time())})
            try:
                send(f"{item.id}-{number}", tried_at=tried_at)
            except Rejected as error:
                raise Refused(str(error)) from None
            except Unavailable as error:
                if item.number("outages") >= TRIES_IN_LINE and not isinstance(error, NothingDone):
                    self._step_aside(item)
                raise
            if number + 1 < len(sends):
                item = self.queue.update(item, {"parts_sent": number + 1, "tried_at": None})
        facts = {"about": item.note.get("about") if is_whole else "", "unprompted": bool(item.note.get("unprompted"))}
        events.announce(self.vault, "outbox", quiet_hours.SENT, message=item.id, to=address, **facts)
        return Outcome()

    def _step_aside(self, item: Item) -> None:
        """Let the rest of the chat go first if the service is up, since it may fail on this one message alone."""
        self.channel.account()
        self.queue.update(item, {STEPPED_ASIDE: True})
        problem = f"{self.channel.title} answers, but keeps failing to send {item.id}."
        raise Unavailable(f"{problem} Later messages go first, and Loom tries it again now and then.", SECONDS_ASIDE)

    def _seconds_to_wait(self, item: Item, address: str) -> float:
        if item.note.get("unprompted") and (seconds := quiet_hours.seconds_until_welcome(self.vault)):
            return seconds
        return echoes.seconds_to_hold_back(self.vault, address) if self.channel.shares_account else 0

    def _sends(self, item: Item, address: str, chat: str) -> tuple[list[Send], bool]:
        """List a call for each piece, and say whether they carry what was meant. Privacy is judged after any delay."""
        text, files = chats.text_of(item), []
        is_whole = self._is_public(text, item.note.get_list("sources"), made_at(item.note))
        if is_whole and (path := item.note.get("file")):
            try:
                files = [partial(self._send_file, address, chat, *self._contents(path))]
            except (NotFound, UsageError) as error:
                text = str(error)
        text = self.vault.redact(as_plain_text(self.vault.redact(text if is_whole else WITHHELD)))
        return [*files, *self._text_sends(address, text)], is_whole

    def _text_sends(self, address: str, text: str) -> list[Send]:
        chat, mark = address.partition(":")[2], self._mark
        parts = split_to_fit(text, self.channel.longest_text - self.channel.length_of(mark), self.channel.length_of)
        return [partial(self._send_text, address, chat, mark + part) for part in parts]

    @property
    def _mark(self) -> str:
        return echoes.MARK if self.channel.shares_account else ""

    def _is_public(self, text: str, sources: list[str], since: float = 0) -> bool:
        with Gate(self.vault, Caller.remote_owner()) as gate:
            return gate.shows_message(text, sources, since)

    def _contents(self, path: str) -> tuple[str, bytes]:
        from loom.features.chat.vault_files import contents

        try:
            return contents(self.vault, path, self.channel.most_upload_bytes)
        except OSError as error:
            raise LoomError(f"{path} cannot be read: {error.strerror}.") from None

    def _send_text(self, address: str, chat: str, text: str, key: str, *, tried_at: float) -> None:
        if self.channel.shares_account:
            echoes.expect(self.vault, address, text=text)
        self.channel.send(chat, text, key, tried_at=tried_at)

    def _send_file(self, address: str, chat: str, name: str, data: bytes, key: str, *, tried_at: float) -> None:
        from loom.net.service import TooBig

        if self.channel.shares_account:
            echoes.expect(self.vault, address, file=name)
        try:
            self.channel.send_file(chat, name, data, key, tried_at=tried_at)
        except TooBig:
            self._send_text(address, chat, f"{self._mark}That file is too big to send.", key, tried_at=0)


def split_to_fit(text: str, longest: int, length_of: Callable[[str], int]) -> Iterator[str]:
    """Split a text into messages, each at the best break in the second half of what fits."""
    while text:
        end = min(len(text), longest)
        while (excess := length_of(text[:end]) - longest) > 0:
            end -= max(1, excess // 4)
        if end < len(text):
            found = ((text.rfind(mark, end // 2, end), mark) for mark in BREAKS)
            end = next((at + len(mark) for at, mark in found if at > 0), end)
        if piece := text[:end].strip("\n").rstrip():
            yield piece
        text = text[end:]


def as_plain_text(text: str) -> str:
    """Turn Markdown into plain text. What stands in a fence, such as a payload, stays exactly as it is."""
    parts, position = [], 0
    for start, end in markdown.spans(text, "fence"):
        inside = re.sub(r"\A.*\n|\n?[`~]{3,}\s*\Z", "", text[start:end])
        parts += [_prose(text[position:start]), inside]
        position = end
    return "".join([*parts, _prose(text[position:])]).strip()


def _prose(text: str) -> str:
    text = re.sub(r"(?m)^#{1,6} +", "", re.sub(r"(?m)^( *)[-*+] +", r"\1• ", text))
    return INLINE.sub(_inline, text)


def _inline(found: re.Match[str]) -> str:
    if found["escape"]:
        return found["escape"][1]
    if found["wiki"]:
        target, _, label = found["wiki"].partition("|")
        return label or target.rpartition("/")[2]
    if address := found["angled"] or found["plain"]:
        label = ESCAPE.sub("", found["label"])
        if EXTERNAL.match(address):
            return f"{label} ({address})" if label and label != address else address
        return label or stem(unquote(address))
    return found["code"] or _prose(found["bold"])
