"""Find the English phrases that tell a time, such as "next friday" or "at 9", and work out which time they mean.

This is the grammar that looks ahead. `ValueError` means that the phrases name no time that is sure.
"""

import calendar
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from loom.when import COUNTS, MONTHS, SECONDS, WEEKDAYS, zone_words
from loom.when.schedule_times import Once, hour_of_day, weekdays_in
from loom.when.zones import zones_named

_RANKING = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
TENS = {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
RANKS = {word: value for value, word in enumerate(_RANKING.split(), 1)} | {"thirtieth": 30}
VALUES = COUNTS | TENS | RANKS | {"a": 1, "an": 1, "couple": 2, "other": 2, "quarter": 15, "half": 30}

SPELT = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{'|'.join(list(COUNTS)[:9])}))?|{'|'.join(reversed(COUNTS))})\b"
COUNT = rf"(?:\d{{1,4}}|{SPELT}|a couple(?: of)?|an?\b)"
RANK = rf"(?:\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(RANKS)}))"
MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(name[:3] for name in MONTHS)})\b\.?"
YEAR = r"(?:,? (?P<year>20\d\d))?"
WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|tues|weds|thurs?|{'|'.join(name[:3] for name in WEEKDAYS)})"
GROUP = rf"(?:{WEEKDAY}|week ?day|weekend|work(?:ing )?day)"
PLURAL = rf"(?:{'|'.join(WEEKDAYS)}|weekday|weekend|workday)s"
JOIN = r"(?:,? and |, ?| ?[-–&] ?| to | through )"
PART = r"(?P<part>morning|afternoon|evening|night)"
UNIT = r"(?:hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z])"
STRETCH = re.compile(
    r"(?:(?P<quarters>(?:a |three )?quarters?) of an |(?P<halved>(?:a )?half(?: an)?)[ -]"
    rf"|(?P<count>\d{{1,4}}\.\d\d?|{COUNT})(?P<plus> and a half)? ?)(?P<unit>{UNIT})(?P<more> and a half)?"
)
_STRETCH = re.sub(r"\?P<\w+>", "?:", STRETCH.pattern)
STRETCHES = rf"{_STRETCH}(?:,?(?: and)? ?{_STRETCH}){{0,2}}"
HOUR = rf"(?P<hour>\d\d?|{SPELT})"
FROM_TEN = "|".join([*TENS, *list(COUNTS)[9:]])
MINUTE = rf"(?:[:.](?P<minute>\d\d)(?::00)?|[ -](?P<spoken>(?:oh? |(?={FROM_TEN})){SPELT}))"
HALF = r"(?: ?(?P<half>[ap])\.? ?m\b\.?)"
ROUGHLY = r"(?:about |around )?"
AT = rf"(?P<at>at {ROUGHLY}|around |@ ?)"
OCLOCK = r"(?: o['’]? ?clock)"
FROM_THE_END = r"(?:second|2nd|next)[ -](?:to[ -])?last|penultimate|last|final"
NTH = rf"(?:{FROM_THE_END}|first|second|third|fourth|fifth|1st|2nd|3rd|[45]th)"
KIND_OF_DAY = rf"(?:day|night|week(?:end)?|holiday|{'|'.join(WEEKDAYS)})"  # "the first warm day" is not the 1st
SOME_MONTH = r"(?P<which>the|this|next) month"

GRAMMAR = {
    "delay": [rf"in {ROUGHLY}(?P<length>{STRETCHES})(?:['’]? time| from now)?", rf"(?P<length>{STRETCHES}) from now"],
    "interval": [rf"(?:every|each) (?P<length>{STRETCHES}|hour|minute)", r"(?P<length>hour)ly"],
    "long interval": [rf"(?:every|each) (?P<count>other|{COUNT}) ?(?P<unit>d|w)(?:ays?|eeks?)?"],
    "weekly": [r"(?:every|each) week", "weekly"],
    "repeat": [
        rf"(?:every|each) (?:day|{PART})",
        r"daily|everyday",
        rf"(?:every|each) (?P<days>{GROUP}s?(?:{JOIN}{GROUP}s?){{0,6}})(?: {PART})?",
        rf"(?:on |at )?(?P<days>{PLURAL}(?:{JOIN}{PLURAL}){{0,6}})",
        rf"(?:on )?(?P<days>{GROUP}) {PART}s",
        rf"(?P<days>{WEEKDAY}(?:[,-]{WEEKDAY}){{1,6}})",
    ],
    "ahead": [
        rf"(?P<word>today|(?:the )?day after tomorrow|tomorrow|tmrw)(?: {PART})?",
        rf"this {PART}",
        r"to(?P<part>night)",
        rf"in (?P<count>{COUNT}) ?(?P<unit>d|w|fortnight|month)(?:ays?|eeks?|s)?(?:['’]s?)?(?: time| from now)?",
        rf"(?P<count>{COUNT}) (?P<unit>d|w|month)(?:ays?|eeks?|s)? from (?:now|today)",
    ],
    "weekday": [
        rf"(?:on )?(?:(?P<next>next )|this (?:coming )?)?(?P<name>{'|'.join(WEEKDAYS)})(?: {PART})?",
        rf"(?:on |this |(?P<next>next ))(?P<name>{WEEKDAY})(?: {PART})?",
        rf"(?<!the )(?P<name>{WEEKDAY})(?=,? (?:at )?\d)",  # alone, "sun" and "sat" are other words
    ],
    "week": ["(?:of )?(?P<which>next) week", "of (?P<which>this) week"],
    "nth": [
        rf"(?:on )?(?:the )?(?P<rank>{NTH}) (?P<name>{WEEKDAY}|week ?day|day)(?: {PART})? {of}"
        for of in (rf"(?:of|in) {MONTH}{YEAR}", rf"(?:of |in |(?=this|next)){SOME_MONTH}")
    ],
    "date": [
        r"(?:on |once )?(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t(?=\d))?",
        rf"(?:on )?(?:the )?(?P<day>{RANK}|\d\d?)(?: of)? {MONTH}{YEAR}",
        rf"(?:on )?{MONTH} (?:the )?(?P<day>{RANK}|\d\d?(?! ?[ap]\.?m\b)){YEAR}",
        rf"(?:on )?the (?P<day>{RANK}) (?:of |(?=this|next)){SOME_MONTH}",
        rf"on the (?P<day>{RANK})",
        r"the (?P<day>\d\d?(?:st|nd|rd|th))",
    ],
    "figures": [
        r"(?:on )?(?P<one>\d\d?)/(?P<two>\d\d?)(?:/(?P<year>\d{4}|\d\d))?",
        r"(?:on )?(?P<one>\d\d?)[.-](?P<two>\d\d?)[.-](?P<year>\d{4})",
        r"on (?P<one>\d\d?)[.-](?P<two>\d\d?)",
    ],
    "clock": [
        rf"{AT}{HOUR}{MINUTE}?{OCLOCK}?{HALF}?",
        rf"{HOUR}{MINUTE}?{OCLOCK}?{HALF}",
        rf"{HOUR}{OCLOCK}",
        r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::00)?",
        rf"{AT}(?:a )?(?P<offset>half|quarter|\d\d?|{SPELT})(?: minutes)? (?P<side>past|after|to) {HOUR}{HALF}?",
        rf"{AT}(?P<offset>half) {HOUR}{HALF}?",
        rf"{AT}?(?:12 |twelve )?(?P<word>noon|midday|midnight)",
    ],
    "part": [rf"in the {PART}", r"at (?P<part>night)"],
    # Recognised so that the rest of the time is not taken for all of it.
    "unsure": [
        rf"(?:of )?(?:every|each) (?:(?:other|last|{RANK}|{COUNT}) )?(?:month|year|fortnight|quarter)s?",
        rf"(?:every|each) (?:other|last|{RANK}) {WEEKDAY}",
        rf"(?:on |in |at )?the {NTH} (?:{WEEKDAY}|week(?: ?day|end)?|(?:work(?:ing)? ?|business )?day)s?",
        rf"(?:on )?the {RANK} (?:of|in)(?= (?:the )?(?:next|last|this) )|(?:on )?the {RANK} {WEEKDAY} (?:of|in)",
        rf"(?:on )?the {RANK}[ -](?:to|from)[ -](?:the )?last (?:{WEEKDAY}|week ?day|day) (?:of|in)",
        rf"on the (?:{'|'.join(RANKS)}) (?!(?:to|about|that|at|of|in) )(?:[a-z]+ ){{1,2}}{KIND_OF_DAY}",
        r"monthly|yearly|annually|fortnightly|yesterday|(?:of )?(?:next|this) (?:month|year|weekend)",
        rf"last (?:night|week|{WEEKDAY})|in (?:{'|'.join(MONTHS)})|in {COUNT} years?|a week (?:on|from) \w+",
        r"in a few \w+|utc|gmt|bst|ces?t|[ecmp][sd]t|(?:eastern|central|pacific) time",  # a zone with no clock
    ],
}
ENDS = r"(?![\w/%°]|['’:.-]\w)|(?<=\dt)"
PATTERNS = [(kind, re.compile(rf"(?:{form})(?:{ENDS})")) for kind, forms in GRAMMAR.items() for form in forms]
STARTS = re.compile(r"(?<![\w/$£€#])(?<!\w['’:.-])[\w@]|(?<=\dt)\d")

Fields = dict[str, str]
Said = dict[str, Fields]  # by the kind of phrase

TIME_OF_DAY = {"clock", "part", "zone"}  # the kinds of phrase that name no day
USUAL_HOUR = {"": 9, "morning": 9, "afternoon": 15, "evening": 18, "night": 20}
EARLIEST_BARE_HOUR = 7  # "at 6" is in the evening, and "at 7" in the morning
MOST_CHOICES = 3  # zones that a question lists
DAYS_IN = {"d": 1, "w": 7, "fortnight": 14}
ONE_MINUTE, HALF_DAY = timedelta(minutes=1), timedelta(hours=12)


class Unsure(ValueError):
    """Raised for a time that has several readings. The message asks which is meant."""


class Phrase(NamedTuple):
    kind: str
    start: int
    end: int
    fields: dict[str, str]


def phrases_in(text: str) -> Iterator[Phrase]:
    """Find the longest phrase at each place in a text that has single spaces."""
    lowered, end = re.sub(r"[A-Z]+", lambda capitals: capitals[0].lower(), text), 0  # `lower` can change the length
    has_clock = False  # in the run of phrases that ends here
    for start in (word.start() for word in STARTS.finditer(lowered)):
        if start >= end and (found := [(k, m) for k, pattern in PATTERNS if (m := pattern.match(lowered, start))]):
            kind, longest = max(found, key=lambda each: each[1].end())
            has_clock = kind == "clock" or (has_clock and not text[end:start].strip(" ,."))
            end = longest.end()
            yield Phrase(kind, start, end, {name: value for name, value in longest.groupdict().items() if value})
            if zone := zone_words.zone_at(text, end, after_clock=has_clock):
                end = zone.end
                yield Phrase("zone", zone.start, end, {"name": zone.name, **({"doubt": "yes"} if zone.doubt else {})})


def number(words: str) -> int:
    if digits := re.match(r"\d+", words):
        return int(digits[0])
    return sum(VALUES.get(word, 0) for word in re.split("[ -]", words.replace("a couple", "couple")))


def seconds_in(length: str) -> float:
    total = 0.0
    for part in STRETCH.finditer(length):
        if part["quarters"]:
            count = 0.75 if "three" in part["quarters"] else 0.25
        elif part["halved"]:
            count = 0.5
        else:
            count = float(part["count"]) if part["count"][0].isdigit() else number(part["count"])
        if part["plus"] or part["more"]:
            count += 0.5
        total += count * SECONDS[part["unit"][0]]
    return total if STRETCH.match(length) else SECONDS[length[0]]


def schedule_for(phrases: Sequence[Phrase], now: datetime) -> str:
    """Write the `when` property of the schedule that the phrases ask for."""
    said, part = _gathered(phrases)
    match sorted(said):
        case ["interval"]:
            return _every(seconds_in(said["interval"]["length"]) / 60, "m")
        case ["long interval"]:
            return _every(number(said["long interval"]["count"]), said["long interval"]["unit"])
    if said.keys() - TIME_OF_DAY in ({"repeat"}, {"repeat", "weekly"}, {"weekday", "weekly"}):
        days = said["weekday"]["name"] if "weekday" in said else said["repeat"].get("days", "daily")
        since_midnight = _times(said.get("clock", {}), part, as_written=True)[0]
        return _repeated(days, since_midnight + _steady_difference(said.get("zone", {}), now))
    return Once(moment_for(phrases, now)).when


def moment_for(phrases: Sequence[Phrase], now: datetime) -> datetime:
    """Work out the one moment after `now` that the phrases name, as the wall clock will show it."""
    said, part = _gathered(phrases)
    if said.keys() == {"delay"}:
        return _after(now, seconds_in(said["delay"]["length"]))
    times = _times(said.get("clock", {}), part, as_written="year" in said.get("date", {}))
    readings = set()
    for zone in _zones(said.get("zone", {})):
        # It may be tomorrow there already, and the owner may count from either day.
        todays = {now.astimezone(each).date() for each in ((zone, None) if "ahead" in said else (zone,))}
        coming = filter(None, (_first_to_come(said, times, today, zone, now) for today in todays))
        readings.add(frozenset(_on_the_wall(due) if zone else due for due in coming))
    if len(readings) > 1:
        raise _which_zone(said["zone"])
    if len(walls := readings.pop()) > 1:
        raise Unsure(f"By {said['zone']['name']}, today is another date. Which date do you mean?")
    if not walls:
        raise ValueError("past")
    return min(walls)


def _first_to_come(
    said: Said, times: Sequence[timedelta], today: date, zone: tzinfo | None, now: datetime
) -> datetime | None:
    for day in _days(said, today):
        # Only today can "at 8" be the evening, once the morning has gone.
        for since_midnight in times if day == today and "weekday" not in said else times[:1]:
            if (due := datetime.combine(day, time(), zone) + since_midnight).timestamp() > now.timestamp():
                return due
    return None


def _zones(zone: Fields) -> list[tzinfo | None]:
    """List the zones that may be meant. None is the local one."""
    if not zone or zone["name"].lower() in zone_words.LOCAL:
        return [None]
    if not (named := zones_named(zone["name"])):
        raise _which_zone(zone)
    return [*named, None] if "doubt" in zone else [*named]


def _which_zone(zone: Fields) -> Unsure:
    if not 0 < len(named := zones_named(zone["name"])) <= MOST_CHOICES:
        return Unsure(f"Which time zone is meant by {zone['name']}? Give a large city there, or your own time.")
    cities = [f"{str(each).rpartition('/')[2].replace('_', ' ')} time" for each in named]
    choices = [each.replace("UTC time", "UTC") for each in cities] + (["my time"] if "doubt" in zone else [])
    return Unsure(f"Which time zone is meant by {zone['name']}? Say {', '.join(choices[:-1])} or {choices[-1]}.")


def _steady_difference(zone: Fields, now: datetime) -> timedelta:
    """Give how far the local clock is ahead. A schedule keeps local time, so that must hold all year."""
    days = [now + timedelta(days=ahead) for ahead in range(366 if zone else 1)]
    differences = {frozenset(_wall_of(day, None) - _wall_of(day, each) for day in days) for each in _zones(zone)}
    if len(differences) > 1:
        raise _which_zone(zone)
    difference, *others = differences.pop()
    if others:
        raise Unsure(f"Your clocks do not change with those of {zone['name']}. Which time of your own should it be?")
    return difference


def _wall_of(moment: datetime, zone: tzinfo | None) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


def day_for(phrases: Sequence[Phrase], now: datetime, *, back: bool) -> date:
    """Work out the day that the phrases name: the next that fits, or with `back` the latest. Today counts for both."""
    said, part = _gathered(phrases)
    if said.keys() == {"delay"}:
        return moment_for(phrases, now).date()
    _times(said.get("clock", {}), part, as_written=True)  # refuses "tomorrow at 27"
    day, *_ = _days(said, now.date(), back=back)
    return day


def _gathered(phrases: Iterable[Phrase]) -> tuple[Said, str]:
    """Sort the phrases by kind, and pick out the part of the day. Two that disagree are refused."""
    said: Said = {}
    for phrase in phrases:
        if said.setdefault(phrase.kind, phrase.fields) != phrase.fields:
            raise ValueError(phrase.kind)
    parts = {fields["part"] for fields in said.values() if "part" in fields}
    (part,) = parts or {""}
    return said, part


def _after(now: datetime, seconds: float) -> datetime:
    if not seconds:
        raise ValueError("now")
    return _on_the_wall(datetime.fromtimestamp(math.ceil((now.timestamp() + seconds) / 60) * 60, UTC))


def _on_the_wall(due: datetime) -> datetime:
    wall = _wall_of(due, None)
    while wall.timestamp() < due.timestamp():  # a schedule cannot name the second pass of an hour that comes twice
        wall += ONE_MINUTE
    return wall


def _every(count: float, unit: str) -> str:
    if unit == "m" and count % 60 == 0:
        count, unit = count / 60, "h"
    return f"every {count:g}{unit}"


def _repeated(days: str, since_midnight: timedelta) -> str:
    days = re.sub(r"week day|work(?:ing )?day", "weekday", days).replace("weds", "wed")
    days = re.sub(r",? and |, ?| ?& ?", ",", re.sub(r" to | through | ?[-–] ?", "-", days))
    clock = f"{datetime.min + since_midnight % (2 * HALF_DAY):%H:%M}"
    if since_midnight.days and days != "daily":  # Friday at midnight is on Saturday
        days = ",".join(WEEKDAYS[(day + since_midnight.days) % 7] for day in sorted(weekdays_in(days)))
    return f"{days} {clock}"


def _times(clock: Fields, part: str, *, as_written: bool) -> list[timedelta]:
    """List what a clock may mean, likeliest first. `as_written` reads 6:30 with no "at" as a schedule does."""
    if "word" in clock:
        return [timedelta(hours=24 if clock["word"] == "midnight" else 12)]
    if not clock:
        return [timedelta(hours=USUAL_HOUR[part])]
    hour, minute = number(clock["hour"]), number(clock.get("minute") or clock.get("spoken") or clock.get("offset", "0"))
    if hour > 23 or minute > 59 or ("half" in clock and hour > 12 and clock["half"] == "a"):
        raise ValueError("clock")
    past = timedelta(minutes=-minute if clock.get("side") == "to" else minute)
    morning, exact = timedelta(hours=hour % 12) + past, timedelta(hours=hour) + past
    is_small_hours = part == "night" and hour % 12 < 5 and hour <= 12 and clock.get("half") != "p"
    if is_small_hours:
        return [morning + 2 * HALF_DAY]
    if "half" in clock:
        return [timedelta(hours=hour_of_day(hour, clock["half"])) + past]
    if hour > 12 or (clock["hour"][0] == "0" and not part):
        return [exact]
    if part:
        return [morning if part == "morning" else morning + HALF_DAY]
    if hour == 12 or (as_written and "minute" in clock and "at" not in clock):
        return [exact]
    return [morning, morning + HALF_DAY] if hour >= EARLIEST_BARE_HOUR else [morning + HALF_DAY]


def _days(said: Said, today: date, *, back: bool = False) -> list[date]:
    """List the days that fit all that was said, nearest first."""
    weekday = _place_in(WEEKDAYS, said["weekday"]["name"]) if "weekday" in said else None
    kinds = sorted(said.keys() - {"weekday", *TIME_OF_DAY})
    match kinds:
        case [] if "next" in said.get("weekday", {}):
            days = [today + timedelta(days=ahead) for ahead in range(1, 8)]
        case []:
            days = [today + timedelta(days=-away if back else away) for away in range(8)]
        case ["week"] if weekday is not None:
            days = [today + timedelta(days=weekday - today.weekday() + (7 if said["week"]["which"] == "next" else 0))]
        case ["ahead"]:
            days = [_ahead(said["ahead"], today)]
        case ["date"]:
            days = _dates(said["date"], today, back=back)[:2]
        case ["nth"]:
            days = _nth_days(said["nth"], today, back=back)[:2]
        case ["figures"]:
            days = _dates(_day_and_month(said["figures"]), today, back=back)[:2]
        case _:
            raise ValueError("days")
    if weekday is not None and kinds:
        days = days[:1]  # the wrong weekday is a slip, not a wish for the year in which it fits
    return [day for day in days if weekday in (None, day.weekday())]


def _ahead(fields: Fields, today: date) -> date:
    if "count" not in fields:
        word = fields.get("word", "today")
        if word == "today":
            return today
        return today + timedelta(days=2 if "after" in word else 1)
    if fields["unit"] in DAYS_IN:
        return today + timedelta(days=number(fields["count"]) * DAYS_IN[fields["unit"]])
    year, month = divmod(today.year * 12 + today.month - 1 + number(fields["count"]), 12)
    return date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))


def _dates(fields: Fields, today: date, *, back: bool) -> list[date]:
    """List the days that a date may mean, nearest first. One that gives its year has only one meaning."""
    days = []
    for year, month in _months(fields, today):
        with suppress(ValueError):  # the month has no such day
            days.append(date(year, month, number(fields["day"])))
    return _nearest_first(days, fields, today, back=back)


def _nth_days(fields: Fields, today: date, *, back: bool) -> list[date]:
    """List the days that "the second Monday of March" may mean, nearest first."""
    rank, name = fields["rank"], fields["name"].replace(" ", "")
    weekdays = range(7) if name == "day" else range(5) if name == "weekday" else [_place_in(WEEKDAYS, name)]
    at = -1 if rank in ("last", "final") else -2 if rank.endswith(("last", "penultimate")) else number(rank) - 1
    days = []
    for year, month in _months(fields, today):
        whole = (date(year, month, day + 1) for day in range(calendar.monthrange(year, month)[1]))
        fitting = [day for day in whole if day.weekday() in weekdays]
        days += [fitting[at]] if at < len(fitting) else []
    days = _nearest_first(days, fields, today, back=back)
    # A fifth Monday that comes only in some later year is a slip.
    return days if "year" in fields else [day for day in days if abs(day - today) < timedelta(days=372)]


def _months(fields: Fields, today: date) -> list[tuple[int, int]]:
    if (which := fields.get("which")) in ("this", "next"):
        year, month = divmod(today.year * 12 + today.month - (0 if which == "next" else 1), 12)
        return [(year, month + 1)]
    years = [int(fields["year"])] if "year" in fields else range(today.year - 4, today.year + 5)
    name = fields.get("month", "")
    months = [int(name) if name.isdecimal() else _place_in(MONTHS, name) + 1] if name else range(1, 13)
    return [(year, month) for year in years for month in months]


def _nearest_first(days: list[date], fields: Fields, today: date, *, back: bool) -> list[date]:
    if "year" in fields or fields.get("which") in ("this", "next"):
        return days
    if back:
        return [day for day in reversed(days) if day <= today]
    return [day for day in days if day >= today]


def _day_and_month(figures: Fields) -> Fields:
    month, day = sorted([int(figures["one"]), int(figures["two"])])
    if month != day <= 12:
        raise ValueError("3/4 is in March or in April")
    year = {"year": f"20{figures['year']}"[-4:]} if "year" in figures else {}
    return {"day": str(day), "month": str(month), **year}


def _place_in(names: Iterable[str], name: str) -> int:
    return [each[:3] for each in names].index(name[:3])
