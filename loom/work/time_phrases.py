"""The English phrases that tell a time, and what each one says. Nothing here knows the date."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.work.timing import DAYS

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_RANKING = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
COUNTS = {word: value for value, word in enumerate(_COUNTING.split(), 1)}
TENS = {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
RANKS = {word: value for value, word in enumerate(_RANKING.split(), 1)} | {"thirtieth": 30}
VALUES = COUNTS | TENS | RANKS | {"a": 1, "an": 1, "couple": 2, "other": 2, "quarter": 15, "half": 30}
SECONDS = {"s": 1, "m": 60, "h": 3600}

SPELT = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{'|'.join(list(COUNTS)[:9])}))?|{'|'.join(reversed(COUNTS))})\b"
COUNT = rf"(?:\d{{1,4}}|{SPELT}|a couple(?: of)?|an?\b)"
RANK = rf"(?:\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(RANKS)}))"
MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(name[:3] for name in MONTHS)})\b\.?"
YEAR = r"(?:,? (?P<year>20\d\d))?"
WEEKDAY = rf"(?:{'|'.join(DAYS)}|tues|weds|thurs?|{'|'.join(name[:3] for name in DAYS)})"
GROUP = rf"(?:{WEEKDAY}|week ?day|weekend|work(?:ing )?day)"
PLURAL = rf"(?:{'|'.join(DAYS)}|weekday|weekend|workday)s"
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
        rf"(?:on )?(?:(?P<next>next )|this (?:coming )?)?(?P<name>{'|'.join(DAYS)})(?: {PART})?",
        rf"(?:on |this |(?P<next>next ))(?P<name>{WEEKDAY})(?: {PART})?",
        rf"(?<!the )(?P<name>{WEEKDAY})(?=,? (?:at )?\d)",  # alone, "sun" and "sat" are other words
    ],
    "next week": ["next week"],
    "date": [
        r"(?:on |once )?(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t(?=\d))?",
        rf"(?:on )?(?:the )?(?P<day>{RANK}|\d\d?)(?: of)? {MONTH}{YEAR}",
        rf"(?:on )?{MONTH} (?:the )?(?P<day>{RANK}|\d\d?(?! ?[ap]\.?m\b)){YEAR}",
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
        r"monthly|yearly|annually|fortnightly|yesterday|(?:next|this) (?:month|year|weekend)",
        rf"last (?:night|week|{WEEKDAY})|in (?:{'|'.join(MONTHS)})|in {COUNT} years?|a week (?:on|from) \w+",
        r"in a few \w+|utc|gmt|bst|ces?t|[ecmp][sd]t|(?:eastern|central|pacific) time",
    ],
}
ENDS = r"(?![\w/%°]|['’:.-]\w)|(?<=\dt)"
PATTERNS = [(kind, re.compile(rf"(?:{form})(?:{ENDS})")) for kind, forms in GRAMMAR.items() for form in forms]
STARTS = re.compile(r"(?<![\w/$£€#])(?<!\w['’:.-])[\w@]|(?<=\dt)\d")


class Phrase(NamedTuple):
    kind: str
    start: int
    end: int
    fields: dict[str, str]


def phrases_in(text: str) -> Iterator[Phrase]:
    """The longest at each place, in a text with single spaces."""
    lowered, end = re.sub(r"[A-Z]+", lambda capitals: capitals[0].lower(), text), 0  # `lower` can change the length
    for start in (word.start() for word in STARTS.finditer(lowered)):
        if start >= end and (found := [(k, m) for k, pattern in PATTERNS if (m := pattern.match(lowered, start))]):
            kind, longest = max(found, key=lambda each: each[1].end())
            end = longest.end()
            yield Phrase(kind, start, end, {name: value for name, value in longest.groupdict().items() if value})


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
        total += (count + 0.5 * bool(part["plus"] or part["more"])) * SECONDS[part["unit"][0]]
    return total if STRETCH.match(length) else SECONDS[length[0]]
