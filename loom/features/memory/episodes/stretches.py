"""Find the turns that are due, and cut them into stretches that one model run can read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple

from loom.features.memory.episodes.reports import StretchReport, path_for, reports_on
from loom.features.memory.owners_words import is_shown, owners_channels, plain, statements
from loom.privacy.gate import Gate
from loom.vault.links import find_links
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.transcripts import Turn

EVERY_DAY = 1_000_000
MOST_TURNS, MOST_CHARACTERS = 40, 16_000
LONGEST = {transcripts.OWNER: 12_000, transcripts.LOOM: 1000}


class Stretch(NamedTuple):
    channel: str
    turns: dict[str, Turn]  # by key, and all of one day

    @property
    def id(self) -> str:
        return id_for("stretch", self.channel, *self.turns)

    @property
    def said(self) -> list[Turn]:
        return list(self.turns.values())

    @property
    def day(self) -> str:
        return self.said[0].time[:10]

    @property
    def properties(self) -> dict[str, object]:
        return {"from": self.said[0].time, "turns": " ".join(self.turns)}

    def report_path(self, vault: Vault) -> str:
        return path_for(vault, self.channel, self.day, self.id)


def due(notes: Gate, *channels: str) -> list[Stretch]:
    """List the stretches that no model has read, oldest first so that a later fact replaces an earlier one."""
    found = []
    for channel in channels or owners_channels(notes.vault):
        turns = _keyed(notes.vault, channel)
        reports = reports_on(notes.vault, channel)
        settled = {key for report in reports if report.settles_its_turns for key in report.turns}
        leaving = list(turns)[: _staying_from(notes.vault, list(turns.values()))]
        unread = {key: turns[key] for key in leaving if key not in settled and is_readable(notes, turns[key])}
        found += [Stretch(channel, part) for part in _cut(unread) if any(substance(notes, list(part.values())))]
    return sorted(found, key=lambda stretch: stretch.said[0].time)


def stretch_of(notes: Gate, report: StretchReport) -> Stretch:
    """Gather those of a report's turns that a model may still see."""
    turns = _keyed(notes.vault, report.channel)
    kept = {key: turns[key] for key in report.turns if key in turns and is_readable(notes, turns[key])}
    return Stretch(report.channel, kept)


def substance(notes: Gate, turns: Sequence[Turn]) -> Iterator[str]:
    """List what an episode may tell: the owner's statements, and Loom's answers from notes. Never an open question."""
    for turn in turns:
        yield from filter(None, statements(notes, turn))
        if turn.speaker == transcripts.LOOM and cited_in(notes, turn):
            yield notes.masked(turn.text)


def cited_in(notes: Gate, turn: Turn) -> list[str]:
    paths = (notes.index.resolve(link.target) for link in find_links(turn.text))
    return [path for path in paths if path and notes.shows(path)]


def _keyed(vault: Vault, channel: str) -> dict[str, Turn]:
    """Give each turn a key. One in the terminal has no id, so its words and their place stand for one."""
    turns, seen = {}, Counter[tuple[str, ...]]()
    for turn in transcripts.said(vault, channel, EVERY_DAY):
        words = (turn.time, turn.speaker, turn.id or plain(turn.text))
        seen[words] += 1
        turns[id_for(words, seen[words])] = turn
    return turns


def _staying_from(vault: Vault, turns: Sequence[Turn]) -> int:
    """Find the first turn that is too recent to consolidate.

    Only the newer half of the window stays, and only in a chat that is going on. The day before leaves with the next
    message.
    """
    if not turns or turns[-1].time < f"{vault.now() - timedelta(days=1):%Y-%m-%d}":
        return len(turns)
    last_day = next(number for number, turn in enumerate(turns) if turn.path == turns[-1].path)
    first = max(last_day, len(turns) - vault.settings.value("chat_window") // 2)
    is_a_reply = last_day < first < len(turns) and turns[first].speaker == transcripts.LOOM
    return first + 1 if is_a_reply else first


def is_readable(notes: Gate, turn: Turn) -> bool:
    return turn.speaker != transcripts.FORWARDED and is_shown(notes, turn)


def _cut(turns: dict[str, Turn]) -> Iterator[dict[str, Turn]]:
    for _, keys in groupby(turns, lambda key: turns[key].path):
        part: dict[str, Turn] = {}
        size = 0
        for key in keys:
            turn = turns[key]
            is_full = len(part) >= MOST_TURNS or size >= MOST_CHARACTERS
            if is_full and not (turn.speaker == transcripts.LOOM != part[next(reversed(part))].speaker):
                yield part
                part, size = {}, 0
            part[key] = turn
            size += min(len(turn.text), LONGEST[turn.speaker])
        yield part
