import random
from decimal import Decimal

import pytest

from loom.vault.amounts import amounts_in, sole_amount


def read(text, **options):
    return [(float(each.number), each.unit) for each in amounts_in(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I walked 12,500 steps.", [(12500, "steps")]),
        ("Die Miete: 12.500,00 €", [(12500, "€")]),
        ("Coffee was $4, and cake 4 €.", [(4, "$"), (4, "€")]),
        ("I spent $10.03 on breakfast.", [(10.03, "$")]),
        ("71.3 kg, then 70,9kg", [(71.3, "kg"), (70.9, "kg")]),
        ("$1,234.56 and €1.200 and 1.200 €", [(1234.56, "$"), (1200, "€"), (1200, "€")]),
        ("Petrol is $3.459 now, and 1.250 kg is flour.", [(3.459, "$"), (1.25, "kg")]),
        ("CHF 1'200.50, 12\u202f500 € and 12 500 €", [(1200.5, "CHF"), (12500, "€"), (12500, "€")]),
        ("₹1,20,000", [(120000, "₹")]),
        ("It was -4 °C, with -$12.50 and $-3 left", [(-4, "°C"), (-12.5, "$"), (-3, "$")]),
        ("Coffee - $4", [(4, "$")]),
        ("$5k, $1.2 million, 3 Mio. €, a 5k run", [(5000, "$"), (1.2e6, "$"), (3e6, "€"), (5, "k")]),
        ("5-10 km", [(5, ""), (10, "km")]),
        ("2 500 g packs", [(2, ""), (500, "g")]),
        ("**$4.50** or \\$6 or $.99", [(4.5, "$"), (6, "$"), (0.99, "$")]),
        ("午餐花了35元", [(35, "元")]),
        ("15% off, 60 km/h", [(15, "%"), (60, "km/h")]),
        ("I paid 20 for it", [(20, "")]),
        ("On 14 October 2024, at 14:30 or 3 pm, or 2024-10-14, or 14.10.2024, the 3rd", []),
        ("An A320, COVID-19, v1.2.3, #12, [[Room 101]], https://example.org/12, 555-123-4567 [^1]", []),
        ("Paid $20 May 5", [(20, "$")]),
        ("Kaffee 3,50€ 2x, 12,50 € 3 Personen", [(3.5, "€"), (2, "x"), (12.5, "€"), (3, "Personen")]),
        ("2 $4 coffees, 12€50, 4€ 5€", [(2, ""), (4, "$"), (12.5, "€"), (4, "€"), (5, "€")]),
        ("Miete 1.200,-- €, loyer 1 200,50", [(1200, "€"), (1200.5, "")]),
        ("$5 M&Ms, $4 B&B, $20 K-Mart, $3 M train", [(5, "$"), (4, "$"), (20, "$"), (3, "$")]),
        ("$3 M in grants, 5 k€, ₹2 lakh, $2 trillion", [(3e6, "$"), (5000, "€"), (2e5, "₹"), (2e12, "$")]),
        ("March 3 120 €", [(120, "€")]),
        ("14.03. Rewe 23,45 €, 03/14 lunch $12", [(23.45, "€"), (12, "$")]),
        ("Diesel 1,659 € pro Liter", [(1.659, "€")]),
        ("Steps: 10.000", [(10000, "")]),
        ("1 1/2 cups, 1/2 tsp, 1½ h, ¼ l", [(1.5, "cups"), (0.5, "tsp"), (1.5, "h"), (0.25, "l")]),
        ("CAD $40, $40 CAD, $40 USD, eur 12", [(40, "CAD"), (40, "CAD"), (40, "USD"), (12, "eur")]),
        ("Lunch-12€, tea...4 €, 12 **€**", [(12, "€"), (4, "€"), (12, "€")]),
        ("Under <$5 or >$3", [(5, "$"), (3, "$")]),
        ("~~$4~~ $5 #trip/2025 {{date+1d}} <% tp.date.now(-1) %> $x^2 + 3$", [(5, "$")]),
        ("$t_1$, $2^{32}$, $2k$-fold, $0$ and $$1 + 2$$", []),
        ("$5 or 6$, 7 $, 8$, $1/$2", [(5, "$"), (6, "$"), (7, "$"), (8, "$"), (1, "$"), (2, "$")]),
        ("a 3-week notice", [(3, "week")]),
    ],
)
def test_figures_are_read_with_their_units(text, expected):
    assert read(text) == expected


def test_the_language_decides_only_what_is_ambiguous():
    assert read("1.500 Schritte, 1,500 kg, 2.5 l, $1,500", decimal_comma=True) == [
        *((1500, "Schritte"), (1.5, "kg"), (2.5, "l"), (1500, "$"))
    ]


def test_a_currency_has_one_spelling():
    assert [each.currency for each in amounts_in("4 dollars, USD 4, 4 EUR, 4 euros, 4 kg")] == ["$", "$", "€", "€", ""]


def test_a_value_is_a_number_only_if_it_is_nothing_else():
    assert sole_amount("71.3 kg").number == Decimal("71.3")
    assert [sole_amount(text) for text in ("Room 12", "3 of 5", "2024-10-14", "")] == [None] * 4


def test_any_price_reads_back_in_both_habits():
    chance = random.Random(1)
    for _ in range(500):
        price = Decimal(chance.randrange(10 ** chance.randint(1, 10))) / 100
        english = f"{price:,.2f}"
        german = english.translate(str.maketrans(",.", ".,"))
        for text in (f"Paid ${english}.", f"Es waren {german} €."):
            for decimal_comma in (False, True):
                assert [each.number for each in amounts_in(text, decimal_comma=decimal_comma)] == [price]


def test_a_long_run_of_scales_is_read_to_its_end():
    assert read(f"$5 {'k ' * 3000}and $6")[-1] == (6, "$")


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("(10.00)", "-10.00"),
        ("(1,250.50)", "-1250.50"),
        ("($5)", "-5"),
        ("$ (500)", "-500"),
        ("0.50-", "-0.50"),
        ("- 25.00", "-25.00"),
        ("(3)", "3"),
        ("(0.05)", "0.05"),
        ("tea (10.00)", "10.00"),
    ],
)
def test_a_debit_as_a_statement_writes_it(cell, number):
    assert [str(each.number) for each in amounts_in(f"| Refund | {cell} | a |")] == [number]
    assert number[0] != "-" or cell[0] == "-" or str(sole_amount(cell).number) == number
