"""Oura and Strava, with what `loom connect` asks for each."""

from importlib import import_module

from loom.core.settings import Settings
from loom.features.accounts.account import Account, SettingQuestion, Tell

NEXT_STEP = "With LOOM_FITNESS=1, `loom fitness sync` reads it."


def _service(name: str, title: str) -> Account:
    module = f"{__package__}.{name}"  # it loads httpx, which a list of accounts has no use for

    def check(settings: Settings) -> str:
        return str(import_module(module).account(settings))

    def sign_in(settings: Settings, tell: Tell) -> None:
        from loom.net import oauth

        oauth.sign_in(import_module(module).provider(settings), tell)

    client = SettingQuestion(f"{name}_client_id", f"Your {title} application's client id")
    secret = SettingQuestion(f"{name}_client_secret", "Its secret")
    return Account(name, title, client.setting, (client, secret), check, NEXT_STEP, sign_in=sign_in)


ACCOUNTS = (_service("oura", "Oura"), _service("strava", "Strava"))
