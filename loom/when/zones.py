"""Find the time zones that a name may mean: PT, UTC+2, Tokyo, Japan, or one of Outlook's labels."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

# A name that stands beside several zones may mean any of them. People write EST all year for the time in New York.
_ABBREVIATIONS = {
    "UTC": "utc gmt zulu",
    "America/Los_Angeles": "pt pst pdt",
    "America/Denver": "mt mst mdt",
    "America/Phoenix": "mst",
    "America/Chicago": "ct cst cdt",
    "America/New_York": "et est edt",
    "America/Halifax": "ast adt",
    "America/Anchorage": "akst akdt",
    "Pacific/Honolulu": "hst",
    "America/Sao_Paulo": "brt",
    "Europe/London": "gmt bst",
    "Europe/Dublin": "ist",
    "Europe/Berlin": "cet cest mez mesz",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Asia/Jerusalem": "ist idt",
    "Asia/Riyadh": "ast",
    "Asia/Karachi": "pkt",
    "Asia/Kolkata": "ist",
    "Asia/Jakarta": "wib",
    "Asia/Shanghai": "cst",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt",
    "Asia/Manila": "pht",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst",
    "Australia/Perth": "awst",
    "Australia/Darwin": "acst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Brisbane": "aest",
    "Australia/Sydney": "aest aedt aet",
    "Pacific/Auckland": "nzst nzdt nzt",
}
ABBREVIATIONS = sorted({name for names in _ABBREVIATIONS.values() for name in names.split()})
# The time zone database names one city for each zone, and the countries. These are other names in common use.
_PLACES = {
    "UTC": "universal, coordinated universal",
    "America/Los_Angeles": "pacific, us pacific, west coast, california, la, sf, san francisco, seattle",
    "America/Denver": "mountain, us mountain",
    "America/Phoenix": "arizona",
    "America/Chicago": "central, us central, dallas, houston, austin",
    "America/New_York": "eastern, us eastern, east coast, ny, nyc, boston, miami, atlanta, dc",
    "America/Halifax": "atlantic",
    "America/St_Johns": "newfoundland",
    "America/Regina": "saskatchewan",
    "America/Anchorage": "alaska",
    "Pacific/Honolulu": "hawaii",
    "America/Sao_Paulo": "brasilia, rio",
    "Europe/London": "uk, british, britain, england, scotland, edinburgh",
    "Europe/Berlin": "central european, german, munich, frankfurt, barcelona, milan, geneva",
    "Europe/Athens": "eastern european, kiev",
    "Asia/Dubai": "abu dhabi, uae",
    "Asia/Karachi": "islamabad",
    "Asia/Kolkata": "indian, delhi, new delhi, mumbai, chennai, bangalore, bengaluru",
    "Asia/Shanghai": "beijing, china",
    "Asia/Seoul": "korea, south korea",
    "Asia/Tokyo": "osaka",
    "Australia/Sydney": "canberra",
    "Pacific/Auckland": "wellington, nz",
}
OFFSET = r"(?:utc|gmt) ?(?P<sign>[-+−]) ?(?P<hours>\d\d?)(?:[:.]?(?P<minutes>[0-5]\d))?"


def zones_named(name: str) -> list[tzinfo]:
    """List every zone that a name may mean. It is empty for a name that is not known."""
    if (offset := _offset(name.lower())) is not None:
        return [timezone(offset)]
    return [ZoneInfo(key) for key in _keys(name)]


def key_for_label(label: str) -> str:
    """Give the zone that a calendar means by a label such as `(UTC+01:00) Amsterdam, Berlin`, or nothing."""
    opening = re.match(r"\(((?:utc|gmt)[^)]*)\) ?", label.lower())
    if not opening:
        offset, keys = _offset(label.lower()), _keys(re.sub(r" ?\(.*", "", label))
        if offset is not None and not offset % timedelta(hours=1) and abs(offset) <= timedelta(hours=12):
            return f"Etc/GMT{-offset // timedelta(hours=1):+}"  # whose sign is the other way round
        return keys[0] if len(keys) == 1 else ""
    offset = _offset(opening[1]) or timedelta()
    places = re.split(r" ?[,/:;] ?| - ", re.sub(r" ?\([^)]*\)", "", label[opening.end() :]))
    for place in places:
        if len(keys := [key for key in _keys(place) if _standard_offset(key) == offset]) == 1:
            return keys[0]
    return ""


def _offset(name: str) -> timedelta | None:
    found = re.fullmatch(OFFSET, name)
    if not found or int(found["hours"]) > 14:
        return None
    length = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return length if found["sign"] == "+" else -length


def _standard_offset(key: str) -> timedelta:
    # Any recent year will do, since the offset only tells places of one name apart.
    return min(datetime(2026, month, 15, tzinfo=ZoneInfo(key)).utcoffset() or timedelta() for month in (1, 3, 7))


def _keys(name: str) -> list[str]:
    name = re.sub(r"(?: (?:standard|daylight|summer))?(?: time(?: ?zone)?)?$", "", _plain(name))
    keys = [key for key, names in _ABBREVIATIONS.items() if name in names.split()]
    keys += [key for key, names in _PLACES.items() if name in names.split(", ")]
    return keys or _database().get(name, [])


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return " ".join(letters.replace("_", " ").replace(".", "").split())


@cache
def _database() -> dict[str, list[str]]:
    """List the zones by key, by city and by country."""
    from importlib.resources import files

    def rows(name: str) -> list[list[str]]:
        lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
        return [line.split("\t") for line in lines if not line.startswith("#")]

    countries, found = {row[0]: row[1] for row in rows("iso3166.tab")}, defaultdict(list)
    for country, _, key, *_ in rows("zone.tab"):
        for name in {_plain(each) for each in (key, key.rpartition("/")[2], countries[country])}:
            found[name].append(key)
    return dict(found)
