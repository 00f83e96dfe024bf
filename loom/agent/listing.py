"""Ask an endpoint what it offers. These requests carry no note and cost nothing."""

from functools import cache
from typing import TYPE_CHECKING, Any

from loom.agent.endpoint import Endpoint

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx

ASKING_SECONDS = 3


def ask(endpoint: Endpoint, path: str, seconds: float = ASKING_SECONDS) -> "httpx.Response | None":
    """GET from the endpoint as a run would reach it. None if it cannot be reached."""
    import httpx

    lines = endpoint.credentials.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    headers = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines) if value}
    headers["anthropic-version"] = "2023-06-01"
    if key := endpoint.credentials.get("ANTHROPIC_API_KEY"):
        headers["x-api-key"] = key
    if token := endpoint.credentials.get("ANTHROPIC_AUTH_TOKEN"):
        headers["authorization"] = f"Bearer {token}"
    try:
        return httpx.get(
            endpoint.url + path, headers=headers, timeout=seconds, verify=_tls(), trust_env=endpoint.may_use_proxy
        )
    except httpx.HTTPError:
        return None


def entries(reply: "httpx.Response | None", field: str) -> list[dict[str, Any]]:
    """The objects in one list of a reply, or none if the reply has another shape."""
    try:
        return [each for each in reply.json()[field] if isinstance(each, dict)] if reply else []
    except (ValueError, LookupError, TypeError):
        return []


@cache
def _tls() -> "SSLContext":
    """Loading the certificates takes longer than a local request."""
    import httpx

    return httpx.create_ssl_context()
