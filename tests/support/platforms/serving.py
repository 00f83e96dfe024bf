"""Point Loom at a stand-in for as long as a test runs."""

from contextlib import contextmanager


@contextmanager
def serving(fake, monkeypatch):
    for variable, value in fake.env.items():
        monkeypatch.setenv(variable, value)
    try:
        yield fake
    finally:
        fake.close()
    assert fake.violations == [], fake.violations
