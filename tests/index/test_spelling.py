"""A word is found however it was typed or marked up, by search, by a phrase and by a query's MATCH."""

import random
import time

import pytest

from loom.index.terms import words_in
from tests.support.command_line import loom_json

FOUND = [
    ("اين كتاب را خريدم", "کتاب"),
    ("این کتاب را خریدم", "خريدم"),
    ("كتـــاب", "كتاب"),
    ("مدرسة", "مدرسه"),
    ("سال ۱۴۰۲", "1402"),
    ("Łódź", "Lodz"),
    ("Lodz", "Łódź"),
    ("Børge", "Borge"),
    ("Đorđe", "dorde"),
    ("Encyclopædia", "encyclopaedia"),
    ("résumé", "resume"),
    ("KIRMIZI", "kırmızı"),
    ("kırmızı", "KIRMIZI"),
    ("İSTANBUL", "istanbul"),
    ("**P**hylum", "phylum"),
    ("phy==lum==", "phylum"),
    ("un*believ*able", "unbelievable"),
    ("width*height*depth", "height"),
    ('<span style="color: red">P</span>hylum', "phylum"),
    ("<u>Ph</u>ylum", "phylum"),
    ("M&uuml;ller", "Müller"),
    ("&#220;bung&nbsp;macht", "Übung"),
    ("12,500", "12500"),
    ("12500", "12,500"),
    ("$12,500.50", "12500"),
    ("12.500,00", "12500"),
    ("12'500", "12,500"),
    ("12\u202f500", "12500"),
    ("1,25,000", "125000"),
    ("H<sub>2</sub>O", "H2O"),
    ("H<sub>2</sub>O", "H₂O"),
    ("V<sub>max</sub>", "vmax"),
    ("Smith<sup>1</sup>", "Smith"),
    ("Smith<sup>1, a</sup>", "Smith"),
    ("Smith¹", "Smith"),
    ("20 m<sup>2</sup>", "m2"),
    ("19<sup>th</sup>", "19th"),
    ("one<br>another", "another"),
    ("`<span>`", "span"),
]
NOT_FOUND = [
    ("10<sup>5</sup>", "105"),
    ("10⁵", "105"),
    ("£450<sup>2</sup>", "4502"),
    ("101<sub>2</sub>", "1012"),
    ("1½", "11"),
    ("2*3*4", "234"),
    ("12<br>500", "12500"),
    ("12,500", "500"),
    ("1,2,300", "2300"),
    ("Smith<sup>1</sup>", "sup"),
    ("M&uuml;ller", "uuml"),
]


def matching(pattern):
    rows = loom_json("query", f"SELECT path FROM sentences WHERE text MATCH '{pattern}'")["rows"]
    return [path for (path,) in rows]


@pytest.mark.parametrize(("written", "typed"), FOUND)
def test_a_word_is_found_and_shown_as_its_note_has_it(notes, written, typed):
    notes({"Note": f"Nothing here.\nSo {written} again.\n", "Other": "Nothing again."})
    (hit,) = loom_json("search", typed)["hits"]
    assert (hit["path"], hit["line"], hit["snippet"].split()) == ("Note.md", 2, f"So {written} again.".split())
    assert matching(typed) == ["Note.md"]


@pytest.mark.parametrize(("written", "typed"), NOT_FOUND)
def test_a_word_that_no_reader_sees_is_not_found(notes, found, written, typed):
    notes({"Note": f"So {written} again.\n"})
    assert found(typed) == matching(typed) == []


@pytest.mark.parametrize(
    ("written", "phrase"),
    [
        ("KIRMIZI defter", "kırmızı defter"),
        ("**K**ingdom, **P**hylum", "kingdom phylum"),
        ("Caf&eacute; M&uuml;ller", "café müller"),
        ("cost 12,500 in all", "cost 12500 in"),
        ("cost 12 500 in all", "12 500 in all"),
        ("pure H<sub>2</sub>O only", "pure H2O only"),
    ],
)
def test_a_phrase_is_found(notes, found, written, phrase):
    notes({"Note": written})
    assert (found(f'"{phrase}"'), matching(f'"{phrase}"')) == (["Note"], ["Note.md"])


@pytest.mark.parametrize("typed", ["12.500", "12 500"])
def test_a_number_may_be_typed_in_groups(notes, found, typed):
    notes({"Note": "It cost 12500."})
    assert found(typed) == ["Note"]


def test_a_text_has_the_same_words_whole_as_piece_by_piece():
    parts = ["a", "Bc", "é", "1", "500", ",", "*", "**", "==", "<b>", "</b>", "<sub>2</sub>", "²", "&uuml;", " ", " "]
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(parts, k=10))
        assert words_in(text) == [word for piece in text.split() for word in words_in(piece)], text


@pytest.fixture
def move_to(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("line", "in_sydney", "in_new_york"),
    [
        ("created: 2026-03-13T22:20:00Z", "2026-03-14", "2026-03-13"),
        ("date: 2026-03-14T02:20:00.123+00:00", "2026-03-14", "2026-03-13"),
        ("date: 2026-03-13 17:20:00 -0500", "2026-03-14", "2026-03-13"),
        ("created: 20260313T222000Z", "2026-03-14", "2026-03-13"),
        ("date: 2026-03-14T00:00:00.000Z", "2026-03-14", "2026-03-14"),
        ("created: 2026-03-13T22:20:00", "2026-03-13", "2026-03-13"),
    ],
)
def test_a_timestamp_is_of_the_local_day_also_after_a_journey(notes, found, move_to, line, in_sydney, in_new_york):
    notes({"Trip": f"---\n{line}\n---\nCaught the ferry.\n"})
    for zone, day in (("Australia/Sydney", in_sydney), ("America/New_York", in_new_york)):
        move_to(zone)
        assert found(f"ferry date:{day}") == found(f"ferry [{line.partition(':')[0]}:={day}]") == ["Trip"]
        dates = "SELECT date FROM notes UNION ALL SELECT date FROM sentences UNION ALL SELECT date FROM properties"
        assert loom_json("query", dates)["rows"] == [[day]] * 3
