from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.caller import Caller
from loom.features.calendar import agenda
from loom.features.calendar.blocks import Block, free_blocks
from tests.support.calendars import event, ics, live_in
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

BERLIN, HOUR = ";TZID=Europe/Berlin:", "DURATION:PT1H"
GOOD = event("Good", "20260302T090000", HOUR)


@pytest.fixture
def file(box, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", str(tmp_path / "my term.ics"))
    live_in(monkeypatch, "Europe/Berlin")
    return tmp_path / "my term.ics"


def view(first="2026-03-01", last="2026-04-30", action="agenda", **options):
    return loom_json("calendar", action, "--from", first, "--to", last, **options)


def starts(*days):
    return [(each["title"], each["start"][:16]) for each in view(*days)["events"]]


def test_a_series_has_its_exceptions_moves_and_cancellations(file):
    def changed(title, day, start, *more):
        return event(title, BERLIN + start, HOUR, f"RECURRENCE-ID{BERLIN}{day}T100000", *more, uid="Talk")

    rule = "RRULE:FREQ=WEEKLY;UNTIL=20260406", f"EXDATE{BERLIN}20260309T100000", f"RDATE{BERLIN}20260410T080000"
    file.write_bytes(
        ics(
            changed("Talk, late", "20260316", "20260318T170000"),
            event("Talk", BERLIN + "20260302T100000", HOUR, *rule),
            changed("Talk", "20260323", "20260323T100000", "STATUS:CANCELLED"),
            event("Called off", "20260302T120000", "STATUS:CANCELLED", "RRULE:FREQ=DAILY"),
        )
    )
    assert [(each["title"], each["start"]) for each in view()["events"]] == [
        ("Talk", "2026-03-02T10:00:00+01:00"),
        ("Talk, late", "2026-03-18T17:00:00+01:00"),
        ("Talk", "2026-03-30T10:00:00+02:00"),
        ("Talk", "2026-04-06T10:00:00+02:00"),
        ("Talk", "2026-04-10T08:00:00+02:00"),
    ]


def test_zones_become_local_time_and_a_floating_time_stays(file, monkeypatch):
    own = "BEGIN:STANDARD\r\nDTSTART:16010101T000000\r\nTZOFFSETFROM:+0530\r\nTZOFFSETTO:+0530\r\nEND:STANDARD"
    file.write_bytes(
        ics(
            event("Windows", ";TZID=Pacific Standard Time:20260302T090000", "RRULE:FREQ=WEEKLY;COUNT=2"),
            event("Floating", "20260303T090000"),
            event("UTC", "20260303T233000Z"),
            event("Own", ";TZID=Customized Time Zone:20260305T090000"),
            event("Unknown", ";TZID=Atlantis:20260306T090000"),
            f"BEGIN:VTIMEZONE\r\nTZID:Customized Time Zone\r\n{own}\r\nEND:VTIMEZONE",
        )
    )
    assert [start[5:] for _, start in starts()] == [
        *("03-02T18:00", "03-03T09:00", "03-04T00:30", "03-05T04:30", "03-06T09:00", "03-09T17:00")
    ]
    assert "'Atlantis' is unknown" in view()["problems"][0]
    live_in(monkeypatch, "America/New_York")
    assert starts("2026-03-03", "2026-03-03") == [("Floating", "2026-03-03T09:00"), ("UTC", "2026-03-03T18:30")]


def test_both_days_are_included_and_an_end_is_not(file):
    file.write_bytes(
        ics(
            event("Trip", ";VALUE=DATE:20260302", "DTEND;VALUE=DATE:20260305"),
            event("Birthday", ";VALUE=DATE:20260305"),
            event("Night", "20260305T220000", "DTEND:20260306T060000"),
            event("Evening", "20260306T220000", "DTEND:20260307T000000"),
            event("Instant", "20260307T000000"),
        )
    )
    on = {day: [title for title, _ in starts(*[f"2026-03-0{day}"] * 2)] for day in range(4, 9)}
    assert on == {4: ["Trip"], 5: ["Birthday", "Night"], 6: ["Night", "Evening"], 7: ["Instant"], 8: []}
    assert view()["events"][1]["end"] == "2026-03-06T00:00:00+01:00"


def test_any_year_can_be_asked_for(file):
    yearly = event("Break", ";VALUE=DATE:19901230", "DTEND;VALUE=DATE:19910103", "RRULE:FREQ=YEARLY")
    file.write_bytes(ics(yearly, event("Moon", "19690720T201700Z")))
    assert starts("2150-01-02", "2150-01-02") == [("Break", "2149-12-30T00:00")]
    assert starts("2149-12-01", "2150-02-01") == [("Break", "2149-12-30T00:00")]
    assert starts("0001-01-01", "1990-12-30") == [("Moon", "1969-07-20T21:17"), ("Break", "1990-12-30T00:00")]
    assert "before the first" in loom("calendar", "--from", "2026-03-02", "--to", "2026-03-01", status=2).err
    assert "not a date" in loom("calendar", "--from", "2026-02-30", status=2).err


def test_busy_and_free_count_real_hours_once(file, monkeypatch):
    monkeypatch.setenv("LOOM_CALENDAR_HOURS", "00:00-12:00")
    file.write_bytes(
        ics(
            event("Over the change", BERLIN + "20260329T010000", "DURATION:PT2H"),
            event("Overlap", "20260329T033000", "DTEND:20260329T050000"),
            event("Optional", "20260329T090000", HOUR, "TRANSP:TRANSPARENT"),
            event("Holiday", ";VALUE=DATE:20260329"),
            event("Away", ";VALUE=DATE:20261025", "TRANSP:OPAQUE"),
        )
    )
    assert view()["events"][1]["end"] == "2026-03-29T04:00:00+02:00"
    assert [view(day, day, "busy")["hours"] for day in ("2026-03-29", "2026-10-25")] == [3, 25]
    assert [gap["minutes"] for gap in view("2026-03-29", "2026-03-29", "free")["free"]] == [60, 420]


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (event("Bad", "20261399T000000"), "left out"),
        (event("Bad", "20260302T090000", "RRULE:FREQ=SOMETIMES"), "left out"),
        (event("Bad", "20260302T090000", "RRULE:FREQ=SECONDLY"), "times a day"),
        (event("Bad", "20260302T090000", "RRULE:FREQ=HOURLY;BYMINUTE=0,10,20,30"), "times a day"),
        (event("Bad", "20260302T090000", "RRULE:FREQ=DAILY;INTERVAL=0"), "left out"),
        (event("Bad", "20260302T090000", "RRULE:FREQ=SECONDLY;COUNT=2;BYSETPOS=2"), "may never end"),
        ("BEGIN:VEVENT\r\nSUMMARY:Bad\r\nno colon here", "left out"),
    ],
)
def test_a_bad_event_costs_only_itself(file, bad, why):
    file.write_bytes(ics(bad, GOOD))
    shown = view()
    assert [each["title"] for each in shown["events"]] == ["Good"]
    assert why in shown["problems"][0]
    assert "“Bad”" in shown["problems"][0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.decode().encode("windows-1252"),
        lambda data: b"\xef\xbb\xbf\r\n" + data.replace(b"\r\n", b"\r"),
        lambda data: data.replace(b"\xc3\xbc", b"\xc3\r\n \xbc"),
        lambda data: data.replace(b"\r\n", b" \n\n") + data,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(file, saved):
    file.write_bytes(saved(ics(event("Prüfung\\, Teil 1", "20260302T090000", HOUR))))
    assert starts() == [("Prüfung, Teil 1", "2026-03-02T09:00")]


def test_events_that_share_an_id_by_mistake_are_all_kept(file):
    file.write_bytes(ics(GOOD, event("Other", "20260303T090000", uid="Good")))
    assert [title for title, _ in starts()] == ["Good", "Other"]


def test_the_newest_version_of_an_event_counts(file):
    off = event("Good", "20260302T090000", "SEQUENCE:1", "STATUS:CANCELLED")
    file.write_bytes(ics(GOOD, event("Good", "20260304T090000", "SEQUENCE:2"), off))
    assert starts() == [("Good", "2026-03-04T09:00")]


def test_a_changed_file_is_read_again_and_a_huge_or_missing_one_keeps_its_copy(file):
    assert "no such file" in loom("calendar", status=1).err
    file.write_bytes(ics())
    assert starts() == []
    file.write_bytes(ics(GOOD))
    assert len(starts()) == 1
    for data, why in ((b" " * 20_000_001, "20 MB"), (ics(*["BEGIN:VEVENT"] * 50_001), "50,000"), (b"", "is empty")):
        file.write_bytes(data)
        assert why in view()["problems"][0]
    file.unlink()
    assert (len(starts()), "last good copy" in view()["problems"][0]) == (1, True)


def test_exams_count_down(box, file):
    titles = "Algebra Exam", "Example class", "PRÜFUNG Physik"
    file.write_bytes(ics(*(event(title, f"2030030{day}T090000") for day, title in enumerate(titles, 2))))
    loom("calendar", "sync")
    left = [(exam.title, exam.days_left) for exam in agenda.exams(Clock(box, "2030-03-01T23:00").vault, Caller.model())]
    assert left == [("Algebra Exam", 1), ("PRÜFUNG Physik", 3)]
    assert len(agenda.exams(Clock(box, "2030-03-02T10:00").vault, Caller.model())) == 1


def test_a_private_event_reaches_a_model_only_as_busy_time(box, file, monkeypatch):
    soon = f"{date.today() + timedelta(days=2):%Y%m%d}"
    file.write_bytes(
        ics(
            event("Zebra exam", f"{soon}T090000", HOUR, "CLASS:PRIVATE", "RRULE:FREQ=DAILY;COUNT=2"),
            event("Zebra moved", f"{soon}T110000", HOUR, f"RECURRENCE-ID:{soon}T090000", uid="Zebra exam"),
            event("Zebra free", f"{soon}T130000", HOUR, "class:confidential", "TRANSP:TRANSPARENT"),
            event("Zebra broken", "soon", "CLASS:PRIVATE"),
        )
    )
    box.write("private/Zebra.ics", ics("X-WR-CALNAME:Zebra", event("Zebra", f"{soon}T150000"), event("Zebra 2", "no")))
    monkeypatch.setenv("LOOM_CALENDAR_ICS", f"{file}, private/Zebra.ics")
    assert [each["title"] for each in loom_json("tool", "calendar_agenda")["events"]] == ["Busy"] * 3
    for name in ("events", "free", "busy", "exams"):
        assert "Zebra" not in loom("tool", "calendar_agenda", f'{{"view": "{name}"}}').out
    assert "Zebra moved" in loom("calendar").out


def test_a_query_loads_no_parser_and_no_http(box, file, monkeypatch):
    file.write_bytes(ics(event("Weekly", "20200302T090000", "RRULE:FREQ=WEEKLY")))
    loom("calendar", "sync")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    ran = box.run("calendar", "agenda")
    assert "Weekly" in str(ran.stdout)
    assert "loom.features.calendar.agenda" in str(ran.stderr)
    assert [
        name for name in ("icalendar", "recurring_ical", "httpx", "connectors.ics\\n") if name in repr(ran.stderr)
    ] == []


@given(st.lists(st.tuples(st.integers(-5, 30), st.integers(0, 8))))
def test_free_blocks_are_just_the_hours_that_nothing_takes(spans):
    def at(hour):
        return datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour)

    gaps = free_blocks([Block(at(start), at(start + length)) for start, length in spans], at(0), at(24), timedelta())
    free = [hour for gap in gaps for hour in range(-5, 40) if gap.start <= at(hour) < gap.end]
    assert free == [hour for hour in range(24) if not any(start <= hour < start + length for start, length in spans)]


@pytest.mark.parametrize(
    ("lines", "days"),
    [
        (["RRULE:"], [2]),
        (["DTEND:", "RECURRENCE-ID:"], [2]),
        (["RRULE:FREQ=DAILY;COUNT=2", "EXDATE;VALUE=DATE:", "RDATE: "], [2, 3]),
        (["RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=MO, WE, FR"], [2, 4, 6]),
    ],
)
def test_empty_properties_and_spaces_in_a_rule_cost_no_event(file, lines, days):
    file.write_bytes(ics(event("Class", "20260302T090000", *lines)))
    assert starts() == [("Class", f"2026-03-0{day}T09:00") for day in days]


def test_free_time_takes_a_length_and_hours_that_end_at_midnight(box, monkeypatch):
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", str(box.write("../empty.ics", "BEGIN:VCALENDAR\nEND:VCALENDAR\n")))
    monkeypatch.setenv("LOOM_CALENDAR_HOURS", "22:00-00:00")
    free = ("calendar", "free", "--from", "tomorrow", "--to", "tomorrow", "--minutes")
    assert "22:00" in loom(*free, "1h30").out and "22:00" not in loom(*free, "2h30").out


@pytest.mark.parametrize(
    ("label", "winter", "summer"),
    [
        ('"(UTC-05:00) Eastern Time (US & Canada)"', "15:00", "15:00"),
        ("(UTC-05:00) Eastern Time (US & Canada)", "15:00", "15:00"),
        ("(GMT-08.00) Pacific Time (US & Canada)/Tijuana", "18:00", "18:00"),
        ('"(UTC-07:00) Arizona"', "17:00", "18:00"),
        ('"(UTC) Dublin, Edinburgh, Lisbon, London"', "10:00", "10:00"),
        ('"(UTC+05:30) Chennai, Kolkata, Mumbai, New Delhi"', "04:30", "05:30"),
        ("Pacific Daylight Time", "18:00", "18:00"),
        ('"GMT+03:00"', "07:00", "08:00"),
    ],
)
def test_a_zone_that_is_given_by_its_label(file, label, winter, summer):
    file.write_bytes(ics(*(event(day, f";TZID={label}:{day}T090000", HOUR) for day in ("20260302", "20260420"))))
    assert [start[11:] for _, start in starts()] == [winter, summer] and not view()["problems"]


def test_what_the_owner_declined_is_not_busy(file, monkeypatch):
    declined, accepted = (f"ATTENDEE;PARTSTAT={word}:MAILTO:Me@example.com" for word in ("DECLINED", "ACCEPTED"))
    file.write_bytes(
        ics(
            event("Budget", "20260302T090000", HOUR, declined),
            event("Lunch", "20260303T120000", HOUR, accepted, "ATTENDEE;PARTSTAT=DECLINED:mailto:al@example.com"),
            event("Talk", "20260304T090000", HOUR, "RRULE:FREQ=DAILY;COUNT=2", accepted),
            event("Talk", "20260305T090000", HOUR, "RECURRENCE-ID:20260305T090000", declined),
        )
    )
    assert [each["is_busy"] for each in view()["events"]] == [True] * 4
    monkeypatch.setenv("LOOM_MAIL_ADDRESS", "me@example.com")
    assert [each["is_busy"] for each in view()["events"]] == [False, True, True, False]
