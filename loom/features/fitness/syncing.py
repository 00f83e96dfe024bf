"""Fetch from Oura and Strava, and write what is new as one change."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import LoomError, Refused
from loom.core.settings import Settings
from loom.features.fitness.log import read_logs
from loom.features.fitness.merging import Cells, Merge
from loom.features.fitness.tables import ACTIVITIES, NIGHTS, Shape, cell_for
from loom.net import token_store
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault

FIRST_SPAN, REREAD = timedelta(days=365), timedelta(days=14)  # uploads, edits and deletions come late
SERVICES = {"strava": ACTIVITIES, "oura": NIGHTS}
NOT_CONNECTED = "Neither Oura nor Strava is connected. Run `loom connect oura` or `loom connect strava`."


class Synced(NamedTuple):
    services: dict[str, str | None]  # each one's problem, if it had one
    changed: dict[str, Counter[str]]  # rows that were added, updated and removed, by note
    refused: dict[str, str]  # notes that could not take their rows, and why

    def report(self, vault: Vault, caller: Caller) -> dict[str, Any]:
        with Gate(vault, caller) as notes:
            paths = sorted(filter(notes.shows, self.changed))
            refusals = [why for path, why in self.refused.items() if notes.shows_place(path)]
        counts = {kind: sum(self.changed[path][kind] for path in paths) for kind in ("added", "updated", "removed")}
        problems = [*filter(None, self.services.values()), *refusals]
        services = [{"name": name, "problem": problem} for name, problem in self.services.items()]
        return {**counts, "paths": paths, "services": services, "problems": problems}


def connected(settings: Settings) -> list[str]:
    return [name for name in SERVICES if settings.value(f"{name}_client_id") and token_store.is_signed_in(name)]


def sync(vault: Vault, since: date | None = None, *, rescore: bool = False) -> Synced:
    vault.require_home()
    require_private_folders(vault)  # a new month could make the missing folder anew
    today, synced = vault.now().date(), Synced({}, {}, {})
    with vault.lock("fitness"):
        known, fetched = Merge(vault, read_logs(vault)[0]), {}
        for name in connected(vault.settings):
            newest = known.newest(SERVICES[name], today)
            first = since or (newest - REREAD if newest else today - FIRST_SPAN)
            try:
                fetched[name] = (first, _as_cells(vault, SERVICES[name], _fetch(vault.settings, name, first, today)))
                synced.services[name] = None
            except LoomError as error:
                synced.services[name] = vault.redact(str(error))
        _write(vault, fetched, synced, rescore=False)
        if rescore:
            _write(vault, {}, synced, rescore=True)
    return synced


def _fetch(settings: Settings, name: str, first: date, today: date) -> list[dict[str, Any]]:
    from loom.features.fitness import oura, strava

    if name == "oura":
        return [{**night, "source": "Oura"} for night in oura.nights(settings, first, today)]
    return [{**each, "source": f"Strava {each['id']}"} for each in strava.activities(settings, first)]


def _as_cells(vault: Vault, shape: Shape, fetched: Iterable[Mapping[str, Any]]) -> list[Cells]:
    columns = {key: column for key, column in shape.columns.items() if key not in ("tss", "method")}
    rows = (vault.redact.deep(dict(each)) for each in fetched)
    return [{key: cell_for(column, row.get(key)) for key, column in columns.items()} for row in rows]


def _write(vault: Vault, fetched: Mapping[str, tuple[date, list[Cells]]], synced: Synced, *, rescore: bool) -> None:
    logs, unreadable = read_logs(vault)  # afresh, since the owner may have typed while the services answered
    merge, edits = Merge(vault, logs), []
    since, activities = fetched.get("strava", (None, []))
    listed = merge.take(ACTIVITIES, activities)
    # An empty list more likely means another account than a fortnight deleted.
    merge.settle_activities(listed, since if listed else None, rescore)
    merge.take(NIGHTS, fetched["oura"][1] if "oura" in fetched else ())
    for path, month in merge.months.items():
        if month.counts and path in unreadable:
            synced.refused[path] = f"{path} was not synced. {unreadable[path]}"
        elif month.counts:
            try:
                edits.append(Edit(path, None if month.is_new else month.log.note.data, month.merged().data))
                synced.changed.setdefault(path, Counter()).update(month.counts)
            except Refused as error:
                synced.refused[path] = str(error)
    if edits:
        journal.commit(vault, Change("fitness", "Sync the training log", edits))
