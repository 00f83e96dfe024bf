"""The doctor's row for `loom serve`."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault.vault import Vault
from loom.work.web_server import running

SHORTEST_TOKEN = 16


def server(vault: Vault) -> Iterator[Finding]:
    found, owners, plugins = running(vault), vault.settings.serve_token, vault.settings.serve_plugin_token
    yield Finding(OK, f"Running at {found.url}." if found else "Not running. `loom loop web` starts and opens it.")
    if owners and owners == plugins:
        yield Finding(WARN, "The two tokens are equal, so the server will not start. Give the plugin its own.")
    if any(0 < len(token) < SHORTEST_TOKEN for token in (owners, plugins)):
        yield Finding(WARN, f"A token has under {SHORTEST_TOKEN} characters. Unset it, and Loom makes a long one.")


FEATURES = (Feature("page and api", [server], may_use=["serve_token", "serve_plugin_token"]),)
