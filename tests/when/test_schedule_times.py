from datetime import datetime

import pytest

from loom.core.errors import UsageError
from loom.when.schedule_times import FORMS, parse_timing, split_timing

FRIDAY_NOON = datetime.fromisoformat("2027-06-11T12:00Z")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("once 2027-06-12 09:00", "Sat 12 09:00"),
        ("2027-06-12T09:00:00", "Sat 12 09:00"),
        ("every 30m", "Fri 11 12:30"),
        ("Every 2\u00a0hrs", "Fri 11 14:00"),
        ("every week", "Fri 18 12:00"),
        ("daily 07:30", "Sat 12 07:30"),
        ("every day at 7:30 PM", "Fri 11 19:30"),
        ("daily 12am", "Sat 12 00:00"),
        ("weekdays 07:30", "Mon 14 07:30"),
        ("Tuesdays and Thursdays 7am", "Tue 15 07:00"),
        ("mon,thu 07:30", "Mon 14 07:30"),
        ("sun-tue 07:30", "Sun 13 07:30"),
    ],
)
def test_the_next_slot(spec, expected):
    assert f"{parse_timing(spec).after(FRIDAY_NOON, FRIDAY_NOON).at:%a %d %H:%M}" == expected


@pytest.mark.parametrize(
    "spec",
    ["", "daily 7", "daily 25:00", "daily 13pm", "every 0m", "every 5s", "every month", "t 07:30", "2027-02-30 09:00"],
)
def test_a_bad_spec_is_refused_with_the_accepted_forms(spec):
    with pytest.raises(UsageError) as refusal:
        parse_timing(spec)
    assert FORMS in str(refusal.value)


def test_a_spec_needs_no_quotes():
    assert split_timing(["daily", "7:30", "pm", "Call", "Ann"]) == ("daily 7:30 pm", ["Call", "Ann"])
    assert split_timing(["every 2h", "Stretch"]) == ("every 2h", ["Stretch"])
