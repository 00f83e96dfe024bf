"""An agenda from Google Calendar and ICS feeds, and study blocks."""

import re

from loom.core.feature import ALWAYS, Adds, Check, DecisionKind, Feature, Hook, Op, Steps, Task
from loom.core.settings.values import Field, Given, names, switch, within_a_day

FEED = r"(?i)(?:https?|webcals?)://(.+)"


def places(value: str) -> tuple[str, ...]:
    """Read addresses and paths, with commas between them. One that holds a comma stands in double quotes."""
    found = (quoted or plain.strip() for quoted, plain in re.findall(r'\s*"([^"]*)"|([^,\n]+)', value))
    return tuple(dict.fromkeys(filter(None, found)))


def feed_secrets(value: str) -> list[str]:
    """List each feed's address, with and without its scheme, and the token in it. Any of these can read the feed."""
    feeds = [found for place in places(value) if (found := re.fullmatch(FEED, place))]
    tokens = [token for feed in feeds for token in re.findall(r"(?<=[/=])(?=[\w-]*\d)[\w-]{20,}", feed[1])]
    return [*(feed[0] for feed in feeds), *(feed[1] for feed in feeds), *tokens]


class CalendarSettings(Given):
    calendar = Field(switch, "0", "Switch the calendar on.")
    calendar_ics = Field(
        places, "", "ICS feeds (`webcal://` or `https://`) and files, with commas.", secret_parts=feed_secrets
    )
    calendar_write = Field(switch, "0", "Let Loom propose study blocks, for a Google calendar of its own.")
    calendar_hours = Field(within_a_day, "08:00-20:00", "The part of the day in which free time is looked for.")
    calendar_exam_words = Field(
        names, "exam,exams,midterm,finals,quiz,examen,klausur,prüfung", "The words in a title that make it an exam."
    )


FEATURE = Feature(
    __name__,
    "Your agenda, free time and exam countdowns.",
    group="Life",
    switch="calendar",
    needs=["accounts", "loop"],  # whose mail address tells which meetings the owner has declined
    settings=CalendarSettings,
    operations=[
        Op("ops:list_events", cli=("calendar agenda", "calendar")),
        Op("ops:list_events_in_words", chat="/agenda", in_plain_words=True),
        Op("ops:free", cli="calendar free"),
        Op("ops:free_in_words", chat="/free", in_plain_words=True),
        Op("ops:busy", cli="calendar busy"),
        Op("ops:exams", cli="calendar exams", chat="/exams", in_plain_words=True),
        Op("ops:any_view", tool="calendar_agenda", read_only=True, for_skills=True, informs=True),
        Op("ops:study", cli="calendar study", tool="calendar_study", switch="calendar_write", for_skills=True),
        Op("ops:study_in_words", chat="/blocks", switch="calendar_write"),
        Op("ops:sync_all", cli="calendar sync", busy="Fetching"),
    ],
    tasks=[
        Task("calendar", "tasks:refresh"),
        Task("calendar_view", "tasks:show"),
        Task("study_plan", "tasks:plan_blocks"),
    ],
    steps=[Steps("tasks", "tasks:steps", last=True)],  # a feed can be slow, so the reminders that are due go first
    doctor=[Check("calendar", "ops:check", may_use=["calendar_ics"])],
    hooks=[
        DecisionKind("study_blocks", "study:KIND", switch=ALWAYS),
        Adds(Hook.DAY_PLAN, "day_plan:SOURCE"),
        Adds(Hook.CALENDAR_SCOPE, "google:TO_READ"),
        Adds(Hook.CALENDAR_SCOPE, "google:TO_WRITE", switch="calendar_write"),
    ],
)
