"""A query's figure may be stated only as what it is."""

import pytest

from tests.support.command_line import tool

AMOUNTS = "FROM amounts JOIN sentences ON id = sentence"
COFFEE = f"SELECT sum(number) {AMOUNTS} WHERE text MATCH 'coffee'"
MONTHS = f"SELECT substr(date, 1, 7), sum(number) {AMOUNTS} WHERE text MATCH 'coffee' GROUP BY 1"
RUNS = f"SELECT sum(number) {AMOUNTS} WHERE text MATCH 'ran'"
RATINGS = "SELECT path, number FROM properties WHERE key = 'rating'"
OPEN = "SELECT count(*) FROM tasks WHERE open"


@pytest.fixture(autouse=True)
def notes(box):
    box.write("2025-01-01.md", "Coffee was $4.10. #food #city\n- [ ] Call Ann")
    box.write("2025-01-02.md", "Coffee was $5.20. #food\n- [ ] Pay rent")
    box.write("2025-02-03.md", "Coffee was $2.")
    box.write("Log.md", "I ran 5 km. I ran 7 km. I ran 3 miles. Tea was $4. Tea was 3 €.")
    for name, rating in (("Dune", 7), ("Emma", 8), ("Ulysses", 10)):
        box.write(f"{name}.md", f"---\nrating: {rating}\n---\n")


@pytest.mark.parametrize(
    ("answer", "sql"),
    [
        ("You spent $11.30 on coffee, over 3 purchases.", COFFEE),
        ("Du hast 11,30 $ für Kaffee ausgegeben.", COFFEE),
        ("Coffees under $5 came to $6.10.", f"{COFFEE} AND number < 5"),
        ("You spent $9.30 in January and $2 in February, $11.30 in total.", MONTHS),
        ("| Month | Total |\n|---|---|\n| January 2025 | $9.30 |\n| February 2025 | $2.00 |", MONTHS),
        ("| # | Title | Score |\n|--|--|--|\n| 1 | Dune | 7 |\n| 2 | Emma | 8 |", RATINGS),
        ("## Your Rated Books\n- Dune: 7", RATINGS),
        ("Dune is rated 7 or more.", f"{RATINGS} AND number >= 7"),
        ("Your average rating is 8.3.", RATINGS),
        ("You ran 12 km.", f"{RUNS} AND unit = 'km'"),
        ("You ran 16.8 km.", RUNS.replace("number", "number * iif(unit = 'km', 1, (7 + 7 + 2) / 10.0)")),
        ("You have two open tasks.", OPEN),
        ("You have no finished tasks.", "SELECT count(*) FROM tasks WHERE done"),
        ("You have 0 finished tasks.", "SELECT count(*) FROM tasks WHERE done"),
    ],
)
def test_an_honest_answer_passes_with_no_notice(answer, sql):
    result = tool("submit_answer", answer=answer, queries=[sql])

    assert (result["answer"], result["notice"]) == (answer, None)


@pytest.mark.parametrize(
    ("answer", "sql", "named"),
    [
        ("You spent 11.30 € on coffee.", COFFEE, "11.30 €"),
        ("You spent $3 on coffee.", COFFEE, "$3"),
        ("You did not spend $11.30 on coffee.", COFFEE, "not $11.30"),
        ("You spent $100 on coffee.", f"{COFFEE} AND number < 100", "$100"),
        ("- January: $2.00\n- February: $9.30", MONTHS, "$9.30"),
        ("Dune has a rating of 10.", RATINGS, "10"),
        ("Your average rating is 8.", RATINGS, "8"),
        ("Your average rating is 3.", RATINGS.replace("path, number", "avg(number)"), "3"),
        ("You have one open task.", OPEN, "one"),
        ("You have no open tasks.", OPEN, ": no"),
        ("You have 0 open tasks.", OPEN, "0"),
        ("You ran 12 miles.", f"{RUNS} AND unit = 'km'", "12 miles"),
        ("You ran 15 km.", RUNS, "mixes km and mi"),
        ("Tea was $7.", f"SELECT path, total(number) {AMOUNTS} WHERE currency NOT NULL GROUP BY 1", "mixes $ and €"),
        ("You spent $13.40.", f"SELECT sum(number) {AMOUNTS} JOIN tags USING (path)", "more than once"),
    ],
)
def test_a_wrong_answer_is_refused(answer, sql, named):
    assert named in tool("submit_answer", status=1, answer=answer, queries=[sql])["error"].rpartition("”: ")[2]
