"""Sleep and training as monthly notes, and the load that they add up to."""

from collections.abc import Callable

from loom.core.feature import ALWAYS, Adds, Check, Every, Feature, Hook, Op, Task
from loom.core.settings.values import Field, Given, one_of, switch, url


def _between(least: int, most: int) -> Callable[[str], int]:
    """Make a parser for a whole number in a range. Empty gives 0, for not set."""

    def parse(value: str) -> int:
        if value and not (value.isdecimal() and least <= int(value) <= most):
            raise ValueError(f"use a whole number from {least} to {most}")
        return int(value or 0)

    return parse


def _urls(value: str) -> tuple[str, ...]:
    if not (found := tuple(map(url, value.replace(",", " ").split()))):
        raise ValueError("use one or more addresses, with commas")
    return found


class FitnessSettings(Given):
    fitness = Field(switch, "0", "Switch fitness on.")
    fitness_ftp = Field(_between(40, 700), "", "Your functional threshold power on the bike, in watts.")
    fitness_hr_rest = Field(_between(25, 120), "", "Your resting heart rate.")
    fitness_hr_threshold = Field(_between(80, 220), "", "The heart rate that you can hold for about an hour.")
    fitness_hr_max = Field(_between(100, 240), "", "Your highest heart rate.")
    fitness_sex = Field(one_of("male", "female"), "male", "Which curve weighs heart rate: male or female.")
    oura_client_id = Field(str, "", "The id of your Oura application.")
    oura_client_secret = Field(str, "", "Its secret.", secret=True)
    oura_redirect_port = Field(_between(0, 65535), "8917", "The port in its redirect URI, http://localhost:PORT/.")
    oura_url = Field(url, "https://api.ouraring.com/v2", "Oura's address.")
    oura_auth_url = Field(url, "https://cloud.ouraring.com/oauth/authorize", "Oura's consent page.")
    oura_token_url = Field(
        _urls,
        "https://api.ouraring.com/oauth/token,https://moi.ouraring.com/oauth/v2/ext/oauth-token",
        "Where Oura hands out tokens, with commas. Each is tried in turn.",
        receives="oura_client_secret",
    )
    strava_client_id = Field(str, "", "The id of your Strava application.")
    strava_client_secret = Field(str, "", "Its secret.", secret=True)
    strava_url = Field(url, "", "Strava's address. Empty: its own, before and after it moves in 2027.")
    strava_auth_url = Field(url, "https://www.strava.com/oauth/authorize", "Strava's consent page.")
    strava_token_url = Field(
        url, "https://www.strava.com/oauth/token", "Where Strava hands out tokens.", receives="strava_client_secret"
    )


FEATURE = Feature(
    __name__,
    "Sleep, training load and today's session.",
    group="Life",
    switch="fitness",
    needs=["accounts"],
    settings=FitnessSettings,
    operations=[
        Op(
            "ops:status",
            cli=("fitness status", "fitness"),
            chat=("/fitness", "/fitness status"),
            tool="fitness_status",
            read_only=True,
            for_skills=True,
            in_plain_words=True,
        ),
        Op(
            "ops:sync_services",
            cli="fitness sync",
            chat="/fitness sync",
            tool="fitness_sync",
            task="fitness-sync",
            in_plain_words=True,
            busy="Fetching",
        ),
        Op("ops:overview", cli="fitness overview"),
        Op("ops:week", cli="fitness week", chat="/fitness week", read_only=True, in_plain_words=True),
        Op("ops:query", cli="fitness query", tool="fitness_query", read_only=True, for_skills=True),
        Op("ops:plan", cli="fitness plan", chat="/fitness plan", in_plain_words=True, busy="Preparing"),
        Op("coach:choose_session", tool="fitness_plan", for_skills=True),
    ],
    tasks=[Task("fitness-plan", "tasks:plan_and_tell")],
    upkeep=[
        Every(
            "daily 06:30", "coach", "tasks:plan_and_tell", "Sync and plan the day's training", has_work="tasks:has_data"
        ),
        Every(
            "daily 10:00",
            "coach-again",
            "tasks:plan_and_tell",
            "Look again for last night's sleep",
            has_work="tasks:lacks_the_night",
        ),
    ],
    doctor=[Check("fitness", "ops:check")],
    hooks=[
        Adds(Hook.ACCOUNT, "accounts:ACCOUNTS", switch=ALWAYS),
        Adds(Hook.REDRAW, "overview:redraw"),
        Adds(Hook.DAY_PLAN, "day_plan:SOURCE"),
    ],
    skills=["coach"],
)
