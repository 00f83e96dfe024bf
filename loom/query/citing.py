"""Make a query a citation: run it again, and find the rows that it rests on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.core.errors import Refused
from loom.query.engine import Engine, Value, as_text
from loom.query.lineage import SourceRow, Untraceable, lineage_of
from loom.vault.names import id_for

MOST_CITED_ROWS = 200
FIRST_ROWS = 3
MANY_NOTES = 100  # a bare count of more gives none of them away


class CitedQuery(NamedTuple):
    sql: str
    columns: list[str]
    rows: list[list[Value]]
    rests_on: list[SourceRow]
    paths: list[str]  # the notes with which it turns private
    constants: list[str]  # the statement's own figures and words, which prove nothing
    reads_tables: bool  # otherwise it only calculates

    @property
    def id(self) -> str:
        return id_for(self.sql, self.rests_on)

    @property
    def by_loom(self) -> bool:
        return any(row.model_wrote for row in self.rests_on)

    @property
    def figure(self) -> str:
        """The result on one line if it is one row, or else how many rows it has."""
        if len(self.rows) != 1:
            return f"A list of {len(self.rows)}"
        values = as_text(self.rows[0])
        return values[0] if len(values) == 1 else ", ".join(map(" ".join, zip(self.columns, values, strict=True)))

    def as_json(self) -> dict[str, Any]:
        first = [{"path": row.path, "line": row.line, "text": row.text} for row in self.rests_on[:FIRST_ROWS]]
        result = {"sql": self.sql, "columns": self.columns, "rows": self.rows}
        return {"id": self.id, **result, "rests_on": len(self.rests_on), "first_rows": first}


def cite_query(engine: Engine, sql: str, *, as_evidence: bool) -> CitedQuery:
    page = engine.page(sql, MOST_CITED_ROWS)
    if page.total > MOST_CITED_ROWS:
        raise Refused(
            f"It gives {page.total:,} rows. Cite one that counts or adds them, or lists {MOST_CITED_ROWS} at most."
        )
    found = lineage_of(engine, sql, page.rows)
    by_loom = [row.model_wrote for row in found.rows]
    if any(by_loom) and (as_evidence or not all(by_loom)):
        raise Refused("It counts rows that a model wrote, which are no evidence. Add: AND NOT model_wrote")
    paths = [] if found.only_counts and len(found.paths) > MANY_NOTES else sorted(found.paths)
    return CitedQuery(sql, page.columns, page.rows, found.rows, paths, found.constants, found.reads_tables)


def notes_behind(engine: Engine, sql: str, rows: Sequence[Sequence[Value]]) -> set[str]:
    """Find the notes that these rows of a result may tell of. In doubt, that is all of them."""
    try:
        found = lineage_of(engine, sql, rows)
    except Untraceable:
        return {path for (path,) in engine.database.execute("SELECT path FROM notes")}
    return set() if found.only_counts and len(found.paths) > MANY_NOTES else found.paths
