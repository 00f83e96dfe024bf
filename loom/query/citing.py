"""Make a query a citation: run it again, and find the rows that it rests on."""

from collections.abc import Sequence

from loom.core.errors import Refused
from loom.query.cited import CitedQuery
from loom.query.engine import Engine, Value
from loom.query.lineage import Untraceable, every_note, lineage_of
from loom.vault.amounts import currency_of
from loom.vault.units import unit_of

MOST_CITED_ROWS = 200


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
    if found.counts_twice:
        raise Refused("A join puts the same figure into the sum more than once. Filter with IN or EXISTS instead.")
    units = [set(filter(None, map(unit_of, each))) for each in found.units]
    if found.adds_up and (mixed := next((each for each in units if len(each) > 1), None)):
        column = "currency" if all(map(currency_of, mixed)) else "unit"
        raise Refused(f"It mixes {' and '.join(sorted(mixed))}. Filter or GROUP BY {column}.")
    every_unit = sorted(set[str]().union(*units))
    return CitedQuery(
        sql, page.columns, page.rows, found.rows, sorted(found.paths), found.constants, found.reads_tables, every_unit
    )


def notes_behind(engine: Engine, sql: str, rows: Sequence[Sequence[Value]]) -> set[str]:
    """Find the notes that these rows of a result may tell of. In doubt, that is all of them."""
    try:
        return lineage_of(engine, sql, rows).paths
    except Untraceable:
        return every_note(engine)
