from contextlib import suppress
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.errors import UsageError
from loom.when import forms

NOW = datetime(2025, 4, 16, 8, 0).astimezone()  # a Wednesday
LEANS = ("past", "future")
WRITTEN = [
    *("2025-03-14", "2025-03-14T09:30", "2025-03-14 09:30:00+02:00", "20250314", "2025/3/14", "2025.03.14"),
    *("14.3.2025", "14/03/2025", "3/14/2025", "14 March 2025", "March 14th, 2025", "14. März 2025", "[[2025-03-14]]"),
    *("Friday, 14 March 2025", "Fri 14 Mar 2025 17:00", "14\xa0Mar\xa02025", "2025/03/14 5:00 PM", "2025年3月14日"),
    "[[2025-03-14|Friday]]",
]


@pytest.mark.parametrize("text", WRITTEN)
def test_a_whole_date_is_the_same_typed_or_in_a_property(text):
    typed = {forms.day(text, NOW, lean=lean) for lean in LEANS}
    assert typed == {forms.written_day(text)} == {date(2025, 3, 14)}


@pytest.mark.parametrize(
    ("text", "past", "future"),
    [
        ("friday", "2025-04-11", "2025-04-18"),
        ("on Fri", "2025-04-11", "2025-04-18"),
        ("Friday at midnight", "2025-04-11", "2025-04-18"),
        ("wednesday", "2025-04-16", "2025-04-16"),
        ("March 14", "2025-03-14", "2026-03-14"),
        ("14/3", "2025-03-14", "2026-03-14"),
        ("the third of June", "2024-06-03", "2025-06-03"),
        ("3. Mai", "2024-05-03", "2025-05-03"),
        ("29 February", "2024-02-29", "2028-02-29"),
        ("the 31st", "2025-03-31", "2025-05-31"),
        ("33d", "2025-03-14", "2025-05-19"),
        ("12h", "2025-04-15", "2025-04-16"),
        ("last friday", "2025-04-11", "2025-04-11"),
        ("last June", "2024-06-01", "2024-06-01"),
        ("next wednesday", "2025-04-23", "2025-04-23"),
        ("eight days ago", "2025-04-08", "2025-04-08"),
        ("in two weeks", "2025-04-30", "2025-04-30"),
        ("in 20 hours", "2025-04-17", "2025-04-17"),
        ("gestern", "2025-04-15", "2025-04-15"),
        ("the second Monday of March", "2025-03-10", "2026-03-09"),
        ("last Friday of the month", "2025-03-28", "2025-04-25"),
    ],
)
def test_words_lean_only_where_they_leave_it_open_and_are_no_property(text, past, future):
    assert [str(forms.day(text, NOW, lean=lean)) for lean in LEANS] == [past, future]
    with pytest.raises(UsageError, match="not a date"):
        forms.written_day(text)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("2023", "2023-01-01", "2023-12-31"),
        ("2025-W11", "2025-03-10", "2025-03-16"),
        ("April", "2025-04-01", "2025-04-30"),
        ("last week", "2025-04-07", "2025-04-13"),
        ("next week", "2025-04-21", "2025-04-27"),
    ],
)
@pytest.mark.parametrize("lean", LEANS)
def test_a_period_has_a_first_and_a_last_day(text, first, last, lean):
    assert [str(forms.day(text, NOW, lean=lean, last=end)) for end in (False, True)] == [first, last]


@pytest.mark.parametrize(
    "text",
    [
        *("2025-13", "2019-20", "30 February 2025", "yesterday or 2020", "2025-03-14 to 16", "03/04/2027", "3/4"),
        *("2025-03-14T09:30 to 2025-04-01", "Monday 14 March 2025", "tomorrow at 27", "every monday", "6m", "1530"),
        *("10-15", "14", "", "9" * 100_000),
    ],
    ids=lambda text: text[:30],
)
@pytest.mark.parametrize("lean", LEANS)
def test_no_part_is_taken_for_the_whole_and_nothing_is_guessed(text, lean):
    with pytest.raises(UsageError, match="not a date"):
        forms.day(text, NOW, lean=lean)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("5m", "2025-04-16 07:55"),
        ("0d", "2025-04-16 08:00"),
        ("2025-03-14t09:30", "2025-03-14 09:30"),
        ("7:30", "2025-04-16 07:30"),
        ("at 9pm", "2025-04-15 21:00"),
        ("yesterday at 2pm", "2025-04-15 14:00"),
        ("March 14", "2025-03-14 00:00"),
    ],
)
def test_a_moment_to_look_back_to(text, moment):
    assert forms.past_moment(text, NOW) == datetime.fromisoformat(moment).astimezone()


@pytest.mark.parametrize("text", ["90", "90m", "1h30", "1:30", "1,5 h", "an hour and a half", "1 h 30 min"])
def test_a_length(text):
    assert forms.minutes(text) == 90


@given(st.integers(1, 24 * 60))
def test_a_length_that_loom_writes_reads_back(count):
    assert forms.minutes(forms.length_text(count)) == count


@given(st.lists(st.sampled_from([*WRITTEN, "0001-01-01", "9999", "9999w", "in", "months", "years ago", "9:30", "-"])))
def test_any_words_give_a_period_or_the_one_error(pieces):
    with suppress(UsageError):
        found = forms.period(" ".join(pieces[:3]), NOW, lean="future")
        assert found.first <= found.last
    with suppress(UsageError):
        assert forms.past_moment(" ".join(pieces[:3]), NOW).tzinfo
