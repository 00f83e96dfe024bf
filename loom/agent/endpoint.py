"""Choose where a run's requests go and which credential belongs there, and ask that endpoint what it offers.

Nothing else chooses an endpoint or a credential.
"""

import ipaddress
import json
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings
from loom.core.settings.fields import all_fields
from loom.core.settings.store import stored_settings

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx

ASKING_SECONDS = 3
ANTHROPIC = "https://api.anthropic.com"
PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
POLICY_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
# What a shell holds for the gateway in its ANTHROPIC_BASE_URL, besides a key.
FOR_A_GATEWAY = (
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)


class Endpoint(NamedTuple):
    url: str
    credentials: Mapping[str, str]  # by the name of the variable in which Claude's command line takes each

    @property
    def is_anthropic(self) -> bool:
        return is_same_service(self.url, ANTHROPIC)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def name(self) -> str:
        """Name the endpoint for a message, without any password in its address."""
        address = urlsplit(self.url)
        return "Anthropic" if self.is_anthropic else f"{address.scheme}://{address.netloc.rpartition('@')[2]}"

    @property
    def has_key(self) -> bool:
        return "ANTHROPIC_API_KEY" in self.credentials or "ANTHROPIC_AUTH_TOKEN" in self.credentials

    @property
    def uses_sign_in(self) -> bool:
        return self.is_anthropic and not self.has_key

    @property
    def is_local(self) -> bool:
        """Say whether the address is on this machine or a private network."""
        if self.is_anthropic:
            return False
        try:
            return not ipaddress.ip_address(self.host).is_global
        except ValueError:
            return "." not in self.host or self.host.endswith(LOCAL_SUFFIXES)

    @property
    def may_use_proxy(self) -> bool:
        """Allow a proxy only for public HTTPS. It would read plain HTTP, and cannot reach local servers."""
        return self.url.startswith("https://") and not self.is_local


def chosen_endpoint(settings: Settings) -> Endpoint:
    url = settings.anthropic_url or _url_with_no_setting(settings)
    if key := _own_key(settings, url):
        if is_same_service(url, ANTHROPIC):
            return Endpoint(url, {"ANTHROPIC_API_KEY": key})
        # Some gateways read only x-api-key, and some only Authorization.
        return Endpoint(url, {"ANTHROPIC_API_KEY": key, "ANTHROPIC_AUTH_TOKEN": key})
    endpoint = Endpoint(url, _from_shell(url))
    if endpoint.uses_sign_in and (policy := _redirecting_policy()):
        raise ModelUnavailable(
            f"{policy} sends Claude Code to another endpoint than Anthropic, so Loom cannot use its sign-in. "
            "Give Loom that endpoint and its key with `loom setup`."
        )
    return endpoint


def shell_url() -> str:
    """Return the address that this shell gives Claude Code and other programs."""
    return os.environ.get("ANTHROPIC_BASE_URL", "").strip().rstrip("/") or ANTHROPIC


def is_same_service(url: str, other: str) -> bool:
    """Compare scheme, login, host and port."""
    return url.lower().split("/")[:3] == other.lower().split("/")[:3]


def _url_with_no_setting(settings: Settings) -> str:
    url = shell_url()
    if is_same_service(url, ANTHROPIC):
        return url
    # It may be meant for another program. Or it may be meant for Loom, and then Anthropic must not get the notes.
    if settings.anthropic_key or not os.environ.get("LOOM_PROVIDER"):
        raise ModelUnavailable(
            "ANTHROPIC_BASE_URL is set and LOOM_ANTHROPIC_URL is not, so it is unclear where your notes may go. "
            f"Name the endpoint: loom setup --yes --set LOOM_ANTHROPIC_URL={ANTHROPIC} (or your own address)."
        )
    all_fields()["anthropic_url"].check(url, "taken from ANTHROPIC_BASE_URL")
    return url


def _own_key(settings: Settings, url: str) -> str:
    """Return Loom's key for this address. A stored key is withheld when a variable points Loom elsewhere."""
    if os.environ.get("LOOM_ANTHROPIC_URL") and not os.environ.get("LOOM_ANTHROPIC_KEY", "").strip():
        unnamed = ANTHROPIC if settings.anthropic_key.startswith("sk-ant-") else url
        given_for = stored_settings().get("anthropic_url") or unnamed
        return settings.anthropic_key if is_same_service(url, given_for) else ""
    return settings.anthropic_key


def _from_shell(url: str) -> dict[str, str]:
    """Return the shell's credentials, if the shell points at this same service."""
    if not is_same_service(url, shell_url()):
        return {}
    names = ["ANTHROPIC_API_KEY"]
    if os.environ.get("ANTHROPIC_BASE_URL"):
        names += FOR_A_GATEWAY
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def _redirecting_policy() -> Path | None:
    """Find an administrator's settings that name another endpoint. With a sign-in, the command line obeys them."""
    patterns = ("managed-settings.json", "managed-settings.d/*.json")
    for file in (file for folder in POLICY_FOLDERS for pattern in patterns for file in folder.glob(pattern)):
        try:
            variables = dict(json.loads(file.read_bytes())["env"])
        except (OSError, ValueError, LookupError, TypeError):
            continue
        has_provider = any(str(variables.get(f"CLAUDE_CODE_USE_{name}")).lower() in ("1", "true") for name in PROVIDERS)
        if has_provider or not is_same_service(variables.get("ANTHROPIC_BASE_URL") or ANTHROPIC, ANTHROPIC):
            return file
    return None


def ask(endpoint: Endpoint, path: str, seconds: float = ASKING_SECONDS) -> "httpx.Response | None":
    """GET from the endpoint as a run would, or return None if it is out of reach. This sends no note and is free."""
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
    """Return the objects in one list of a reply, or none if the reply has another shape."""
    try:
        return [each for each in reply.json()[field] if isinstance(each, dict)] if reply else []
    except (ValueError, LookupError, TypeError):
        return []


@cache
def _tls() -> "SSLContext":
    """Load the certificates once, since that takes longer than a local request."""
    import httpx

    return httpx.create_ssl_context()
