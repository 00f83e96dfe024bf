"""Short texts are compared exactly as difflib does it, and long ones with many edits just as rightly."""

import random
from difflib import SequenceMatcher, unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.changes.merge import carried_over
from loom.core.errors import Conflict
from loom.vault import line_matcher
from loom.vault.edit import Edit, diff
from loom.vault.line_matcher import LineMatcher

LINES = st.lists(st.sampled_from(["", "", "a", "b", "c", "d", "e", "f"]), min_size=1, max_size=30)


def saved(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def shown(old, new):
    return diff([Edit("N.md", saved(old), saved(new))]).splitlines()[2:]


@given(LINES, LINES)
def test_a_diff_is_the_one_that_a_pending_proposal_shows(old, new):
    assert shown(old, new) == list(unified_diff(old, new, lineterm="", n=2))[2:]


@pytest.mark.parametrize(("paragraphs", "edits"), [(300, 300), (1000, 100), (20_000, 3)])
def test_so_is_that_of_a_long_note(paragraphs, edits):
    chance = random.Random(paragraphs)
    old = [line for at in range(paragraphs) for line in (f"Day {at}", "")]
    new = list(old)
    for _ in range(edits):
        at = chance.randrange(len(new))
        new[at : at + chance.randrange(3)] = chance.choices(["", "new", "Day 5"], k=chance.randrange(3))

    assert shown(old, new) == list(unified_diff(old, new, lineterm="", n=2))[2:]


@given(LINES, LINES)
def test_lines_that_are_paired_without_difflib_are_equal_and_in_order(old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_matcher, "STEPS_FOR_ANY_TEXT", -1000)
        opcodes = LineMatcher(old, new, skip_common_lines=False).get_opcodes()

    assert [line for _, start, end, _, _ in opcodes for line in old[start:end]] == old
    assert [line for tag, a, b, c, d in opcodes for line in (old[a:b] if tag == "equal" else new[c:d])] == new


def days(name, form):
    return [line for at in range(3000) for line in form.format(at=at, name=name).split("\n")]


@pytest.mark.parametrize("form", ["Day {at}: [[{name}]]\n", "Day {at}\n- [[{name}]]", "- [[{name}]]\n- other"])
def test_thousands_of_edits_are_shown_line_by_line_and_undone_around_the_owners(form):
    old, new = days("Boiler", form), days("Heater", form)

    def typed_in(lines):
        return ["First.", *lines[:3000], "In the middle.", *lines[3000:], "Last."]

    undone = carried_over(Edit("N.md", saved(new), saved(old)), saved(typed_in(new)))

    assert undone.after == saved(typed_in(old))
    if "{at}" in form:
        assert [line[1:] for line in shown(old, new) if "Heater" in line] == [line for line in new if "Heater" in line]
    with pytest.raises(Conflict):
        carried_over(Edit("N.md", saved(new), saved(old)), saved(new).replace(b"Heater]]", b"Heater]] broke", 1))


def test_difflib_gets_no_more_searches_for_more_edits(monkeypatch):
    searches, search = [], SequenceMatcher.find_longest_match
    monkeypatch.setattr(SequenceMatcher, "find_longest_match", lambda *given: searches.append(1) or search(*given))
    old, new = (days(name, "Day {at}\n- [[{name}]]") for name in ("Boiler", "Heater"))

    assert sum(line.startswith("+") for line in shown(old, new)) == 3000
    assert len(searches) < 300
