"""Find the parts of a statement whose rows shape its result without being rows of it, and make each run alone."""

from collections.abc import Iterator

from sqlglot import exp


def filters_in(tree: exp.Expr) -> Iterator[exp.Expr]:
    """Yield each subquery of a condition or an order, and all the rows that a window function looks at."""
    for query in tree.find_all(exp.Select, exp.SetOperation):
        has_window = any(window.parent_select is query for window in query.find_all(exp.Window))
        if has_window or _only_filters(query):
            alone = query.copy()
            if has_window:
                alone.set("limit", None)
                alone.set("offset", None)
            if not _cut_loose(alone):
                yield _with_outer_ctes(alone, query)
    for test in tree.find_all(exp.In):
        if table := test.args.get("field"):  # `x IN name`
            yield _with_outer_ctes(exp.select("*").from_(exp.table_(table.name, quoted=True)), test)


def _only_filters(query: exp.Expr) -> bool:
    while isinstance(query.parent, exp.Subquery):
        query = query.parent
    if isinstance(query.parent, exp.From | exp.Join | exp.CTE) and query.arg_key == "this":
        return False
    conditions = (exp.Where, exp.Having, exp.Join, exp.Order, exp.Group, exp.Limit, exp.Offset, exp.In, exp.Exists)
    return isinstance(query.find_ancestor(exp.Select, exp.SetOperation, *conditions), conditions)


def _cut_loose(query: exp.Expr) -> bool:
    """Drop the conditions that name the outer query. Tell whether one kept it to the outer row's own note."""
    if not (where := query.args.get("where")):
        return False
    own = {source.alias_or_name.lower() for source in query.find_all(exp.Table, exp.Subquery)} | {""}
    conditions = list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
    outer = [each for each in conditions if any(name.table.lower() not in own for name in each.find_all(exp.Column))]
    if outer:
        kept = [each for each in conditions if each not in outer]
        query.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
        query.set("limit", None)
        query.set("offset", None)
    return any(
        isinstance(each, exp.EQ) and each.left.name.lower() == each.right.name.lower() == "path" for each in outer
    )


def _with_outer_ctes(alone: exp.Expr, original: exp.Expr) -> exp.Expr:
    above = original
    while above := above.find_ancestor(exp.Select, exp.SetOperation):  # type: ignore[assignment]
        if ctes := above.ctes:
            alone = exp.select("*").from_(exp.Subquery(this=alone))
            for cte in ctes:
                alone = alone.with_(cte.args["alias"].copy(), cte.this.copy())
    return alone
