"""Files as people save them."""

import re
from datetime import datetime

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from loom.convert.readers import convert
from loom.core.settings import load_settings
from tests.support.samples import docx, epub, saved, xlsx

PRICES = "| Ware | Preis |\n| --- | --- |\n| Käse | 3,50 € |\n| 01234 | 1,20 |"


def text_of(name, data):
    found = convert(load_settings(), name, data, may_send=False)
    assert found.problem is None
    return found.text.strip()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Ware;Preis\r\nKäse;3,50 €\r\n01234;1,20\r\n",
        'Ware, Preis\nKäse, "3,50 €"\n\n01234,"1,20"',
        "Ware\tPreis\t\rKäse\t3,50 €\t\r01234\t1,20\t\r\t\t\r",
        "Ware;Preis\n\x1b[32mKäse\x1b[0m;3,50 €\n01234;1,20\n",
        "sep=;\nWare;Preis\nKäse;3,50 €\n01234;1,20\n",
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(text, encoding):
    assert text_of("a.csv", text.encode(encoding)) == PRICES


def test_a_title_above_the_header_and_an_accent_far_down():
    text = text_of("a.csv", ("Prices;\n\nWare;Preis\n" + "Brot;1,00\n" * 8000 + "Käse;a|b\n").encode())

    assert text.startswith("Prices\n\n| Ware | Preis |") and text.endswith("| Käse | a\\|b |")


def test_cells_read_as_the_sheet_shows_them():
    cells = {
        "01234": "01234",
        "00417": (417, "00000"),
        "NA": "NA",
        "a\\|b": "a|b",
        "7.5%": (0.075, "0.0%"),
        "0.3": 0.1 + 0.2,
        "12.50 €": (12.5, "#,##0.00 [$€-407]"),
        "2026-03-01": datetime(2026, 3, 1),
        "=1+1": "=1+1",
    }
    text = text_of("a.xlsx", xlsx([], [None, *cells.values()], [None, "end"]))

    assert text.splitlines()[2] == f"| {' | '.join(cells)} |" and "NaN" not in text


def test_a_letter_keeps_its_header_and_the_bars_in_its_cells():
    text = text_of("a.docx", docx("Dear snake_case", ["a|b", "c"], header="Our reference: 77"))

    assert text.startswith("Dear snake_case\n\n| a\\|b | c |") and text.endswith("Our reference: 77")


@pytest.mark.parametrize("name", ["a.html", "a.epub"])
def test_a_bar_is_escaped_in_a_cell_and_nothing_is_escaped_in_prose(name):
    body = "a|b & [c]<table><tr><th>d|e</th><th>f</th></tr><tr><td><code>g|h</code></td><td>i</td></tr></table>"

    text = text_of(name, epub(body) if name == "a.epub" else body.encode())

    assert text.endswith("a|b & [c]\n\n| d\\|e | f |\n| --- | --- |\n| `g\\|h` | i |")


def test_the_text_around_a_slides_table_and_chart_stays_out_of_their_rows():
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    sales = CategoryChartData()
    sales.categories = ["North"]
    sales.add_series("Sales", [3])
    for top, words in {0: "Above", 2: "Between", 4: "Below"}.items():
        shapes.add_textbox(0, top, 9, 9).text = words
    table = shapes.add_table(1, 2, 0, 1, 9, 9).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Cell", "Next"
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 3, 9, 9, sales)

    assert re.split(r"\n\n+", text_of("a.pptx", saved(deck))) == [
        "## Slide 1",
        "Above",
        "| Cell | Next |\n| --- | --- |",
        "Between",
        "|  | Sales |\n| --- | --- |\n| North | 3 |",
        "Below",
    ]


@pytest.mark.parametrize(("declared", "encoding"), [("", "cp1252"), ("iso-8859-1", "cp1252"), ("iso-8859-15",) * 2])
def test_a_page_in_an_old_encoding_and_under_the_wrong_name(declared, encoding):
    page = f'<html><meta charset="{declared}"><script>x()</script><p>Müller: 5 €</p>'

    assert text_of("download.pdf", page.encode(encoding)) == "Müller: 5 €"
