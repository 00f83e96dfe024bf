"""Promise what Loom offers now: pytest tests/release/record_surface.py. Each line that it removes breaks someone."""

import pytest

from tests.release import observed, offered, snapshot


@pytest.mark.parametrize("part", offered.PARTS)
def test_record_what_is_offered(part):
    snapshot.write(part.__name__, part())


@pytest.mark.parametrize("part", observed.PARTS)
def test_record_what_comes_back(part, box, monkeypatch):
    snapshot.write(part, observed.facts(part, box, monkeypatch))
