"""Fetch a service's messages, and store each in the vault before the cursor moves past it."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from loom.core.errors import Refused, Unavailable, explain
from loom.core.settings import Settings, user_folder
from loom.core.settings.sources import by_field, flatten, read_env_file, read_settings_json
from loom.features.chat import echoes, received
from loom.features.chat.channels import open_channel
from loom.features.chat.channels.channel import Attachment, Channel, Chat, Cursor, Incoming, Start
from loom.net.service import Rejected, TooBig
from loom.vault import files
from loom.vault.names import digest, id_for, one_line
from loom.vault.vault import Vault
from loom.work import chats, transcripts
from loom.work.worker import outage_pause

ALBUM_SECONDS = 2  # an album has no end mark, so each part waits this long for the next
FILE_PATIENCE_SECONDS = 300
MOST_TURNED_AWAY = 20


class Listener:
    def __init__(self, vault: Vault, name: str, channel: Channel) -> None:
        self.vault, self.name, self.channel = vault, name, channel
        self.queue = chats.incoming(vault)
        self.stored = self.turned_away = 0
        self.stopped = threading.Event()

    def catch_up(self) -> None:
        while self.poll(wait=False):
            pass

    def poll(self, *, wait: bool) -> bool:
        """Fetch and store one batch. Returns whether the cursor moved."""
        self.vault.require_home()
        file = self.vault.root / self.queue.folder / f"{self.name}.json"
        before = files.read(file)
        kept = _cursor_in(before)
        cursor, starts = kept or {}, {}

        def find_start(chat: str) -> Start:
            starts[chat] = start_of(self.vault, self.name, chat, is_lost=kept is None)
            return starts[chat]

        batch = self.channel.poll(cursor, wait=wait, start_of=find_start)
        # A listener that was stopped in a long poll still has the old allow-list.
        with self.vault.lock(f"cursor-{self.name}"):
            if self.stopped.is_set() or files.read(file) != before:
                return False
            self._take(_without_looms_own(batch.messages, starts))
            moved: bool = json.loads(json.dumps(batch.cursor)) != cursor
            if moved:
                files.write(file, json.dumps(batch.cursor).encode(), before)
        return moved

    def keep_polling(self, tell: Callable[[str], None]) -> None:
        failures, told = 0, ""
        while not self.stopped.is_set():
            try:
                pause = 0 if self.poll(wait=True) else self.channel.pause_seconds
                failures, told = 0, ""
            except Exception as error:  # whatever it is, the messages wait at the service until it is over
                asked = error.retry_seconds if isinstance(error, Unavailable) else 0
                pause, failures = outage_pause(failures, asked), failures + 1
                if not self.stopped.is_set() and told != (told := explain(error)):
                    tell(told)
            self.stopped.wait(pause)

    def _take(self, messages: Sequence[Incoming]) -> None:
        for message in messages:
            address = f"{self.name}:{message.chat}"
            if not self.channel.admits(message):
                self._turn_away(message)
            elif (message.text.strip() or message.attachments) and not echoes.is_echo(self.vault, message):
                self._store(address, message)

    def _store(self, address: str, message: Incoming) -> None:
        id = id_for(self.name, message.id)
        # In this order, since an item leaves the queue only once the transcript has it.
        if self.queue.holds(id) or transcripts.has_turn(self.vault, address, id):
            return
        kept, problems = [], []
        for number, attachment in enumerate(message.attachments):
            name = one_line(_valid(attachment.name), 1000)[-200:] or "File"
            try:
                kept.append(received.stage(self.vault, f"{id}-{number}", name, self._download(id, attachment)))
            except TooBig as error:
                problems.append(
                    f"{name} is too big, so Loom did not get it. {error} Put it in your vault's drop folder."
                )
            except Rejected as error:
                problems.append(f"{name} could not be fetched. {error} Send it again.")
        album_ends = self.vault.now() + timedelta(seconds=ALBUM_SECONDS)
        properties = {
            "reply_to": address,
            "sent": str(message.sent),
            "files": kept,
            "problems": problems,
            "voice": any(attachment.is_voice for attachment in message.attachments),
            "forward": message.is_forward,
            "edits": message.edits and id_for(self.name, message.edits),
            "quoted": one_line(_valid(message.quoted), 100).removeprefix(echoes.MARK.strip()).strip(),
            "album": message.album,
            "not_before": message.album and album_ends.isoformat(timespec="milliseconds"),
        }
        chats.put(
            self.queue, address, _valid(message.text), {key: each or None for key, each in properties.items()}, id
        )
        self.stored += 1

    def _download(self, id: str, attachment: Attachment) -> bytes:
        """Fetch a file, and give up after some minutes, so that one file cannot block the chat for ever."""
        first_failure = (
            self.vault.state_folder / f"download-{digest(f'{id} {attachment.name}'.encode(errors='replace'))}"
        )
        try:
            data = self.channel.download(attachment)
        except Unavailable as error:
            if not first_failure.exists():
                first_failure.touch()
            if time.time() - first_failure.stat().st_mtime < FILE_PATIENCE_SECONDS:
                raise
            first_failure.unlink()
            raise Rejected(
                f"{self.channel.title} did not give it within {FILE_PATIENCE_SECONDS // 60} minutes."
            ) from error
        first_failure.unlink(missing_ok=True)
        return data

    def _turn_away(self, message: Incoming) -> None:
        """Note only who wrote, outside the vault, for `--list-chats`."""
        self.turned_away += 1
        group = message.chat.partition("/")[0]
        fresh = [Chat(message.sender, one_line(_valid(message.sender_name), 40), False)]
        if group != message.sender:
            fresh.append(Chat(group, "", True))
        known = {chat.id: chat for chat in (*turned_away(self.vault, self.name), *fresh)}
        (self.vault.state_folder / f"turned-away-{self.name}").write_text(
            json.dumps(list(known.values())[-MOST_TURNED_AWAY:])
        )


def turned_away(vault: Vault, name: str) -> list[Chat]:
    with suppress(OSError, ValueError):
        return [Chat(*chat) for chat in json.loads((vault.state_folder / f"turned-away-{name}").read_text())]
    return []


@contextmanager
def listening(vault: Vault, name: str, tell: Callable[[str], None]) -> Iterator[None]:
    """Poll in the background for the length of the block."""
    with vault.lock(f"listener-{name}", wait=False) as is_alone:
        if not is_alone:
            raise Refused(f"Another Loom is listening to {name} already. Stop that one first.")
        listener = Listener(vault, name, open_channel(name, vault.settings))

        def run() -> None:
            with listener.channel:
                listener.keep_polling(tell)

        threading.Thread(target=run, daemon=True).start()
        try:
            yield
        finally:
            listener.stopped.set()


def _cursor_in(data: bytes | None) -> Cursor | None:
    """Parse the cursor, or give None if it is lost or garbled."""
    with suppress(ValueError):
        if isinstance(cursor := json.loads(data or b""), dict):
            return cursor
    return None


def _without_looms_own(messages: Sequence[Incoming], starts: Mapping[str, Start]) -> list[Incoming]:
    """Leave Loom's own messages out of a chat's first read, since the log that tells an echo may be lost too.

    If this vault has no transcript of the chat, another vault's Loom wrote them, and has dealt with all before them.
    """
    kept: list[Incoming] = []
    for message in messages:
        if message.chat not in starts or not echoes.is_marked(message):
            kept.append(message)
        elif not starts[message.chat].is_resumed:
            kept = [each for each in kept if each.chat != message.chat]
    return kept


def _valid(text: str) -> str:
    """Replace half of an emoji, which JSON can carry."""
    return text.encode(errors="replace").decode()


DAY_SECONDS = 86400
# Fewer than a repeat is recognised in, since the replies add a day's note and the time zone may have changed.
TRUSTED_DAYS = transcripts.RECENT_DAYS - 2


def start_of(vault: Vault, service: str, chat: str, *, is_lost: bool) -> Start:
    """Go back as far as the transcript can tell a repeat if the cursor is lost, or else to the chat's admission."""
    admitted = _admitted_at(vault.settings, service)
    turns = transcripts.said(vault, f"{service}:{chat}", TRUSTED_DAYS) if is_lost else []
    if not turns:
        return Start(admitted)
    at = _time_of(turns[0])
    if heard := [turn for turn in turns if turn.speaker != transcripts.LOOM]:
        at = max(at, _time_of(heard[-1]) - DAY_SECONDS)  # a turn has the time of its handling, which may be late
    return Start(min(at, admitted or at), is_resumed=True)


def _admitted_at(settings: Settings, service: str) -> float:
    """Say when the allow-lists were last saved, at most a day ago. It is 0 if they come from the environment."""
    json_file, env_file = user_folder("config") / "settings.json", user_folder("config") / "env"
    lists = (f"{service}_allow", f"{service}_chats")
    for file, saved in (
        (json_file, flatten(read_settings_json(json_file))),
        (env_file, by_field(read_env_file(env_file))),
    ):
        if saved and all(saved.get(name, "") == settings.given.get(name, "") for name in lists):
            return min(max(file.stat().st_mtime, time.time() - DAY_SECONDS), time.time())
    return 0


def _time_of(turn: transcripts.Turn) -> float:
    return datetime.fromisoformat(turn.time).timestamp()
