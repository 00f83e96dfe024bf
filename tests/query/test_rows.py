"""A note's rows say what the note says."""

import pytest

from loom.query.rows import rows_of
from loom.vault.note import Note


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12,500 steps\nCafé de Flore", [(12500, "steps")]),
        ("- Brot 2,80\n- Miete 1.200", [(2.8, None), (1200, None)]),
        ("Ich bin heute 12.500 Schritte mit dem Hund gelaufen.", [(12500, "Schritte")]),
        ("Am 3. März und am 4. April je 45 € bezahlt.", [(45, "€")]),
        ("- 14.03. Rewe 23,45 €", [(23.45, "€")]),
        ("Paid Rs. 500 and Fr. 20 for it. Es waren 3 Mio. €.", [(500, "Rs."), (20, "Fr."), (3e6, "€")]),
        ("| Was | EUR |\n|-|-|\n| Tee | 4,50 |\n| Miete | 1.200 |", [(4.5, "EUR"), (1200, "EUR")]),
        (
            "| Cost ($) | Weight (kg) | N |\n|-|-|-|\n| 4.50 | 3 | 2 |\n| 4 € |",
            [(4.5, "$"), (3, "kg"), (2, None), (4, "€")],
        ),
    ],
)
def test_amounts_are_read_as_their_note_means_them(text, expected):
    assert [row[1:3] for row in rows_of(Note.from_text("N.md", text), 0, 0, None)["amounts"]] == expected
