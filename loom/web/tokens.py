"""The two bearer tokens, and whose a request is."""

import hashlib
import hmac
import secrets

from loom.core.errors import SettingError
from loom.core.settings import Settings, load_settings, user_folder
from loom.core.settings.store import save_settings
from loom.vault import locks

OWNER, PLUGIN = "owner", "plugin"
SETTING = {OWNER: "serve_token", PLUGIN: "serve_plugin_token"}


def ensure_token(holder: str = OWNER) -> str:
    """One that Loom makes is kept among the secrets in settings.json, so every process masks it."""
    with locks.hold(user_folder("state") / "serve-token"):
        if not (token := load_settings().given.get(SETTING[holder], "")):
            save_settings({SETTING[holder]: (token := secrets.token_hex(24))})
    return token


def require_distinct(settings: Settings) -> None:
    if settings.serve_token and settings.serve_token == settings.serve_plugin_token:
        raise SettingError("LOOM_SERVE_PLUGIN_TOKEN equals LOOM_SERVE_TOKEN. Give the plugin a token of its own.")


def holder_of(settings: Settings, authorization: str) -> str | None:
    scheme, _, given = authorization.partition(" ")
    tokens = {PLUGIN: settings.serve_plugin_token, OWNER: settings.serve_token}  # if they are equal, the weaker wins
    matches = [holder for holder, token in tokens.items() if hmac.compare_digest(_hash(given), _hash(token)) and token]
    return matches[0] if matches and scheme.lower() == "bearer" else None


def _hash(token: str) -> bytes:
    """Of one length, so that the time taken does not tell the token's either."""
    return hashlib.sha256(token.strip().encode()).digest()
