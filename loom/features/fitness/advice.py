"""What to do today, by fixed rules. The coach may choose an easier session than these allow, never a harder one."""

from datetime import date, timedelta
from typing import Literal, NamedTuple

from loom.features.fitness.load import SETTLED_DAYS, Athlete
from loom.features.fitness.reports import Report

Level = Literal["rest", "recovery", "endurance", "hard"]
LEVELS: tuple[Level, ...] = ("rest", "recovery", "endurance", "hard")
RECOVERY_MINUTES, SHORTEST, LONGEST, HARD_DAY_TSS = 30, 30, 90, 100


class Workout(NamedTuple):
    level: Level
    title: str
    minutes: int
    how: str


def ceiling(status: Report) -> tuple[Level, list[str]]:
    """The hardest level that the morning allows, and why."""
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
    """Those that the morning allows. The last is the recommendation."""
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
    """A range, from shares of the two thresholds."""
    pulse = f"{athlete.threshold * least_pulse:.0f}–{athlete.threshold * most_pulse:.0f} bpm" * athlete.knows_heart
    power = f"{athlete.ftp * least_power:.0f}–{athlete.ftp * most_power:.0f} W on the bike" * bool(athlete.ftp)
    return f" ({', or '.join(filter(None, [pulse, power]))})" if pulse or power else ""
