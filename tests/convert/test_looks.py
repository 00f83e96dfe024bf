"""A note says what its document shows. LibreOffice saved those in `saved/` from the flat files there."""

import json
import re
import zipfile
from datetime import timedelta
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx import Presentation

from loom.convert import delimited, documents, epub, html, notebook, workbooks
from loom.convert.formats import Facts
from loom.convert.text import decoded
from tests.support import samples

SAVED = Path(__file__).with_name("saved")
FARES = "| Route | Ticket | Fare |\n| --- | --- | --- |\n| North | Adult | 10 |\n| North | Child | 5 |"


def word(body, **parts):
    with zipfile.ZipFile(BytesIO(samples.docx("BODY"))) as archive:
        made = {name: archive.read(name).decode() for name in archive.namelist()}
    made["word/document.xml"] = made["word/document.xml"].replace("<w:p><w:r><w:t>BODY</w:t></w:r></w:p>", body)
    return documents.read_office(samples.zipped(made | parts))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def with_part(data, name, contents):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return samples.zipped({each: archive.read(each) for each in archive.namelist()} | {name: contents})


@pytest.mark.parametrize("ending", ["docx", "odt", "rtf"])
def test_a_text_that_libreoffice_saved(ending):
    found = (documents.read_rtf if ending == "rtf" else documents.read_office)((SAVED / f"lease.{ending}").read_bytes())

    assert found.problem is None and found.facts.date.startswith("2024-05-06")
    assert found.text.replace("==", "").startswith(
        "# 4 Water\n\n"
        "The well had 10<sup>5</sup> bacteria in its H<sub>2</sub>O, and a test costs £450<sup>2</sup>.\n\n"
        "Add 50 μg of chlorine.[^1]\n\n"
        "The rent is ~~500~~ 550 a month, paid in advance.\n\n"
        "## 4.1 Clauses\n\n"
        "7. Rent is due monthly.\n8. No pets are allowed.\n   - (a) Cats are pets.\n   - (b) So are snakes.\n\n"
        "Guide dogs are not pets.\n\n"
        "Comment by The Tenant: The agent withdrew this promise.\n\n"
        f"9. Notice is two months.\n\n{FARES}\n| Total | Total | 15 |\n\n"
    )
    for words in (r"$\frac{1}{2}$ a spoon, as [the guide](https://example.com/water)", "the gate shut", "у моря"):
        assert words in found.text
    assert found.text.endswith("m<sup>3</sup> of water.\n\n## Headers and footers\n\nOur reference KX-4471")
    assert ending == "rtf" or found.facts[:2] == ("Terms of the lease", ["The Landlord"])


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_a_sheet_that_libreoffice_saved(ending):
    found = (documents.read_office if ending == "ods" else workbooks.read_workbook)(
        (SAVED / f"costs.{ending}").read_bytes()
    )

    assert found.problem is None and found.facts.date.startswith("2024-05-06")
    assert found.text.split("\n") == [
        "## Move",
        "",
        "| Room | Item | Value |",
        "| --- | --- | --- |",
        "| Hall | Price | R$ 1,250.00 |",
        "| Hall | Weight | 12.5 kg |",
        "|  | Postcode | 01234 |",
        "|  | Deposit | 15% |",
        "|  | Filtered out | 77 |",
        "|  | Hours | 37:30 |",
        "|  | Day | 2027-03-04 |",
        "|  | Dust | 10<sup>5</sup> μg |",
        "|  | Van | [booking page](https://example.com/van) |",
        "|  | Boxes | 42 |",
        "",
        "Comment on “Hall, Price, R$ …”: Still to be agreed.",
        "",
        "## Old (hidden)",
        "",
        "| First quote | 900 |",
        "| --- | --- |",
    ]


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (18000, '"HK$"#,##0', "HK$18,000"),
        (-5, "0.00;(0.00)", "-5.00"),
        (1500000, '0.0,,"m"', "1.5m"),
        (250, '#,##0.00 "CHF"', "250.00 CHF"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (0.5, "# ?/?", "1/2"),
        (1, "dddd", "Sunday"),
        (7, "ddd", "Sat"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (-5, "0.00;[Red](0.00)", "-5.00"),
        (1.5, "h:mm", "12:00"),
        (83.45 / 86400, "mm:ss.00", "00:01:23.45"),
        ("a_x000D_\nb", "General", "a<br>b"),
        (120000, "0.00E+00", "1.20E+05"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_a_cell_is_shown_in_its_format(value, format, shown):
    assert f"| {shown} | b |" in workbooks.read_workbook(samples.xlsx([(value, format), "b"])).text


@pytest.mark.parametrize(
    ("part", "usual", "odd"),
    [
        ("xl/styles.xml", '<family val="2"', '<family val="34"'),
        ("xl/styles.xml", "<fill>", "<fill/><fill>"),
        ("xl/workbook.xml", "<workbookView ", '<workbookView new="1" '),
        ("docProps/core.xml", 'W3CDTF">', 'W3CDTF">x'),
        ("xl/worksheets/sheet1.xml", "<sheetView ", '<sheetView new="1" '),
        ("xl/worksheets/sheet1.xml", 'r="A1"', 'r="A1" s="99"'),
        ("xl/worksheets/sheet1.xml", "</sheetData>", '</sheetData><mergeCells><mergeCell ref="#REF!"/></mergeCells>'),
    ],
)
def test_an_odd_setting_costs_a_workbook_nothing(part, usual, odd):
    data = samples.xlsx(["a", "b"], [1, 2])
    with zipfile.ZipFile(BytesIO(data)) as archive:
        text = archive.read(part).decode()

    found = workbooks.read_workbook(with_part(data, part, text.replace(usual, odd, 1)))

    assert usual in text and found == workbooks.read_workbook(data)._replace(facts=found.facts)


@pytest.mark.parametrize("data", [b"Day\tPaid\n1 May\t5\n", b"<table><tr><td>Day<td>Paid<tr><td>1 May<td>5</table>"])
def test_a_banks_table_that_is_only_called_xls(data):
    assert workbooks.read_workbook(data).text == "| Day | Paid |\n| --- | --- |\n| 1 May | 5 |"


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (run("2") + run("1", '<w:vertAlign w:val="superscript"/>') * 2, "2<sup>11</sup>"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10<sup>6</sup>"),
        (run("1") + run("st", '<w:vertAlign w:val="superscript"/>') + run(" May"), "1st May"),
        (run("10 k") + '<w:r><w:sym w:font="Symbol" w:char="F057"/></w:r>', "10 kΩ"),
        (run("Pay ") + run("this week ", '<w:highlight w:val="yellow"/>') + run("only"), "Pay ==this week== only"),
        (run("5") + run("9", "<w:vanish/>") + run("0", '<w:vanish w:val="0"/>'), "50"),
        (run("# 2 * 3 * 4"), r"\# 2 \* 3 \* 4"),
    ],
)
def test_the_look_of_a_run(runs, shown):
    assert word(f"<w:p>{runs}</w:p>").text == shown


def test_an_object_that_cannot_be_read_is_named_in_its_place():
    embedded = '<w:r><w:object><o:OLEObject xmlns:o="urn:schemas-microsoft-com:office:office"/></w:object></w:r>'
    found = word(f"<w:p>{run('It is ')}{embedded}{run(' wide.')}</w:p>")

    assert re.fullmatch(r"It is .*\[Not read: an embedded object\] wide\.", found.text)
    assert found.problem.endswith("an embedded object.")


def test_a_damaged_slide_or_sheet_costs_only_itself():
    deck = Presentation()
    for title in ("First", "Second", "Third"):
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    slides = documents.read_office(with_part(samples.saved(deck), "ppt/slides/slide2.xml", "<cut"))
    sheets = workbooks.read_workbook(with_part((SAVED / "costs.xlsx").read_bytes(), "xl/worksheets/sheet1.xml", "<cut"))

    assert slides.text.startswith("## Slide 1\n\n### First\n\n## Slide 3\n\n### Third") and "slide 2" in slides.problem
    assert "First quote" in sheets.text and "the sheet Move" in sheets.problem


def test_a_slides_superscript_symbol_and_comment():
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    paragraph = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    base, power, unit = (paragraph.add_run() for _ in range(3))
    base.text, power.text, unit.text, unit.font.name = "10", "6", " W", "Symbol"
    power.font._element.set("baseline", "30000")
    relation = (
        f'<Relationships><Relationship Id="c" Type="{samples.RELATIONS}/comments" Target="../c.xml"/></Relationships>'
    )
    data = with_part(samples.saved(deck), "ppt/slides/_rels/slide1.xml.rels", relation)
    data = with_part(data, "ppt/c.xml", "<cmLst><cm><text>Too high</text></cm></cmLst>")

    assert documents.read_office(data).text == "## Slide 1\n\n10<sup>6</sup> Ω\n\nComment: Too high"


@pytest.mark.parametrize("is_book", [False, True])
@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("10<sup>5</sup> H<sub>2</sub>O", "10<sup>5</sup> H<sub>2</sub>O"),
        ('<style>.c3{vertical-align:super}</style>2<span class="c3">10</span>', "2<sup>10</sup>"),
        ('50 <span style="font-family:Symbol">m</span>g', "50 μg"),
        ('<span style="display:none">0007</span>12 <strike>500</strike>', "12 ~~500~~"),
        ("<math><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></math>", r"$\sqrt{x^{2}}$"),
        (
            '<span class="katex"><math><annotation encoding="application/x-tex">a*b_1</annotation></math>ab1</span>',
            "$a*b_1$",
        ),
        (
            '<ol start="7"><li>a</li><li value="20">b<ol type="i" start="4"><li>c</li></ol></li></ol>',
            "7. a\n20. b\n    - iv. c",
        ),
        (
            "<table><tr><th>Route<th>Ticket<th>Fare<tr><td rowspan=2>North<td>Adult<td>10<tr><td>Child<td>5</table>",
            FARES,
        ),
        (
            "<table><tr><td>Who<td>Paid<tr><td>A<td rowspan=2>£10<tr><td>B</table>",
            "| A | £10 |\n| B | (merged with the cell above) |",
        ),
        (
            'Ref <input value="KX1"><input type="checkbox" checked><input type="password" value="x">yes',
            "Ref  KX1 ☒ yes",
        ),
        ("<b>Acme Ltd.<br></b>(Leeds)<i>a<br>b</i>", "**Acme Ltd.**\n(Leeds)*a*\n*b*"),
        ('one\nsentence<div style="white-space: pre-wrap">two\nlines</div>', "one sentence\n\ntwo\nlines"),
        ("<table><tr><td>A<td>B<tr><td>1<td hidden>77<td>2</table>", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        ("<table><tr><td><td>Out<td><tr><td>Ann<td>5<td>6</table>", "Out |  |\n| --- | --- | --- |\n| Ann | 5 | 6 |"),
        ("<table><tr><td>In<td><tr><td><td>120<tr><td>300<td></table>", "|  | 120 |\n| 300 |  |"),
        (
            "<table><tr><td>Who<td>Out<td>In<tr><td>Ann<td><td>300<tr><td><table><tr><td>Bo</table><td>5<td></table>",
            "| Ann |  | 300 |\n| Bo | 5 |  |",
        ),
        (
            "<table><tr><td>A<td>B<td>C<tr><td>x<td colspan=2>250 euros</table>",
            "| x | 250 euros | (merged with the cell to the left) |",
        ),
        ("<table><tfoot><tr><td>Sum<td>3</tfoot><tr><td>A<td>B</table>", "| A | B |\n| --- | --- |\n| Sum | 3 |"),
        ('<style>.tab{display:none}.tab.on{display:block}</style><div class="tab on">Open</div>', "Open"),
        ('<style>.a{display:none}@media(min-width:9em){.a{display:block}}</style><div class="a">Wide</div>', "Wide"),
        (
            '<style>ol.k{list-style-type:none}.k>li:before{content:counter(k,lower-latin) "."}</style>'
            '<ol class="k" start="2"><li>Pets</li></ol>',
            "- b. Pets",
        ),
        ('<span style="display:block">12</span>34<span style="vertical-align:0.4em">2</span>', "12\n\n34<sup>2</sup>"),
        ("<p>&gt; 5 mg</p>", r"\> 5 mg"),
        ("<font>" * 1500 + "deep", "deep"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_page_as_a_browser_shows_it(markup, shown, is_book):
    found = epub.read_epub(samples.epub(markup)) if is_book else html.read_markup(markup)

    assert found.text.endswith(shown) and found.problem is None


def test_a_notebook_has_its_outputs_and_pictures():
    outputs = [
        {"output_type": "stream", "text": ["mean \x1b[31m4.2\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/html": "<table><tr><td>a<td>b<tr><td>1<td>2</table>"}},
        {"data": {"text/html": "<b>Dry</b>", "text/plain": "<IPython.core.display.HTML object>"}},
        {"data": {"image/svg+xml": ["<svg/>"], "text/plain": "<Figure>"}},
        {"data": {"application/vnd.plotly.v1+json": {}}},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Rainfall"},
        {"source": None},
        {"cell_type": "code", "source": ["f()"], "outputs": outputs, "metadata": {"execution": {"a": "2025-02-03"}}},
    ]
    found = notebook.read_notebook(json.dumps({"cells": cells}).encode())

    assert re.split(r"\n\n+", found.text) == [
        "# Rainfall",
        "[Not read: cell 2]",
        "```python\nf()\n```",
        "Output:\n```\nmean 4.2\n```",
        "![](figure:1.png)",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
        "**Dry**",
        "![](figure:2.svg)",
        "[Not read: a chart]",
    ]
    assert (found.problem, found.facts) == ("Not read: cell 2, a chart.", Facts(authors=[], date="2025-02-03"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Date,Amount\n01/02/2024,£12.50\n", "cp1252"),
        ("Add ½ cup at 20°C, or 50 µg.", "cp1252"),
        ("A naïve guess costs £5.", "cp1252"),
        ("It costs £5.", "utf-8"),
        ("Señor Núñez vive en Málaga", "cp1252"),
        ("Data;Opis\n2024-01-02;Opłata za kartę\n", "cp1250"),
        ("Товар;Цена\nЛопата;900\n", "cp1251"),
        ("我们在北京开会，讨论明年的预算。", "gbk"),
        ("明日は会議があります。", "shift_jis"),
        ("No mark at the start", "utf-16-le"),
        ('Käse <meta charset="windows-1251">', "utf-8"),
    ],
)
def test_text_in_an_old_encoding(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('Day,Who,Km\n1,Ann,3\n2,",4\n3,",5\n', ['| 2 | " | 4 |', '| 3 | " | 5 |']),
        ('A,B,C\n1,x,y\n2,","\n', ["| 1 | x | y |", '| 2 | " | " |']),
        ('Film,Year\n"Round" the Bend,1988\n"A, B",1963\n', ['| "Round" the Bend | 1988 |', "| A, B | 1963 |"]),
        ('A,B\n"two\nlines",1\nx,2\n', ["| two<br>lines | 1 |", "| x | 2 |"]),
        ('Who,Where\nAnn,"1 High St\nLeeds, UK"\nBo,x\n', ["| Ann | 1 High St<br>Leeds, UK |", "| Bo | x |"]),
        ("Paid\n1,250.50\n€ 72,5\n", ["| 1,250.50 |", "| € 72,5 |"]),
        ("x,y\n72,5\n71,9\n", ["| 72 | 5 |", "| 71 | 9 |"]),
    ],
)
def test_odd_quote_marks_and_commas_change_no_value(text, rows):
    assert delimited.read_csv(text.encode()).text.split("\n")[-2:] == rows


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('ab1,;"', min_size=1, max_size=5), min_size=3, max_size=3), max_size=4))
def test_a_properly_quoted_file_keeps_every_cell(rows):
    rows = [["x", "y", "z"], *rows]
    lines = (",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)

    written = delimited.read_csv("\n".join(lines).encode()).text.split("\n")

    assert written[2:] == [f"| {' | '.join(row)} |" for row in rows[1:]]
