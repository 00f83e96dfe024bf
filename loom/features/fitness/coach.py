"""Choose today's training and write its note, which follows new data until the owner edits it.

Fixed rules set the hardest session. The coach skill may choose an easier one, if a model may see the numbers.
"""

import json
import re
from collections.abc import Collection
from datetime import date, timedelta
from typing import Annotated, Any, Literal, NamedTuple

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.changes import journal
from loom.changes.record import Change
from loom.core.errors import ModelUnavailable, Refused, RunFailed
from loom.core.parameters import Arg
from loom.features.fitness import reports
from loom.features.fitness.history import History, history_for_notes
from loom.features.fitness.log import plan_home
from loom.features.fitness.reports import Report
from loom.features.fitness.training_load import SETTLED_DAYS, Athlete
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, callout
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import digest
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import Splice
from loom.vault.vault import Vault

Level = Literal["rest", "recovery", "endurance", "hard"]
LEVELS: tuple[Level, ...] = ("rest", "recovery", "endurance", "hard")
RECOVERY_MINUTES, SHORTEST, LONGEST, HARD_DAY_TSS = 30, 30, 90, 100

SEAL = re.compile(r"^%%Loom updates this note until you edit it\. (\w+) (\w+)%%", re.MULTILINE)
NUMBER_WORD = re.compile(
    r"\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen|twice|(one|an)[ -](hour|minute|mile))\b",
    re.IGNORECASE,
)

COACH = "coach"


class Workout(NamedTuple):
    level: Level
    title: str
    minutes: int
    how: str


def ceiling(status: Report) -> tuple[Level, list[str]]:
    """Work out the hardest level that the morning allows, and why."""
    night, usual, tsb = status["night"] or {}, status["usual"], status["tsb"]
    readiness, sleep, hrv = night.get("readiness"), night.get("sleep_hours"), night.get("hrv")
    yesterday = str(date.fromisoformat(status["date"]) - timedelta(days=1))
    stress = sum(each["tss"] for each in status["recent"] if each["date"] == yesterday)
    is_settled = status["days"] >= SETTLED_DAYS
    trained_days = {each["date"] for each in status["recent"] if each["date"] <= yesterday}
    rules: list[tuple[object, Level, str]] = [
        (readiness is not None and readiness < 60, "rest", "Your readiness is low."),
        ((night.get("temperature") or 0) >= 1, "rest", "Your temperature is well above your usual."),
        (readiness is not None and readiness < 70, "recovery", "Your readiness is below par."),
        (sleep is not None and sleep < 5.5, "recovery", "The night was short."),
        (hrv and usual["hrv"] and hrv < 0.75 * usual["hrv"], "recovery", "Your HRV is well below your usual."),
        (is_settled and tsb < -30, "recovery", "Your fatigue is far above your fitness."),
        (len(trained_days) == 7, "recovery", "You have had no day off for a week."),
        (readiness is None, "endurance", "With no readiness for today, this stays on the safe side."),
        (not is_settled, "endurance", "The log is too short to judge your form, so this stays on the safe side."),
        (not trained_days, "endurance", "No activity is logged for the last week, so ease back in."),
        (readiness is not None and readiness < 80, "endurance", "Your readiness is fair."),
        (is_settled and tsb < -15, "endurance", "You carry some fatigue."),
        (stress >= min(HARD_DAY_TSS, max(50, 1.3 * (status["ctl"] or 0))), "endurance", "Yesterday was a hard day."),
    ]
    for level in LEVELS:
        if reasons := [why for holds, limit, why in rules if holds and limit == level]:
            return level, reasons
    return "hard", ["You are well recovered, and your fatigue is in hand."]


def workouts(status: Report, athlete: Athlete) -> list[Workout]:
    """List the workouts that the morning allows. The last is the recommendation."""
    minutes = min(LONGEST, max(SHORTEST, 5 * round((status["ctl"] or 0) * 1.2 / 5)))  # about one average day's stress
    repeats = min(5, max(2, minutes // 15))
    intervals = f"Warm up for 15 min. Then {repeats} × 6 min hard{_at(athlete, 0.95, 1.05, 0.95, 1.02)}"
    every = [
        Workout("rest", "Rest day", 0, "No training. A stroll is fine."),
        Workout("recovery", "Recovery session", RECOVERY_MINUTES, f"Very easy{_at(athlete, 0.45, 0.55, 0.65, 0.75)}."),
        Workout(
            "endurance",
            "Endurance session",
            minutes,
            f"Steady, at a pace at which you can talk{_at(athlete, 0.56, 0.75, 0.75, 0.85)}.",
        ),
        Workout(
            "hard",
            "Threshold intervals",
            25 + 9 * repeats,
            f"{intervals}, each with 3 min easy after it. Cool down for 10 min.",
        ),
    ]
    return every[: LEVELS.index(ceiling(status)[0]) + 1]


def _at(athlete: Athlete, least_power: float, most_power: float, least_pulse: float, most_pulse: float) -> str:
    """Word the heart rate and power to aim for, from shares of the two thresholds."""
    ranges = []
    if athlete.knows_heart:
        ranges.append(f"{athlete.threshold * least_pulse:.0f}–{athlete.threshold * most_pulse:.0f} bpm")
    if athlete.ftp:
        ranges.append(f"{athlete.ftp * least_power:.0f}–{athlete.ftp * most_power:.0f} W on the bike")
    return f" ({', or '.join(ranges)})" if ranges else ""


class TrainingNote(NamedTuple):
    note: Note
    changed: bool

    @property
    def is_edited(self) -> bool:
        return not (seal := SEAL.search(self.note.text)) or seal[2] != _sum_of(self.note)

    @property
    def text(self) -> str:
        """The note's text, without what means something only in Obsidian."""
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


def standing_plan(vault: Vault, history: History) -> TrainingNote | None:
    """Give today's note, if the owner has edited it or the morning's facts have not changed."""
    if not (note := _read(vault, history)):
        return None
    seal, plan = SEAL.search(note.text), TrainingNote(note, False)
    return plan if plan.is_edited or (seal and seal[1] == _basis(history)) else None


def write_plan(
    vault: Vault, history: History, level: Level | None = None, words: str = "", seen: Collection[str] = ()
) -> TrainingNote:
    """Write today's note. `level` and `words` are the coach's; without them, the rules choose."""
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
            return TrainingNote(note, False)
        edit = Edit(note.path, before.data if before else None, note.data)
        journal.commit(vault, Change("coach", f"Plan the training of {history.today}", [edit], sources=sources))
    return TrainingNote(note, True)


def _read(vault: Vault, history: History) -> Note | None:
    return shelter.read(vault, plan_home(vault, history.today))


def _chosen(history: History, level: Level | None, words: str) -> Workout:
    allowed = {each.level: each for each in workouts(reports.status(history), history.athlete)}
    if level and level not in allowed:
        raise Refused(f"This morning does not allow that. Choose one of: {', '.join(allowed)}.")
    if any(map(str.isnumeric, words)) or NUMBER_WORD.search(words):
        raise Refused("The advice has a number in it. Leave every number out: Loom adds the measured ones itself.")
    return allowed[level] if level else list(allowed.values())[-1]


def _body(history: History, workout: Workout, words: str, sources: Collection[str]) -> str:
    status = reports.status(history)
    length = f", {reports.duration(workout.minutes)}" if workout.minutes else ""
    sections = {
        "Why": ceiling(status)[1],
        "This morning": reports.facts(status),
        "Missing": status["missing"],
        "Take note": list(map(markdown.literal, status["warnings"])),
    }
    if workout != workouts(status, history.athlete)[-1]:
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
    recommended = workouts(status, history.athlete)[-1]
    return digest(repr((reports.facts(status), status["missing"], status["warnings"], recommended)).encode())


def _sum_of(note: Note) -> str:
    return digest(repr((note.get("session"), note.get("minutes"), SEAL.sub("", note.body).split())).encode())


def plan_today(vault: Vault) -> tuple[TrainingNote, str]:
    """Plan today's training. Also say why the coach had no say, if a model is set up and failed."""
    vault.require_home()
    history, notice = history_for_notes(vault), ""
    if standing := standing_plan(vault, history):
        return standing, ""
    with Gate(vault) as notes:
        is_asked = bool(history.sources) and budget.has_model(vault) and may_plan(notes, history)
    if is_asked:
        try:
            return _ask(vault), ""
        except (ModelUnavailable, RunFailed) as error:
            notice = f"The rules alone chose this session. {error}"
            history = history_for_notes(vault)
    return write_plan(vault, history), notice


def choose_session(
    session: Session,
    level: Annotated[Level | None, Arg("One that fitness_status allows. By default, the hardest.")] = None,
    advice: Annotated[str, Arg("A few sentences for the owner, with no numbers.", most=800)] = "",
) -> dict[str, Any]:
    """Write today's one training note, or give the one that stands. A note that the owner has edited is kept."""
    vault = session.vault
    vault.require_home()
    history = history_for_notes(vault)
    with session.notes() as notes:
        if not may_plan(notes, history):
            raise Refused("Today's training cannot be planned through a tool. The owner can run `loom fitness plan`.")
        plan = write_plan(vault, history, level, advice, session.caller.read if advice else ())
        report = plan.report()
        report |= {key: notes.masked(report[key], plan.note.path) for key in ("title", "text")}
    if session.actor == COACH:
        session.outcome = plan
    return report


def may_plan(notes: Gate, history: History) -> bool:
    """Tell whether the caller may see the day's note, and all that it would be written from."""
    return not history.is_private and notes.shows_place(whereabouts(notes.vault, plan_home(notes.vault, history.today)))


def _ask(vault: Vault) -> TrainingNote:
    from loom.agent import runner
    from loom.agent.tool import find_tool

    session, brief = Session(vault, COACH), {"now": f"{vault.now():%A %Y-%m-%d %H:%M}", "request": "Plan today."}
    tools = [find_tool(vault.settings, name) for name in ("fitness_status", "fitness_plan")]
    runner.run(session, shipped_skill(COACH), tools, json.dumps(brief))
    if not isinstance(session.outcome, TrainingNote):
        raise RunFailed("The model handed in no plan that could be used.")
    return session.outcome
