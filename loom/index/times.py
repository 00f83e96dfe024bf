"""The time that a question is about: "yesterday", "last week", "in March 2025" or a date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.index.dates import MONTHS, YEAR, Period, Written, dates_in, month_pattern, months_from

# By unit, and how many of them back.
_RELATIVE = {
    ("day", 0): "today, this morning, tonight, heute, aujourd'hui, hoy, oggi, hoje, vandaag, idag, сегодня",
    ("day", 1): "yesterday, last night, gestern, ayer, ieri, ontem, gisteren, igår, вчера",
    ("day", 2): "day before yesterday, vorgestern, avant-hier, anteayer, eergisteren, позавчера",
    ("day", -1): "tomorrow, demain, domani, amanhã, imorgon, завтра",
    ("week", 0): "this week, diese woche, dieser woche, cette semaine, esta semana, questa settimana, deze week",
    ("week", 1): "last week, letzte woche, letzten woche, letzter woche, vorige woche, semaine dernière, "
    "semana pasada, settimana scorsa, semana passada, vorige week, förra veckan, прошлой неделе",
    ("week", -1): "next week, nächste woche, semaine prochaine, próxima semana, volgende week",
    ("weekend", 1): "last weekend, letztes wochenende, letzten wochenende",
    ("month", 0): "this month, diesen monat, diesem monat, ce mois, este mes, questo mese, deze maand",
    ("month", 1): "last month, letzten monat, letzter monat, mois dernier, mes pasado, mese scorso, mês passado, "
    "vorige maand, förra månaden, прошлом месяце",
    ("year", 0): "this year, dieses jahr, diesem jahr, cette année, este año, quest'anno, dit jaar",
    ("year", 1): "last year, letztes jahr, letzten jahr, année dernière, año pasado, anno scorso, ano passado, "
    "vorig jaar, förra året, прошлом году",
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "few": 4, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
COUNTED = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)})"
UNIT = rf"(?P<unit>{'|'.join(UNIT_DAYS)})s?"
DURING = r"\b(?:in|during|last|this|im|en|em|nel|в) "
DAYS_AFTER = 10  # things are often written down a while after they happened
YEARS_BACK = 20  # for a date that names no year


class When(NamedTuple):
    words: str
    periods: list[Period]  # the likeliest first

    @property
    def is_relative(self) -> bool:
        return not (re.search(YEAR, self.words) or month_pattern(self.words))

    def holds(self, day: int) -> bool:
        return any(period.first.toordinal() <= day <= period.last.toordinal() for period in self.periods)

    def telling_days(self) -> list[tuple[int, int]]:
        """The spans of days in which a note may tell of this time."""
        return [(period.first.toordinal(), period.last.toordinal() + DAYS_AFTER - 1) for period in self.periods]

    def timeliness(self, day: int) -> float:
        """From 1 for a note of this time, to 0."""
        for at, period in enumerate(self.periods):
            after = day - period.last.toordinal()
            if day >= period.first.toordinal() and after < DAYS_AFTER:
                return (1 if after <= 0 else 0.8 * (1 - after / DAYS_AFTER)) * (0.8 if at else 1)
        return 0


def times_in(question: str, today: date) -> list[When]:
    text, found = question.lower().replace("’", "'"), []
    taken: set[int] = set()
    for start, end, periods in _candidates(text, today):
        if taken.isdisjoint(range(start, end)):
            found.append(When(text[start:end], periods))
            taken.update(range(start, end))
    return found


def period_named(text: str, today: date) -> Period:
    """For --since and --until."""
    wanted = text.strip().lower()
    if span := re.fullmatch(r"(\d{1,3}) ?([dw])", wanted):
        return _back(today, "day", int(span[1]) * (7 if span[2] == "w" else 1))
    for when in times_in(f"in {wanted}", today):
        # Part of it is not enough, or "30 February 2025" would be taken for the whole month.
        if re.fullmatch(rf"(?:(?:in|on|the|last) )*{re.escape(when.words)}(?:[t ]\d\d?:\d\d.*)?", wanted):
            return when.periods[0]
    raise UsageError(f"{text[:80]!r} is not a clear date. Use 2025-03-14, 2025-03, 2025, yesterday or 30d.")


def _candidates(text: str, today: date) -> Iterator[tuple[int, int, list[Period]]]:
    for written in dates_in(text):
        yield written.start, written.end, _in_any_year(written, today)
    if month := month_pattern(text):
        for found in re.finditer(DURING + month, text):
            yield *found.span("month"), _in_any_year(Written(0, 0, 0, MONTHS[found["month"]], 0), today)
    if re.search(r"\d{4}", text):
        for found in re.finditer(rf"{DURING}{YEAR}\b(?![-/.]\d)", text):
            yield *found.span("year"), [months_from(int(found["year"]), 1, 12)]
    if any(unit in text for unit in UNIT_DAYS):
        yield from _counted_back(text, today)
    said = [(phrase, key) for key, phrases in _RELATIVE.items() for phrase in phrases.split(", ") if phrase in text]
    for phrase, (unit, count) in sorted(said, key=lambda each: -len(each[0])):
        for found in re.finditer(rf"\b{phrase}\b", text):
            yield *found.span(), [_back(today, unit, count)]


def _counted_back(text: str, today: date) -> Iterator[tuple[int, int, list[Period]]]:
    def count_in(found: re.Match[str]) -> int:
        return NUMBERS.get(found["count"] or "a") or int(found["count"])

    for found in re.finditer(rf"\b{COUNTED} {UNIT} ago\b", text):
        yield *found.span(), [_back(today, found["unit"], count_in(found))]
    for found in re.finditer(rf"\b(?:past|last(?= \w+ \w+s\b))(?: {COUNTED})? {UNIT}\b", text):
        yield *found.span(), [Period(today - timedelta(days=count_in(found) * UNIT_DAYS[found["unit"]]), today)]
    for found in re.finditer(rf"\b(?:last|on) ({'|'.join(WEEKDAYS)})\b", text):
        yield *found.span(), [_back(today, "day", (today.weekday() - WEEKDAYS.index(found[1]) - 1) % 7 + 1)]


def _back(today: date, unit: str, count: int) -> Period:
    if unit in ("week", "weekend"):
        monday = today - timedelta(days=today.weekday() + 7 * count)
        return Period(monday + timedelta(days=5 * (unit == "weekend")), monday + timedelta(days=6))
    if unit == "day":
        return Period(today - timedelta(days=count), today - timedelta(days=count))
    return months_from(today.year, today.month - count) if unit == "month" else months_from(today.year - count, 1, 12)


def _in_any_year(written: Written, today: date) -> list[Period]:
    periods = []
    for year in [written.year] if written.year else range(today.year, today.year - YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February
            periods.append(written.period(year))
    return sorted(periods, key=lambda period: period.first > today)
