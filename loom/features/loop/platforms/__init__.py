"""The platforms that the Loop watches, behind one interface, and what `loom connect` asks for each."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from loom.core.errors import LoomError, Unavailable
from loom.core.settings import Settings
from loom.features.accounts.account import Account, SettingQuestion, Tell
from loom.features.loop import LoopSettings

if TYPE_CHECKING:
    from loom.features.loop.platforms.platform import Platform

NEXT_STEP = "`loom loop tick` reads it now, and LOOM_LOOP=1 keeps watching."


def _platform(name: str, title: str, switch: str, *questions: SettingQuestion, **more: Any) -> Account:
    def check(settings: Settings) -> str:
        with open_platform(name, settings) as platform:
            return platform.account()

    def limits(settings: Settings) -> list[str]:
        with open_platform(name, settings) as platform, suppress(LoomError):  # the check reports an outage
            return list(platform.limits())
        return []

    return Account(name, title, switch, questions, check, NEXT_STEP, limits=limits, **more)


def _needs_server(protocol: str, settings: Settings) -> bool:
    """Tell whether to ask for the server. Those of the large providers are known."""
    from loom.features.loop.platforms.mail_servers import imap_server, smtp_server

    try:
        (imap_server if protocol == "imap" else smtp_server)(LoopSettings.of(settings))
    except Unavailable:
        return True
    return bool(settings.value(f"{protocol}_url"))


def _has_bot_token(settings: Settings) -> bool:
    return "xoxb-" in LoopSettings.of(settings).slack_token


def _sign_in_to_google(settings: Settings, tell: Tell) -> None:
    from loom.features.accounts.google import provider
    from loom.net.oauth import sign_in

    sign_in(provider(settings), tell)


ACCOUNTS = (
    _platform(
        "mail",
        "Mail, over IMAP and SMTP",
        "mail_password",
        SettingQuestion("mail_address", "Your mail address"),
        SettingQuestion("imap_url", "Its IMAP server, as imaps://HOST", applies=partial(_needs_server, "imap")),
        SettingQuestion("smtp_url", "Its SMTP server, as smtps://HOST", applies=partial(_needs_server, "smtp")),
        SettingQuestion("mail_password", "Its password (for Gmail, an app password)"),
        aliases=("gmail", "email", "imap"),
    ),
    _platform(
        "gcal",
        "Google Calendar",
        "google_client_id",
        SettingQuestion("google_client_id", "Your Google OAuth client's id"),
        SettingQuestion("google_client_secret", "Its secret"),
        aliases=("google-calendar", "calendar"),
        sign_in=_sign_in_to_google,
    ),
    _platform("github", "GitHub", "github_token", SettingQuestion("github_token", "A GitHub token"), aliases=("gh",)),
    _platform(
        "slack",
        "Slack",
        "slack_token",
        SettingQuestion("slack_token", "A Slack user token (xoxp-) or bot token (xoxb-)"),
        SettingQuestion("slack_user", "Your own member ID", applies=_has_bot_token),
    ),
    _platform(
        "rss",
        "RSS and Atom feeds",
        "rss_feeds",
        SettingQuestion("rss_feeds", "The feeds' addresses, with commas"),
        aliases=("atom", "feeds"),
    ),
    _platform(
        "mcp",
        "Any other, through an MCP server",
        "mcp_url",
        SettingQuestion("mcp_url", "The MCP server's address"),
        SettingQuestion("mcp_key", "Its key, if it needs one", is_needed=False),
        SettingQuestion("mcp_header", "The header for it", applies=lambda settings: settings.is_on("mcp_key")),
        SettingQuestion("mcp_calls", 'What to call, such as: my_tasks, search {"state": "open"}', is_needed=False),
        aliases=("composio",),
    ),
)


def connected(settings: Settings) -> list[str]:
    return [account.name for account in ACCOUNTS if account.is_connected(settings)]


def platform_named(name: str) -> str | None:
    name = name.strip().lower()
    return next((account.name for account in ACCOUNTS if name in (account.name, *account.aliases)), None)


def open_platform(name: str, settings: Settings) -> "Platform":
    platform: Platform = import_module(f"{__name__}.{name}").PLATFORM(LoopSettings.of(settings))
    return platform
