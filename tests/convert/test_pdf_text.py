"""A PDF's letters, sentences and order of reading."""

import random
import re
import textwrap

import pytest

from loom.convert.pdf import read_pdf
from tests.convert.pdf_pages import document, lines, mapped_font, page, read, rows, rule, run, stream, text, wrapped

SOIL = (
    "Soil warms faster under dark mulch than it does under straw, and so the courgettes can go out a fortnight "
    "earlier in the spring. The beans prefer a cooler bed and should wait until the last frost has passed."
)
WATER = (
    "Water in the morning rather than at night, because slugs travel on wet ground after dark. A ring of grit helps "
    "a little, but a nightly patrol with a torch helps a good deal more than that."
)


@pytest.mark.parametrize(
    ("pieces", "seen"),
    [
        (["Rated for 10", ("6", 7, 4), " openings."], "Rated for 10<sup>6</sup> openings."),
        (["H", ("2", 7, -2), "O"], "H<sub>2</sub>O"),
        (["Pay £450", ("2", 6, 4), "."], "Pay £450<sup>2</sup>."),
        (["2", ("10", 10, 4), " bytes"], "2<sup>10</sup> bytes"),
        (["e", ("x", 7, 4), ("2", 5, 7), " grows"], "e<sup>x<sup>2</sup></sup> grows"),
        (["Dated by ", ("14", 7, 4), "C"], "Dated by <sup>14</sup>C"),
        (["Known", ("1, 2", 7, 4), " well"], "Known<sup>1, 2</sup> well"),
        (["On 1", ("st", 7, 4), " May"], "On 1st May"),
        (["S", ("MALL", 8, 0), " capitals"], "SMALL capitals"),
        (["Take 50 ", ("m", 10, 0, "S"), "g at 10 k", ("W", 10, 0, "S")], "Take 50 μg at 10 kΩ"),
    ],
)
def test_position_and_font_keep_their_meaning(pieces, seen):
    assert page(run(60, 200, *pieces)).replace("µ", "μ").replace("\u2126", "Ω") == seen


def test_an_exponent_that_is_drawn_last_joins_its_base():
    drawn = text(60, 200, "10") + text(78, 200, "cells") + text(60, 240, "Later") + text(71.2, 196, "5", 7)
    assert page(drawn) == "10<sup>5</sup> cells\n\nLater"


def test_a_fraction_is_not_joined_to_the_number_before_it():
    half = text(87, 196, "1", 7) + rule(87, 197.5, 91, 197.5) + text(87, 203.5, "2", 7)
    assert page(text(60, 200, "Add 3"), half, text(95, 200, "cups")) == "Add 3 1/2 cups"


def test_a_sum_under_a_line_is_no_fraction():
    assert "/" not in page(text(60, 200, "12.00"), rule(60, 202, 85, 202), text(60, 213, "30.00"))


def test_words_that_are_struck_out_are_shown_so():
    assert page(text(60, 200, "Now 450 400"), rule(82.5, 197, 99.5, 197)) == "Now ~~450~~ 400"


def test_an_equation_in_several_tiers_is_marked_and_costs_only_itself():
    tiers = text(200, 228, "n", 7, "M") + text(196, 230, "X", font="X") + text(196, 252, "i", 7, "M")
    found = read(text(60, 200, "The total is") + tiers + text(215, 240, "x", font="M") + text(60, 280, "in all cases."))
    assert found.pages == ["The total is\n\n[Not read: an equation]\n\nin all cases."]
    assert found.problem == "Equations were not read on these pages: 1."


def test_a_glyph_with_no_letter_is_marked():
    found = read(run(60, 200, "Take 5", ("A", 10, 0, "U"), "g daily"), **mapped_font(["\ue123"]))
    assert found.pages == ["Take 5\ufffdg daily"] and "pages: 1." in found.problem


def test_a_page_whose_font_names_no_letters_is_read_as_a_scan():
    data = document(text(60, 200, "ABABAB", font="U"), text(60, 200, "Fine"), **mapped_font(["\ue123", "\ue124"]))
    assert read_pdf(data)[1] == [1]


def test_a_damaged_page_costs_only_itself():
    found = read(text(60, 200, "One"), None, text(60, 200, "Three"))
    assert found.pages == ["One", "[Not read: this page]", "Three"] and "not read: 2." in found.problem


@pytest.mark.parametrize(
    ("drawn", "seen"),
    [
        (["م", "لا", "س"], "سلام"),
        (["م", "\ufefc", "س"], "سلام"),
        (["ر", "ا", "ج", "ي", "لإ", "ا"], "الإيجار"),
        ([*"לקש", " ", *"12.50", " ", *"םולש"], "שלום 12.50 שקל"),
        (["𝑥", "=", "1"], "𝑥=1"),
    ],
)
def test_letters_come_in_the_order_of_reading(drawn, seen):
    assert page(text(60, 200, bytes(range(65, 65 + len(drawn))), font="U"), **mapped_font(drawn)) == seen


def test_an_accent_that_is_drawn_by_itself_joins_its_letter():
    assert page(text(60, 200, "M"), text(69.4, 200, "¨"), text(68.3, 200, "uller")) == "Müller"


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("Okafor-", "Lindqvist", "Okafor-Lindqvist"),
        ("KLM-", "4471", "KLM-4471"),
        ("10-", "12", "10-12"),
        ("re-", "sign", "re-sign"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("appoint-", "ment", "appointment"),
    ],
)
def test_a_hyphen_stays_unless_the_word_is_known_without_it(end, start, whole):
    seen = page(lines(60, 200, f"Your appointment next week has to do with the {end}", f"{start} as we agreed."))
    assert seen == f"Your appointment next week has to do with the {whole} as we agreed."


def test_a_document_that_breaks_words_loses_those_hyphens_but_not_a_compounds():
    broken = ["The garden and the kitchen are known to be the gar-", "den and the room that we like to call the kit-"]
    broken += ["chen, and both of them are, as it were, quite remark-", "able and in the whole of the town very well-"]
    seen = page(lines(60, 200, *broken, "known."))
    assert re.findall(r"\w+-\w+|remarkable", seen) == ["remarkable", "well-known"]


def test_lines_become_paragraphs():
    assert page(wrapped(60, 200, SOIL), wrapped(60, 248, WATER)) == f"{SOIL}\n\n{WATER}"


@pytest.mark.parametrize(
    "each",
    [
        ["Mrs A Tenant", "14 Mill Lane", "Leeds", "LS1 4AB"],
        ["Whole milk, two large bottles from the farm 2.40", "Free range eggs in a box of twelve, large 3.10"],
        ["Name: Ada Tenant of the second floor flat at the back", "Date: the first Monday of each month in the year"],
        ["7. Keep the garden tidy and cut the hedge in spring.", "8. Pay the rent.", "(a) by the first"],
    ],
)
def test_lines_that_stand_alone_are_not_run_together(each):
    assert page(lines(60, 200, *each)) == "\n".join(each)


def test_numbered_clauses_are_no_table():
    drawn = text(60, 200, "1.1") + wrapped(96, 200, SOIL) + text(60, 248, "1.2") + wrapped(96, 248, WATER)
    assert page(drawn) == f"1.1 {SOIL}\n\n1.2 {WATER}"


def test_code_keeps_its_lines_and_indents():
    code = ["def f(x):", "    if x:", "        return 1", "    return 2"]
    assert page(lines(60, 200, *code, font="C")) == "\n".join(["```", *code, "```"])


def test_a_typewritten_letter_is_prose():
    assert page(lines(60, 200, *textwrap.wrap(SOIL, 60), font="C")) == SOIL


def test_a_sign_at_a_lines_start_is_not_taken_for_markup():
    assert page(text(60, 200, "> 5 mg")) == r"\> 5 mg"


def test_columns_are_read_one_after_another_and_a_sentence_crosses_them():
    both = textwrap.wrap(f"{SOIL} {WATER}", 40)
    assert page(lines(60, 200, *both[:5]), lines(300, 200, *both[5:])) == f"{SOIL} {WATER}"


def test_columns_that_are_drawn_line_by_line_are_no_table():
    pairs = zip(textwrap.wrap(SOIL, 45), textwrap.wrap(WATER, 40), strict=True)
    assert page(rows((60, 300), 200, *pairs, step=12)) == f"{SOIL}\n\n{WATER}"


def test_a_sentence_is_whole_on_the_page_where_it_starts_and_margins_stand_once():
    def sheet(number, body):
        return text(60, 40, "Our ref KX-48") + body + text(280, 770, f"Page {number} of 2")

    both = textwrap.wrap(f"{SOIL} {WATER}", 80)
    note = text(60, 735, "A footnote in small type.", 7)
    found = read(sheet(1, lines(60, 680, *both[:2]) + note), sheet(2, lines(60, 100, *both[2:])))
    assert found.pages == [f"Our ref KX-48\n\n{SOIL}\n\nA footnote in small type.", WATER]


def test_a_margin_that_changes_loses_no_figure():
    sheets = [
        text(60, 40, f"Invoice {1001 + at}") + text(60, 300, "Due") + text(300, 770, str(at + 1)) for at in range(3)
    ]
    assert read(*sheets).pages == [f"Invoice {1001 + at}\n\nDue" for at in range(3)]


def test_a_figure_in_the_margin_of_a_single_page_is_no_page_number():
    assert page(text(60, 40, "4471"), text(60, 300, "Your ticket")) == "4471\n\nYour ticket"


def test_a_page_that_lies_on_its_side_is_read_upright():
    assert page(f"q 0 1 -1 0 800 0 cm {wrapped(60, 400, SOIL)} Q", page_entries="/Rotate 90") == SOIL


def test_a_stamp_up_the_margin_splits_no_sentence():
    stamp = "BT /F 20 Tf 0 1 -1 0 40 500 Tm (Received in March) Tj ET\n"
    assert page(wrapped(60, 200, SOIL), stamp).replace("**", "") == f"{SOIL}\n\nReceived in March"


def test_text_outside_the_page_is_not_read():
    assert page(text(60, 200, "Seen"), text(60, 900, "Cropped")) == "Seen"


def test_text_and_rules_inside_a_form_object_are_read():
    inner = stream(text(60, 200, "Now 450 400") + rule(82.5, 197, 99.5, 197), "/Subtype/Form/BBox[0 0 600 800]")
    data = document("q 1 0 0 1 30 -50 cm /I Do Q", objects=[inner]).replace(
        b"/Resources<<", b"/Resources<</XObject<</I 4 0 R>>"
    )
    assert read_pdf(data)[0].pages == ["Now ~~450~~ 400"]


@pytest.mark.parametrize("seed", range(40))
def test_no_layout_loses_or_invents_a_word(seed):
    chance, drawn, words = random.Random(seed), [], []
    xs, y = sorted(chance.sample(range(40, 540, 70), chance.randint(1, 6))), 150
    for _ in range(chance.randint(2, 25)):
        y += chance.choice([6, 12, 12, 16, 30])
        for x in chance.sample(xs, chance.randint(1, len(xs))):
            words.append(chance.choice(["w{}x", "W{}x", "7{}.50"]).format(len(words)))
            drawn.append(text(x + chance.choice([0, 0, 15]), y, words[-1], chance.choice([8, 10, 10])))
        if chance.random() < 0.4:
            drawn.append(rule(30, y + 3, chance.choice([200, 580]), y + 3))
    drawn += [rule(x - 5, 140, x - 5, y + 3) for x in xs if seed % 2]
    if seed % 3 == 0:
        chance.shuffle(drawn)
    assert set(re.findall(r"[wW]\d+x|\d+\.50", page(*drawn))) == set(words)


def test_white_text_is_read_only_where_it_shows():
    band = "0 g 50 590 200 24 re f 1 g "
    assert page(band, text(60, 200, "On the dark band"), text(60, 300, "Hidden")) == "On the dark band"


def test_a_letterheads_two_blocks_are_not_mixed():
    sender, details = (
        ["Green Gardens", "2 Quay Street", "Bristol"],
        ["Invoice no: 20417", "Date: 4 March", "Due: 3 April"],
    )
    assert page(lines(60, 200, *sender), lines(400, 206, *details)).split("\n") == [*sender, "", *details]


def test_japanese_that_runs_down_the_page_is_read_from_the_right():
    signs = "家賃は五万円"
    drawn = [text(300 - 15 * (at // 3), 200 + 10 * (at % 3), bytes([65 + at]), font="U") for at in range(6)]
    assert page(*drawn, **mapped_font(signs)).split() == ["家賃は", "五万円"]


def test_reading_stops_at_the_limit_and_says_where(monkeypatch):
    monkeypatch.setattr("loom.convert.pdf.pages.MOST_CHARACTERS", 5)
    found = read(*(text(60, 200, words) for words in ("One", "Two", "Three", "Four")))
    assert (found.pages, found.problem) == (["One", "Two", ""], "It was not read from page 3 on.")


def test_a_footer_with_a_page_number_in_it_stands_once():
    found = read(*(text(60, 300, "Text") + text(60, 770, f"Green Gardens, page {number} of 2") for number in (1, 2)))
    assert found.pages == ["Text\n\nGreen Gardens", "Text"]


def test_letters_that_a_font_names_as_dingbats_are_read_as_a_scan():
    font = mapped_font([chr(0x2740 + at) for at in range(20)])
    found, scans = read_pdf(document(text(60, 200, bytes(range(65, 85)), font="U"), **font))
    assert (found.pages, scans) == (["\ufffd…\ufffd"], [1])


def test_a_bitmap_font_that_states_no_size_is_read_as_prose():
    codes = range(32, 123)
    font = (
        "/U<</Subtype/Type3/FontMatrix[1 0 0 1 0 0]/FontBBox[0 0 42 60]/FirstChar 32/LastChar 122"
        f"/Widths[{' 42' * len(codes)}]/CharProcs<<{''.join(f'/a{code} 4 0 R' for code in codes)}>>"
        f"/Encoding<</Differences[32{''.join(f'/a{code}' for code in codes)}]>>>>"
    )
    drawn = lines(60, 200, *textwrap.wrap(SOIL, 70), size=0.12, font="U")
    assert page(drawn, fonts=font, objects=[stream("42 0 0 0 40 60 d1 0 0 40 60 re f")]) == SOIL


def test_words_are_parted_by_a_narrow_gap_with_no_space_in_it():
    assert page("BT /F 10 Tf 60 600 Td [(Room) -210 (12) -210 (4471)] TJ ET") == "Room 12 4471"


@pytest.mark.parametrize(
    "footers",
    [
        ["Net pay: 2,100.00"] * 3,
        ["Not approved", "Approved", "Not approved"],
        ["For the terms see page 12", "For the fees see page 14", "For the terms see page 15"],
        ["01/2026", "02/2026", "03/2026"],
        ["1/2"],
    ],
)
def test_a_margin_keeps_what_holds_for_its_own_page(footers):
    found = read(*(text(60, 300, "Text") + text(60, 770, footer) for footer in footers))
    assert found.pages == [f"Text\n\n{footer}" for footer in footers]


def test_two_figures_that_happen_to_rise_are_no_page_numbers():
    found = read(*(text(60, 300, "Text") + rows((60, 500), 770, row) for row in (["Parcels", "3"], ["Letters", "4"])))
    assert found.pages == ["Text\n\nParcels 3", "Text\n\nLetters 4"]


def test_a_books_left_and_right_headers_stand_once():
    found = read(*(text(60, 40, header) + text(60, 300, "Text") for header in ["Gardens", "Soil"] * 3))
    assert found.pages == ["Gardens\n\nText", "Soil\n\nText", *["Text"] * 4]


@pytest.mark.parametrize("amount", ["- 25.00", "+ 12.00 fee", "- £4"])
def test_the_sign_of_an_amount_is_no_bullet(amount):
    assert page(text(60, 200, amount)) == f"\\{amount}"


def test_a_bullet_before_a_figure_starts_no_table():
    assert page(rows((60, 78), 200, ["•", "20 mg"], ["•", "40 mg"], step=12)) == "- 20 mg\n- 40 mg"


def test_a_line_through_part_of_a_word_strikes_that_part():
    assert page(text(60, 200, "£800£850"), rule(60, 197, 82.2, 197)) == "~~£800~~£850"
    assert page(text(60, 200, "(800)"), rule(63.3, 197, 80, 197)) == "(~~800~~)"


def test_a_space_beside_large_type_is_kept():
    assert page(run(60, 200, "It costs ", ("$19", 30, 0), " a month")).strip("*") == "It costs $19 a month"


def test_a_level_watermark_splits_no_sentence():
    seen = page(text(100, 218, "DRAFT", 70), wrapped(60, 200, SOIL))
    assert seen == f"{SOIL}\n\n**DRAFT**"


@pytest.mark.parametrize(("typed", "meant"), [("<", "≤"), (">", "≥"), ("+", "±")])
def test_an_underlined_sign_is_the_sign_that_it_looks_like(typed, meant):
    assert page(text(60, 200, f"{typed}5 mg"), rule(60, 201.3, 65.8, 201.3)) == f"{meant}5 mg"
    assert meant not in page(text(60, 200, f"{typed}5 mg"), rule(60, 201.3, 88, 201.3))
