"""ICS text, and a zone for this process."""

import time


def event(title, start, *more, uid=""):
    edge = f"DTSTART{start}" if start.startswith(";") else f"DTSTART:{start}"
    return "\r\n".join(["BEGIN:VEVENT", f"UID:{uid or title}", f"SUMMARY:{title}", edge, *more, "END:VEVENT"])


def ics(*parts):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""]).encode()


def live_in(monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
