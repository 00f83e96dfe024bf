"""A PDF's tables, with each cell under its own heading."""

from pathlib import Path

import pytest

from loom.convert.pdf import read_pdf
from tests.convert.pdf_pages import cells, lines, page, read, rows, rule, text, wrapped

XS = (60, 140, 300, 400)
HEADING = ["Date", "Item", "Paid out", "Paid in"]
ENTRIES = [["1 May", "Plumber", "120.00", ""], ["3 May", "Lodger", "", "300.00"], ["", "Bank fee", "5.00", ""]]


def grid(xs, ys):
    return "".join([*(rule(x, ys[0], x, ys[-1]) for x in xs), *(rule(xs[0], y, xs[-1], y) for y in ys)])


@pytest.mark.parametrize(
    "rules",
    [
        "",
        grid((55, 135, 295, 395, 480), (188, 204, 220, 236, 252)),
        grid((55, 135, 295, 395, 480), (188, 204, 252)),
        grid((55, 480), (188, 204, 220, 236, 252)),
        grid((55, 135, 480), (188, 204, 252)),
    ],
    ids=["none", "grid", "between columns", "between rows", "some"],
)
def test_empty_cells_keep_their_place_whatever_rules_are_drawn(rules):
    assert cells(page(rows(XS, 200, HEADING, *ENTRIES), rules)) == [HEADING, *ENTRIES]


def test_a_table_that_is_drawn_column_by_column_is_read_by_rows():
    table = [HEADING, *ENTRIES]
    drawn = [text(x, 200 + 16 * at, row[column]) for column, x in enumerate(XS) for at, row in enumerate(table)]
    assert cells(page(*drawn)) == table


def test_figures_set_right_stay_under_a_heading_set_left():
    assert cells(page(rows(XS, 200, HEADING), rows((60, 140, 360, 460), 216, *ENTRIES))) == [HEADING, *ENTRIES]


def test_a_wrapped_cell_stays_in_its_row():
    drawn = rows(XS, 200, HEADING, ENTRIES[0]) + text(140, 228, "Ref 8841") + rows(XS, 244, *ENTRIES[1:])
    assert cells(page(drawn))[1:] == [["1 May", "Plumber Ref 8841", "120.00", ""], *ENTRIES[1:]]


def test_text_above_and_below_stays_out_of_the_table():
    above, below = "Here is your statement for the month of May, as you asked for it in your letter.", "Thank you."
    seen = page(wrapped(60, 180, above), rows(XS, 200, HEADING, *ENTRIES), text(60, 272, below)).split("\n\n")
    assert (seen[0], cells(seen[1]), seen[2]) == (above, [HEADING, *ENTRIES], below)


def test_a_heading_stands_over_the_columns_that_its_rule_covers():
    top = text(60, 200, "Route") + text(225, 200, "Fare") + rule(198, 204, 280, 204)
    body = rows((60, 200, 255), 216, ["", "Adult", "Child"], ["Coast", "12.00", "6.00"], ["Hills", "", "4.00"])
    assert cells(page(top, body)) == [
        ["Route", "Fare Adult", "Fare Child"],
        ["Coast", "12.00", "6.00"],
        ["Hills", "", "4.00"],
    ]


def test_a_figure_in_a_merged_cell_is_written_once():
    drawn = rows((60, 160), 200, ["Room", "Rent"], ["Attic", "450.00"], ["Cellar", ""])
    seen = cells(page(drawn, grid((55, 155, 255), (188, 204, 236)), rule(55, 220, 155, 220)))
    assert seen[1:] == [["Attic", "450.00"], ["Cellar", "(merged with the cell above)"]]


def test_a_receipt_has_no_item_for_a_heading():
    assert cells(page(rows((60, 200), 200, ["Milk", "2.40"], ["Eggs", "3.10"]))) == [
        ["", ""],
        ["Milk", "2.40"],
        ["Eggs", "3.10"],
    ]


@pytest.mark.parametrize("repeated", [[], [HEADING]])
def test_a_table_keeps_its_heading_on_the_next_page(repeated):
    later = [["4 May", "Refund", "", "9.00"], ["5 May", "Gift", "", "20.00"]]
    found = read(rows(XS, 60, HEADING, *ENTRIES, step=22), rows(XS, 60, *repeated, *later, step=22))
    assert cells(found.pages[1]) == [HEADING, *later]


def test_two_tables_are_not_one():
    other = [["Tariff name and kind of meter", "Rate"], ["Economy with two readings", "0.21"]]
    seen = page(rows(XS, 200, HEADING, *ENTRIES), rows((60, 240), 278, *other)).split("\n\n")
    assert list(map(cells, seen)) == [[HEADING, *ENTRIES], other]


def test_a_frame_round_text_is_no_table():
    assert page(lines(60, 200, "Mind", "the gap"), grid((55, 200), (188, 220))) == "Mind\nthe gap"


def test_a_page_that_libreoffice_saved():
    found, _ = read_pdf((Path(__file__).parent / "saved" / "pdf" / "house.pdf").read_bytes())
    seen = "\n\n".join(found.pages)
    assert cells(seen) == [
        ["Route", "Fare Adult", "Fare Child", "Notes"],
        ["Coast", "12.00", "6.00", "Runs on weekdays only and not in the winter months"],
        ["Coast", "", "4.00", "Off peak"],
        ["Hills", "free", "free", ""],
        ["Date", "Item", "Paid out", "Paid in", "Balance"],
        ["1 May", "Plumber Ref 8841", "120.00", "", "880.00"],
        ["3 May", "Lodger", "", "300.00", "1,180.00"],
        ["", "Bank fee", "5.00", "", "1,175.00"],
    ]
    assert "10<sup>5</sup> bacteria in H<sub>2</sub>O, and the deposit is £450<sup>2</sup>. Take 50 μg daily." in seen
    assert "سلام عليكم، الإيجار 450 دينار (شهريا) في London اليوم." in seen
    assert "- Milk\n- Eggs" in seen and found.problem is None


def test_a_sections_title_does_not_part_a_table_from_its_heading():
    drawn = rows(XS, 200, HEADING, ["The current account", "", "", ""], *ENTRIES, step=20)
    seen = cells(page(drawn))
    assert (seen[0], seen[2:]) == (HEADING, ENTRIES)


def test_wide_spaces_in_justified_prose_make_no_table():
    first = rows((60, 225), 200, ["Several files may be read like this.", "The results go to the"])
    second = rows((60, 152), 212, ["stream that holds it.", "All of them come in turn and go to the"])
    assert page(first, second) == (
        "Several files may be read like this. The results go to the stream that holds it. "
        "All of them come in turn and go to the"
    )


def test_a_table_of_one_row_keeps_its_empty_cell():
    assert cells(page(rows(XS, 200, HEADING), rows((64, 150, 330, 430), 216, ENTRIES[1]))) == [HEADING, ENTRIES[1]]


@pytest.mark.parametrize("drop", [0, 6], ids=["set at the top", "set midway"])
def test_cells_that_hold_sentences_stay_in_their_rows(drop):
    table = [
        (
            ["A zip of a thousand files, with those", "that are nested in it"],
            ["It is stored as it came, and it", "stays packed."],
        ),
        (["Two million characters"], ["The start of the text is kept, and", "the note says so."]),
        (["Five minutes for each of the converters", "that a file needs"], ["It is stopped."]),
    ]
    drawn = text(120, 200, "Limit", font="B") + text(340, 200, "Past it", font="B")
    for at, row in enumerate(table):
        drawn += "".join(
            lines(x, 224 + 36 * at + drop * (len(cell) == 1), *cell) for x, cell in zip((60, 280), row, strict=True)
        )
    assert cells(page(drawn)) == [["Limit", "Past it"], *([" ".join(cell) for cell in row] for row in table)]


@pytest.mark.parametrize("halves", [("404,", "405"), ("1 May", "2024")])
def test_a_wrapped_figure_does_not_split_its_row(halves):
    drawn = rows((60, 160), 200, ["Key", "Meaning"]) + lines(60, 216, *halves) + lines(160, 216, "Not found", "at all")
    seen = cells(page(drawn, grid((55, 155, 255), (188, 204, 236))))
    assert seen[1:] == [[" ".join(halves), "Not found at all"]]


def test_cells_set_left_stay_under_a_heading_set_midway():
    drawn = rows((100, 220, 335, 445), 200, HEADING) + rows((50, 170, 290, 410), 216, *ENTRIES)
    assert cells(page(drawn)) == [HEADING, *ENTRIES]


def test_an_amount_in_the_first_row_is_no_heading_for_the_next_column():
    entries = [["4 May", "Refund", "9.00", ""], ["5 May", "Gift", "", "20.00"], ["6 May", "Pay", "", "30.00"]]
    assert cells(page(rows(XS, 200, *entries)))[1:] == entries


@pytest.mark.parametrize("number", ["REF 88213", "123456789"])
def test_an_amount_set_midway_stays_with_a_payee_that_has_a_number(number):
    tall = text(60, 238, "2 May") + lines(140, 232, "Gas", number) + text(300, 238, "40.00")
    seen = cells(page(rows(XS, 200, HEADING, ENTRIES[0]), tall, rows(XS, 260, ENTRIES[1])))
    assert seen == [HEADING, ENTRIES[0], ["2 May", f"Gas {number}", "40.00", ""], ENTRIES[1]]


def test_an_amount_that_is_one_space_from_the_cell_before_keeps_its_column():
    table = [
        ["DETAILS", "DEBIT", "CREDIT", "BALANCE"],
        ["RENT", "500.00", "", "1500.00"],
        ["WAGE", "", "900.00", "2400.00"],
        ["GAS AND ELECTRIC", "1040.00", "", "1360.00"],
        ["REFUND", "", "10.00", "101370.00"],
        ["FEE", "10.00", "", "1360.00"],
    ]
    typed = (f"{details:16}{debit:>8}{credit:>8}{balance:>10}" for details, debit, credit, balance in table)
    assert cells(page(lines(60, 200, *typed, font="C"))) == table


def test_an_amount_in_a_cell_that_spans_columns_stands_once():
    wide = text(140, 232, "Interest of 12.50 was added to the account")
    assert page(rows(XS, 200, HEADING, ENTRIES[0]), wide, rows(XS, 248, *ENTRIES[1:])).count("12.50") == 1


def test_a_table_that_a_sentence_has_closed_lends_no_heading():
    first = rows(XS, 200, HEADING, *ENTRIES) + text(60, 330, "That is all for this account, and thank you.")
    other = [["Rate", "Savings", "1.50", "2.50"], ["Limit", "Overdraft", "300.00", "400.00"]]
    assert cells(read(first, rows(XS, 200, *other)).pages[1]) == [[""] * 4, *other]
