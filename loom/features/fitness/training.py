"""The day's one training note. It follows new data until the owner edits it."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import Refused
from loom.features.fitness import advice, reports, wording
from loom.features.fitness.advice import Level, Workout
from loom.features.fitness.history import History
from loom.features.fitness.places import plan_home
from loom.privacy import shelter
from loom.vault import markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, callout
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import digest
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import Splice
from loom.vault.vault import Vault

SEAL = re.compile(r"^%%Loom updates this note until you edit it\. (\w+) (\w+)%%", re.MULTILINE)
NUMBER_WORD = re.compile(
    r"\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen|twice|(one|an)[ -](hour|minute|mile))\b",
    re.IGNORECASE,
)


class Plan(NamedTuple):
    note: Note
    changed: bool

    @property
    def is_edited(self) -> bool:
        return not (seal := SEAL.search(self.note.text)) or seal[2] != _sum_of(self.note)

    @property
    def text(self) -> str:
        """Without what means something only in Obsidian."""
        body = SEAL.sub("", self.note.body.replace("\r", ""))
        return re.sub(r"(?m)^(## Sources\n)?From \[\[.*|^- \[.\] |^> (\[!loom\].*\n)?", "", body).strip()

    def report(self) -> dict[str, Any]:
        minutes = self.note.get("minutes")
        return {
            "path": self.note.path,
            "title": self.note.get("session"),
            "minutes": int(minutes) if minutes.isdecimal() else 0,
            "text": self.text,
            "changed": self.changed,
            "edited": self.is_edited,
        }


def standing_plan(vault: Vault, history: History) -> Plan | None:
    """Today's note, if the owner has edited it or the morning's facts are still those that it was written from."""
    if not (note := _read(vault, history)):
        return None
    seal, plan = SEAL.search(note.text), Plan(note, False)
    return plan if plan.is_edited or (seal and seal[1] == _basis(history)) else None


def write_plan(
    vault: Vault, history: History, level: Level | None = None, words: str = "", seen: Collection[str] = ()
) -> Plan:
    """`level` and `words` are the coach's. Without them, the rules' own recommendation is written."""
    workout = _chosen(history, level, words)
    with vault.lock("fitness"):
        before = _read(vault, history)
        if (standing := standing_plan(vault, history)) and (standing.is_edited or not (level or words)):
            return standing
        home = plan_home(vault, history.today)
        path = shelter.move_in(vault, home) if history.is_private else whereabouts(vault, home)
        # A note that the coach has read is linked too, so that this one is private whenever that is.
        sources = list(dict.fromkeys([*reversed(history.sources), *sorted(seen)]))
        body = _body(history, workout, words, [source for source in sources if source != path])
        note = Note(path, before.data) if before else Note.from_text(path, "")
        values = {"date": history.today, "session": workout.title, "minutes": workout.minutes, **WRITTEN_BY_LOOM}
        for key, value in values.items():
            note = note.with_property(key, value)
        note = note.spliced(Splice(note.front.body_start, len(note.text), body))
        note = note.appended(f"%%Loom updates this note until you edit it. {_basis(history)} {_sum_of(note)}%%\n")
        if before and before.data == note.data:
            return Plan(note, False)
        edit = Edit(note.path, before.data if before else None, note.data)
        journal.commit(vault, Change("coach", f"Plan the training of {history.today}", [edit], sources=sources))
    return Plan(note, True)


def _read(vault: Vault, history: History) -> Note | None:
    return shelter.read(vault, plan_home(vault, history.today))


def _chosen(history: History, level: Level | None, words: str) -> Workout:
    allowed = {each.level: each for each in advice.workouts(reports.status(history), history.athlete)}
    if level and level not in allowed:
        raise Refused(f"This morning does not allow that. Choose one of: {', '.join(allowed)}.")
    if any(map(str.isnumeric, words)) or NUMBER_WORD.search(words):
        raise Refused("The advice has a number in it. Leave every number out: Loom adds the measured ones itself.")
    return allowed[level] if level else list(allowed.values())[-1]


def _body(history: History, workout: Workout, words: str, sources: Collection[str]) -> str:
    status = reports.status(history)
    length = f", {wording.duration(workout.minutes)}" if workout.minutes else ""
    sections = {
        "Why": advice.ceiling(status)[1],
        "This morning": wording.facts(status),
        "Missing": status["missing"],
        "Take note": list(map(markdown.literal, status["warnings"])),
    }
    if workout != advice.workouts(status, history.athlete)[-1]:
        sections["Why"].insert(0, "The coach chose an easier session than your numbers allow.")
    parts = [
        f"- [ ] **{workout.title}{length}.** {workout.how}",
        callout("Coach", markdown.literal(words)).rstrip() if words.strip() else "",
        *("\n".join([f"## {title}", *(f"- {line}" for line in lines)]) for title, lines in sections.items() if lines),
        f"## Sources\nFrom {' · '.join(map(wikilink, sources))}" if sources else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _basis(history: History) -> str:
    status = reports.status(history)
    recommended = advice.workouts(status, history.athlete)[-1]
    return digest(repr((wording.facts(status), status["missing"], status["warnings"], recommended)).encode())


def _sum_of(note: Note) -> str:
    return digest(repr((note.get("session"), note.get("minutes"), SEAL.sub("", note.body).split())).encode())
