"""Write and read what was said on each channel, in one note a day."""

import re
import sys
from bisect import bisect
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import quote, unquote

from loom.bus.item import moment
from loom.core.caller import Caller
from loom.privacy.judge import SAID_IN, Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import files, markdown
from loom.vault.authorship import inert
from loom.vault.names import fold, id_for, safe_name
from loom.vault.note import Note, note_at
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import Splice
from loom.vault.quiet import quieted, restored
from loom.vault.vault import Vault

OWNER, LOOM, FORWARDED = "You", "Loom", "Forwarded"
SECLUDED = "(a private note)"
IN_REPLY = "_reply"  # ends the id of a reply that the page showed at once
RECENT_DAYS = 7  # of those that have a note
DAY_NOTE = re.compile(r"\d{4}-\d\d-\d\d\.md")
TURN = re.compile(
    rf"^\*\*({OWNER}|{LOOM}|{FORWARDED})\*\* (\d\d:\d\d)(?: %%(\w+)%%)?(?: %%from (.*)%%)?\s*\n((?:>.*\n?)*)",
    re.MULTILINE,
)


class Turn(NamedTuple):
    time: str
    id: str  # empty for a turn that cannot come twice
    text: str
    path: str
    speaker: str
    sources: tuple[str, ...] = ()  # the notes that its author had seen

    @property
    def at(self) -> float:
        said = moment(self.time)
        return said.timestamp() if said else 0

    @property
    def is_secluded(self) -> bool:
        """Tell whether its words are in the private transcript."""
        return self.text == SECLUDED


def format_turn(speaker: str, time: str, text: str, id: str = "", sources: Collection[str] = ()) -> str:
    id_mark = f" %%{id}%%" if id else ""
    sources_mark = f" %%from {' '.join(map(quote, sorted(sources)))}%%" if sources else ""
    return f"**{speaker}** {time}{id_mark}{sources_mark}\n{markdown.quoted(quieted(text))}"


def turns_in(note: Note) -> list[Turn]:
    return [_turn_of(note, found) for found in TURN.finditer(note.text)]


def key_for(turn_id: str) -> str:
    """Give the key of the change that saves a turn as a thought."""
    return f"chat {turn_id}"


def channels(vault: Vault) -> list[str]:
    return sorted(name for name in files.names_in(vault.root / vault.layout["chats"]) if name[0] != ".")


def add_turn(
    vault: Vault, channel: str, speaker: str, text: str, *, id: str = "", sources: Collection[str] = ()
) -> bool:
    """Add a turn, unless the channel has one with this `id` already. Returns whether it was added."""
    vault.require_home()
    path = f"{folder_of(vault, channel)}/{vault.now():%Y-%m-%d}.md"
    text = vault.redact(text if speaker == OWNER else inert(text))
    turn = format_turn(speaker, f"{vault.now():%H:%M}", text, id, sources)
    with vault.lock("transcripts"):
        if id and has_turn(vault, channel, id):
            return False
        with Judge(vault) as judge:
            is_private = PRIVATE in (judge.bookkeeping.message(text, ()), *map(judge.place_or_mark, sources))
            is_private = is_private or (judge.exists(path) and judge.file(path) is PRIVATE)
            is_placed_in_private = judge.place(path) is PRIVATE
        if is_private and not is_placed_in_private:
            _append(vault, _private_twin(path), turn)
            turn = _stub(speaker, f"{vault.now():%H:%M}", id)
        _append(vault, path, turn)
    return True


def seclude(vault: Vault, path: str, judge: Judge) -> int:
    """Move the turns that are not public to the private transcript of that day. Returns how many."""
    if not DAY_NOTE.fullmatch(path.rpartition("/")[2]):
        return 0
    with vault.lock("transcripts"):
        if not (note := note_at(vault.root, path)):
            return 0
        is_marked, moved, splices = judge.file(path) is PRIVATE, [], []
        for found in TURN.finditer(note.text):
            turn = _turn_of(note, found)
            if not turn.is_secluded and (is_marked or judge.bookkeeping.message(turn.text, turn.sources, turn.at)):
                moved.append(found[0].rstrip() + "\n")
                splices.append(Splice(*found.span(), _stub(turn.speaker, found[2], turn.id)))
        if moved:
            kept = (files.read(vault.root / _private_twin(path)) or b"").rstrip()
            if not kept.endswith((turns := "\n".join(moved)).rstrip().encode()):  # or a crash came between the two
                _append(vault, _private_twin(path), turns)
            left = note.with_splices(splices)
            if is_marked and not says_private(left.text):  # the mark was in a turn, and has left with it
                left = left.with_property("loom", "private")
            files.write(vault.root / path, left.data, note.data)
    return len(moved)


def state_of(judge: Judge) -> str:
    """Digest which transcripts are marked, and which ones a note names although they have gone."""
    vault, chats = judge.vault, fold(judge.vault.layout["chats"])
    paths = [path for channel in channels(vault) for path in _day_notes(vault, channel, sys.maxsize)]
    marked = [path for path in paths if judge.exists(_private_twin(path)) and judge.file(path)]  # a sweep left a twin
    named = {fold(name).removesuffix(".md") for name in judge.index.paths_named_under(chats, SAID_IN)}
    return id_for(marked, sorted(named.difference(fold(path).removesuffix(".md") for path in paths)))


def _append(vault: Vault, path: str, turns: str) -> None:
    before = files.read(vault.root / path)
    note = Note(path, before) if before else Note.from_text(path, "")
    files.write(vault.root / path, note.appended(turns).data, before)


def _stub(speaker: str, time: str, id: str) -> str:
    """Write what stands for a private turn. It keeps the place and the id, by which a turn is never sent twice."""
    return format_turn(speaker, time, SECLUDED, id)


def _private_twin(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{PRIVATE_FOLDER}/{name}"


def has_turn(vault: Vault, channel: str, id: str) -> bool:
    newest_first = reversed(_day_notes(vault, channel, RECENT_DAYS))
    return any(f" %%{id}%%".encode() in (files.read(vault.root / path) or b"") for path in newest_first)


def said(vault: Vault, channel: str, days: int = RECENT_DAYS) -> list[Turn]:
    """List the turns of the last days that have a note, oldest first."""
    notes = filter(None, (note_at(vault.root, path) for path in _day_notes(vault, channel, days)))
    with Judge(vault) as judge:
        unmarked = [note for note in notes if judge.bookkeeping.note(note) is not PRIVATE]
    return [turn for note in unmarked for turn in turns_in(note)]


def messages(vault: Vault, channel: str, caller: Caller | None = None) -> list[Turn]:
    """List the turns that went through the outbox. Only the terminal gets the words of the private ones."""
    sent = [turn for turn in said(vault, channel) if turn.id and turn.speaker == LOOM]
    paths = {_private_twin(turn.path) for turn in sent if turn.is_secluded and caller and caller.sees_private}
    twins = filter(None, (note_at(vault.root, path) for path in paths))
    whole = {turn.id: turn for note in twins for turn in turns_in(note)}
    return [whole.get(turn.id, turn) for turn in sent]


def _turn_of(note: Note, found: re.Match[str]) -> Turn:
    speaker, time, id, sources, quoted = found.groups("")
    text = restored("\n".join(line[2:] for line in quoted.splitlines()))
    return Turn(f"{note.title} {time}", id, text, note.path, speaker, tuple(map(unquote, sources.split())))


def _day_notes(vault: Vault, channel: str, days: int) -> list[str]:
    folder = folder_of(vault, channel)
    names = sorted(filter(DAY_NOTE.fullmatch, files.names_in(vault.root / folder)))
    # Days that a wrong clock dated ahead must not crowd out the real ones, or pass for the latest.
    ahead = bisect(names, f"{vault.now() + timedelta(days=1):%Y-%m-%d}.md")
    return [f"{folder}/{name}" for name in (*names[ahead:][-days:], *names[:ahead][-days:])]


def folder_of(vault: Vault, channel: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['chats']}/{safe_name(channel)}")
