"""Find the turns that a set has not been filled from.

How far it has read is noted beside each channel's transcripts.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loom.features.memory.schemas import active
from loom.vault import files
from loom.vault.names import fold, id_for, safe_name
from loom.vault.note import Note
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.transcripts import Turn

USER = "user: "  # opens a turn that a host says is its user's
NAME = "Schema fills.md"
TEXT = "Loom keeps this note. `read` gives the day and the turn up to which each schema set has been filled.\n"
HISTORY_DAYS = 30  # of those that have a transcript
POSITION_LENGTH = len("2000-01-01 00000")


class PlacedTurn(NamedTuple):
    channel: str
    position: str  # the day, and the turn's number in it
    said: Turn


def session_channel(session: str) -> str:
    return f"session {safe_name(session, 24)} {id_for(session)}"


def channels_of(vault: Vault, session: str = "") -> list[str]:
    """Give a session's channel or, with no session, those where the owner speaks for themselves."""
    if session:
        return [session_channel(session)]
    from loom.features.memory.owners_words import owners_channels  # an idle tick with no active set has no use for it

    return owners_channels(vault)


def history(vault: Vault, session: str = "", days: int = transcripts.RECENT_DAYS) -> list[PlacedTurn]:
    return _in_order(turn for channel in channels_of(vault, session) for turn in _turns(vault, channel, session, days))


def unread(vault: Vault, name: str, session: str = "") -> list[PlacedTurn]:
    current = active.read(vault)
    since = current.since if fold(current.name) == fold(name) and not session else ""
    turns: list[PlacedTurn] = []
    for channel in channels_of(vault, session):
        read = _positions(channel_note(vault, channel)).get(fold(name), "")
        names = filter(
            transcripts.DAY_NOTE.fullmatch, files.names_in(vault.root / transcripts.folder_of(vault, channel))
        )
        days = max(1, sum(day >= read[:10] for day in names)) if read else transcripts.RECENT_DAYS
        turns += [each for each in _turns(vault, channel, session, days) if each.position > read]
    return _in_order(turn for turn in turns if turn.said.time >= since)


def mark_read(vault: Vault, name: str, turns: Sequence[PlacedTurn]) -> None:
    """Note how far a set has read. That is not in its own note, or undoing a fill would bring it on again."""
    with vault.lock("schema-turns"):
        for channel in {turn.channel for turn in turns}:
            read = _positions(channel_note(vault, channel))
            read[fold(name)] = max(
                read.get(fold(name), ""), *(each.position for each in turns if each.channel == channel)
            )
            set_properties(vault, channel, {"read": [f"{position} {each}" for each, position in read.items()]})


def channel_note(vault: Vault, channel: str) -> Note:
    """Read a channel's note of its fills. It names sets that may turn private, so it is written in a private folder."""
    outside, inside = _places(vault, channel)
    return Note(vault.relative(inside), files.read(inside) or files.read(outside) or b"")


def put_away(vault: Vault, channel: str) -> None:
    """Move a channel's note that is stored outside the private folder into it."""
    outside, inside = _places(vault, channel)
    if outside.exists():
        files.move(outside, files.free_name(inside))


def _places(vault: Vault, channel: str) -> tuple[Path, Path]:
    folder = vault.root / transcripts.folder_of(vault, channel)
    return folder / NAME, folder / PRIVATE_FOLDER / NAME


def set_properties(vault: Vault, channel: str, values: Mapping[str, Any]) -> None:
    vault.require_home()
    put_away(vault, channel)
    before = channel_note(vault, channel)
    note = before if before.data else Note.from_text(before.path, TEXT)
    for key, value in values.items():
        note = note.with_property(key, value)
    file = vault.root / note.path
    files.write(file, note.data, before.data if file.exists() else None)


def _positions(note: Note) -> dict[str, str]:
    return {each[POSITION_LENGTH:].strip(): each[:POSITION_LENGTH] for each in note.get_list("read")}


def _turns(vault: Vault, channel: str, session: str, days: int) -> Iterable[PlacedTurn]:
    day, number = "", 0
    for message in transcripts.said(vault, channel, days):
        day, number = message.time[:10], number + 1 if message.time[:10] == day else 1
        is_users = message.text.startswith(USER) if session else message.speaker == transcripts.OWNER
        if is_users and not message.is_secluded:  # a stub keeps its number, so that no position shifts
            yield PlacedTurn(channel, f"{day} {number:05}", message)


def _in_order(turns: Iterable[PlacedTurn]) -> list[PlacedTurn]:
    return sorted(turns, key=lambda turn: (turn.said.time, turn.position))
