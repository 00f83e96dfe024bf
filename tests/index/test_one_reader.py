import re

from tests.support.sandbox import CHECKOUT

REPEATS_STATEMENTS = "noting.py"  # it runs the index's own again, and writes none


def test_nothing_outside_the_index_knows_its_tables():
    files = [file for file in (CHECKOUT / "loom").rglob("*.py") if file.parent.name != "index"]
    knows = re.compile(r"index\.rows\(|passage_terms|PASSAGE_BITS")

    assert len(files) > 100
    assert [file.name for file in files if knows.search(file.read_text())] == [REPEATS_STATEMENTS]
    assert "SELECT" not in (CHECKOUT / "loom/privacy" / REPEATS_STATEMENTS).read_text()
