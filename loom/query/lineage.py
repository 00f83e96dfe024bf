"""Find the rows that a query's result rests on.

The statement is rewritten so that each result row also lists the rows that went into it. That list counts only if the
rewritten statement gives the same values as the original.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from loom.core.errors import LoomError, Refused
from loom.query.cited import SourceRow
from loom.query.engine import Engine, Value, plain_value
from loom.query.subqueries import filters_in
from loom.vault.links import find_links

Join = list[tuple[int, int]]  # the table and the id of each row
COLUMN = "loom_rows_"
LONGEST_LIST = 200_000_000
MANY_NOTES = 100  # a bare count of more gives none of them away
_OF_NOTE = "SELECT path, 1, name, 0 FROM notes WHERE rowid = ?"
_OF_SENTENCE = "SELECT path, line, text, model_wrote FROM sentences WHERE id ="
# How a row is shown, by its table. Of rows that were joined, the one whose table comes first stands for all.
SHOWN_BY = {
    "amounts": f"{_OF_SENTENCE} (SELECT sentence FROM amounts WHERE rowid = ?)",
    "tasks": "SELECT path, line, '[' || status || '] ' || text, model_wrote FROM tasks WHERE rowid = ?",
    "table_rows": "SELECT path, line, cells, model_wrote FROM table_rows WHERE rowid = ?",
    "sentences": f"{_OF_SENTENCE} ?",
    "properties": "SELECT path, line, key || ': ' || coalesce(value, ''), model_wrote FROM properties WHERE rowid = ?",
    "links": "SELECT path, line, '[[' || target || ']]', 0 FROM links WHERE rowid = ?",
    "tags": "SELECT path, 1, '#' || tag, 0 FROM tags WHERE rowid = ?",
    "notes": _OF_NOTE,
}
_UNITS = "SELECT DISTINCT coalesce(currency, unit, '') FROM amounts WHERE rowid IN (SELECT value FROM json_each(?))"
TABLES = list(SHOWN_BY)
OTHER_AGGREGATES = ("total", "json_group_array", "json_group_object", "group_concat", "string_agg")
UNTRACEABLE = (
    "Loom cannot tell which rows that query rests on. Write it with joins and WHERE, and without EXCEPT, INTERSECT "
    "or anything random."
)


class Lineage(NamedTuple):
    rows: list[SourceRow]
    paths: set[str]  # the notes that the result may tell of, also by a join, a filter or a link
    reads_tables: bool
    units: list[set[str]]  # for each row of the result, those of its amounts
    adds_up: bool  # all of a row's amounts, and not some of them in each column
    counts_twice: bool  # a join has put one figure into a sum more than once
    constants: list[str]  # what the statement itself puts into its result


class Untraceable(Refused):
    def __init__(self) -> None:
        super().__init__(UNTRACEABLE)


def lineage_of(engine: Engine, sql: str, results: Sequence[Sequence[Value]]) -> Lineage:
    """Trace some of a statement's result rows back to the notes."""
    try:
        tree = sqlglot.parse_one(sql, "sqlite")
        listed = _lists_for(engine, _traced(tree), results)
    except (sqlglot.errors.SqlglotError, RecursionError, LoomError):
        raise Untraceable from None
    rows, joins = [], _joins_in(listed)
    for keys in joins:
        found = [engine.database.execute(SHOWN_BY[TABLES[table]], (id,)).fetchone() for table, id in keys]
        if found:
            rows.append(SourceRow(*found[0][:3], any(each[3] for each in found)))  # type: ignore[call-arg]
    units = [{each for (each,) in engine.database.execute(_UNITS, (str(_ids_in(text, "amounts")),))} for text in listed]
    adds_up = any(_sums_in(tree)) and not tree.find(exp.Case, exp.If, exp.Filter)
    summed = (_ids_in(text, table) for table in _summed_tables(tree) for text in listed)
    counts_twice = adds_up and any(len(ids) > len(set(ids)) for ids in summed)
    reads_tables = any(table.name.lower() in TABLES for table in tree.find_all(exp.Table))
    groups = [*_notes_by_table(engine, joins), *_notes_behind_filters(engine, tree)]
    only_counts = isinstance(tree, exp.Select) and _only_counts(tree)
    paths = {path for group in groups if not only_counts or len(group) <= MANY_NOTES for path in group}
    paths |= _named_by(engine, results, {row.path for row in rows if row.model_wrote} & paths)
    constants = list(dict.fromkeys(_constants_in(tree)))
    return Lineage(sorted(rows), paths, reads_tables, units, adds_up, counts_twice, constants)


def _ids_in(listed: str, table: str) -> list[int]:
    return [id for keys in _joins_in([listed]) for at, id in keys if TABLES[at] == table]


def _sums_in(tree: exp.Expr) -> Iterator[exp.Expr]:
    """Yield what each sum or average is taken of."""
    yield from (each.this for each in tree.find_all(exp.Sum, exp.Avg))
    totals = (each for each in tree.find_all(exp.Anonymous) if each.name.lower() == "total")
    yield from (argument for each in totals for argument in each.expressions)


def _summed_tables(tree: exp.Expr) -> Iterator[str]:
    """Yield the tables whose `number` a plain SELECT adds up as it is."""
    if len(list(tree.find_all(exp.Select))) > 1:
        return
    tables = {each.alias_or_name.lower(): each.name.lower() for each in tree.find_all(exp.Table)}
    with_number = [name for name in tables.values() if name in ("amounts", "properties")]
    for summed in _sums_in(tree):
        if isinstance(summed, exp.Column) and summed.name.lower() == "number":
            named = [tables.get(summed.table.lower(), "")] if summed.table else with_number
            yield from (name for name in named if with_number.count(name) == 1)


def every_note(engine: Engine) -> set[str]:
    return {path for (path,) in engine.database.execute("SELECT path FROM notes")}


def still_there(engine: Engine, paths: Iterable[str]) -> set[tuple[str, str]]:
    """Give the path and the text of each row that these notes have now, as a `SourceRow` would show it."""
    execute, found = engine.database.execute, set()
    for path in paths:
        for table in TABLES[1:]:  # an amount is shown as its sentence
            ids = execute(f"SELECT rowid FROM {table} WHERE path = ?", (path,)).fetchall()
            found |= {(path, execute(SHOWN_BY[table], id).fetchone()[2]) for id in ids}
    return found


def _traced(query: exp.Expr) -> str:
    traced = query.copy()
    _Tracer().trace(traced, {})
    return traced.sql("sqlite", comments=False)


def _joins_in(listed: Iterable[str]) -> list[Join]:
    joins = dict.fromkeys(each for text in listed for each in text.split(","))
    return [sorted((int(key[0]), int(key[1:])) for key in joined.split(".") if key) for joined in joins]


def _notes_by_table(engine: Engine, joins: Sequence[Join]) -> Iterator[set[str]]:
    """Yield the notes of each table's rows, and those that the links among them name."""
    for at, table in enumerate(TABLES):
        if ids := {id for keys in joins for each, id in keys if each == at}:
            source = "amounts JOIN sentences ON id = sentence" if table == "amounts" else table
            rows = f"FROM {source} WHERE {table}.rowid IN (SELECT value FROM json_each(?))"
            linked = f"SELECT path FROM notes WHERE path IN (SELECT resolve(target, path) {rows})"
            for select in (f"SELECT DISTINCT path {rows}", *([linked] if table == "links" else [])):
                yield {path for (path,) in engine.database.execute(select, (str([*ids]),))}


def _named_by(engine: Engine, results: Sequence[Sequence[Value]], with_looms_text: set[str]) -> set[str]:
    """Find the notes that a result links to, and those that Loom's text among its rows may rest on."""
    targets = {link.target for row in results for value in row for link in find_links(str(value))}
    named = """SELECT path FROM notes WHERE path IN (
        SELECT resolve(value, '') FROM json_each(?)
        UNION SELECT resolve(target, links.path) FROM json_each(?) AS own JOIN links ON links.path = own.value)"""
    return {
        path for (path,) in engine.database.execute(named, [json.dumps([*each]) for each in (targets, with_looms_text)])
    }


def _notes_behind_filters(engine: Engine, tree: exp.Expr) -> Iterator[set[str]]:
    """Yield the notes that shape a result without giving a row of it. In doubt, that is all of them."""
    for part in filters_in(tree):
        try:
            with engine.running(_traced(part), LONGEST_LIST) as cursor:
                listed = {row[-1] or "" for row in cursor}
        except (sqlglot.errors.SqlglotError, RecursionError, LoomError):
            yield every_note(engine)
            return
        yield from _notes_by_table(engine, _joins_in(listed))


def _lists_for(engine: Engine, traced: str, results: Sequence[Sequence[Value]]) -> list[str]:
    wanted: dict[tuple[Value, ...], list[str]] = {tuple(row): [] for row in results}
    with engine.running(traced, LONGEST_LIST) as cursor:
        own = [at for at, column in enumerate(cursor.description) if not column[0].startswith(COLUMN)]
        for row in cursor:
            if (lists := wanted.get(tuple(plain_value(row[at]) for at in own))) is not None:
                lists.append(row[-1] or "")
    if not all(wanted.values()):
        raise Untraceable
    return [text for lists in wanted.values() for text in lists]


class _Tracer:
    """Gives each SELECT one more column. In it, dots join the rows of one join, and commas part those."""

    def __init__(self) -> None:
        self._numbers = count()

    def trace(self, query: exp.Expr, traced_ctes: dict[str, str], column: str = "") -> str:
        """Rewrite a query in place, and return the name of its new column."""
        column = column or f"{COLUMN}{next(self._numbers)}"
        traced_ctes = self._with_ctes(query, traced_ctes)
        if isinstance(query, exp.Subquery):
            self.trace(query.this, traced_ctes, column)
        elif isinstance(query, exp.Union):
            self.trace(query.left, traced_ctes, column)
            self.trace(query.right, traced_ctes, column)
        elif isinstance(query, exp.Select):
            query.select(exp.alias_(self._list_of(query, traced_ctes), column), copy=False)
        else:
            raise Untraceable
        return column

    def _with_ctes(self, query: exp.Expr, outer: dict[str, str]) -> dict[str, str]:
        """Add a traced twin of each CTE, named as its new column is. The original stays for the filters that use it."""
        known = dict(outer)
        for cte in list(query.ctes) if isinstance(query, exp.Query) else ():
            twin, name = cte.copy(), f"{COLUMN}{next(self._numbers)}"
            alias = twin.args["alias"]
            alias.set("this", exp.to_identifier(name))
            if alias.columns:
                alias.append("columns", exp.to_identifier(name))
            known[cte.alias.lower()] = name
            if isinstance(twin.this, exp.Values):
                raise Untraceable
            self.trace(twin.this, known, name)
            cte.parent.append("expressions", twin)  # type: ignore[union-attr]
        return known

    def _list_of(self, select: exp.Select, traced_ctes: dict[str, str]) -> exp.Expr:
        own, inner = [], []
        for source in _sources_of(select):
            name = source.name.lower() if isinstance(source, exp.Table) else ""
            if name in traced_ctes or isinstance(source, exp.Subquery):
                alias = source.alias or name or f"loom_source_{next(self._numbers)}"
                if not source.alias:
                    source.set("alias", exp.TableAlias(this=exp.to_identifier(alias, quoted=True)))
                if name:
                    source.set("this", exp.to_identifier(traced_ctes[name]))
                inner.append(f'"{alias}".{traced_ctes.get(name) or self.trace(source.this, traced_ctes)}')
            elif name in TABLES:
                own.append(f"coalesce('{TABLES.index(name)}' || \"{source.alias_or_name}\".rowid, '')")
        is_aggregate = _is_aggregate(select)
        if select.args.get("distinct") and not is_aggregate and not select.is_star:
            select.set("distinct", None)
            select.group_by(*map(str, range(1, len(select.expressions) + 1)), copy=False)
            is_aggregate = True
        parts = [" || '.' || ".join(own) or "''", *(f"coalesce({each}, '')" for each in inner)]
        listed = " || ',' || ".join(parts)
        parts = [f"coalesce(group_concat({listed}), '')" if is_aggregate else listed]
        for subquery in _scalar_subqueries(select):
            copy = subquery.this.copy()
            parts.append(f"coalesce((SELECT {self.trace(copy, traced_ctes)} FROM ({copy.sql('sqlite')})), '')")
        return sqlglot.parse_one(" || ',' || ".join(parts), "sqlite")


def _sources_of(select: exp.Select) -> list[exp.Expr]:
    return [clause.this for clause in select.iter_expressions() if isinstance(clause, exp.From | exp.Join)]


def _own_nodes(select: exp.Select) -> Iterator[exp.Expr]:
    """Walk what a SELECT gives, without going into its subqueries."""
    for column in select.expressions:
        yield from column.walk(prune=lambda node: isinstance(node, exp.Query))


def _scalar_subqueries(select: exp.Select) -> list[exp.Subquery]:
    return [
        node for node in _own_nodes(select) if isinstance(node, exp.Subquery) and not isinstance(node.parent, exp.In)
    ]


def _aggregates_in(select: exp.Select) -> Iterator[exp.Expr]:
    for node in _own_nodes(select):
        is_scalar = isinstance(node, exp.Min | exp.Max) and node.expressions
        is_other = isinstance(node, exp.Anonymous) and node.name.lower() in OTHER_AGGREGATES
        call = node.parent if isinstance(node.parent, exp.Filter) else node
        is_window = isinstance(call.parent, exp.Window) and call.parent.this is call
        if (isinstance(node, exp.AggFunc | exp.JSONArrayAgg) or is_other) and not is_scalar and not is_window:
            yield node


def _is_aggregate(select: exp.Select) -> bool:
    return bool(select.args.get("group")) or any(_aggregates_in(select))


def _only_counts(select: exp.Select) -> bool:
    """Tell whether it counts all of its rows. With a condition inside, a count may rest on just one."""
    plain = (exp.Count, exp.Star, exp.Distinct, exp.Column, exp.Identifier)
    columns = [column.unalias() for column in select.expressions]
    return all(isinstance(each, exp.Count) and all(isinstance(node, plain) for node in each.walk()) for each in columns)


def _constants_in(tree: exp.Expr) -> Iterator[str]:
    """Yield the literals that can reach the result, leaving out those that only filter, cut or format."""
    not_results = (exp.Predicate, exp.Where, exp.Join, exp.Order, exp.Group, exp.Limit, exp.Offset, exp.Having)
    for literal in tree.find_all(exp.Literal):
        above = literal.find_ancestor(exp.Select, *not_results)
        is_detail = isinstance(literal.parent, exp.Round | exp.Substring) and literal.arg_key != "this"
        if not isinstance(above, not_results) and not is_detail and "%" not in literal.name:
            yield literal.name
