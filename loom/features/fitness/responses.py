"""Read what Oura and Strava answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from loom.core.errors import Unavailable
from loom.net.oauth import Provider


@contextmanager
def expected_shape(provider: Provider) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Unavailable(f"{provider.title}'s answer has an unknown form. Check {provider.prefix}_URL.") from None


def measured(value: float | None, per: float = 1) -> float | None:
    """Divide a sensor's value, which may be null, by `per`."""
    return None if value is None else value / per
