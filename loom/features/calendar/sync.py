"""Fetch the calendars, and keep their occurrences. One that fails keeps its last good copy."""

import re
from collections.abc import Sequence
from datetime import timedelta

from loom.convert.ics_rows import Reading
from loom.core.errors import LoomError, SettingError, explain
from loom.features.calendar.agenda import EXAM_DAYS, is_due
from loom.features.calendar.sources import Source, sources
from loom.features.calendar.store import Copy, Store, opened
from loom.vault.names import digest
from loom.vault.vault import Vault

BEHIND, AHEAD = timedelta(days=92), timedelta(days=EXAM_DAYS + 7)
STAMPS = re.compile(rb"\nDTSTAMP:\w+")  # some servers renew these at every fetch
NO_CALENDAR = "No calendar is set. Put a feed or a file in LOOM_CALENDAR_ICS, or run `loom connect gcal`."


def sync(vault: Vault, only: Sequence[Source] = ()) -> list[tuple[Source, Copy]]:
    if not (listed := sources(vault)):
        raise SettingError(NO_CALENDAR)
    with vault.lock("calendar"), opened(vault) as store:
        if not only:
            store.keep_only([source.key for source in listed])
        return [(source, _sync_one(vault, store, source)) for source in only or listed]


def catch_up(vault: Vault) -> None:
    """Read each calendar that has no copy yet, and each file that has changed."""
    with opened(vault) as store:
        listed = sources(vault)
        due = [source for source in listed if is_due(store, source)]
    if due or not listed:
        tried = sync(vault, due)
        if len(due) == len(listed) and not any(copy.fetched for _, copy in tried):
            raise LoomError(" ".join(f"{source.name}: {copy.failure}" for source, copy in tried))


def skipped_in(vault: Vault, source: Source) -> list[str]:
    """What is wrong with single events and series of its copy."""
    with opened(vault) as store:
        of_series = store.years(source.key).get(vault.now().year, [])
        return list(dict.fromkeys([*store.copy(source.key).problems, *of_series]))


def work_out(vault: Vault, store: Store, source: Source, years: range) -> None:
    """The series in further years, from the copy."""
    with vault.lock("calendar"):
        store.add(source.key, _read(vault, store.series(source.key), years), years)


def _sync_one(vault: Vault, store: Store, source: Source) -> Copy:
    before, stamp, today = store.copy(source.key), source.stamp, vault.now().date()
    first, last, now = today - BEHIND, today + AHEAD, vault.timestamp()
    years = range(first.year, last.year + 1)
    try:
        if source.is_google:
            from loom.features.calendar import google

            reading = google.read(vault.settings, first, last)
            copy = Copy(now, covers=(str(first), str(last)))
        else:
            from loom.features.calendar import feeds

            data = feeds.read(source.file) if source.file else feeds.download(source.address)
            copy = Copy(now, digest=digest(STAMPS.sub(b"", data)), stamp=stamp)
            if copy.digest == before.digest and set(years) <= store.years(source.key).keys():
                store.note(source.key, copy := before._replace(fetched=now, stamp=stamp, failure=""))
                return copy
            reading = _read(vault, _text(data), years)
    except (LoomError, OSError) as error:
        store.note(source.key, copy := before._replace(stamp=stamp, failure=vault.redact(explain(error))))
        return copy
    copy = copy._replace(name=reading.name, events=reading.events, recurs=bool(reading.recurring))
    store.replace(source.key, copy := copy._replace(problems=tuple(reading.problems)), reading, years)
    return copy


def _text(data: bytes) -> str:
    from loom.vault.note import decode

    return decode(re.sub(rb"\r?\n[ \t](?=[\x80-\xbf])", b"", data))[0]  # a line may be folded inside a character


def _read(vault: Vault, text: str, years: range) -> Reading:
    from loom.convert import child_process, ics

    return child_process.run(vault.settings.extract_seconds, ics.read, text, years)
