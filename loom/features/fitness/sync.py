"""Fetch from Oura and Strava into the monthly notes. A cell that the owner changed, or a row they deleted, stays so."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import LoomError, Refused
from loom.core.settings import Settings
from loom.features.fitness.log import (
    ACTIVITIES,
    NIGHTS,
    RECEIPTS,
    SCORED_FROM,
    Log,
    Receipt,
    Shape,
    cell_for,
    day_in,
    head_of,
    key_of,
    log_of,
    mark,
    month_path,
    packed,
    read_logs,
    receipts_line,
    score,
    scored_from,
    tables_in,
    unpacked,
    values_of,
)
from loom.features.fitness.training_load import Athlete
from loom.net import token_store
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.edit import Edit
from loom.vault.note import Note
from loom.vault.private_folders import require_private_folders
from loom.vault.properties import Splice
from loom.vault.tables import Row, line_of
from loom.vault.vault import Vault

Cells = dict[str, str]
OPENING = "Add a row or correct a cell, and it counts. A sync keeps what you typed.\n"

FIRST_SPAN, REREAD = timedelta(days=365), timedelta(days=14)  # uploads, edits and deletions come late
SERVICES = {"strava": ACTIVITIES, "oura": NIGHTS}
NOT_CONNECTED = "Neither Oura nor Strava is connected. Run `loom connect oura` or `loom connect strava`."


@dataclass
class Month:
    """What is to change in one note."""

    log: Log
    is_new: bool = False
    splices: list[Splice] = field(default_factory=list)
    additions: list[tuple[Shape, Cells]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    @cached_property
    def receipts(self) -> dict[str, str]:
        return dict(self.log.receipts)

    def merged(self) -> Note:
        note = self.log.note.with_splices(self.splices)
        for shape in {shape.heading: shape for shape, _ in self.additions}.values():
            note = _with_rows(note, shape, [cells for each, cells in self.additions if each is shape])
        line = receipts_line(self.receipts)
        if found := RECEIPTS.search(note.text):
            return note.spliced(Splice(*found.span(), line))
        return note.appended(f"{line}\n")


class Merge:
    def __init__(self, vault: Vault, found: Sequence[Log]) -> None:
        self.vault, self.athlete = vault, Athlete.of(vault.settings)
        self.months = {log.note.path: Month(log) for log in found}
        self._receipts = {key: marks for log in found for key, marks in log.receipts.items()}
        self._rows: dict[str, list[tuple[Month, Shape, Row]]] = defaultdict(list)
        for month in self.months.values():
            for table in month.log.tables:
                for row in table.rows:
                    self._rows[key_of(table.shape, row.cells)].append((month, table.shape, row))
        self._rows.pop("", None)

    def newest(self, shape: Shape, today: date) -> date | None:
        return max((day for _, day in self._synced(shape) if day <= today), default=None)

    def take(self, shape: Shape, fetched: Iterable[Cells]) -> set[str]:
        """Add or update the fetched rows, and return their keys."""
        by_key = {key_of(shape, cells): cells for cells in fetched}
        for key, cells in by_key.items():
            if key in self._rows:
                self._update(key, cells)
            elif key not in self._receipts:
                self._add(key, shape, cells)
        return set(by_key)

    def settle_activities(self, listed: set[str], since: date | None, rescore: bool) -> None:
        """Deal with the rows that Strava did not list. Those from `since` on were deleted there, and are removed."""
        for key, day in self._synced(ACTIVITIES):
            if key not in listed and not (since and day >= since and self._remove(key)):
                self._update(key, {}, rescore)

    def _synced(self, shape: Shape) -> list[tuple[str, date]]:
        firsts = ((key, *rows[0]) for key, rows in self._rows.items())
        days = ((key, day_in(row.cells.get("date", ""))) for key, _, each, row in firsts if each is shape)
        return [(key, day) for key, day in days if day]

    def _find(self, key: str) -> tuple[Month, Shape, Row, Receipt]:
        """Find a synced row. If the owner has copied it, take the copy that is most like what was synced."""
        receipt = unpacked(self._rows[key][0][1], self._receipts.get(key, ""))
        return *min(self._rows[key], key=lambda found: len(_corrected(found[2], receipt))), receipt

    def _add(self, key: str, shape: Shape, cells: Cells) -> None:
        receipt = {name: mark(cell) for name, cell in cells.items()}
        cells = cells | self._scored(shape, cells, receipt, True)
        month = self._month(date.fromisoformat(cells["date"]))
        month.additions.append((shape, cells))
        month.receipts[key] = packed(shape, receipt)
        month.counts["added"] += 1

    def _update(self, key: str, fetched: Cells, rescore: bool = False) -> None:
        month, shape, row, receipt = self._find(key)
        cells = dict(row.cells)
        for name, cell in fetched.items():
            held = cells.get(name, "")
            if name not in row.keys or cell == held or mark(held) == receipt.get(name, mark("")):
                cells[name], receipt[name] = cell, mark(cell)
        cells |= self._scored(shape, cells, receipt, rescore)
        if changed := {name: cells[name] for name in row.keys if cells.get(name, "") != row.cells.get(name, "")}:
            month.splices.append(Splice(row.start, row.end, row.with_cells(changed)))
            month.counts["updated"] += 1
        # A receipt alone is no news, and is saved only along with some.
        for each in (month, *(other for other in self.months.values() if key in other.log.receipts)):
            each.receipts[key] = packed(shape, receipt)

    def _remove(self, key: str) -> bool:
        month, _, row, receipt = self._find(key)
        has_own_cells = any(cell for name, cell in row.cells.items() if name not in ACTIVITIES.columns)
        if not receipt or has_own_cells or "%%" in row.line or _corrected(row, receipt):
            return False
        line_end = 2 if month.log.note.text[row.end : row.end + 1] == "\r" else 1
        month.splices.append(Splice(row.start, row.end + line_end, ""))
        month.receipts.pop(key, None)
        month.counts["removed"] += 1
        return True

    def _scored(self, shape: Shape, cells: Cells, receipt: Receipt, afresh: bool) -> Cells:
        """Compute the cells to store for an activity's TSS, and note them in the receipt."""
        if shape is not ACTIVITIES or (cells.get("tss") and mark(cells["tss"]) != receipt.get("tss")):
            return {}
        values = values_of(shape, cells)[0] | ({"tss": None} if afresh else {})
        tss, method = score(self.athlete, cells, values, receipt)
        scored = {"tss": cell_for(shape.columns["tss"], tss)}
        if mark(cells.get("method", "")) in (mark(""), receipt.get("method")):
            scored["method"] = method
        receipt |= {name: mark(cell) for name, cell in scored.items()} | {SCORED_FROM: scored_from(cells)}
        return scored

    def _month(self, day: date) -> Month:
        ending = f"/fitness {day:%Y-%m}.md"
        named = (each for path, each in self.months.items() if f"/{path}".lower().endswith(ending))
        if month := next((each for each in named if each.log.tables or each.log.receipts or each.is_new), None):
            return month
        path = month_path(self.vault, day)
        return self.months.setdefault(path, Month(log_of(Note.from_text(path, OPENING)), True))


def _corrected(row: Row, receipt: Mapping[str, str]) -> list[str]:
    return [name for name, cell in row.cells.items() if name in receipt and mark(cell) != receipt[name]]


def _with_rows(note: Note, shape: Shape, rows: Sequence[Cells]) -> Note:
    table = next((table for table in tables_in(note)[0] if table.shape is shape), None)
    if not table:
        lines = [f"## {shape.heading}", "", *head_of(shape), *(line_of(list(shape.columns), cells) for cells in rows)]
        block, receipts = "\n".join(lines) + "\n", RECEIPTS.search(note.text)
        if receipts:
            return note.spliced(Splice(receipts.start(), receipts.start(), f"\n{block}\n"))
        if markdown.ends_in_open_fence(note.text):
            return note.spliced(Splice(note.front.body_start, note.front.body_start, f"{block}\n"))
        return note.appended(block)
    days = [(day_in(row.cells.get("date", "")), row.end) for row in table.rows]
    placed: dict[int, str] = defaultdict(str)
    for cells in rows:
        earlier = [end for day, end in days if day and str(day) <= cells["date"]]
        placed[earlier[-1] if earlier else table.rule_end] += f"\n{line_of(table.keys, cells)}"
    return note.with_splices(Splice(at, at, text) for at, text in placed.items())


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
