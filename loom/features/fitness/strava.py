"""Activities from Strava's API v3."""

from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from loom.core.errors import LoomError, NothingDone, Unavailable
from loom.core.settings import Settings
from loom.features.fitness import FitnessSettings
from loom.features.fitness.responses import expected_shape, measured
from loom.net.oauth import Provider, get_signed
from loom.net.service import Rejected, Service

PAGE_SIZE, MOST_PAGES = 200, 90  # Strava allows 100 reads in a quarter of an hour
# Strava opens the new address on 2027-01-04, and promises the old one until it requires the new.
OLD_URL, NEW_URL, MOVING_DAY = "https://www.strava.com/api/v3", "https://api-v3.strava.com", date(2027, 6, 1)


class Limited(NothingDone):
    """Raised when Strava's rate limit is reached, which holds for both of its addresses."""


def provider(settings: Settings) -> Provider:
    own = FitnessSettings.of(settings)
    return Provider(
        name="strava",
        title="Strava",
        prefix="LOOM_STRAVA",
        client_id=own.strava_client_id,
        client_secret=own.strava_client_secret,
        authorize_url=own.strava_auth_url,
        token_urls=(own.strava_token_url,),
        scopes=("activity:read_all",),  # `activity:read` would silently hide private activities
        api_urls=tuple(_addresses(settings)),
        optional_scopes=("read",),
        scope_separator=",",
        redirect_host="localhost",
    )


def account(settings: Settings) -> str:
    with closing(Service("Strava", "LOOM_STRAVA_URL")) as service, expected_shape(provider(settings)):
        athlete = _get(service, settings, _addresses(settings), "athlete", {})
        return " ".join(filter(None, (athlete.get("firstname"), athlete.get("lastname")))) or f"athlete {athlete['id']}"


def activities(settings: Settings, first: date) -> list[dict[str, Any]]:
    """Fetch the activities from that day on, oldest first."""
    after = datetime.combine(first - timedelta(days=1), time(), UTC)  # `first` begins earlier east of Greenwich
    found: dict[object, dict[str, Any]] = {}
    addresses = _addresses(settings)
    with closing(Service("Strava", "LOOM_STRAVA_URL")) as service, expected_shape(provider(settings)):
        for number in range(1, MOST_PAGES + 1):
            query = {"after": max(0, int(after.timestamp())), "page": number, "per_page": PAGE_SIZE}
            if (page := _get(service, settings, addresses, "athlete/activities", query)) == []:
                in_order = sorted(found.values(), key=lambda each: (each["start_date_local"], each["id"]))
                return [each for each in map(_activity, in_order) if each["date"] >= first]
            found |= {each["id"]: each for each in page}
    raise Unavailable(f"Strava has more than {MOST_PAGES} pages for that span. Give a later --since.")


def _activity(raw: Mapping[str, Any]) -> dict[str, Any]:
    watts = raw.get("weighted_average_watts") or raw.get("average_watts")
    return {
        "id": int(raw["id"]),
        "date": date.fromisoformat(raw["start_date_local"][:10]),  # it ends in Z, but is the wall clock's time
        "sport": str(raw.get("sport_type") or ""),
        "name": str(raw.get("name") or ""),
        "minutes": measured(raw.get("moving_time") or raw.get("elapsed_time"), 60),
        "km": measured(raw.get("distance") or None, 1000),
        "hr": measured(raw.get("average_heartrate") or None),
        "watts": measured(watts or None) if raw.get("device_watts") else None,  # otherwise it is Strava's guess
        "effort": measured(raw.get("suffer_score") or None),
    }


def _addresses(settings: Settings) -> list[str]:
    """List the addresses to try: the owner's if they set one, or else Strava's two, with the one that is due first."""
    if (chosen := FitnessSettings.of(settings).strava_url) not in ("", OLD_URL, NEW_URL):
        return [chosen]
    return [OLD_URL, NEW_URL] if date.today() < MOVING_DAY else [NEW_URL, OLD_URL]


def _get(service: Service, settings: Settings, addresses: list[str], path: str, query: Mapping[str, int]) -> Any:
    """Try each address, in case the move is early or late. The one that answers goes first for the next page."""
    failures: list[LoomError] = []
    for address in list(addresses):
        try:
            answer = _get_from(service, settings, f"{address}/{path}", query)
        except Limited:
            raise
        except (Rejected, Unavailable) as error:
            failures.append(error)
        else:
            addresses.remove(address)
            addresses.insert(0, address)
            return answer
    raise failures[0]


def _get_from(service: Service, settings: Settings, url: str, query: Mapping[str, int]) -> Any:
    response = get_signed(service, provider(settings), url, query)
    if response.status_code == 429:
        raise Limited("Strava's limit is reached (429). It resets each quarter hour, the daily one at 00:00 UTC.")
    service.require_up(response)
    answer = service.json(response)
    if response.is_success:
        return answer
    if any(error.get("code") == "Inactive" for error in answer.get("errors") or ()):
        raise service.misconfigured(
            "Strava has made your application inactive, because its owner needs a paid subscription. "
            "Subscribe at strava.com. Signing in again does not help."
        )
    advice = "Check LOOM_STRAVA_URL, or run `loom connect strava`."
    raise Rejected(f"Strava refuses the request ({response.status_code}). {advice}")
