"""Work out training stress, and from it fitness, fatigue and form. Nothing here reads a file or the clock."""

import math
import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from loom.core.settings import Settings
from loom.features.fitness import FitnessSettings

DAY = timedelta(days=1)
FITNESS_DAYS, FATIGUE_DAYS, SETTLED_DAYS = 42, 7, 90
METHODS = POWER, HEART_RATE, EFFORT, DURATION = "power", "heart rate", "effort", "duration"  # the best comes first
BY_HAND = "by hand"
CYCLING = re.compile(r"ride|bik|cycl|velo|spin|zwift|^$", re.IGNORECASE)  # FTP says nothing of a runner's watts
GENTLE = re.compile(r"walk|yoga|pilates|stretch|golf", re.IGNORECASE)
GUESS_AN_HOUR, GENTLE_GUESS_AN_HOUR = 50, 20
HEART_SETTINGS = "LOOM_FITNESS_HR_REST, LOOM_FITNESS_HR_THRESHOLD and LOOM_FITNESS_HR_MAX"


class Athlete(NamedTuple):
    ftp: int = 0
    rest: int = 0
    threshold: int = 0
    highest: int = 0
    steepness: float = 1.92

    @classmethod
    def of(cls, settings: Settings) -> "Athlete":
        own = FitnessSettings.of(settings)
        steepness = 1.67 if own.fitness_sex == "female" else 1.92
        return cls(own.fitness_ftp, own.fitness_hr_rest, own.fitness_hr_threshold, own.fitness_hr_max, steepness)

    @property
    def knows_heart(self) -> bool:
        return 0 < self.rest < self.threshold < self.highest

    def trimp(self, minutes: float, heart_rate: float) -> float:
        reserve = min(1.0, max(0.0, (heart_rate - self.rest) / (self.highest - self.rest)))
        return minutes * reserve * 0.64 * math.exp(self.steepness * reserve)

    def stress(self, activity: Mapping[str, Any]) -> tuple[float, str]:
        """Compute an activity's TSS, and name the method that gave it."""
        minutes, sport = activity.get("minutes") or 0, activity.get("sport") or ""
        if minutes and self.ftp and activity.get("watts") and CYCLING.search(sport):
            return minutes / 60 * (activity["watts"] / self.ftp) ** 2 * 100, POWER
        if minutes and self.knows_heart and activity.get("hr"):
            return 100 * self.trimp(minutes, activity["hr"]) / self.trimp(60, self.threshold), HEART_RATE
        if activity.get("effort"):
            return activity["effort"], EFFORT
        return minutes / 60 * (GENTLE_GUESS_AN_HOUR if GENTLE.search(sport) else GUESS_AN_HOUR), DURATION


class Load(NamedTuple):
    """Fitness and fatigue on a morning, before that day's training."""

    ctl: float = 0
    atl: float = 0

    @property
    def tsb(self) -> float:
        return self.ctl - self.atl

    def after(self, tss: float) -> "Load":
        return Load(self.ctl + (tss - self.ctl) / FITNESS_DAYS, self.atl + (tss - self.atl) / FATIGUE_DAYS)

    def rounded(self) -> dict[str, float]:
        return {"ctl": round(self.ctl, 2), "atl": round(self.atl, 2), "tsb": round(self.tsb, 2)}


def mornings(stress: Mapping[date, float], last: date) -> dict[date, Load]:
    """Work out the load for every day from the first activity to `last`. A day with none counts as 0."""
    loads, load, day = {}, Load(), min(stress, default=last)
    while stress and day <= last:
        loads[day] = load
        load, day = load.after(stress.get(day, 0)), day + DAY
    return loads
