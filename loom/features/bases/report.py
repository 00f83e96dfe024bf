"""Give a page of a view's rows, as data and as text."""

import json
from itertools import groupby

from loom.core.errors import Refused
from loom.core.result import Json, bold, dim, verbatim
from loom.core.wording import plural
from loom.features.bases.files import BaseLink
from loom.features.bases.values import BaseValue, as_json, as_text
from loom.features.bases.view import BaseRow, ViewRun
from loom.features.query.display import as_csv, as_table
from loom.operation.request import Request
from loom.query.engine import Value, plain_value
from loom.vault.names import one_line


class ViewReport:
    def __init__(self, run: ViewRun, offset: int, limit: int, most_bytes: int | None = None) -> None:
        self._run, self._offset = run, offset
        self.columns = list(run.view.columns.values())
        self._rows: list[BaseRow] = []
        size = 0
        for row in run.rows(offset, limit):
            size += size_as_json(self._row(row)) if most_bytes else 0
            if most_bytes and size > most_bytes:
                if not self._rows:
                    raise Refused(f"The row of {row.path} is too long to show. Read that note instead.")
                break
            self._rows.append(row)
        self._end = offset + len(self._rows)
        self._summaries = run.summaries()
        shown_groups = dict.fromkeys(row.group for row in self._rows) if run.view.group else {}
        self._group_summaries = {at: run.summaries(run.groups[at]) for at in shown_groups}
        self.problems = run.problems()

    def json(self) -> Json:
        run = self._run
        groups = [
            {"key": as_json(run.groups[at].key), "total": len(run.groups[at].rows), "summaries": self._listed(found)}
            for at, found in self._group_summaries.items()
        ]
        return {
            "view": run.view.name,
            "views": run.definition.view_names,
            "columns": self.columns,
            "properties": list(run.view.columns),
            "rows": [*map(self._row, self._rows)],
            "total": run.total,
            "matched": run.matched,
            "next_offset": self._end if self._end < run.total else None,
            "groups": groups,
            "summaries": self._listed(self._summaries),
            "problems": self.problems,
        }

    def _row(self, row: BaseRow) -> Json:
        group = {"group": as_json(self._run.groups[row.group].key)} if self._run.view.group else {}
        return {"path": row.path, "values": as_json(row.values), **group}

    def _listed(self, summaries: dict[str, BaseValue]) -> list[Json]:
        names, heading = self._run.view.summaries, self._run.heading
        return [{"column": heading(id), "name": names[id], "value": as_json(value)} for id, value in summaries.items()]

    def csv(self) -> str:
        group = self._run.view.group
        if not group or group.property in self._run.view.columns:
            return as_csv(self.columns, [[*map(cell, row.values)] for row in self._rows])
        rows = [[*map(cell, [self._run.groups[row.group].key, *row.values])] for row in self._rows]
        return as_csv([self._run.heading(group.property), *self.columns], rows)

    def lines(self, request: Request) -> list[str]:
        is_styled = request.caller.sees_private
        heading, *table = as_table(self.columns, [[*map(cell, row.values)] for row in self._rows], styled=is_styled)
        lines = [heading]
        for at, members in groupby(zip(self._rows, table, strict=True), lambda pair: pair[0].group):
            if order := self._run.view.group:
                key, rows = self._run.groups[at]
                title = (
                    f"{self._run.heading(order.property)}: {one_line(cell_text(key), 200) or 'none'} ({len(rows):,})"
                )
                lines += ["", bold(title) if is_styled else title]
            lines += [line for _, line in members]
            lines += self._summary_lines(self._group_summaries.get(at, {}))
        if self._summaries:
            lines += ["", *self._summary_lines(self._summaries, " in all" if self._group_summaries else "")]
        return [*(lines if is_styled else [verbatim("\n".join(lines))]), *self.problems, dim(self._extent(request))]

    def _summary_lines(self, summaries: dict[str, BaseValue], extent: str = "") -> list[str]:
        names, heading = self._run.view.summaries, self._run.heading
        return [f"{names[id]} of {heading(id)}{extent}: {cell_text(each) or 'none'}" for id, each in summaries.items()]

    def _extent(self, request: Request) -> str:
        run = self._run
        extent = f"{plural(run.total, 'row')}."
        if 0 < len(self._rows) < run.total:
            extent = f"Rows {self._offset + 1:,} to {self._end:,} of {run.total:,}."
        if self._end < run.total and not request.takes_slashes:
            extent += f" Add --offset {self._end} for more."
        if run.total < run.matched:
            extent += f" The view leaves out {run.matched - run.total:,} more."
        others = [name for name in run.definition.view_names if name != run.view.name]
        return f"{extent} This is {run.view.name}; the other views are {', '.join(others)}." if others else extent


def cell(value: BaseValue) -> Value:
    """Write a value for people: a number as a number, and a link as its words."""
    if isinstance(value, float):
        return plain_value(value)
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, BaseLink):
        return value.label or value.target
    return None if value is None else as_text(value)


def cell_text(value: BaseValue) -> str:
    return "" if value is None else str(cell(value))


def size_as_json(data: object) -> int:
    return len(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
