"""A stored secret belongs to the server that was named when it was stored."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from loom.core.settings.fields import all_fields

# The model's key has its rules in `agent.endpoint`, since other programs' variables bear on it too.
SECRET_SENT_TO = {
    "mail_address": "mail_password",
    "imap_url": "mail_password",
    "smtp_url": "mail_password",
    "github_url": "github_token",
    "slack_url": "slack_token",
    "mcp_url": "mcp_key",
    "mathpix_url": "mathpix_app_key",
    "anki_url": "anki_key",
    "telegram_url": "telegram_token",
    "whatsapp_url": "whatsapp_key",
    "imessage_url": "imessage_password",
    "discord_url": "discord_token",
    **{f"{service}_token_url": f"{service}_client_secret" for service in ("google", "strava", "oura")},
}


def origin_of(url: str) -> str:
    """The scheme, host and port, without a login or a path, which may be secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def secrets_left_behind(stored: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Each stored secret that the new values would send to another server, with the setting that names it."""
    return {
        secret: name
        for name, secret in SECRET_SENT_TO.items()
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
    """A mail address names the provider, whose servers Loom knows."""
    named = (value or all_fields()[setting].default).replace(",", " ").split()
    return {each.rpartition("@")[2].lower() if setting == "mail_address" else origin_of(each) for each in named}
