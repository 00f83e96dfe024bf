import csv
import json

import pytest

from tests.features.bases.conftest import BOOKS
from tests.support.command_line import loom, loom_json, tool


def names(*arguments):
    return [row["path"].rpartition("/")[2].removesuffix(".md") for row in loom_json("base", *arguments)["rows"]]


def test_a_view_gives_its_columns_rows_and_summaries(shelf):
    result = loom_json("base", "Books.base")

    assert (result["columns"], result["total"]) == (["file.name", "author", "Price", "formula.each"], 4)
    assert result["rows"] == [
        {"path": "Books/Émile.md", "values": ["Émile", "Bo", 9, 9]},
        {"path": "Books/Part 2.md", "values": ["Part 2", ["People/Ann Lee", "Bo"], 30, 7.5]},
        {"path": "Books/Part 10.md", "values": ["Part 10", "Ann Lee", 12.5, 5]},
        {"path": "Books/Zoo.md", "values": ["Zoo", None, None, None]},
    ]
    assert [(each["column"], each["value"]) for each in result["summaries"]] == [("Price", 51.5), ("pages", 1520)]


def test_groups_come_in_order_each_with_its_summary(shelf):
    assert loom("base", "Books#grouped").out.splitlines()[:-1] == [
        "file.name  Price",
        "",
        "status: read (2)",
        "Part 2        30",
        "Part 10     12.5",
        "Average of Price: 21.25",
        "",
        "status: open (1)",
        "Émile          9",
        "Average of Price: 9",
        "",
        "status: none (1)",
        "Zoo",
        "Average of Price: none",
        "",
        "Average of Price in all: 17.16666666667",
    ]


def test_only_the_listed_groups_are_shown(shelf):
    shelf.write("Books.base", BOOKS.replace("    groupBy:", "    groupOrder: [null, open]\n    groupBy:"))

    assert names("Books#Grouped") == ["Zoo", "Émile"]


def test_a_limit_and_a_page_both_tell_what_they_leave_out(shelf):
    limited, page = loom_json("base", "Books", "--view", "Dearest"), tool("base", file="Books", limit=2, offset=1)

    assert (names("Books#Dearest"), limited["total"], limited["matched"]) == (["Part 2", "Part 10"], 2, 4)
    assert [row["values"][0] for row in page["rows"]] == ["Part 2", "Part 10"]
    assert (page["total"], page["next_offset"], page["summaries"][0]["value"]) == (4, 3, 51.5)


def test_the_rows_follow_an_edit_and_a_deletion(shelf):
    assert names("Books#Dearest") == ["Part 2", "Part 10"]
    shelf.write("Books/Zoo.md", "---\nprice: 20\n---\n")
    (shelf.root / "Books/Part 2.md").unlink()

    assert names("Books#Dearest") == ["Zoo", "Part 10"]


@pytest.mark.parametrize(
    ("summary", "column", "value"),
    [
        *[("Min", "n", 1), ("Max", "n", 7), ("Range", "n", 6), ("Median", "n", 4), ("Stddev", "n", 3)],
        *[("Earliest", "d", "2026-01-01"), ("Latest", "d", "2026-01-04"), ("Range", "d", "3 days")],
        *[("Checked", "b", 2), ("Unchecked", "b", 1), ("Empty", "d", 2), ("Filled", "n", 3), ("Unique", "b", 2)],
    ],
)
def test_each_summary_of_obsidian(box, summary, column, value):
    for at, each in enumerate(["n: 1\nd: 2026-01-04\nb: true", "n: 7\nd: 2026-01-01\nb: true", 'n: "9"\nb: false']):
        box.write(f"{at}.md", f"---\n{each}\n---\n")
    box.write("All.base", f"views: [{{summaries: {{{column}: {summary}}}}}]")

    assert loom_json("base", "All")["summaries"][0]["value"] == value


def test_this_is_the_note_that_embeds_the_base_or_else_the_base(shelf):
    assert names("Ann Lee") == names("Books#By author", "--this", "[[ann lee]]") == ["Part 2", "Part 10"]
    assert names("Books#By author") == []
    assert loom_json("base", "Books", "--expr", "formula.label", "--this", "Part 2") == {"value": "Part 2 7.5"}


@pytest.mark.parametrize("lead", ["", "> ", "  "])
def test_a_code_block_runs_and_an_example_of_one_does_not(shelf, lead):
    block = "".join(f"{lead}{line}\n" for line in ["```base", "filters:", "  or:", "    - price > this.least", "```"])
    example = "````\n```base\nfilters: x\n```\n````\n`![[Books.base]]`\n"
    shelf.write("Dear.md", f"---\nleast: 10\n---\n{example}\n{block}\n![[Books.base#Dearest]]\n")

    assert names("Dear") == ["Part 2", "Part 10"]
    assert loom_json("base", "Dear", "--number", 2)["view"] == loom_json("base", "Dear#Dearest")["view"] == "Dearest"
    assert "has only 2 bases" in loom("base", "Dear", "--number", 3, status=1).err


def test_attachments_are_rows_and_excluded_files_are_not(box):
    for path in ("used.png", "spare.png", "Old/hidden.png", "Old/Note.md"):
        box.write(path, "12345")
    box.write("Trip.md", "![[used.png]]\n")
    box.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Old/"]}))
    box.write("Spare.base", "filters: file.backlinks.isEmpty() && file.size == 5")

    assert names("Spare") == ["spare.png"]


def test_csv_has_every_row_and_keeps_text_as_text(shelf):
    shelf.write("Books/Zoo.md", '---\nauthor: "=1+1"\n---\n')

    rows = list(csv.reader(loom("base", "Books", "--csv").out.splitlines()))
    grouped = list(csv.reader(loom("base", "Books#Grouped", "--csv").out.splitlines()))

    assert (rows[2], rows[4]) == (["Part 2", "Ann, Bo", "30", "7.5"], ["Zoo", "'=1+1", "", ""])
    assert grouped[:2] == [["status", "file.name", "Price"], ["read", "Part 2", "30"]]


def test_a_value_of_the_wrong_type_fails_its_own_row_and_is_named(shelf):
    shelf.write("Books/Zoo.md", "---\nprice: a gift\npages: 10\n---\n")
    shelf.write("Round.base", "filters: price.round() > 10")

    cells, filtered = loom_json("base", "Books"), loom_json("base", "Round")

    assert cells["total"] == 4 and "formula.each is empty for 1 file, such as Books/Zoo.md" in cells["problems"][0]
    assert filtered["total"] == 2 and 'Cannot find function "round" on type String' in filtered["problems"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("filters: 'false && shout(price)'", 'Cannot find function "shout", in the filter'),
        ("filters: missing.shout()", 'Cannot find function "shout"'),
        ("views: [{order: [file.colour]}]", 'Cannot find "colour" on type File'),
        ("filters: now().weekday > 1", 'Cannot find "weekday" on type Date'),
        ("filters: price.lower()", 'Cannot find function "lower" on type Number'),
        ("views: [{order: [formula.x]}]", 'Cannot find formula "x"'),
        ("views: [{summaries: {price: Mode}}]", 'Cannot find summary "Mode"'),
        ("formulas: {a: formula.b, b: 1 + formula.a}\nfilters: formula.a", "cycle: a → b → a"),
        ("filters: price >", "ends too soon"),
        ("filters: price = 3", "from `= 3`"),
        ("filters: if(price)", '"if" cannot take 1 argument'),
        ("filters: {xor: [a]}", "and, or and not"),
        ('filters:\n  and:\n    - !file.hasTag("a")\n', "quotes"),
        ("filters:\n  and:\n    - !done && price > 3\n", "quotes"),
        ("filters:\n  and:\n    - ! done\n", "quotes"),
        ("filters:\n\tand: []", "not valid YAML at line 2"),
        ("filters:\n\tand: []", "not tabs"),
        ("views:\n  - limit:\xa03", "Line 2 has a no-break space"),
        ("```\nfilters: a\n```", "no code fence"),
        ("views: [{limit: ten}]", "whole number"),
        ("views: [{sort: [{property: a, direction: up}]}]", "ASC or DESC"),
        ("Just words.", "must be a set of"),
    ],
)
def test_a_fault_is_named(shelf, text, cause):
    shelf.write("Odd.base", text)

    error = loom_json("base", "Odd", status=None)

    assert error["error"].startswith("Odd.base: ") and cause in error["error"] and error["code"] == "usage"


def test_a_missing_view_lists_the_others(shelf):
    assert "All, By author, Grouped, Dearest" in loom("base", "Books#Best", status=1).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_base_reads_the_same_however_it_was_saved(shelf, encoding):
    shelf.write("One.base", 'filters:\r\n  and:\r\n    - file.name == "Émile"\r\n'.encode(encoding))

    assert names("One") == ["Émile"]


def test_the_syntax_of_the_first_releases_still_runs(shelf):
    view = "{sort: [{column: note.price, direction: ASC}], order: [price]}"
    shelf.write("Old.base", f"filters: not(empty(missing) == empty(price))\ndisplay: {{price: Cost}}\nviews: [{view}]")

    assert (names("Old"), loom_json("base", "Old")["columns"]) == (["Émile", "Part 10", "Part 2"], ["Cost"])


def test_a_chat_gets_the_table(shelf, phone):
    reply = phone.send("/base Books#By author") + phone.send("/base Ann Lee")

    assert "0 rows" in reply and "Part 2\nPart 10" in reply


def test_read_gives_a_base_as_rows_and_a_note_with_the_rows_of_its_bases(shelf):
    alone, note = tool("read", path="Books.base#Grouped"), tool("read", path="Ann Lee")

    assert (alone["columns"], alone["total"]) == (["path", "status", "Price"], 4)
    assert alone["rows"][0] == ["Books/Part 2.md", "read", 30]
    assert note["text"].startswith("Her books") and note["bases"][0]["line"] == 3
    assert note["bases"][0]["rows"] == [["Books/Part 2.md"], ["Books/Part 10.md"]]
    assert "bases" not in tool("read", path="Zoo")


def test_a_base_that_fails_leaves_its_note_readable(shelf):
    shelf.write("Odd.md", "Words.\n```base\nfilters: shout()\n```\n![[Gone.base]]\n![[Books.base]]\n")

    note = tool("read", path="Odd")

    first, second, third = note["bases"]
    assert note["text"].startswith("Words.") and third["total"] == 4
    assert 'Cannot find function "shout"' in first["error"] and "no such base" in second["error"]


def test_a_model_gets_a_part_of_a_long_base_with_the_total(box):
    for at in range(150):
        box.write(f"Notes/{at}.md", f"---\nplot: {'word ' * 100}\n---\n")
    box.write("Long.base", "filters: plot\nviews: [{order: [plot]}]")
    box.write("Hub.md", "![[Long.base]]\n" * 9)

    page, (*shown, rest) = tool("base", file="Long"), tool("read", path="Hub")["bases"]

    assert (page["total"], page["next_offset"]) == (150, len(page["rows"])) and len(json.dumps(page)) < 25_000
    assert all(each["total"] == 150 and each["rows"] and each["more"] for each in shown)
    assert len(json.dumps(shown)) < 12_000 and "1 more" in rest["more"]


def test_a_name_that_two_notes_share_leads_to_the_nearer_one(box):
    for folder in ("A", "B"):
        box.write(f"{folder}/Index.md", "")
        box.write(f"{folder}/Page.md", '---\nup: "[[Index]]"\n---\n')
    box.write("Up.base", "filters: up && up.asFile().folder == file.folder && file.links[0] == up")

    assert names("Up") == ["Page", "Page"]
