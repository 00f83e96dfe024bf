import re

from tests.support.sandbox import CHECKOUT


def test_nothing_outside_the_index_knows_its_tables():
    files = [file for file in (CHECKOUT / "loom").rglob("*.py") if file.parent.name != "index"]
    knows = re.compile(r"index\.rows\(|passage_terms|PASSAGE_BITS")

    assert len(files) > 100
    assert [file.name for file in files if knows.search(file.read_text())] == []
