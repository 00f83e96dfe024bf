import csv
import io
import json

import pytest

from loom.query import engine
from tests.support.command_line import loom, loom_json, tool
from tests.support.sandbox import SHARED_DATA

BOOK = """---
Rating: 7
read: 2025-03-04
genre: [sci-fi, "[[Classics]]"]
series: [[Dune books]]
meta:
  Pages: 412
zip: 01234
tags: [Book]
empty:
---
price:: 12,50 €
I liked it [mood:: calm] and (**With**:: [[Ann]], [[Bob]]). #fiction/old `no:: field`
"""
TASKS = """# Home
- [ ] Pay rent 📅 2025-04-01 ⏳ 2025-03-28 ⏫ 🔁 every month
- [x] Call Ann ✅ 2025-03-02
    1. [-] Buy paint [due:: 2025-05-01] [priority:: low]
> - [/] Half done
```
- [ ] code
```
%% - [ ] comment %%
- \\[ \\] escaped
"""
LOG = """Opened on a whim. It cost $5.
## 2025-03-04
- Coffee $4.50. Cake $3.
- 2025-03-06: lunch $12
    - tip $2
- Bus $1

| Date | **Weight** | |
|---|---|---|
| 2025-03-09 | 71.3 kg | a \\| b |

This line is long enough to have been wrapped by an editor, and says I spent
$7 on tea.
"""
SAVED = [("\n", "\n"), ("\n", "\r\n"), (" ", "\xa0")]


def rows(sql, *flags):
    return loom_json("query", sql, *flags)["rows"]


def test_properties_come_from_frontmatter_and_inline_fields(box):
    box.write("Books/Dune.md", BOOK)

    assert rows("SELECT line, key, value, number, date FROM properties ORDER BY rowid") == [
        [2, "rating", "7", 7, None],
        [3, "read", "2025-03-04", None, "2025-03-04"],
        [4, "genre", "sci-fi", None, None],
        [4, "genre", "[[Classics]]", None, None],
        [5, "series", "[[Dune books]]", None, None],
        [6, "meta.pages", "412", 412, None],
        [8, "zip", "01234", 1234, None],
        [9, "tags", "Book", None, None],
        [10, "empty", None, None, None],
        [12, "price", "12,50 €", 12.5, None],
        [13, "mood", "calm", None, None],
        [13, "with", "[[Ann]]", None, None],
        [13, "with", "[[Bob]]", None, None],
    ]
    assert rows("SELECT tag FROM tags WHERE tag IN ('BOOK', 'fiction/old') ORDER BY 1") == [["book"], ["fiction/old"]]
    assert rows("SELECT line, target FROM links") == [[4, "Classics"], [5, "Dune books"], [13, "Ann"], [13, "Bob"]]
    assert rows("SELECT path, name, folder, date, by_loom FROM notes") == [["Books/Dune.md", "Dune", "Books", None, 0]]


@pytest.mark.parametrize("saved", SAVED)
def test_checkboxes_have_the_dates_and_priorities_of_both_plugins(box, saved):
    box.write("Tasks.md", TASKS.replace(*saved))

    assert rows(
        "SELECT line, heading, status, done, open, due, scheduled, completed, priority, recurrence FROM tasks"
    ) == [
        [2, "Home", " ", 0, 1, "2025-04-01", "2025-03-28", None, "high", "every month"],
        [3, "Home", "x", 1, 0, None, None, "2025-03-02", None, None],
        [4, "Home", "-", 0, 0, "2025-05-01", None, None, "low", None],
        [5, "Home", "/", 0, 1, None, None, None, None, None],
    ]
    assert rows("SELECT text FROM tasks WHERE line = 5") == [["Half done"]]


@pytest.mark.parametrize("saved", SAVED)
def test_each_amount_has_its_sentence_and_the_date_that_holds_there(box, saved):
    box.write("Log.md", LOG.replace(*saved))

    assert rows("SELECT line, date, text, number, unit FROM amounts JOIN sentences ON id = sentence") == [
        [1, None, "It cost $5.", 5, "$"],
        [3, "2025-03-04", "Coffee $4.50.", 4.5, "$"],
        [3, "2025-03-04", "Cake $3.", 3, "$"],
        [4, "2025-03-06", "2025-03-06: lunch $12", 12, "$"],
        [5, "2025-03-06", "tip $2", 2, "$"],
        [6, "2025-03-04", "Bus $1", 1, "$"],
        [10, "2025-03-09", "| 2025-03-09 | 71.3 kg | a \\| b |", 71.3, "kg"],
        [12, "2025-03-04", " ".join(LOG.splitlines()[-2:]), 7, "$"],
    ]
    ((cells, weight),) = rows("SELECT cells, number(json_extract(cells, '$.Weight')) FROM table_rows")
    assert (json.loads(cells), weight) == ({"Date": "2025-03-09", "Weight": "71.3 kg", "3": "a | b"}, 71.3)


def test_tags_and_tasks_agree_with_obsidian(box):
    file = SHARED_DATA / "obsidian" / "parsed-notes.jsonl"
    if not file.exists():
        pytest.skip("what Obsidian parsed is not here")
    parsed = [json.loads(line) for line in file.read_text().splitlines()]
    for note in parsed:
        box.write(note["path"], note["text"])

    assert sorted(rows("SELECT path, tag FROM tags")) == sorted([n["path"], tag] for n in parsed for tag in n["tags"])
    tasks = sorted([note["path"], *task] for note in parsed for task in note["tasks"])
    assert sorted(rows("SELECT path, line, status FROM tasks")) == tasks


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("study", [1]),
        ("buy", [2, 3]),
        ("tea", [2]),
        ("tea*", [2, 3]),
        ("bought tea", [2]),
        ("cafe OR team", [1, 3]),
        ('"green tea"', [2]),
        ("buy -green", [3]),
        ("(tea OR team) AND NOT green", [3]),
        ("咖啡", [4]),
    ],
)
def test_match_finds_words_in_any_form(box, pattern, found):
    box.write("N.md", "She studies at the Café.\nI bought green tea.\nThe team is buying.\n我喝了咖啡。\n")

    assert rows(f"SELECT line FROM sentences WHERE text MATCH '{pattern}'") == [[line] for line in found]


def test_the_tables_follow_every_edit_at_once(box):
    total = "SELECT sum(number) FROM amounts"
    for price in ("0.10", "0.20", "0.70"):
        box.write("A.md", f"Tea ${price}, milk $0.10.", settled=False)
        assert rows(total) == tool("query", sql=total)["rows"] == [[round(float(price) + 0.1, 2)]]
    (box.root / "A.md").rename(box.root / "B.md")
    assert rows("SELECT path FROM sentences") == [["B.md"]]
    (box.root / "B.md").unlink()
    assert rows(total) == [[None]]


def test_damaged_tables_are_made_anew(box):
    box.write("A.md", "Tea $4.")
    rows("SELECT 1")
    (file,) = box.vault().cache_folder.glob("tables-*.sqlite")
    file.write_bytes(file.read_bytes()[:4096] + b"\xff" * 100_000)

    assert rows("SELECT number FROM amounts") == [[4]]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM notes",
        "WITH x AS (SELECT 1) UPDATE notes SET path = ''",
        "INSERT INTO tags VALUES ('a', 'b') RETURNING *",
        "DROP TABLE notes",
        "CREATE TEMP TABLE t (x)",
        "ATTACH 'FILE' AS other",
        "VACUUM INTO 'FILE'",
        "VACUUM",
        "REINDEX",
        "PRAGMA journal_mode = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('FILE')",
        "SELECT * FROM loom_sources",
        "SELECT 1; DELETE FROM notes",
        "BEGIN",
        "SELEC 1",
        "-- nothing",
        "SELECT ?",
        "SELECT 1 FROM sentences WHERE text MATCH 'a OR'",
    ],
)
def test_a_statement_can_only_read(box, tmp_path, sql):
    box.write("A.md", "Tea.")

    result = tool("query", status=None, sql=sql.replace("FILE", str(tmp_path / "other.db")))

    assert result["code"] in ("refused", "usage") and result["error"]
    assert not (tmp_path / "other.db").exists()
    assert tool("query", sql="SELECT path FROM notes")["rows"] == [["A.md"]]


@pytest.mark.parametrize(
    ("select", "said"),
    [
        ("count(*)", "seconds"),
        ("x", "rows"),
        ("zeroblob(2000000)", "1 MB"),
        ("hex(zeroblob(400000))", "50 MB"),
    ],
)
def test_a_query_without_end_is_stopped(box, monkeypatch, select, said):
    monkeypatch.setattr(engine, "MOST_SECONDS", 0.2 if said == "seconds" else 60)
    monkeypatch.setattr(engine, "MOST_ROWS", 5000)

    result = loom_json(
        "query", f"WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT {select} FROM n", status=1
    )

    assert result["code"] == "refused" and said in result["error"]


def test_results_are_paged_and_give_their_total(box):
    box.write("A.md", "".join(f"- Item {number} {'größer ' * 20}\n" for number in range(900)))
    sql, seen, offset = "SELECT line, text FROM sentences", [], 0

    while offset is not None:
        page = tool("query", sql=sql, offset=offset)
        assert page["total"] == 900 > len(page["rows"])
        seen, offset = seen + [line for line, _ in page["rows"]], page["next_offset"]

    assert seen == list(range(1, 901))
    assert "Rows 3 to 4 of 900. Add --offset 4 for more." in loom("query", sql, "--limit", "2", "--offset", "2").out


def test_the_terminal_shows_a_table_or_csv_in_which_text_stays_text(box):
    box.write("A.md", '---\na: "=HYPERLINK(1)"\nb: -5\nc: "one, \\"two\\"\\nthree"\n---\n')
    sql = "SELECT key, value, number FROM properties"

    assert (
        loom("query", f"{sql} LIMIT 2").out
        == "key  value          number\na    =HYPERLINK(1)\nb    -5                 -5\n2 rows\n"
    )
    assert list(csv.reader(io.StringIO(loom("query", sql, "--csv").out))) == [
        *(["key", "value", "number"], ["a", "'=HYPERLINK(1)", ""], ["b", "'-5", "-5"], ["c", 'one, "two"\nthree', ""])
    ]


@pytest.mark.parametrize(
    "form", ["X Tea $3.", "# X\nTea $3.", "- [ ] X Tea $3.", "| a | b |\n|-|-|\n| X | Tea $3 |", "key:: X Tea $3."]
)
def test_a_huge_line_stops_no_query_and_keeps_its_amounts(box, form):
    box.write("A.md", "Tea $2.")
    box.write("Pasted.md", form.replace("X", "QUJD" * 300_000))

    assert rows("SELECT sum(number) FROM amounts JOIN sentences ON id = sentence WHERE text MATCH 'tea'") == [[5]]
    for table in ("sentences", "tasks", "table_rows", "properties"):
        assert len(rows(f"SELECT DISTINCT * FROM {table} ORDER BY 3")) == rows(f"SELECT count(*) FROM {table}")[0][0]
    assert rows("SELECT json_extract(cells, '$.b') FROM table_rows") == [["Tea $3"]] * form.startswith("|")


def test_a_query_of_few_slow_steps_is_stopped_too(box, monkeypatch):
    monkeypatch.setattr(engine, "MOST_SECONDS", 0.01)
    slow = "sum(instr(hex(zeroblob(100000 + value)), hex(zeroblob(50000)) || '1'))"

    assert "seconds" in loom_json("query", f"SELECT {slow} FROM json_each('{[*range(20)]}')", status=1)["error"]
    assert "too complex" in loom_json("query", "SELECT 'a' LIKE hex(zeroblob(600))", status=2)["error"]


@pytest.mark.parametrize(("word", "found"), [("AED", [1]), ("aed", [1]), ("AIDS", [2]), ("aid", [2, 3]), ("PDF", [3])])
def test_match_takes_no_abbreviation_for_another_word(box, word, found):
    box.write("N.md", "The AED hangs here.\nA talk on AIDS.\nA course in first aid, with PDFs.\n")

    assert rows(f"SELECT line FROM sentences WHERE text MATCH '{word}'") == [[line] for line in found]
