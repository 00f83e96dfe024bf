"""A stored secret belongs to the server that was named when it was stored."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from loom.core.settings.fields import all_fields


def secret_sent_to() -> dict[str, str]:
    """Map each setting that names a server to the secret that is sent there."""
    # The model's key has its rules in `agent.endpoint`, since other programs' variables bear on it too.
    return {name: field.receives for name, field in all_fields().items() if field.receives}


def origin_of(url: str) -> str:
    """Give the scheme, host and port, without a login or a path, which may be secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def secrets_left_behind(stored: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """List each stored secret that the new values would send to another server, with the setting that names it."""
    return {
        secret: name
        for name, secret in secret_sent_to().items()
        if name in new and secret not in new and stored.get(secret)
        if not _servers(name, new[name]) <= _servers(name, stored.get(name, ""))
    }


def advice_for(secret: str, address: str) -> str:
    given, named = all_fields()[secret].variable, all_fields()[address].variable
    return (
        f"The stored {given} was given for another server than {named} now names. "
        f"Store them together: loom setup --yes --set {named}=ADDRESS --secret {given}"
    )


def _servers(setting: str, value: str) -> set[str]:
    """List the servers that a value names. A mail address names its provider, whose servers Loom knows."""
    named = (value or all_fields()[setting].default).replace(",", " ").split()
    return {origin_of(each) if "://" in each else each.rpartition("@")[2].lower() for each in named}
