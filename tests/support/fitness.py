"""A fake Oura and a fake Strava, and a made-up athlete to fill them."""

import math
import random
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from loom.core.settings import load_settings
from loom.features.fitness import oura, strava
from loom.net import oauth
from tests.support.chat.fake import Reply
from tests.support.platforms.oauth import CLIENT_ID, CLIENT_SECRET, OAuthServer, browse

ATHLETE = {"FTP": "250", "HR_REST": "50", "HR_THRESHOLD": "170", "HR_MAX": "190"}


class FakeService(OAuthServer):
    def __init__(self):
        super().__init__()
        self.rotates, self.refusal = True, None

    @property
    def env(self):
        urls = {"URL": f"{self.url}/api", "AUTH_URL": f"{self.url}/authorize", "TOKEN_URL": f"{self.url}/token"}
        given = urls | {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
        return {f"LOOM_{self.name.upper()}_{key}": value for key, value in given.items()}

    def sign_in(self):
        oauth.sign_in({"oura": oura, "strava": strava}[self.name].provider(load_settings()), browse)

    def handle(self, request):
        if not request.path.startswith("/api/"):
            return super().handle(request)
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.access_tokens:
            return self.error(401)
        return self.refusal or Reply(200, self.answer(request.path.rpartition("/")[2], request.query))


class FakeOura(FakeService):
    """Both ends of a span are left out, pages are short, and only the second token address works."""

    name, page_size = "oura", 25

    def __init__(self):
        super().__init__()
        self.data = {"daily_readiness": [], "daily_sleep": [], "sleep": []}

    @property
    def env(self):
        return super().env | {"LOOM_OURA_TOKEN_URL": f"{self.url}/old,{self.url}/token", "LOOM_OURA_REDIRECT_PORT": "0"}

    def night(self, day, readiness=85, hours=7.5, hrv=60, temperature=0.1):
        ratings = {"hrv_balance": 11, "resting_heart_rate": 12}
        self.add("daily_readiness", day, score=readiness, temperature_deviation=temperature, contributors=ratings)
        self.add("daily_sleep", day, score=round(hours * 11), contributors={})
        self.sleep(day, "long_sleep", hours, hrv)

    def sleep(self, day, type, hours, hrv):
        self.add(
            "sleep", day, type=type, total_sleep_duration=round(hours * 3600), average_hrv=hrv, lowest_heart_rate=48
        )

    def add(self, collection, day, **fields):
        self.data[collection].append({"id": f"{collection}-{len(self.data[collection])}", "day": str(day), **fields})

    def answer(self, name, query):
        found = [each for each in self.data[name] if query["start_date"] < each["day"] < query["end_date"]]
        end = int(query.get("next_token", 0)) + self.page_size
        return {"data": found[end - self.page_size : end], "next_token": str(end) if end < len(found) else None}


class FakeStrava(FakeService):
    """Newest first, in pages that are shorter than was asked for."""

    name, page_size = "strava", 60

    def __init__(self):
        super().__init__()
        self.gives_end, self.activities, self._last_id = True, [], 2**53

    def activity(self, day, name="Morning Run", sport="Run", minutes=45, at="07:00", zone=0, **fields):
        local, self._last_id = datetime.fromisoformat(f"{day}T{at}"), self._last_id + 1
        times = {"start_date_local": f"{local:%FT%TZ}", "start_date": f"{local - timedelta(hours=zone):%FT%TZ}"}
        self.activities.append(
            {"id": self._last_id, "name": name, "sport_type": sport, "moving_time": minutes * 60} | times | fields
        )
        return self.activities[-1]

    def answer(self, name, query):
        if name == "athlete":
            return {"id": 1, "firstname": "Test", "lastname": "Athlete"}
        after, size = datetime.fromtimestamp(int(query["after"]), UTC), min(self.page_size, int(query["per_page"]))
        found = [each for each in self.activities if datetime.fromisoformat(each["start_date"]) > after]
        return sorted(found, key=lambda each: each["start_date"], reverse=True)[(int(query["page"]) - 1) * size :][
            :size
        ]


def live(ring, tracker, today, days, *, rest_days=True):
    """Seasons, an easy week in four, and a long ride at the weekend."""
    chance = random.Random(7)
    for day in (today - timedelta(days=back) for back in range(days, -1, -1)):
        ring.night(
            day, chance.randint(68, 93), chance.uniform(6.2, 8.4), chance.randint(50, 72), chance.uniform(-0.4, 0.4)
        )
        if day == today or (rest_days and (day.weekday() == 0 or chance.random() < 0.12)):
            continue
        scale = (1 + 0.3 * math.sin(day.toordinal() / 58)) * (0.6 if day.isocalendar().week % 4 == 0 else 1)
        minutes, pulse = round(scale * chance.uniform(40, 70)), chance.uniform(132, 158)
        sensors = {"average_heartrate": pulse, "suffer_score": round(minutes * 0.9)}
        if day.weekday() in (2, 6):
            minutes *= 3 if day.weekday() == 6 else 1
            power = {"device_watts": True, "weighted_average_watts": chance.randint(170, 215)}
            tracker.activity(day, "Hills | café stop", "Ride", minutes, distance=minutes * 460, **sensors, **power)
        else:
            tracker.activity(day, minutes=minutes, distance=minutes * 185, **sensors)


class Gym:
    """Fitness switched on, with both fakes signed in."""

    def __init__(self, box, monkeypatch):
        self.box, self.oura, self.strava, self.today = box, FakeOura(), FakeStrava(), date.today()
        athlete = {f"LOOM_FITNESS_{key}": value for key, value in ATHLETE.items()}
        for name, value in (self.oura.env | self.strava.env | athlete | {"LOOM_FITNESS": "1"}).items():
            monkeypatch.setenv(name, value)
        self.oura.sign_in()
        self.strava.sign_in()

    def ago(self, days):
        return self.today - timedelta(days=days)

    def month(self, day=None):
        return f"life/fitness/log/Fitness {day or self.today:%Y-%m}.md"

    def edit(self, path, old, new):
        assert old in self.box.read(path)
        self.box.write(path, self.box.read(path).replace(old, new, 1))

    def close(self):
        for fake in (self.oura, self.strava):
            fake.close()
            assert not fake.violations


@pytest.fixture
def gym(box, monkeypatch):
    with closing(Gym(box, monkeypatch)) as opened:
        yield opened
