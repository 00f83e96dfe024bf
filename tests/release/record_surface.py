"""Promise what Loom offers now: pytest tests/release/record_surface.py. Each line that it removes breaks someone."""

from tests.release import frozen, offered, reported, snapshot


def test_record(box, monkeypatch):
    for part in offered.PARTS:
        snapshot.write(part.__name__, part())
    with frozen.opened(box, monkeypatch):
        snapshot.write("json", reported.json_fields())
