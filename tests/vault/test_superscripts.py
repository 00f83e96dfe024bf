"""What is raised or lowered is never read as more digits, or as a figure of its own."""

import pytest

from loom.features.garden.excerpts import as_read
from loom.vault.amounts import amounts_in, sole_amount
from loom.vault.sentences import sentences
from tests.support.command_line import loom_json, tool


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10<sup>5</sup> cells, 10⁵ cells, 10^5 cells", [(1e5, "cells")] * 3),
        ("1.5 × 10<sup>−3</sup> g, 3x10⁸ m/s", [(0.0015, "g"), (3e8, "m/s")]),
        ("£450<sup>2</sup>, 450 €<sup>2</sup>, 12,500<sup>a</sup> hens", [(450, "£"), (450, "€"), (12500, "hens")]),
        ("2<sup>10</sup>, 2¹⁰, **2**<sup>10</sup>, $4<sup>99</sup>, 1010<sub>2</sub>, 2<sup>n+1</sup>", []),
        ("10<sup>2.5</sup>, 10^2.5, $10^{5}$, e^-3, 5<sup>th</sup>", []),
        ("Smith<sup>1</sup>, Lee<sup>2, 3</sup>, H<sub>2</sub>O, <sup>14</sup>C, x<sub>1,2</sub>", []),
        ("20 m<sup>2</sup>, 9.8 m/s², 12 patients<sup>3</sup>", [(20, "m²"), (9.8, "m/s²"), (12, "patients")]),
        ("12<br>500, <sub>all for 5 €</sub>", [(12, ""), (500, ""), (5, "€")]),
    ],
)
def test_amounts(text, expected):
    assert [(float(each.number), each.unit) for each in amounts_in(text)] == expected


def test_a_power_can_fill_a_cell():
    assert sole_amount("10<sup>5</sup>").number == 100_000


def test_a_footnote_mark_does_not_join_two_sentences():
    assert list(sentences("It rose.<sup>1</sup> It fell.")) == ["It rose.<sup>1</sup>", "It fell."]


def test_a_page_of_looms_keeps_what_is_raised():
    assert as_read("10<sup>5</sup> in H<sub>2</sub>O, 2<sup>n</sup><br>next") == "10⁵ in H₂O, 2^(n) next"


NOTE = "The dish held 10<sup>5</sup> cells in H<sub>2</sub>O, or 2<sup>17</sup> at most, Smith<sup>1</sup> says."


def submit(box, answer, quote, status, note=NOTE):
    box.write("Lab.md", note)
    return tool("submit_answer", status=status, answer=answer, citations=[{"path": "Lab.md", "quote": quote}])


@pytest.mark.parametrize(
    "said", ["10⁵ cells", "10^5 cells", "10<sup>5</sup> cells", "$10^{5}$ cells", "100,000 cells", "H2O", "2¹⁷ at most"]
)
def test_a_claim_may_spell_it_in_any_way(box, said):
    result = submit(box, f"Smith says the dish held {said}.", NOTE, 0)
    assert result["citations"][0]["quote"] == NOTE


@pytest.mark.parametrize("said", ["105", "10", "5", "10⁶", "17", "217", "2¹⁸", "2^1", "$10$"])
@pytest.mark.parametrize("quote", [NOTE, "The dish held 10", "5</sup> cells in H"])
def test_a_claim_with_another_figure_is_refused_however_the_quote_is_cut(box, said, quote):
    assert said.strip("$").replace("^1", "¹") in submit(box, f"The dish held {said} cells.", quote, 1)["error"]


def test_a_quote_with_the_tags_dropped_is_not_in_the_note(box):
    assert "not in Lab.md" in submit(box, "The dish held 105 cells.", "The dish held 105 cells", 1)["error"]


def test_the_table_of_amounts_has_the_power(box):
    box.write("Lab.md", NOTE)
    assert loom_json("query", "SELECT number, unit FROM amounts")["rows"] == [[100_000, "cells"]]
