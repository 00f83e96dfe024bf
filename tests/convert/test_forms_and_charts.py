"""What a document draws without storing it as plain text: form values, tracked paragraphs, shapes and charts."""

from datetime import date

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from loom.convert import documents
from tests.convert.test_looks import run, word
from tests.support import samples

NUMBERED = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'


def field(instruction, data=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
        f'<w:r><w:instrText> {instruction} </w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def row(*cells):
    return "<w:tr>" + "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in cells) + "</w:tr>"


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run(" Yes"), "☒ Yes"),
        (field("FORMCHECKBOX", '<w:checkBox><w:default w:val="0"/></w:checkBox>') + run(" No"), "☐ No"),
        (field("FORMDROPDOWN", '<w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/>'), "B"),
        (run("50 ") + field(r'SYMBOL 109 \f "Symbol"') + run("g"), "50 μg"),
        (field(r"EQ \f(1,2)") + run(" cup"), "[Not read: an equation] cup"),
        ("<w:r><w:noBreakHyphen/><w:t>18 °C</w:t></w:r>", "-18 °C"),
        (f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby></w:r>", "東(とう)"),
    ],
)
def test_what_word_draws(runs, shown):
    assert word(f"<w:p>{runs}</w:p>").text == shown


def test_rows_in_a_content_control():
    body = f"<w:tbl>{row('Child', 'Age')}<w:sdt><w:sdtContent>{row('Ann', '7')}</w:sdtContent></w:sdt></w:tbl>"

    assert word(body).text.endswith("| Ann | 7 |")


def test_a_deleted_clause_takes_no_number_and_a_hidden_style_hides():
    def clause(runs, mark=""):
        return f"<w:p><w:pPr>{NUMBERED}<w:rPr>{mark}</w:rPr></w:pPr>{runs}</w:p>"

    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    level = '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>'
    links = (
        f'<Relationship Id="{n}" Type="{samples.RELATIONS}/{n}" Target="{n}.xml"/>' for n in ("numbering", "styles")
    )
    parts = {
        "word/_rels/document.xml.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/'
        f'relationships">{"".join(links)}</Relationships>',
        "word/numbering.xml": f'<w:numbering {namespace}><w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
        "word/styles.xml": f'<w:styles {namespace}><w:style w:styleId="Tip">'
        "<w:rPr><w:vanish/></w:rPr></w:style></w:styles>",
    }
    deleted = clause("<w:del><w:r><w:delText>Pets</w:delText></w:r></w:del>", "<w:del/>")
    tip = f'<w:p><w:pPr><w:pStyle w:val="Tip"/></w:pPr>{run("Fill this in")}</w:p>'

    assert word(clause(run("Rent")) + deleted + clause(run("Notice")) + tip, **parts).text == "1. Rent\n2. Notice"


def test_a_header_keeps_its_lines_apart_and_a_text_box_once():
    box = "<txbxContent><p><r><t>KX1</t></r></p></txbxContent>"
    runs = f"<r><t>Flat 2</t><br/><t>34 High St</t><Choice>{box}</Choice><Fallback>{box}</Fallback></r>"
    header = f"<hdr><p>{runs}</p></hdr>"

    found = word(f"<w:p>{run('Hello')}</w:p>", **{"word/header1.xml": header})

    assert found.text.endswith("footers\n\nFlat 2\n\n34 High St\n\nKX1")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f3\fs24}}g', "50 μg"),
        (r"{\field{\*\fldinst {\rtlch FORMCHECKBOX }{{\*\formfield{\ffres25\ffdefres1}}}}{\fldrslt }} Yes", "☒ Yes"),
        (r"{\field{\*\fldinst FORMDROPDOWN {\*\formfield{\ffres1{\*\ffl A}{\*\ffl Z\'fcrich}}}}{\fldrslt}}", "Zürich"),
        (r"{\field{\*\fldinst { FORMCHECKBOX }}{\fldrslt {}}}", "[Not read: a check box]"),
        (r"{\field{\*\fldinst EQ \\* jc2 \\o\\ad(\\s\\up 9(to),\u26481?)}{\fldrslt }}", "東(to)"),
        (r"{\field{\*\fldinst FORMTEXT }{\fldrslt {Ann}}}", "Ann"),
    ],
)
def test_a_field_in_rtf(text, shown):
    assert documents.read_rtf(rb"{\rtf1\ansi %s}" % text.encode()).text == shown


@pytest.mark.parametrize(
    ("kind", "body", "shown"),
    [
        ("text", '<text:section text:display="none"><text:p>Old</text:p></text:section><text:p>New</text:p>', "New"),
        ("text", "<text:p>12<draw:rect><text:p>34</text:p></draw:rect></text:p>", "12\n\n34"),
        ("text", "<draw:frame><draw:text-box><text:p>On the page</text:p></draw:text-box></draw:frame>", "On the page"),
        (
            "text",
            '<office:forms><form:form><form:text form:id="a" form:current-value="Ann"/></form:form></office:forms>'
            '<text:p>Name:<draw:control draw:control="a"/></text:p>',
            "Name: Ann",
        ),
        (
            "text",
            '<text:p><form:fieldmark type="field.FORMCHECKBOX"><param name="Checkbox_Checked" value="true"/>'
            "</form:fieldmark> Yes</text:p>",
            "☒ Yes",
        ),
        (
            "spreadsheet",
            "<table:table><table:shapes><draw:rect><text:p>Draft</text:p></draw:rect></table:shapes><table:table-row>"
            '<table:table-cell office:date-value="2027-03-04"><text:p><text:span>3/4/27</text:span></text:p>'
            "</table:table-cell></table:table-row></table:table>",
            "2027-03-04\n\nDraft",
        ),
    ],
)
def test_shapes_and_forms_in_open_document(kind, body, shown):
    names = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "form": "form"}
    spaces = " ".join(f'xmlns:{a}="urn:oasis:names:tc:opendocument:xmlns:{b}:1.0"' for a, b in names.items())
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    parts = {"content.xml": f"<office:document-content {spaces}>{content}</office:document-content>"}

    assert documents.read_office(samples.zipped(parts)).text == shown


def test_a_charts_figures_keep_their_places_and_a_hidden_shape_is_left_out():
    deck, figures = Presentation(), CategoryChartData(number_format="0%")
    figures.categories = [date(2027, month, 1) for month in (1, 2, 3)]
    figures.add_series("Share", (0.15, None, 0.3))
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, figures)
    hidden = shapes.add_textbox(0, 99, 9, 9)
    hidden.text = "Last year's"
    hidden.element.xpath(".//p:cNvPr")[0].set("hidden", "1")

    text = documents.read_office(samples.saved(deck)).text

    assert text.endswith("| 2027-01-01 | 15% |\n| 2027-02-01 |  |\n| 2027-03-01 | 30% |")
