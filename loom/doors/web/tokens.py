"""The two bearer tokens, and whose a request is."""

import hashlib
import hmac
import secrets

from loom.core.errors import SettingError
from loom.core.settings import Settings, load_settings, user_folder
from loom.core.settings.store import save_settings
from loom.doors import WebSettings
from loom.vault import locks

OWNER, PLUGIN = "owner", "plugin"
SETTING = {OWNER: "serve_token", PLUGIN: "serve_plugin_token"}


def ensure_token(holder: str = OWNER) -> str:
    """Get a token, or make one. That is kept among the secrets in settings.json, so every process masks it."""
    with locks.hold(user_folder("state") / "serve-token"):
        if not (token := load_settings().given.get(SETTING[holder], "")):
            save_settings({SETTING[holder]: (token := secrets.token_hex(24))})
    return token


def require_distinct(settings: Settings) -> None:
    web = WebSettings.of(settings)
    if web.serve_token and web.serve_token == web.serve_plugin_token:
        raise SettingError("LOOM_SERVE_PLUGIN_TOKEN equals LOOM_SERVE_TOKEN. Give the plugin a token of its own.")


def holder_of(settings: Settings, authorization: str) -> str | None:
    scheme, _, given = authorization.partition(" ")
    web = WebSettings.of(settings)
    tokens = {PLUGIN: web.serve_plugin_token, OWNER: web.serve_token}  # if they are equal, the weaker wins
    matches = [holder for holder, token in tokens.items() if hmac.compare_digest(_hash(given), _hash(token)) and token]
    return matches[0] if matches and scheme.lower() == "bearer" else None


def _hash(token: str) -> bytes:
    """Hash a token, so that the time that a comparison takes does not tell its length either."""
    return hashlib.sha256(token.strip().encode()).digest()
