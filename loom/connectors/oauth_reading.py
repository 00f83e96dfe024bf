"""Reading from a service that Loom is signed in to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import httpx

from loom.connectors.oauth import Provider, access_token
from loom.connectors.service import Service
from loom.errors import Unavailable


def get_signed(service: Service, provider: Provider, url: str, query: Mapping[str, str | int]) -> httpx.Response:
    """A token that is turned away is renewed once."""
    token = ""
    for _ in range(2):
        token = access_token(provider, rejected=token)
        response = service.request("GET", url, params=query, headers={"Authorization": f"Bearer {token}"})
        if response.status_code != 401:
            return response
    raise service.misconfigured(f"{provider.title} refuses the sign-in (401). Run `loom connect {provider.name}`.")


@contextmanager
def expected_shape(provider: Provider) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Unavailable(f"{provider.title}'s answer has an unknown form. Check {provider.prefix}_URL.") from None


def measured(value: float | None, per: float = 1) -> float | None:
    """Any sensor's value may be null."""
    return None if value is None else value / per
