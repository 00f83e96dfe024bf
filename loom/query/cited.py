"""Describe a query that code has run again, with the rows that it rests on."""

import re
from typing import Any, NamedTuple

from loom.core.wording import plural
from loom.query.engine import Value, as_text
from loom.vault.names import id_for, one_line

ID_LIST = re.compile(r"\bIN\s*\([\d\s,]+\)", re.IGNORECASE)
NO_FILTER = re.compile(r"\bpicked\([^)]*\)|,\s*\d+\s*\)|\b(?:GROUP|ORDER) BY \d+", re.IGNORECASE)
FIRST_ROWS = 3


class SourceRow(NamedTuple):
    path: str
    line: int
    text: str
    model_wrote: bool


class CitedQuery(NamedTuple):
    sql: str
    columns: list[str]
    rows: list[list[Value]]
    rests_on: list[SourceRow]
    paths: list[str]  # the notes with which it turns private
    constants: list[str]  # the statement's own figures and words, which prove nothing
    reads_tables: bool  # otherwise it only calculates
    units: list[str]  # the currencies and measures of its amounts

    @property
    def id(self) -> str:
        return id_for(self.sql, self.rests_on)

    @property
    def picked_ids(self) -> set[int]:
        return {int(id) for listed in ID_LIST.findall(self.sql) for id in re.findall(r"\d+", listed)}

    @property
    def short_sql(self) -> str:
        """The statement with each long list of ids put as a count."""
        return ID_LIST.sub(
            lambda found: f"IN ({found[0].count(',') + 1} ids)" if len(found[0]) > 60 else found[0], self.sql
        )

    @property
    def filters(self) -> str:
        """The statement without its ids, and without the numbers that only round, sort or limit."""
        return NO_FILTER.sub(" ", ID_LIST.sub(" ", self.sql))

    @property
    def by_loom(self) -> bool:
        return any(row.model_wrote for row in self.rests_on)

    @property
    def summary(self) -> str:
        """Give the figure, and how many rows it rests on."""
        figure = f"A list of {len(self.rows)}"
        if len(self.rows) == 1:
            figure = one_line(", ".join(as_text(self.rows[0])), 200) or "Nothing"
        if not self.reads_tables:
            return f"{figure}, calculated as {one_line(self.sql, 200)}"
        notes = plural(len({row.path for row in self.rests_on}), "note")
        return f"{figure}, from {plural(len(self.rests_on), 'row')} in {notes}"

    @property
    def first_rows(self) -> list[SourceRow]:
        return self.rests_on[:FIRST_ROWS]

    def as_json(self) -> dict[str, Any]:
        first = [{"path": row.path, "line": row.line, "text": row.text} for row in self.first_rows]
        result = {"sql": self.sql, "columns": self.columns, "rows": self.rows}
        source = {"rests_on": len(self.rests_on), "first_rows": first, "by_loom": self.by_loom}
        return {"id": self.id, **result, "summary": self.summary, **source}
