import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.vault.sentences import sentences


@pytest.mark.parametrize("cautious", [False, True])
@pytest.mark.parametrize(
    "parts",
    [
        ["Ask Dr. Ng about it.", "She knows!", "does she?"],
        ["J. R. Smith et al. Wrote it, e.g. Chapter 2."],
        ["It costs 3.50 in room no. 5.", "I said no.", "Then I left."],
        ["1. Buy milk.", "He said “go.”", "We went."],
    ],
)
def test_ends_that_are_not_in_doubt(parts, cautious):
    assert list(sentences(" ".join(parts), cautious=cautious)) == parts


@pytest.mark.parametrize(
    ("first", "gap", "second"),
    [
        ("call the bank.", " ", "buy milk"),
        ("I do not", "\n", "like it."),
        ("Eggs, milk etc.", " ", "Call Al."),
        ("Gym at 3 p.m.", " ", "Cook."),
    ],
)
def test_an_end_in_doubt_counts_unless_the_caller_is_cautious(first, gap, second):
    assert list(sentences(first + gap + second)) == [first, second]
    assert list(sentences(first + gap + second, cautious=True)) == [first + gap + second]


def test_chinese_needs_no_space():
    assert list(sentences("买牛奶。打电话！")) == ["买牛奶。", "打电话！"]


@given(st.text("aB1 .!?\n\r。“”"), st.booleans())
def test_nothing_but_space_is_lost(text, cautious):
    assert "".join("".join(sentences(text, cautious=cautious)).split()) == "".join(text.split())


def test_the_numbers_of_a_list_within_a_line_end_no_sentence():
    assert list(sentences("To buy: 1. Milk; 2. Eggs. 3. Tea.")) == ["To buy: 1. Milk; 2. Eggs.", "3. Tea."]
