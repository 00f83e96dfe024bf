import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.errors import UsageError
from loom.when.plan_lines import read_item
from loom.when.reminder_text import understand
from loom.when.schedule_times import parse_timing
from tests.support.calendars import live_in

NOW = datetime(2027, 2, 10, 14, 0, 20, tzinfo=UTC)  # a Wednesday
TIMES = {
    "in 20 minutes": "once 2027-02-10 14:21",
    "in twenty-five minutes": "once 2027-02-10 14:26",
    "in an hour and a half": "once 2027-02-10 15:31",
    "in two and a half hours": "once 2027-02-10 16:31",
    "in half an hour": "once 2027-02-10 14:31",
    "in a quarter of an hour": "once 2027-02-10 14:16",
    "in 1h30m": "once 2027-02-10 15:31",
    "in 1.5 hours": "once 2027-02-10 15:31",
    "in a couple of hours": "once 2027-02-10 16:01",
    "10 minutes from now": "once 2027-02-10 14:11",
    "in 30 seconds": "once 2027-02-10 14:01",
    "in 3 days": "once 2027-02-13 09:00",
    "in a week at 5": "once 2027-02-17 17:00",
    "in 11 months": "once 2028-01-10 09:00",
    "tomorrow": "once 2027-02-11 09:00",
    "tomorrow at 5pm": "once 2027-02-11 17:00",
    "at five thirty P.M. tomorrow": "once 2027-02-11 17:30",
    "tomorrow at seven oh five": "once 2027-02-11 07:05",
    "tomorrow morning": "once 2027-02-11 09:00",
    "tomorrow morning at 6": "once 2027-02-11 06:00",
    "tomorrow at 8 in the evening": "once 2027-02-11 20:00",
    "the day after tomorrow": "once 2027-02-12 09:00",
    "tonight": "once 2027-02-10 20:00",
    "tonight at 11": "once 2027-02-10 23:00",
    "tonight at 1": "once 2027-02-11 01:00",
    "at noon": "once 2027-02-11 12:00",
    "at midnight": "once 2027-02-11 00:00",
    "at 12am": "once 2027-02-11 00:00",
    "at 8": "once 2027-02-10 20:00",
    "at 1": "once 2027-02-11 13:00",
    "at 08:00": "once 2027-02-11 08:00",
    "at 17.30": "once 2027-02-10 17:30",
    "at half past four": "once 2027-02-10 16:30",
    "at quarter to five": "once 2027-02-10 16:45",
    "at six o’clock": "once 2027-02-10 18:00",
    "on Friday at 9": "once 2027-02-12 09:00",
    "on Wednesday at 9": "once 2027-02-17 09:00",
    "next Wednesday at 5pm": "once 2027-02-17 17:00",
    "next Tuesday": "once 2027-02-16 09:00",
    "on Friday next week": "once 2027-02-19 09:00",
    "on 3 March": "once 2027-03-03 09:00",
    "on Wednesday, March 3rd, at 10": "once 2027-03-03 10:00",
    "on the twenty-first of January": "once 2028-01-21 09:00",
    "on 29 Feb": "once 2028-02-29 09:00",
    "on the 31st": "once 2027-03-31 09:00",
    "on 25/12": "once 2027-12-25 09:00",
    "2027-06-12 09:00": "once 2027-06-12 09:00",
    "2027-06-12T05:00": "once 2027-06-12 05:00",
    "every Monday at 8": "monday 08:00",
    "every Monday and Thursday evening": "monday,thursday 18:00",
    "every Friday at midnight": "saturday 00:00",
    "every week on Sunday": "sunday 09:00",
    "on Mondays": "mondays 09:00",
    "every day at 7:30": "daily 07:30",
    "every night at 10": "daily 22:00",
    "weekdays 07:30": "weekdays 07:30",
    "mon,thu 6:30": "mon,thu 06:30",
    "every 30m": "every 30m",
    "every hour": "every 1h",
    "every other day": "every 2d",
    "on the second Monday of March": "once 2027-03-08 09:00",
    "on the 1st Sunday in June at 8am": "once 2027-06-06 08:00",
    "on the first Monday of February": "once 2028-02-07 09:00",
    "on the last Friday of the month": "once 2027-02-26 09:00",
    "on the second to last Friday of May 2028": "once 2028-05-19 09:00",
    "on the last day of next month": "once 2027-03-31 09:00",
    "on the 12th of next month": "once 2027-03-12 09:00",
    "on Friday of next week": "once 2027-02-19 09:00",
}


@pytest.mark.parametrize(("words", "spec"), TIMES.items())
def test_a_time_may_come_first_or_last_typed_or_spoken(words, spec):
    thing = "buy 2 lemons for room 12"
    for text in (f"{words} to {thing}", f"to {thing} {words}", f"{words} {thing}", f", {words.title()}, to {thing}."):
        assert understand(text, NOW) == (spec, thing), text


@pytest.mark.parametrize(
    ("text", "spec", "thing"),
    [
        ("tomorrow to call mum at 5", "once 2027-02-11 17:00", "call mum"),
        ("at 5 p.m. to call Mum tomorrow, please.", "once 2027-02-11 17:00", "call Mum"),
        ("on Friday at 9 about the bins", "once 2027-02-12 09:00", "the bins"),
        ("to call May tomorrow about the trip", "once 2027-02-11 09:00", "call May about the trip"),
        ("to put the oven on at 5", "once 2027-02-10 17:00", "put the oven on"),
        ("at 5 to book a table for Friday", "once 2027-02-10 17:00", "book a table for Friday"),
        ("tomorrow to move the call on Friday at 3", "once 2027-02-11 09:00", "move the call on Friday at 3"),
        ("tomorrow that the shop shuts at 5", "once 2027-02-11 09:00", "the shop shuts at 5"),
        ("in 5 minutes to set an alarm at 7", "once 2027-02-10 14:06", "set an alarm at 7"),
        ("tomorrow to meet İpek at 12 Oak Street", "once 2027-02-11 09:00", "meet İpek at 12 Oak Street"),
        ("to add 3/4 cup of flour at 4", "once 2027-02-10 16:00", "add 3/4 cup of flour"),
        ("to pack tomorrow's lunch at 8", "once 2027-02-10 20:00", "pack tomorrow's lunch"),
        ("to sit in the sun at 3", "once 2027-02-10 15:00", "sit in the sun"),
        ("at 5 tea time", "once 2027-02-10 17:00", "tea time"),
        ("at 5 mountain bike ride", "once 2027-02-10 17:00", "mountain bike ride"),
        ("tomorrow to book a CT scan", "once 2027-02-11 09:00", "book a CT scan"),
        ("tomorrow about the last day of March", "once 2027-02-11 09:00", "the last day of March"),
        ("tomorrow to buy:\n- eggs\n- milk", "once 2027-02-11 09:00", "buy:\n- eggs\n- milk"),
    ],
)
def test_the_message_keeps_its_own_words(text, spec, thing):
    assert understand(text, NOW) == (spec, thing)


@pytest.mark.parametrize(
    "text",
    [
        *("", "tomorrow at 5", "to buy 2 lemons", "about room 12", "what the boiler man said", "that lunch is at 1"),
        *("on 3/4 to pay", "to pay on 3/4 at 5pm", "on 30 February to pay", "at 25:00 to pay", "in 0 minutes to go"),
        *("today at 9am to pay", "2020-01-01 09:00 pay", "yesterday at 5 to pay", "on Monday 3 March to pay"),
        *("every month on the 1st to pay", "to pay on the 1st of every month", "every other Friday to pay"),
        *("every day at 8 and 20 to drink", "every day until June to run", "next week to pay"),
        *("to pay on Friday without fail at 5", "tomorrow at 530 to go", "every 2 days at 8 to water"),
        *("on the second Monday to vote", "on the fifth Monday of February to go", "on the first Monday of term to go"),
        *("on the first Monday of every month to pay", "on the last working day of May to pay"),
        *("Tokyo time 9am tomorrow to call", "tomorrow at 9am to join the call (PT)", "tomorrow at 9amPT to call"),
        *(
            "on the third to last day of May to pay",
            "on the first warm day to paint",
            "on the 2nd of the last month go",
        ),
        "tomorrow to " + "go " * 10_000,
    ],
    ids=lambda text: text[:40],
)
def test_what_is_not_sure_is_not_guessed(text):
    assert understand(text, NOW) is None


@pytest.mark.parametrize(
    ("now", "text", "due"),
    [
        ("2027-03-28 00:30", "in 2 hours", "2027-03-28 02:30"),
        ("2027-03-27 12:00", "tomorrow at 9", "2027-03-28 08:00"),
        ("2027-10-30 23:30", "in 3 hours", "2027-10-31 02:30"),
        ("2027-10-31 00:50", "in 20 minutes", "2027-10-31 02:00"),  # late, since 01:10 would be the one that has gone
    ],
)
def test_a_change_of_clocks(monkeypatch, now, text, due):
    monkeypatch.setenv("TZ", "GMT0BST,M3.5.0/1,M10.5.0")
    time.tzset()
    now = datetime.fromisoformat(f"{now}Z")
    spec, _ = understand(f"{text} to go", now)
    assert parse_timing(spec).after(now, now).at == datetime.fromisoformat(f"{due}Z")


@given(
    st.lists(st.sampled_from([*TIMES, "to go", "at", "9999", "in 9999 months", ","]), max_size=3), st.integers(0, 10**8)
)
def test_whatever_is_understood_is_a_schedule_that_is_still_to_come(pieces, seconds):
    now = NOW + timedelta(seconds=seconds)
    found = understand(" ".join([*pieces, "to go"]), now)
    assert found is None or parse_timing(found[0]).after(now, now).at > now


@pytest.mark.parametrize(
    ("home", "words", "spec"),
    [
        ("Europe/London", "tomorrow at 9am PT", "once 2027-02-11 17:00"),
        ("Europe/London", "on 20 March at 9am Pacific", "once 2027-03-20 16:00"),  # only their clocks have changed
        ("Europe/London", "on 1 July at 9 a.m. (EST)", "once 2027-07-01 14:00"),
        ("Europe/London", "at 3pm Tokyo time tomorrow", "once 2027-02-11 06:00"),
        ("Europe/London", "tomorrow at 9am São Paulo time", "once 2027-02-11 12:00"),
        ("Europe/London", "tomorrow at 9 UTC+5:30", "once 2027-02-11 03:30"),
        ("Europe/London", "tomorrow at 9 my time", "once 2027-02-11 09:00"),
        ("Europe/London", "weekdays at 9am Germany time", "weekdays 08:00"),
        ("America/Los_Angeles", "on Friday at 9am JST", "once 2027-02-11 16:00"),
        ("America/Los_Angeles", "at 10am ET", "once 2027-02-10 07:00"),
        ("UTC", "every Monday at 7am Tokyo time", "sunday 22:00"),
    ],
)
def test_a_time_in_another_zone_is_set_in_local_time(monkeypatch, home, words, spec):
    live_in(monkeypatch, home)
    assert understand(f"{words} to call Ken", NOW) == understand(f"to call Ken {words}", NOW) == (spec, "call Ken")


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("at 9am IST to call", "Dublin time, Jerusalem time or Kolkata time"),
        ("tomorrow 9am CST to call", "Chicago time or Shanghai time"),
        ("on 1 July at 9am GMT to call", "UTC or London time"),
        ("tomorrow 3pm CT scan", "Chicago time or my time"),
        ("tomorrow at 9 in Tokyo to buy tea", "Tokyo time or my time"),
        ("tomorrow at 9am Australia time to call", "a large city"),
        ("tomorrow at 9am his time to call", "a large city"),
        ("tomorrow at 9am Auckland time to call", "Which date"),
        ("tomorrow at 9am PST/12pm EST to call", "a large city"),
        ("tomorrow at 9am Eastern call Bob", "New York time or my time"),
        ("tomorrow at 9am Tokyo call Bob", "Tokyo time or my time"),
        ("tomorrow at 9am in the Philippines to call", "Manila time or my time"),
        ("tomorrow at 9 +1000 steps", "or my time"),
        ("every day at 9am PT to call", "do not change with"),
    ],
)
def test_a_zone_with_several_readings_is_asked_about(monkeypatch, text, question):
    live_in(monkeypatch, "Europe/London")
    with pytest.raises(UsageError, match=question):
        understand(text, NOW)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("call Sam at 9am PT", ("call Sam", "2027-02-10", 17 * 60)),
        ("call Sam at 4pm IST", ("call Sam at 4pm IST", "2027-02-10", None)),
        ("call Sam 9-10am PT", ("call Sam 9-10am PT", "2027-02-10", None)),
        ("vote on the second Monday of March", ("vote", "2027-03-08", None)),
    ],
)
def test_a_line_of_a_brain_dump_is_read_in_the_same_way(monkeypatch, line, said):
    live_in(monkeypatch, "Europe/London")
    found = read_item(line, NOW)
    assert (found.text, str(found.day), found.at) == said
