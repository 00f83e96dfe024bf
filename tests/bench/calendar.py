"""The agenda of a 5,000-event calendar against a plain search, as whole processes that take turns."""

import json
import os
import random
import subprocess
import time
from collections import defaultdict
from datetime import date, datetime, timedelta
from statistics import median

from loom.index.update import STAMP_TRUSTED_AFTER_NS
from tests.bench.data import LOOM, row, unpack_vault

EVENTS, RECURRING, ROUNDS = 5000, 0.3, 7
ZONES = ("Europe/Berlin", "America/New_York", "W. Europe Standard Time")
RULES = (
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;COUNT=14",
    "FREQ=WEEKLY;BYDAY=MO,WE;COUNT=28",
    "FREQ=WEEKLY;INTERVAL=2",
    "FREQ=DAILY;COUNT=10",
    "FREQ=MONTHLY;BYDAY=2TU",
    "FREQ=YEARLY",
)


def measure(data, work, rounds=ROUNDS):
    vault, file, today = unpack_vault(data, "jzhao", work / "calendar"), work / "calendar/big.ics", date.today()
    file.write_text(calendar_text(random.Random(7), today), newline="\r\n")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("LOOM_", "ANVIL_"))}
    own = {f"XDG_{kind.upper()}_HOME": str(work / "calendar" / kind) for kind in ("config", "cache", "state")}
    environment = kept | own | {"LOOM_CALENDAR": "1", "LOOM_CALENDAR_ICS": str(file)}
    seconds, reports = defaultdict(list), {}

    def run(name, *command):
        started = time.perf_counter()
        out = subprocess.check_output([LOOM, "--json", "--vault", vault, *map(str, command)], env=environment)
        seconds[name].append(time.perf_counter() - started)
        reports[name] = json.loads(out)

    def week(start):
        return "calendar", "agenda", "--from", start, "--to", start + timedelta(days=6)

    far = today + timedelta(days=5 * 365)
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
    run("index", "index")
    run("first sync", "calendar", "sync")
    run("sync with no change", "calendar", "sync")
    run("first agenda five years ahead", *week(far))
    for _ in range(rounds):
        run("search", "search", "byzantine fault tolerance")
        run("agenda of a week", *week(today))
        run("agenda five years ahead", *week(far))
        run("free", "calendar", "free")
        run("exams", "calendar", "exams")
    del seconds["index"]
    print(f"{EVENTS:,} events, {RECURRING:.0%} recurring; {len(reports['agenda of a week']['events'])} in this week")
    row("command", "median s", "searches (an agenda: at most 3)")
    for name, runs in seconds.items():
        row(name, f"{median(runs):.3f}", f"{median(runs) / median(seconds['search']):.1f}")


def calendar_text(chance, today):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Loom//Benchmark//EN"]
    for number in range(EVENTS):
        later = timedelta(days=chance.randrange(-4 * 365, 365), minutes=15 * chance.randrange(28, 80))
        start, zone = datetime(today.year, today.month, today.day) + later, chance.choice(ZONES)
        title = f"{chance.choices(('Lecture', 'Meeting', 'Lunch', 'Exam'), (40, 40, 19, 1))[0]} {number}"
        lines += ["BEGIN:VEVENT", f"UID:{number}@example.org", f"SUMMARY:{title}", "DESCRIPTION:Room 2\\, upstairs"]
        lines += [f"DTSTART;TZID={zone}:{start:%Y%m%dT%H%M%S}", f"DURATION:PT{chance.choice((30, 60, 90))}M"]
        if chance.random() < RECURRING:
            skipped = start + timedelta(weeks=2)
            lines += [f"RRULE:{chance.choice(RULES)}", f"EXDATE;TZID={zone}:{skipped:%Y%m%dT%H%M%S}"]
        lines.append("END:VEVENT")
    return "\n".join([*lines, "END:VCALENDAR", ""])
