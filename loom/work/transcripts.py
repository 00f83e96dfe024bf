"""What was said on each channel, one note a day."""

import re
from bisect import bisect
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import quote, unquote

from loom.vault import files, markdown
from loom.vault.authorship import inert
from loom.vault.names import safe_name
from loom.vault.note import Note
from loom.vault.vault import Vault

OWNER, LOOM, FORWARDED = "You", "Loom", "Forwarded"
RECENT_DAYS = 7  # of those that have a note
DAY_NOTE = re.compile(r"\d{4}-\d\d-\d\d\.md")
TURN = re.compile(
    rf"^\*\*({OWNER}|{LOOM}|{FORWARDED})\*\* (\d\d:\d\d)(?: %%(\w+)%%)?(?: %%from (.*)%%)?\s*\n((?:>.*\n?)*)",
    re.MULTILINE,
)


class Message(NamedTuple):
    time: str
    id: str  # empty for a turn that cannot come twice
    text: str
    path: str
    speaker: str
    sources: tuple[str, ...] = ()  # the notes that its author had seen


def channels(vault: Vault) -> list[str]:
    return sorted(name for name in files.names_in(vault.root / vault.layout["chats"]) if name[0] != ".")


def add_turn(
    vault: Vault, channel: str, speaker: str, text: str, *, id: str = "", sources: Collection[str] = ()
) -> bool:
    """Add a turn, unless the channel has one with this `id` already. Returns whether it was added."""
    vault.require_home()
    path = f"{folder_of(vault, channel)}/{vault.now():%Y-%m-%d}.md"
    text = vault.redact(text if speaker == OWNER else inert(text))
    id_mark = f" %%{id}%%" if id else ""
    sources_mark = f" %%from {' '.join(map(quote, sorted(sources)))}%%" if sources else ""
    turn = f"**{speaker}** {vault.now():%H:%M}{id_mark}{sources_mark}\n{markdown.quoted(text)}"
    with vault.lock("transcripts"):
        if id and has_turn(vault, channel, id):
            return False
        before = files.read(vault.root / path)
        note = Note(path, before) if before else Note.from_text(path, "")
        files.write(vault.root / path, note.appended(turn).data, before)
    return True


def has_turn(vault: Vault, channel: str, id: str) -> bool:
    newest_first = reversed(_day_notes(vault, channel, RECENT_DAYS))
    return any(f" %%{id}%%".encode() in (files.read(vault.root / path) or b"") for path in newest_first)


def said(vault: Vault, channel: str, days: int = RECENT_DAYS) -> list[Message]:
    """The turns of the last days that have a note, oldest first."""
    found = []
    for path in _day_notes(vault, channel, days):
        note = Note(path, files.read(vault.root / path) or b"")
        for speaker, time, id, sources, quoted in () if note.marked_private else TURN.findall(note.text):
            text = "\n".join(line[2:] for line in quoted.splitlines())
            found.append(
                Message(f"{note.title} {time}", id, text, note.path, speaker, tuple(map(unquote, sources.split())))
            )
    return found


def messages(vault: Vault, channel: str) -> list[Message]:
    """Those that went through the outbox."""
    return [turn for turn in said(vault, channel) if turn.id and turn.speaker == LOOM]


def _day_notes(vault: Vault, channel: str, days: int) -> list[str]:
    folder = folder_of(vault, channel)
    names = sorted(filter(DAY_NOTE.fullmatch, files.names_in(vault.root / folder)))
    # Days that a wrong clock dated ahead must not crowd out the real ones, or pass for the latest.
    ahead = bisect(names, f"{vault.now() + timedelta(days=1):%Y-%m-%d}.md")
    return [f"{folder}/{name}" for name in (*names[ahead:][-days:], *names[:ahead][-days:])]


def folder_of(vault: Vault, channel: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['chats']}/{safe_name(channel)}")
