"""Run a query, and open the rows that an answer rested on."""

import json
import sqlite3
from collections.abc import Callable
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from loom.core.errors import NotFound, Refused
from loom.core.parameters import Arg, Words
from loom.core.result import Result, dim, note_link, verbatim
from loom.core.wording import plural
from loom.features.query.display import as_csv, as_table
from loom.operation.request import HOST, Request
from loom.query import tables
from loom.query.engine import MOST_ROWS, Engine, ResultPage, Value
from loom.query.store import with_tables

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

T = TypeVar("T")
ROWS_ON_A_PAGE = 1000
PAGE_BYTES_FOR_TOOLS = 40_000  # above about 50 KB the SDK hands the model a file path instead of the result
CHANGED = "(changed since)"
FIRST_LOOK_BYTES = 2000  # when Loom's own run only browses sentences, which search does better


def query(
    request: Request,
    sql: Annotated[
        str, Words("One SELECT, for SQLite. With none, you get a picture of the vault.", shown_as="SQL")
    ] = "",
    *,
    limit: Annotated[int | None, Arg("How many rows.", least=1)] = None,
    offset: Annotated[int, Arg("How many rows to pass over, for the next page.", least=0)] = 0,
    csv: Annotated[bool, Arg("Print every row as CSV.", terminal_only=True)] = False,
) -> Result:
    """Count, list and add up with read-only SQL."""
    if not (sql := sql.strip() or request.piped().strip()):
        return _what_there_is(request)
    most = limit or (MOST_ROWS if csv else request.most_listed or ROWS_ON_A_PAGE)
    request.progress("Querying the notes")
    with request.notes() as notes:
        page = on_tables(request, notes, lambda engine: read_page(request, engine, sql, most, offset))
    end = offset + len(page.rows)
    data = {**page._asdict(), "next_offset": end if end < page.total else None}
    if csv:
        return Result(data, lambda: as_csv(page.columns, page.rows))
    return Result(data, lambda: [*shown_rows(request, page), dim(_extent(request, page, offset))])


query.__doc__ = f"{query.__doc__}\n\nThe tables: {tables.GUIDE}"


def on_tables(request: Request, notes: "Gate", operation: Callable[[Engine], T]) -> T:
    def run(database: sqlite3.Connection) -> T:
        return operation(Engine(database, notes))

    with request.counting("Reading the notes into tables") as counter:
        return with_tables(notes, run, counter)


def read_page(request: Request, engine: Engine, sql: str, limit: int, offset: int) -> ResultPage:
    """Run a query for a caller, and count the notes behind the rows as read."""
    page = engine.page(sql, limit, offset)
    if request.is_tool_call:
        fitting = how_many_fit(page.rows, PAGE_BYTES_FOR_TOOLS)
        if page.rows and not fitting:
            raise Refused("One row of that query is too long to show. Cut it with substr(), or list rows instead.")
        is_browsing = engine.tables_read == {"sentences"} and page.columns[0] != "id"
        if is_browsing and request.reply_to != HOST:
            fitting = min(fitting, max(1, how_many_fit(page.rows, FIRST_LOOK_BYTES)))
        page = page._replace(rows=page.rows[:fitting])
    if request.keeps_sources:
        from loom.query.citing import notes_behind

        request.caller.read.update(notes_behind(engine, sql, page.rows))
        request.note_listing(sql, [row[0] for row in page.rows], offset, page.total)
    return page


def shown_rows(request: Request, page: ResultPage) -> list[str]:
    if request.caller.sees_private:
        return as_table(page.columns, page.rows)
    return [verbatim("\n".join(as_table(page.columns, page.rows, styled=False)))]


def how_many_fit(rows: list[list[Value]], most_bytes: int) -> int:
    sizes = (
        len(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")) + 1 for row in rows
    )
    return sum(1 for _ in takewhile(lambda size: size <= most_bytes, accumulate(sizes)))


def _extent(request: Request, page: ResultPage, offset: int) -> str:
    end = offset + len(page.rows)
    if len(page.rows) == page.total or not page.rows:
        return plural(page.total, "row")
    how = f"Add LIMIT and OFFSET {end}" if request.takes_slashes else f"Add --offset {end}"
    return f"Rows {offset + 1:,} to {end:,} of {page.total:,}." + (f" {how} for more." if end < page.total else "")


def _what_there_is(request: Request) -> Result:
    from loom.query.picture import picture_of

    with request.notes() as notes:
        picture = on_tables(request, notes, lambda engine: picture_of(engine.database))
    lines = [tables.GUIDE, "", *(f"{name}: {text}" for name, text in picture.items())]
    return Result({"vault": picture, "columns": [], "rows": [], "total": 0}, lines)


def cited_rows(
    request: Request,
    id: Annotated[str, Arg("The id that the answer gave. With none, the last figure.", shown_as="ID")] = "",
    *,
    limit: Annotated[int | None, Arg("How many rows.", least=1)] = None,
    offset: Annotated[int, Arg("How many rows to pass over, for the next page.", least=0)] = 0,
) -> Result:
    """List the rows that a figure in an answer rests on."""
    from loom.query import kept

    cited = kept.kept(request.vault, kept.CITED, id.strip().lower())
    every = cited["rows"] if cited else []
    rows = every[offset:][:limit]
    with request.notes() as notes:
        is_public = cited and all(map(notes.shows_name, {*cited["paths"], *(row[0] for row in every)}))
        if not is_public or not all(map(notes.shows, {row[0] for row in rows})):
            raise NotFound("Loom has no such rows any more. Ask the question again.")
        if not notes.caller.sees_private:
            rows = _as_public_now(request, notes, rows)
    shown = rows[: request.most_listed]
    request.caller.read.update(cited["paths"], (path for path, _, _ in shown))
    lines = [note_link(path) + dim(f":{line}") + f"  {text}" for path, line, text in shown]
    extent = plural(len(every), "row")
    if len(shown) < len(every):
        extent = f"{'The next' if offset else 'The first'} {len(shown)} of {len(every):,} rows"
    sql = cited["sql"] if request.caller.sees_private else ""  # it may name a note that is private by now
    data = {"sql": sql, "columns": ["path", "line", "text"], "rows": rows, "total": len(every)}
    data["by_loom"] = cited.get("by_loom", False)
    return Result(data, [*lines, dim(f"{extent}, as they were when Loom answered.")])


def _as_public_now(request: Request, notes: "Gate", rows: list[list[Any]]) -> list[list[Any]]:
    """Keep a row's text only if the caller's tables have it. One sentence alone does not show what it rests on."""
    from loom.query.lineage import still_there

    there = on_tables(request, notes, lambda engine: still_there(engine, {path for path, _, _ in rows}))
    return [[path, line, text if (path, text) in there else CHANGED] for path, line, text in rows]
