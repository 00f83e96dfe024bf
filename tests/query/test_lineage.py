import pytest

from loom.core.errors import Refused
from loom.privacy.gate import Gate
from loom.query.citing import cite_query, notes_behind
from loom.query.engine import Engine
from loom.query.store import with_tables

SPENT = "FROM amounts JOIN sentences ON id = sentence"


@pytest.fixture
def run(box):
    box.write("2025-01-01.md", "Tea $1. Cake $2. #food")
    box.write("2025-01-02.md", "Tea $4. Bus $8.")
    box.write("2025-02-01.md", "Rent $16.")

    def run(operation):
        with Gate(box.vault()) as notes:
            return with_tables(notes, lambda database: operation(Engine(database, notes)))

    return run


@pytest.mark.parametrize(
    ("sql", "texts"),
    [
        (f"SELECT sum(number) {SPENT} WHERE text MATCH 'tea'", ["Tea $1.", "Tea $4."]),
        ("select total(a.number) from Amounts a where a.number > 4;", ["Bus $8.", "Rent $16."]),
        (f"SELECT text {SPENT} ORDER BY number DESC LIMIT 1", ["Rent $16."]),
        (f"SELECT date, sum(number) s {SPENT} GROUP BY 1 HAVING s = 12", ["Tea $4.", "Bus $8."]),
        (
            f"WITH d AS (SELECT date, sum(number) s {SPENT} GROUP BY date) SELECT avg(s) FROM d WHERE s < 9",
            ["Tea $1.", "Cake $2."],
        ),
        (f"WITH d(n) AS (SELECT number {SPENT}) SELECT max(n) FROM d WHERE n IN (SELECT min(n) FROM d)", ["Tea $1."]),
        (f"SELECT count(*) FROM (SELECT * {SPENT}) WHERE number = 2", ["Cake $2."]),
        (f"SELECT DISTINCT substr(text, 1, 3) {SPENT} WHERE number IN (1, 4)", ["Tea $1.", "Tea $4."]),
        (
            f"SELECT (SELECT number {SPENT} WHERE text LIKE 'Rent%') - (SELECT number {SPENT} WHERE text LIKE 'Bus%')",
            ["Bus $8.", "Rent $16."],
        ),
        ("SELECT tag FROM tags UNION SELECT text FROM sentences WHERE date > '2025-01-31'", ["#food", "Rent $16."]),
        ("SELECT text, row_number() OVER () FROM sentences JOIN tags USING (path)", ["Tea $1.", "Cake $2.", "#food"]),
        ("SELECT count(*) FROM tasks", []),
    ],
)
def test_a_result_is_traced_to_the_rows_that_went_into_it(run, sql, texts):
    cited = run(lambda engine: cite_query(engine, sql, as_evidence=False))

    assert sorted(row.text for row in cited.rests_on) == sorted(texts)
    filtering = {"2025-01-02.md", "2025-02-01.md"} if "min(n)" in sql else set()
    assert cited.paths == sorted({row.path for row in cited.rests_on} | filtering)


def test_what_cannot_be_traced_is_no_citation_and_counts_as_reading_every_note(run):
    sql = "SELECT text FROM sentences EXCEPT SELECT name FROM notes"

    with pytest.raises(Refused, match="cannot tell"):
        run(lambda engine: cite_query(engine, sql, as_evidence=False))
    assert len(run(lambda engine: notes_behind(engine, sql, engine.page(sql).rows))) == 3


BIOPSY = "FROM sentences b WHERE b.text MATCH 'biopsy'"


@pytest.mark.parametrize(
    ("sql", "others"),
    [
        (f"SELECT EXISTS (SELECT 1 {BIOPSY})", []),
        (f"SELECT '2025-02-01' IN (SELECT date {BIOPSY})", []),
        (f"SELECT name FROM notes WHERE date = (SELECT date {BIOPSY})", ["2025-02-01.md"]),
        (
            f"WITH c(d) AS (SELECT date {BIOPSY}) SELECT name FROM notes WHERE date IN (SELECT d FROM c)",
            ["2025-02-01.md"],
        ),
        (f"WITH c AS (SELECT date {BIOPSY}) SELECT name FROM notes WHERE date IN c", ["2025-02-01.md"]),
        (f"SELECT name FROM notes n WHERE EXISTS (SELECT 1 {BIOPSY} AND b.date = n.date)", ["2025-02-01.md"]),
        (f"SELECT name FROM notes n WHERE EXISTS (SELECT 1 {BIOPSY} AND b.path = n.path)", []),
        (f"SELECT name FROM notes WHERE date IN (SELECT date {BIOPSY} UNION SELECT '')", ["2025-02-01.md"]),
        (f"SELECT sum(number) OVER () {SPENT} WHERE number > 9 ORDER BY number LIMIT 1", ["2025-02-01.md"]),
        ("SELECT target FROM links", ["Errands.md"]),
        ("SELECT text FROM sentences WHERE text MATCH 'see'", ["Errands.md"]),
        (f"SELECT sum(number) {SPENT} WHERE model_wrote", ["Errands.md"]),
    ],
)
def test_a_result_also_turns_private_with_a_note_that_gave_none_of_its_rows(box, run, sql, others):
    box.write("Clinic.md", "- 2025-02-01: biopsy $900")
    box.write("Errands.md", "See [[Clinic]].\n\n> [!loom] Added\n> It cost $9.\n> - “it was so” — [[Clinic]]")

    assert run(lambda engine: cite_query(engine, sql, as_evidence=False)).paths == sorted([*others, "Clinic.md"])


@pytest.mark.parametrize(
    ("sql", "tells"),
    [
        ("SELECT count(*), count(DISTINCT path) FROM sentences", False),
        ("SELECT count(CASE WHEN text MATCH 'biopsy' THEN 1 END) FROM sentences", True),
        (f"SELECT count(*) FROM notes WHERE date < (SELECT date {BIOPSY})", True),
        ("SELECT count(*) FROM notes n JOIN sentences b ON n.date < b.date WHERE b.text MATCH 'biopsy'", True),
    ],
)
def test_only_a_bare_count_of_many_notes_tells_of_none(box, run, monkeypatch, sql, tells):
    monkeypatch.setattr("loom.query.lineage.MANY_NOTES", 2)
    box.write("Clinic.md", "- 2025-03-01: biopsy $900")

    assert ("Clinic.md" in run(lambda engine: cite_query(engine, sql, as_evidence=False)).paths) == tells
