"""Readiness and sleep from Oura's API v2."""

from collections import defaultdict
from contextlib import closing
from datetime import date, timedelta
from typing import Any

from loom.core.errors import Unavailable
from loom.core.settings import Settings
from loom.features.fitness import FitnessSettings
from loom.features.fitness.responses import expected_shape, measured
from loom.net.oauth import Provider, get_signed
from loom.net.service import Rejected, Service

MOST_PAGES = 200
DAY = timedelta(days=1)


def provider(settings: Settings) -> Provider:
    own = FitnessSettings.of(settings)
    return Provider(
        name="oura",
        title="Oura",
        prefix="LOOM_OURA",
        client_id=own.oura_client_id,
        client_secret=own.oura_client_secret,
        authorize_url=own.oura_auth_url,
        token_urls=own.oura_token_url,
        scopes=(),
        api_urls=(own.oura_url,),
        optional_scopes=("daily",),  # the first read proves it, however Oura spells what it granted
        redirect_host="localhost",
        redirect_port=own.oura_redirect_port,
    )


def account(settings: Settings) -> str:
    today = date.today()
    with expected_shape(provider(settings)):
        days = [each["day"] for each in _collection(settings, "daily_readiness", today - 7 * DAY, today)]
    return f"a ring, last read on {max(days)}" if days else "a ring, with no reading this week"


def nights(settings: Settings, first: date, last: date) -> list[dict[str, Any]]:
    """Fetch one entry for each day on which a night ended, oldest first."""
    days: dict[str, dict[str, Any]] = defaultdict(dict)
    with expected_shape(provider(settings)):
        for each in _collection(settings, "daily_readiness", first, last):
            temperature = measured(each.get("temperature_deviation"))
            days[each["day"]] |= {"readiness": measured(each.get("score")), "temperature": temperature}
        for each in _collection(settings, "daily_sleep", first, last):
            days[each["day"]]["sleep_score"] = measured(each.get("score"))
        # The other types are naps, rests and deleted periods. Of two long sleeps, the longer is the night.
        sleeps = [each for each in _collection(settings, "sleep", first, last) if each.get("type") == "long_sleep"]
        for each in sorted(sleeps, key=lambda each: each.get("total_sleep_duration") or 0):
            days[each["day"]] |= {
                "sleep_hours": measured(each.get("total_sleep_duration"), 3600),
                "hrv": measured(each.get("average_hrv")),
                "lowest_hr": measured(each.get("lowest_heart_rate")),
            }
        return [{"date": date.fromisoformat(day), **days[day]} for day in sorted(days)]


def _collection(settings: Settings, name: str, first: date, last: date) -> list[dict[str, Any]]:
    url = f"{FitnessSettings.of(settings).oura_url}/usercollection/{name}"
    query = {"start_date": str(first - DAY), "end_date": str(last + DAY)}  # either end may be left out
    found: dict[object, dict[str, Any]] = {}
    with closing(Service("Oura", "LOOM_OURA_URL")) as service:
        for _ in range(MOST_PAGES):
            response = get_signed(service, provider(settings), url, query)
            service.require_up(response)
            if response.status_code == 403:
                raise service.misconfigured(
                    "Oura gives no access (403). Renew the membership if it has lapsed, "
                    "or run `loom connect oura` and allow daily data."
                )
            if not response.is_success:
                raise Rejected(f"Oura refuses the request ({response.status_code}). Check LOOM_OURA_URL.")
            page = service.json(response)
            found |= {each["id"]: each for each in page["data"] if str(first) <= each["day"] <= str(last)}
            if not page.get("next_token"):
                return list(found.values())
            query["next_token"] = page["next_token"]
    raise Unavailable(f"Oura has more than {MOST_PAGES} pages for that span. Give a later --since.")
