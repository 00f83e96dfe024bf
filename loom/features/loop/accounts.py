"""All that can be connected, in one table: what each asks for, how it is checked, and how it is forgotten."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import Any, NamedTuple

from loom.core.errors import LoomError, Unavailable, UsageError, explain
from loom.core.redact import Redactor
from loom.core.settings import Settings
from loom.core.settings.addresses import secrets_left_behind
from loom.core.settings.fields import all_fields
from loom.core.settings.store import save_settings, stored_settings
from loom.features.chat.channels import SWITCHES, open_channel
from loom.features.loop.platforms import PLATFORMS, open_platform
from loom.net import token_store
from loom.vault.vault import Vault

Tell = Callable[[str], object]


class Question(NamedTuple):
    setting: str
    text: str
    is_needed: bool = True
    applies: Callable[[Settings], bool] = lambda settings: True  # given the answers so far


class Account(NamedTuple):
    name: str
    title: str
    aliases: Sequence[str]
    is_connected: Callable[[Settings], object]
    check: Callable[[Settings], str]  # whom Loom is signed in as. It raises if the account cannot be used
    switch: str  # the setting that goes, with the secrets, when it is disconnected
    questions: Sequence[Question]
    sign_in: Callable[[Settings, Tell], None] | None = None  # OAuth, whose token is kept under `name`
    next_step: str = "`loom loop tick` reads it now, and LOOM_LOOP=1 keeps watching."
    limits: Callable[[Settings], list[str]] = lambda settings: []  # what it hides from Loom with no error

    @property
    def settings(self) -> list[str]:
        prefixes = {self.name, *(question.setting.partition("_")[0] for question in self.questions)}
        return [name for name in all_fields() if name.partition("_")[0] in prefixes]


def _platform(name: str, switch: str, *questions: Question, **more: Any) -> Account:
    def check(settings: Settings) -> str:
        with open_platform(name, settings) as platform:
            return platform.account()

    def limits(settings: Settings) -> list[str]:
        with open_platform(name, settings) as platform, suppress(LoomError):  # the check reports an outage
            return list(platform.limits())
        return []

    listed = PLATFORMS[name]
    return Account(
        name, listed.title, listed.aliases, listed.is_connected, check, switch, questions, limits=limits, **more
    )


def _chat(name: str, title: str, alias: str, *questions: Question) -> Account:
    def check(settings: Settings) -> str:
        with open_channel(name, settings) as channel:
            return channel.account()

    allow = Question(f"{name}_allow", "Who may write to Loom, with commas", is_needed=False)
    advice = f"Loom hears only those in LOOM_{name.upper()}_ALLOW. `loom {name} --list-chats` shows their ids."
    switch = SWITCHES[name]
    return Account(name, title, alias.split(), attrgetter(switch), check, switch, (*questions, allow), None, advice)


def _needs_server(protocol: str, settings: Settings) -> bool:
    """Those of the large providers are known."""
    from loom.features.loop.platforms.mail_servers import imap_server, smtp_server

    try:
        (imap_server if protocol == "imap" else smtp_server)(settings)
    except Unavailable:
        return True
    return bool(settings.value(f"{protocol}_url"))


def _sign_in_to_google(settings: Settings, tell: Tell) -> None:
    from loom.features.loop.platforms.gcal_api import provider
    from loom.net.oauth import sign_in

    sign_in(provider(settings), tell)


def _fitness(name: str, title: str) -> Account:
    def is_connected(settings: Settings) -> bool:
        return bool(settings.value(f"{name}_client_id")) and token_store.is_signed_in(name)

    def check(settings: Settings) -> str:
        return str(import_module(f"loom.features.fitness.{name}").account(settings))

    def sign_in(settings: Settings, tell: Tell) -> None:
        from loom.net import oauth

        oauth.sign_in(import_module(f"loom.features.fitness.{name}").provider(settings), tell)

    client = Question(f"{name}_client_id", f"Your {title} application's client id")
    questions = (client, Question(f"{name}_client_secret", "Its secret"))
    advice = "With LOOM_FITNESS=1, `loom fitness sync` reads it."
    return Account(name, title, (), is_connected, check, client.setting, questions, sign_in, advice)


ACCOUNTS = (
    _platform(
        "mail",
        "mail_password",
        Question("mail_address", "Your mail address"),
        Question("imap_url", "Its IMAP server, as imaps://HOST", applies=partial(_needs_server, "imap")),
        Question("smtp_url", "Its SMTP server, as smtps://HOST", applies=partial(_needs_server, "smtp")),
        Question("mail_password", "Its password (for Gmail, an app password)"),
    ),
    _platform(
        "gcal",
        "google_client_id",
        Question("google_client_id", "Your Google OAuth client's id"),
        Question("google_client_secret", "Its secret"),
        sign_in=_sign_in_to_google,
    ),
    _platform("github", "github_token", Question("github_token", "A GitHub token")),
    _platform(
        "slack",
        "slack_token",
        Question("slack_token", "A Slack user token (xoxp-) or bot token (xoxb-)"),
        Question("slack_user", "Your own member ID", applies=lambda settings: "xoxb-" in settings.slack_token),
    ),
    _platform("rss", "rss_feeds", Question("rss_feeds", "The feeds' addresses, with commas")),
    _platform(
        "mcp",
        "mcp_url",
        Question("mcp_url", "The MCP server's address"),
        Question("mcp_key", "Its key, if it needs one", is_needed=False),
        Question("mcp_header", "The header for it", applies=lambda settings: bool(settings.mcp_key)),
        Question("mcp_calls", 'What to call, such as: my_tasks, search {"state": "open"}', is_needed=False),
    ),
    _chat("telegram", "Telegram", "tg", Question("telegram_token", "Your bot's token, from @BotFather")),
    _chat(
        "whatsapp",
        "WhatsApp",
        "wa waha",
        Question("whatsapp_url", "WAHA's address"),
        Question("whatsapp_key", "Its API key"),
    ),
    _chat(
        "imessage",
        "iMessage",
        "bluebubbles",
        Question("imessage_url", "The BlueBubbles server's address"),
        Question("imessage_password", "Its password"),
    ),
    _chat("discord", "Discord", "", Question("discord_token", "Your bot's token")),
    _fitness("oura", "Oura"),
    _fitness("strava", "Strava"),
)


def account_named(name: str) -> Account:
    known = {spelling: account for account in ACCOUNTS for spelling in (account.name, *account.aliases)}
    if account := known.get(name.strip().lower()):
        return account
    nearest = get_close_matches(name.lower(), known, 1, 0.7)
    advice = f"Did you mean {nearest[0]}?" if nearest else "`loom platforms` lists them. Any other comes through `mcp`."
    raise UsageError(f"{name[:40]!r} is not a platform. {advice}")


def platforms() -> list[dict[str, Any]]:
    return [{"name": each.name, "title": each.title, "aliases": list(each.aliases)} for each in ACCOUNTS]


def accounts(vault: Vault, *, probe: bool = True) -> list[dict[str, Any]]:
    return statuses(vault.settings, probe=probe)


def statuses(settings: Settings, *, probe: bool = True) -> list[dict[str, Any]]:
    """Those that are connected, all asked at once. Without `probe`, none is asked."""
    connected = [account for account in ACCOUNTS if account.is_connected(settings)]
    with ThreadPoolExecutor(len(ACCOUNTS)) as pool:
        return list(pool.map(partial(_status, settings, probe), connected))


def _status(settings: Settings, probe: bool, account: Account) -> dict[str, Any]:
    redact = Redactor(settings.secrets)
    row = {"name": account.name, "title": account.title, "status": "unchecked", "account": None, "problem": None}
    if not probe:
        return row | {"limits": []}
    try:
        return row | {"status": "ok", "account": redact(account.check(settings)), "limits": account.limits(settings)}
    except Exception as error:  # one that is down must not hide the others
        return row | {"status": "down", "problem": redact(explain(error)), "limits": []}


def with_answers(settings: Settings, answers: Mapping[str, str]) -> Settings:
    """Add the answers to the settings. A secret that was saved for another server is left out, and so asked anew."""
    saved = {name: value for name, value in stored_settings().items() if value == settings.given.get(name)}
    addresses = {name: value for name, value in answers.items() if value != settings.given.get(name, "")}
    left_behind = dict.fromkeys(secrets_left_behind(saved, addresses), "")
    given = {name: value for name, value in {**settings.given, **left_behind, **answers}.items() if value}
    return Settings(
        given, (*settings.secrets, *(value for name, value in answers.items() if all_fields()[name].secret))
    )


def connect(account: Account, settings: Settings, answers: Mapping[str, str], tell: Tell) -> str:
    """Whom Loom is now signed in as. If that cannot be shown, all stays as it was."""
    settings = with_answers(settings, answers)
    with _sign_in_kept_on_failure(account.name):
        if account.sign_in:
            account.sign_in(settings, tell)
        who = account.check(settings)
        save_settings(answers)
    return who


def disconnect(account: Account) -> None:
    """Addresses and allow-lists stay, for the next time."""
    save_settings(
        dict.fromkeys([account.switch, *(name for name in account.settings if all_fields()[name].secret)], "")
    )
    token_store.sign_out(account.name)


@contextmanager
def _sign_in_kept_on_failure(name: str) -> Iterator[None]:
    before = token_store.read(name)
    try:
        yield
    except BaseException:
        if not before:
            token_store.sign_out(name)
        elif token_store.read(name) != before:
            with token_store.locked(name):
                token_store.save(name, before)
        raise
