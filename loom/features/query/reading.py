"""Have fresh runs read many rows in batches, side by side. A verdict is kept by the row's text, and paid for once."""

import json
import math
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from typing import Annotated

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.stopping import Stopped
from loom.core.errors import ModelUnavailable, Refused, RunFailed, UsageError
from loom.core.result import Json
from loom.features.query.ops import how_many_fit, on_tables
from loom.query import kept
from loom.query.engine import Engine, ResultPage, Value, as_text
from loom.vault.cache import Cache
from loom.vault.names import id_for, one_line
from loom.vault.vault import Vault

BATCH_CHARACTERS = 16_000
LONGEST_ROW = 4000
MOST_ROWS = 50_000
SIDE_BY_SIDE = 4
SHOWN_BYTES = 12_000
MOST_VERDICTS = 500_000
VERDICTS = "CREATE TABLE verdicts (key TEXT UNIQUE NOT NULL, is_picked INTEGER NOT NULL)"


def read_all(
    session: Session,
    sql: Annotated[str, Field(description="A query whose first column is an id, and whose others are to be read.")],
    wanted: Annotated[
        str, Field(max_length=2000, description="Which rows to pick. Leave it out if the owner's question says that.")
    ] = "",
) -> Json:
    """Have other readers go through more rows than `query` can show in two pages, and pick those that are wanted.

    Use it for a sum that needs judgment over thousands of sentences, or for the main sentences of a long note. It gives
    the first picked rows, and a `filter` that selects all of them in a query.
    """
    budget.require_model(session.vault)
    with session.notes() as notes:
        wanted = notes.masked(wanted.strip() or session.question)
        if not wanted:
            raise UsageError("Say in `wanted` which rows to pick.")
        page = on_tables(session, notes, lambda engine: _rows_to_read(session, engine, sql))
    verdicts, why_stopped = BatchReading(session, wanted).verdicts([_line_of(row) for row in page.rows])
    picked = [row for row, verdict in zip(page.rows, verdicts, strict=True) if verdict]
    read, id = sum(1 for verdict in verdicts if verdict is not None), id_for(sql, picked)
    kept.keep(session.vault, kept.PICKED, id, [row[0] for row in picked])
    session.incomplete.pop(sql, None)
    if read < page.total:
        session.incomplete[sql] = (
            f"This covers only {read:,} of the {page.total:,} rows that might count. {why_stopped}"
        )
    return {
        "read": read,
        "of": page.total,
        "picked": len(picked),
        "filter": f"picked('{id}', {page.columns[0]})",
        "columns": page.columns,
        "rows": picked[: how_many_fit(picked, SHOWN_BYTES)],
        "notice": why_stopped or None,
    }


def _rows_to_read(session: Session, engine: Engine, sql: str) -> ResultPage:
    from loom.query.citing import notes_behind

    page = engine.page(sql, MOST_ROWS)
    if page.total > MOST_ROWS:
        raise Refused(f"That is {page.total:,} rows, and {MOST_ROWS:,} can be read at most. Narrow the query.")
    if len(page.columns) < 2 or len({row[0] for row in page.rows}) < page.total:
        raise UsageError("The first column must be an id that no two rows share, and the text must follow it.")
    if session.keeps_sources:
        session.caller.read.update(notes_behind(engine, sql, page.rows))
    return page


def _line_of(row: Sequence[Value]) -> str:
    return one_line(" | ".join(as_text(row[1:])), LONGEST_ROW)


class BatchReading:
    """One reading, which may spend what one run may. If that is not enough, the next goes on where it stopped."""

    def __init__(self, session: Session, wanted: str) -> None:
        self.session, self.vault, self.wanted = session, session.vault, wanted
        self.model, self.skill = session.settings.retrieve_model, shipped_skill("sift")
        self._lock, self._why_stopped = threading.Lock(), ""

    def verdicts(self, lines: Sequence[str]) -> tuple[list[bool | None], str]:
        """Tell for each line whether it is wanted, or None if it was not read. Then also says why."""
        asked = id_for(self.wanted.lower().split(), self.model or self.session.settings.model, self.skill.prompt)
        keys = [asked + id_for(line) for line in lines]
        known = _cache(self.vault).run(lambda database: _known(database, keys))
        batches = list(_batches({key: line for key, line in zip(keys, lines, strict=True) if key not in known}))
        if batches:
            self._read(batches, known)
        return [known.get(key) for key in keys], self._why_stopped

    def _read(self, batches: list[dict[str, str]], known: dict[str, bool]) -> None:
        # Half of what is left today stays for the run that waits, and for its referee.
        left_today = self.session.settings.daily_budget - budget.spent_today(self.vault)
        allowance = budget.allowance(self.vault)
        self._left = min(allowance, left_today / 2) if math.isfinite(allowance) else allowance
        self._deadline = time.monotonic() + self.session.settings.run_seconds * (1 if math.isfinite(allowance) else 10)
        self._dearest = 0.0
        pool = ThreadPoolExecutor(SIDE_BY_SIDE)
        try:
            self.session.progress(f"Reading batch 1 of {len(batches)}")
            known |= self._read_one(batches[0])  # alone, to learn what a batch costs
            futures = [pool.submit(copy_context().run, self._read_one, batch) for batch in batches[1:]]
            for done, future in enumerate(as_completed(futures), 2):
                if found := future.result():
                    known |= found
                    self.session.progress(f"Reading batch {done} of {len(batches)}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _read_one(self, batch: dict[str, str]) -> dict[str, bool]:
        from loom.agent import runner

        with self._lock:
            reserved = self._dearest
            if self._left < reserved or time.monotonic() > self._deadline:
                self._why_stopped = (
                    self._why_stopped or "The time or the budget of one run was used up. Ask again to go on."
                )
            if self._why_stopped:
                return {}
            self._left -= reserved
        settings, rows = self.session.settings, [f"{at} {line}" for at, line in enumerate(batch.values(), 1)]
        reader = Session(self.vault, self.session.actor, evidence_only=True, subject=self.session.subject)
        brief = json.dumps({"wanted": self.wanted, "rows": rows}, ensure_ascii=False)
        try:
            limits = runner.Limits(3, settings.run_seconds, settings.run_budget)
            runner.run(reader, self.skill, [submit_picks], brief, self.model, limits=limits)
            if not isinstance(reader.outcome, set):
                raise RunFailed("A reader handed in nothing.")
        except (ModelUnavailable, RunFailed, Stopped) as error:  # a stop also ends the run that waits for this one
            self._why_stopped = str(error)
            return {}
        finally:
            with self._lock:
                self._left += reserved - reader.spent
                self._dearest = max(self._dearest, reader.spent)
        verdicts = {key: at in reader.outcome for at, key in enumerate(batch, 1)}
        _cache(self.vault).run(lambda database: _store(database, verdicts))
        return verdicts


def submit_picks(session: Session, rows: Annotated[list[int], Field(description="The numbers of the rows.")]) -> Json:
    """Hand in the rows that are wanted."""
    session.outcome = set(rows)
    return {"taken": len(rows)}


def _batches(lines: dict[str, str]) -> Iterator[dict[str, str]]:
    batch, size = dict[str, str](), 0
    for key, line in lines.items():
        if batch and size + len(line) > BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
        batch[key], size = line, size + len(line) + 8
    if batch:
        yield batch


def _cache(vault: Vault) -> Cache:
    return Cache(vault.cache_folder / "readings-1.sqlite", "store of readings", VERDICTS)


def _known(database: sqlite3.Connection, keys: Sequence[str]) -> dict[str, bool]:
    stored = "SELECT key, is_picked FROM verdicts WHERE key IN (SELECT value FROM json_each(?))"
    return {key: bool(is_picked) for key, is_picked in database.execute(stored, (json.dumps(keys),))}


def _store(database: sqlite3.Connection, verdicts: dict[str, bool]) -> None:
    with database:
        database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", verdicts.items())
        database.execute("DELETE FROM verdicts WHERE rowid <= (SELECT max(rowid) FROM verdicts) - ?", (MOST_VERDICTS,))
