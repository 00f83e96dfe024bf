"""The platforms that the Loop watches, behind one interface."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from loom.core.settings import Settings
from loom.net.token_store import is_signed_in

if TYPE_CHECKING:
    from loom.features.loop.platforms.platform import Platform


class Listed(NamedTuple):
    title: str
    aliases: tuple[str, ...]
    is_connected: Callable[[Settings], object]


def _has_google(settings: Settings) -> bool:
    return bool(settings.google_client_id) and is_signed_in("gcal")


PLATFORMS = {
    "mail": Listed("Mail, over IMAP and SMTP", ("gmail", "email", "imap"), lambda settings: settings.mail_password),
    "gcal": Listed("Google Calendar", ("google-calendar", "calendar"), _has_google),
    "github": Listed("GitHub", ("gh",), lambda settings: settings.github_token),
    "slack": Listed("Slack", (), lambda settings: settings.slack_token),
    "rss": Listed("RSS and Atom feeds", ("atom", "feeds"), lambda settings: settings.rss_feeds),
    "mcp": Listed("Any other, through an MCP server", ("composio",), lambda settings: settings.mcp_url),
}


def connected(settings: Settings) -> list[str]:
    return [name for name, listed in PLATFORMS.items() if listed.is_connected(settings)]


def platform_named(name: str) -> str | None:
    name = name.strip().lower()
    return next((known for known, listed in PLATFORMS.items() if name in (known, *listed.aliases)), None)


def open_platform(name: str, settings: Settings) -> "Platform":
    platform: Platform = import_module(f"{__name__}.{name}").PLATFORM(settings)
    return platform
