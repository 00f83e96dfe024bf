"""Find the dates in a note, and the time that a question is about: "yesterday", "last week", "in March 2025".

This is the grammar that looks back. A search loads it, so it compiles no pattern until a text needs it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from loom.when import MONTHS, WEEKDAYS

_OTHER_MONTH_NAMES = (
    "jan januar janvier enero gennaio janeiro januari январь января январе",
    "feb februar février febrero febbraio fevereiro februari февраль февраля феврале",
    "mar märz mars marzo março maart март марта марте",
    "apr avril abril aprile апрель апреля апреле",
    "mai mayo maggio maio mei maj май мая мае",
    "jun juni juin junio giugno junho июнь июня июне",
    "jul juli juillet julio luglio julho июль июля июле",
    "aug août agosto augustus augusti август августа августе",
    "sep sept septembre septiembre settembre setembro сентябрь сентября сентябре",
    "oct oktober octobre octubre ottobre outubro октябрь октября октябре",
    "nov novembre noviembre novembro ноябрь ноября ноябре",
    "dec dezember décembre diciembre dicembre dezembro декабрь декабря декабре",
)
MONTH_NUMBERS = {name: at + 1 for at, others in enumerate(_OTHER_MONTH_NAMES) for name in (MONTHS[at], *others.split())}
YEAR = r"(?P<year>(?:19|20)\d\d)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
NUMERIC_FORMS = (
    rf"{YEAR}(?P<mark>[-/._])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"{YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
    rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d\d){{0,3}}",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{YEAR}",
    rf"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/]{YEAR}",
    rf"{YEAR}-(?P<month>\d\d)(?!-\d)",
)
NAMED_FORMS = (
    rf"{YEAR}[ /-](?:\d\d[ -]+)?MONTH[ /-]{DAY}",
    rf"{DAY}[ -](?:of |de )?MONTH(?:\.?,?[ -](?:de )?{YEAR})?",
    rf"MONTH\.?[ -]{DAY}(?:,?[ -]{YEAR})?",
    rf"MONTH\.?,? (?:of |de )?{YEAR}",
)
THEN_A_TIME = r"(?:,? (?:at )?(?:\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m))?"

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
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "few": 4, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
COUNTED = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)})"
UNIT = rf"(?P<unit>{'|'.join(UNIT_DAYS)})s?"
DURING = r"\b(?:in|during|last|this|im|en|em|nel|в) "
# The first and the last day of each part of a month. They overlap, as people's ideas of them do.
MONTH_PARTS = {
    "early|(?:beginning|start) of|anfang|début|principios de": (1, 12),
    "mid|middle of|mitte|mi|mediados de": (9, 22),
    "late|end of|ende|fin|finales de": (19, 31),
}
THROUGH = r" ?(?:[-–]|to|through|until|till|and|bis) ?(?:the )?"
ALSO_VERBS = ("may", "march")
DAYS_AFTER = 10  # things are often written down a while after they happened
YEARS_BACK = 20  # for a date that names no year


class Period(NamedTuple):
    first: date
    last: date  # included

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def ordinals(self) -> tuple[int, int]:
        return self.first.toordinal(), self.last.toordinal()


class Written(NamedTuple):
    """A date in a text. A part that it leaves out is 0."""

    start: int
    end: int
    year: int
    month: int
    day: int

    def period(self, default_year: int = 0) -> Period:
        year = self.year or default_year
        if self.day:
            return Period(date(year, self.month, self.day), date(year, self.month, self.day))
        return months_from(year, self.month) if self.month else months_from(year, 1, 12)


def months_from(year: int, month: int, count: int = 1) -> Period:
    """Give the period of `count` months. A month below 1 or above 12 runs into the years beside."""
    start, end = divmod(year * 12 + month - 1, 12), divmod(year * 12 + month - 1 + count, 12)
    return Period(date(start[0], start[1] + 1, 1), date(end[0], end[1] + 1, 1) - timedelta(days=1))


def month_pattern(text: str) -> str:
    """Make a pattern for the names of months that the text holds. The full list takes long to compile."""
    names = sorted(MONTH_NUMBERS.keys() & re.findall(r"[^\W\d_]+", text))
    return rf"(?P<month>{'|'.join(names)})(?![^\W\d_])" if names else ""


def dates_in(text: str, day_first: bool | None = None) -> Iterator[Written]:
    """Find the dates in a text in lower case. 03/04/2025 counts only if `day_first` says how to read it."""
    if not re.search(r"\d", text):
        return
    forms = list(NUMERIC_FORMS) if re.search(YEAR, text) else []
    if month := month_pattern(text):
        forms = [*(form.replace("MONTH", month) for form in NAMED_FORMS), *forms]
    taken: list[Written] = []
    for form in forms:
        for found in re.finditer(rf"(?<![^\W_]){form}(?!\d)", text):
            with suppress(ValueError):
                written = _written(found, day_first)
                written.period(2000)  # a leap year, to see whether there is such a day
                if not any(other.start < written.end and written.start < other.end for other in taken):
                    taken.append(written)
                    yield written


def day_in(text: str, day_first: bool | None = None) -> date | None:
    """Find the first whole date in a name, a heading or a property."""
    if not re.search(YEAR, text):
        return None
    whole = (each for each in dates_in(text[:200].lower(), day_first) if each.year and each.day)
    return next((each.period().first for each in whole), None)


def period_of(text: str) -> Period | None:
    """Read a property's value, if all of it is a day, a week, a month or a year that has only one meaning."""
    text = " ".join(text.partition("|")[0].split() if text.startswith("[[") else text.split()).strip("[] ")
    with suppress(ValueError):
        if len(text) == 4:
            first = date.fromisoformat(f"{text}-01-01")
            return Period(first, date(first.year, 12, 31))
        first = datetime.fromisoformat(text).date()
        is_week = text[-3] == "W" and first.year < date.max.year  # 2027-W11
        return Period(first, first + timedelta(days=6) if is_week else first)
    text = text.lower()
    for written in dates_in(text) if len(text) <= 80 else ():
        if written.year and _is_all_of(text, written):
            return written.period()
    return None


def _is_all_of(text: str, written: Written) -> bool:
    """Tell whether a text holds no more than this date, its weekday and a time of day."""
    before, after = text[: written.start].rstrip(",. "), text[written.end :]
    if not written.day or not (before or after):
        return not (before or after)
    weekday = WEEKDAYS[written.period().first.weekday()]
    return (not before or (len(before) > 2 and weekday.startswith(before))) and bool(re.fullmatch(THEN_A_TIME, after))


def day_under(title: str, headings: Sequence[str], day_first: bool | None = None) -> date | None:
    """Find the day of the innermost dated heading. "June 14th" takes its year from above, as in "Log 2022"."""
    names = ["" if day_in(title, day_first) else title, *headings]  # a daily note only mentions other days
    for at in range(len(names) - 1, 0, -1):
        if day := day_in(names[at], day_first):
            return day
        years = re.findall(rf"(?<!\d){YEAR}(?!\d)", " ".join(name[:200] for name in names[:at]))
        for written in dates_in(names[at][:200].lower()) if years else ():
            with suppress(ValueError):  # 29 February
                if written.day and not written.year:
                    return written.period(int(years[-1])).first
    return None


def _written(found: re.Match[str], day_first: bool | None) -> Written:
    parts = found.groupdict("0")
    day, month = int(parts.get("day", 0)), MONTH_NUMBERS.get(parts.get("month", "")) or int(parts.get("month", 0))
    if "one" in parts:
        day, month = int(parts["one"]), int(parts["other"])
        if day_first is None and day != month and max(day, month) <= 12:
            raise ValueError("either order is a date")
        if month > 12 or (day <= 12 and not day_first):
            day, month = month, day
    if not 1 <= month <= 12:
        raise ValueError("there is no such month")  # 2019-20 is a season
    return Written(*found.span(), int(parts["year"]), month, day)


class When(NamedTuple):
    words: str
    periods: list[Period]  # the likeliest first
    is_rough: bool = False  # good enough to search by, but not as the value of a flag
    is_in_doubt: bool = False  # "June" may as well be a person

    @property
    def is_relative(self) -> bool:
        return not (re.search(YEAR, self.words) or month_pattern(self.words))

    def holds(self, day: int) -> bool:
        return any(period.first.toordinal() <= day <= period.last.toordinal() for period in self.periods)

    def telling_days(self) -> list[tuple[int, int]]:
        """List the spans of days in which a note may tell of this time."""
        return [(period.first.toordinal(), period.last.toordinal() + DAYS_AFTER - 1) for period in self.periods]

    def timeliness(self, day: int) -> float:
        """Score a note's day, from 1 if it is in this time down to 0."""
        for at, period in enumerate(self.periods):
            after = day - period.last.toordinal()
            if day >= period.first.toordinal() and after < DAYS_AFTER:
                return (1 if after <= 0 else 0.8 * (1 - after / DAYS_AFTER)) * (0.8 if at else 1)
        return 0


def times_in(question: str, today: date) -> list[When]:
    text, found = question.lower().replace("’", "'"), []
    taken: set[int] = set()

    def take(candidates: Iterator[tuple[int, int, list[Period]]], **marks: bool) -> None:
        for start, end, periods in candidates:
            if periods and taken.isdisjoint(range(start, end)):
                found.append(When(text[start:end], periods, **marks))
                taken.update(range(start, end))

    take(_stretches(text, today), is_rough=True)
    take(_candidates(text, today))
    take(_bare_months(text, question, today), is_rough=True, is_in_doubt=True)
    return found


def time_named(text: str, today: date) -> When | None:
    """Read a text that is one time and no more. `2025-06-01..2025-06-07` is all from the one to the other."""
    text = " ".join(text[:80].lower().replace("’", "'").split())
    first, dots, last = text.partition("..")
    if dots:
        opening, closing = period_of(first), period_of(last)
        is_span = opening and closing and opening.first <= closing.last
        return When(text, [Period(opening.first, closing.last)]) if opening and closing and is_span else None
    if period := period_of(text.upper()):
        return When(text, [period])
    named = [when for lead in ("in", "on") for when in times_in(f"{lead} {text}", today)]
    return next((when for when in named if when.words in (text, f"on {text}")), None)


def opening_day(text: str, day_first: bool | None = None) -> date | None:
    """Find the date that opens an entry of a log."""
    text = text[:40].lstrip("[*_ ").lower()
    if not re.search(YEAR, text):
        return None
    opening = (each for each in dates_in(text, day_first) if not each.start and each.year and each.day)
    return next((each.period().first for each in opening), None)


def _stretches(text: str, today: date) -> Iterator[tuple[int, int, list[Period]]]:
    """Find the parts of a month: "mid-January", "June 3 to 7" and "3-7 June"."""
    if not (month := month_pattern(text)):
        return

    def days(found: re.Match[str], first: int, last: int) -> tuple[int, int, list[Period]]:
        months = _in_any_year(Written(0, 0, int(found["year"] or 0), MONTH_NUMBERS[found["month"]], 0), today)
        periods = [
            Period(each.first.replace(day=first), each.first.replace(day=min(last, each.days)))
            for each in months
            if 0 < first < min(last, each.days)
        ]
        return *found.span(), sorted(periods, key=lambda period: period.first > today)

    year, other = rf"(?:,? (?:of )?{YEAR})?", DAY.replace("<day>", "<last>")
    if re.search(r"\d", text):
        for form in (rf"{month} {DAY}{THROUGH}(?:(?P=month) )?{other}", rf"{DAY}{THROUGH}{other} (?:of )?{month}"):
            for found in re.finditer(rf"(?<![\w:.-]){form}{year}(?![\w:]|[-.,]\d| ?[ap]\.?m\b)", text):
                yield days(found, int(found["day"]), int(found["last"]))
    for words, (first, last) in MONTH_PARTS.items():
        for found in re.finditer(rf"\b(?:{words})[ -]?{month}{year}(?! ?\d)", text):
            yield days(found, first, last)


def _bare_months(text: str, typed: str, today: date) -> Iterator[tuple[int, int, list[Period]]]:
    """Find a month's English name with nothing around it that makes it a time."""
    for found in re.finditer(r"[^\W_]+", text) if any(name in text for name in MONTHS) else ():
        if found[0] in MONTHS and (found[0] not in ALSO_VERBS or _is_no_verb(found, typed)):
            yield *found.span(), _in_any_year(Written(0, 0, 0, MONTH_NUMBERS[found[0]], 0), today)


def _is_no_verb(found: re.Match[str], typed: str) -> bool:
    before, after = found.string[: found.start()], found.string[found.end() :]
    if re.search(r"\b(?:since|until|till|from|through|of) \Z", before):
        return True
    opens_a_sentence = not before.strip() or before.rstrip().endswith((".", "?", "!"))
    if opens_a_sentence and re.match(r" (?:i|we|you|he|she|it|they|the|an?|my|our|this|on)\b", after):
        return False
    return typed[found.start() : found.end()] == found[0].title()


def _candidates(text: str, today: date) -> Iterator[tuple[int, int, list[Period]]]:
    for written in dates_in(text):
        yield written.start, written.end, _in_any_year(written, today)
    if month := month_pattern(text):
        for found in re.finditer(DURING + month, text):
            yield *found.span("month"), _in_any_year(Written(0, 0, 0, MONTH_NUMBERS[found["month"]], 0), today)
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
        return Period(monday + timedelta(days=5) if unit == "weekend" else monday, monday + timedelta(days=6))
    if unit == "day":
        return Period(today - timedelta(days=count), today - timedelta(days=count))
    return months_from(today.year, today.month - count) if unit == "month" else months_from(today.year - count, 1, 12)


def _in_any_year(written: Written, today: date) -> list[Period]:
    periods = []
    for year in [written.year] if written.year else range(today.year, today.year - YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February
            periods.append(written.period(year))
    return sorted(periods, key=lambda period: period.first > today)
