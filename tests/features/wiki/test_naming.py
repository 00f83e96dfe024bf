import pytest

from loom.core.errors import Refused
from tests.support.wiki import claim, written

RAW, OTHER = "wiki/Codes/raw/crc.md", "wiki/Codes/raw/Adler.md"
FACT, MORE = "A cyclic redundancy check (CRC) detects damage.", "Adler is faster than a cyclic redundancy check."
CONCEPT = "wiki/Codes/concepts/Cyclic redundancy check"


@pytest.fixture(autouse=True)
def sources(box):
    box.write(RAW, FACT)
    box.write(OTHER, MORE)


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "notes"),
    [
        ("Checksum", "checksums", 1),
        ("Parity", "Parities", 1),
        ("Bit-flip", "Bit flips", 1),
        ("Universe", "University", 2),
        ("C", "C++", 2),
        ("Car", "Card", 2),
    ],
)
def test_a_plural_is_no_twin_and_a_like_word_is_no_plural(box, use, first, second, notes, at_once):
    use("write_wiki", **written(RAW, FACT, first, *[second] * at_once))
    use("write_wiki", **written(OTHER, MORE, second))
    assert len(box.notes_in("wiki/Codes/concepts")) == notes


@pytest.mark.parametrize("name", ["CRC", "cyclic redundancy checks"])
def test_a_link_by_alias_or_plural_leads_to_the_concept_and_not_to_a_raw_note(box, use, name):
    handed_in = written(RAW, FACT, "Cyclic redundancy check", aliases=["CRC"])
    use("write_wiki", **handed_in | {"summary": [claim(RAW, FACT, f"Damage is detected by [[{name}]].")]})
    assert f"by [[{CONCEPT}|{name}]]." in box.read("wiki/Codes/sources/crc (summary).md")


def test_a_claim_may_use_the_alias_of_what_its_quote_names_and_of_nothing_else(use):
    concepts = [
        {"title": title, "aliases": [alias], "claims": [claim(RAW, FACT)]}
        for title, alias in (("Cyclic redundancy check", "CRC"), ("Secure hash", "SHA"))
    ]
    use("write_wiki", source=RAW, summary=[claim(RAW, FACT)], concepts=concepts)
    with pytest.raises(Refused, match="SHA"):
        use("write_wiki", source=OTHER, summary=[claim(OTHER, MORE, "Adler is faster than SHA.")], concepts=[])
    said = use("write_wiki", source=OTHER, summary=[claim(OTHER, MORE, "Adler is faster than CRC.")], concepts=[])
    assert said["status"] == "built"


@pytest.mark.parametrize(
    ("title", "name"), [("Ohm's law", "Ohm's law"), ("Node.js", "Node.js"), ("C#", "C"), ("TCP/IP", "TCP IP")]
)
def test_a_title_keeps_its_spelling_in_the_file_name_or_else_as_an_alias(box, use, title, name):
    use("write_wiki", **written(RAW, FACT, title))
    use("write_wiki", **written(OTHER, MORE, title))
    (path,) = box.notes_in("wiki/Codes/concepts")
    assert path.endswith(f"/{name}.md") and (f"- {title}\n" in box.read(path)) == (title != name)
    assert not use("links", path="wiki/Codes/Codes.md")["broken"]


def test_a_related_concept_is_found_by_its_alias(box, use):
    use("write_wiki", **written(RAW, FACT, "Cyclic redundancy check", aliases=["CRC"]))
    use("write_wiki", **written(OTHER, MORE, "Checksum", related=["CRC"]))
    assert f"## Related\n- [[{CONCEPT}|" in box.read("wiki/Codes/concepts/Checksum.md")
