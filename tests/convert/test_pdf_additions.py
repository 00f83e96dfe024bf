"""What a PDF holds besides its printed text: form values, notes, facts and files."""

import pytest

from loom.convert.formats import Member
from loom.convert.pdf import with_scan
from tests.convert.pdf_pages import box, cells, lines, page, read, rows, rule, stream, text


def field(place, entries):
    return f"/Subtype/Widget/T(f{place[0]}-{place[1]})/Rect{box(*place)}{entries}"


def tick(place, state):
    return field(place, f"/FT/Btn/V/{state}/AS/{state}/AP<</N<</Yes 4 0 R/Off 4 0 R>>>>")


@pytest.mark.parametrize(
    ("entries", "value"),
    [
        ("/FT/Tx/V(KX48213)", " KX48213"),
        ("/FT/Tx/V<FEFF0141006F0064007A>", " Łodz"),
        ("/FT/Ch/Ff 131072/Opt[[(1)(Home)][(2)(Travel)]]/V(2)", " Travel"),
        ("/FT/Ch/Ff 2097152/Opt[(Fire)(Flood)(Theft)]/V[(Fire)(Theft)]", " Fire, Theft"),
        ("/FT/Tx", ""),
        ("/FT/Tx/F 2/V(hidden)", ""),
        ("/FT/Tx/Ff 8192/V(password)", ""),
    ],
)
def test_a_field_shows_its_value_beside_its_label(entries, value):
    assert page(text(60, 200, "Policy:"), annotations=[field((150, 188, 400, 204), entries)]) == f"Policy:{value}"


def test_a_value_takes_the_place_of_its_blank():
    filled = [field((92, 188, 170, 204), "/FT/Tx/V(Ada)")]
    assert page(text(60, 200, "Name: ______________ (tenant)"), annotations=filled) == "Name: Ada (tenant)"


def test_check_boxes_show_which_is_ticked():
    boxes = [tick((120, 191, 130, 201), "Off"), tick((180, 191, 190, 201), "Yes")]
    drawn = rows((60, 134, 194), 200, ["Smoker?", "Yes", "No"])
    assert page(drawn, annotations=boxes, objects=[stream("")]) == "Smoker? ☐ Yes ☒ No"


def test_values_in_a_ruled_form_stand_in_their_cells():
    rules = [*(rule(x, 188, x, 236) for x in (55, 155, 255)), *(rule(55, y, 255, y) for y in (188, 204, 220, 236))]
    drawn = rows((60, 160), 200, ["Item", "Claimed"], ["Roof", ""], ["Door", ""])
    seen = page(drawn, *rules, annotations=[field((157, 221, 253, 235), "/FT/Tx/V(80.00)")])
    assert cells(seen) == [["Item", "Claimed"], ["Roof", ""], ["Door", "80.00"]]


@pytest.mark.parametrize(
    ("entries", "remark"),
    [
        (f"/Text/Rect{box(300, 190, 320, 210)}/T(Ada)/Contents(Try it\\rsoon)", "> Comment by Ada: Try it soon"),
        (
            f"/FreeText/Rect{box(200, 203, 300, 215)}/Contents(Yes)",
            "> Typed on the page, beside “under dark mulch.”: Yes",
        ),
        (f"/StrikeOut/Rect{box(59, 191, 78, 202)}", "> Struck out: “Soil”"),
        (
            f"/Highlight/Rect{box(59, 190, 140, 215)}/Contents(Why?)"
            "/QuadPoints[111 609 140 609 111 598 140 598 59 597 86 597 59 586 86 586]",
            "> Highlighted: “faster under”\n> Comment: Why?",
        ),
    ],
)
def test_a_remark_follows_the_text_and_is_no_part_of_it(entries, remark):
    seen = page(lines(60, 200, "Soil warms faster", "under dark mulch."), annotations=[f"/Subtype{entries}"])
    assert seen == f"Soil warms faster under dark mulch.\n\n{remark}"


def test_handwriting_is_named_as_not_read():
    ink = f"/Subtype/Ink/Rect{box(0, 0, 9, 9)}/InkList[[1 1 5 5]]"
    assert (
        read(text(60, 200, "Sign"), annotations=[ink]).problem
        == "What is drawn by hand was not read on these pages: 1."
    )


def test_embedded_files_are_members():
    files = [stream("<invoice/>", "/Type/EmbeddedFile"), stream("a,b", "/Type/EmbeddedFile")]
    found = read(
        text(60, 200, "Invoice"),
        objects=files,
        catalog="/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F(bill.xml)/EF<</F 4 0 R>>>>]>>>>",
        annotations=[f"/Subtype/FileAttachment/Rect{box(0, 0, 9, 9)}/FS<</F(rows.csv)/EF<</F 5 0 R>>>>"],
    )
    assert found.members == [Member("bill.xml", b"<invoice/>"), Member("rows.csv", b"a,b")]


def facts(drawn="", **parts):
    return read(drawn or text(60, 200, "Text"), **parts).facts


def test_facts_come_from_the_files_information():
    found = facts(info="/Title(On Mulch)/Author(Ada Green and Bo Brown)/CreationDate(D:20240305101500+01'00')")
    assert found == ("On Mulch", ["Ada Green", "Bo Brown"], "2024-03-05", "", "")
    assert facts(info="/Author(Green, Ada)").authors == ["Green, Ada"]
    assert facts(info="/Author(Administrator)/CreationDate(D:19700101)") == ("", [], "", "", "")


@pytest.mark.parametrize(
    "title", ["Microsoft Word - x.doc", "untitled", "Untitled 1", "paper.dvi", "scan_0042", "Slide 1"]
)
def test_a_title_that_a_program_made_up_is_none(title):
    assert facts(info=f"/Title({title})").title == ""


def test_a_publishers_xmp_comes_first():
    xmp = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:p="http://prismstandard.org/namespaces/basic/3.0/" p:doi="10.1234/own.5">
    <dc:title><rdf:Alt><rdf:li xml:lang="x-default">On Mulch</rdf:li></rdf:Alt></dc:title>
    <dc:creator><rdf:Seq><rdf:li>Ada Green</rdf:li><rdf:li>Bo Brown</rdf:li></rdf:Seq></dc:creator>
    <p:coverDate>2019-06</p:coverDate><p:url>https://example.org/5</p:url></rdf:Description></rdf:RDF></x:xmpmeta>"""
    parts = {"catalog": "/Metadata 4 0 R", "info": "/Title(Proof)/Author(Ada Green)/CreationDate(D:20240305)"}
    found = facts(objects=[stream(xmp, "/Type/Metadata/Subtype/XML")], **parts)
    assert found == ("On Mulch", ["Ada Green", "Bo Brown"], "2019-06", "https://example.org/5", "10.1234/own.5")
    assert facts(objects=[stream(xmp[:200], "/Type/Metadata/Subtype/XML")], **parts).title == "Proof"


@pytest.mark.parametrize(
    ("drawn", "doi"),
    [
        (text(60, 300, "DOI: 10.1234/own(5)7."), "10.1234/own(5)7"),
        (text(60, 40, "Soil Letters 12 (2019) https://doi.org/10.1234/own"), "10.1234/own"),
        (text(60, 300, "To cite this article: Green (2019), doi:10.1234/own"), "10.1234/own"),
        (text(60, 300, "We follow Brown (doi:10.1234/other) in this."), ""),
        (lines(60, 300, "Brown, B. (2001). Straw. Soil Letters 3.", "https://doi.org/10.1234/other"), ""),
        (text(60, 300, "References") + text(60, 330, "https://doi.org/10.1234/other"), ""),
        (text(60, 760, "1. Brown, Straw, doi:10.1234/other"), ""),
    ],
)
def test_only_a_papers_own_doi_counts(drawn, doi):
    assert facts(text(60, 200, "On Mulch") + drawn).doi == doi


@pytest.mark.parametrize(
    ("held", "whole"),
    [
        (
            "> Comment: Ask the agent about this clause",
            "Rent rises\nPage 1\n\n> Comment: Ask the agent about this clause",
        ),
        ("Page 1\n\n\ufffd\ufffd\ufffd", "Rent rises\nPage 1"),
    ],
)
def test_a_scan_keeps_its_comments_and_repeats_no_stamp(held, whole):
    assert with_scan(held, "Rent rises\nPage 1") == whole


def drawn_box(x, y, is_ticked=False):
    return f"0.6 w {x} {799 - y} 10 10 re S\n" + (rule(x, y - 9, x + 10, y + 1) if is_ticked else "")


def test_boxes_that_are_only_drawn_say_which_is_ticked():
    drawn = (
        drawn_box(60, 200, is_ticked=True) + drawn_box(60, 214) + text(76, 200, "I smoke") + text(76, 214, "I drink")
    )
    assert page(drawn) == "☒ I smoke\n☐ I drink"


def test_drawn_boxes_stay_under_their_heading():
    table = [["Illness", "Yes", "No"], ["Asthma", "☒", "☐"], ["Gout", "☐", "☒"], ["Flu", "☐", "☒"]]
    drawn = [rows((60, 200, 300), 200, table[0])]
    for at, (name, *marks) in enumerate(table[1:], 1):
        y = 200 + 16 * at
        drawn += [text(60, y, name), *(drawn_box(x, y, mark == "☒") for x, mark in zip((200, 300), marks, strict=True))]
    assert cells(page(*drawn)) == table


@pytest.mark.parametrize(
    "shapes",
    ["60 599 10 10 re f\n", drawn_box(60, 200, is_ticked=True), drawn_box(50, 200) + drawn_box(60, 200)],
    ids=["legend", "icon", "boxes for letters"],
)
def test_other_small_shapes_are_no_tick_boxes(shapes):
    assert page(shapes, text(76, 200, "Sales")) == "Sales"
