import pytest

from loom.vault.tables import split_row, tables_in

TABLE = "| **Last asked** | Source |\n| --- | :-: |\n| a \\| b | [[Note|label]] |\n"


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("| a | b |", [" a ", " b "]),
        ("  a|b  ", ["a", "b"]),
        ("|| b |\r", ["", " b "]),
        (r"|a\|b|c\\|d|", [r"a\|b", r"c\\", "d"]),
        ("|[[a|b]]|[[c|d|", ["[[a|b]]", "[[c", "d"]),
    ],
)
def test_a_row_is_split_at_the_pipes_between_cells(line, cells):
    assert split_row(line) == cells


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_cells_are_found_by_heading_and_by_place(ending):
    text = f"Above\n\n{TABLE}See [[Note|this]].\n".replace("\n", ending)
    (table,) = tables_in(text)
    (row,) = table.rows
    assert row.cells == {"last_asked": "a | b", "source": "[[Note|label]]"}
    assert text[slice(*row.spans()["source"])] == " [[Note|label]] "
    assert text[table.start : table.end] == TABLE.strip().replace("\n", ending)
    assert row.with_cells({"last_asked": "x*"}) == r"| x\*    | [[Note|label]] |"


def test_a_row_below_a_blank_line_counts_only_on_request():
    text = f"{TABLE}\n| c | d |\n"
    assert [len(tables_in(text, across_gaps=each)[0].rows) for each in (False, True)] == [1, 2]


def test_a_table_in_a_code_block_can_be_skipped():
    assert [len(tables_in(f"```\n{TABLE}```\n", skip=kinds)) for kinds in ((), ("fence",))] == [1, 0]
