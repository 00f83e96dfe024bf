"""Start and stop the server, in this terminal or in the background, and open its page."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

from loom.core.errors import Refused
from loom.core.finding import OK, WARN, Finding
from loom.core.parameters import Arg
from loom.core.result import Result
from loom.core.settings import load_settings
from loom.doors import WebSettings
from loom.doors.web import tokens
from loom.operation.terminal import Terminal
from loom.vault.vault import Vault
from loom.work import web_server
from loom.work.web_server import Server

Port = Annotated[int | None, Arg("0 takes any free one. Default: LOOM_SERVE_PORT.", least=0, most=65535)]
SHORTEST_TOKEN = 16


def serve(terminal: Terminal, *, port: Port = None) -> None:
    """Serve in this terminal, which is what `loom serve [--port N]` does."""
    _require_token(terminal)
    from loom.doors.web import server

    root, read_only = str(terminal.vault.root), "1" if terminal.read_only_flag else None

    def on_ready(started: Server) -> None:
        terminal.report(Result(_described(started), f"Loom is at {started.url}"))
        if _is_watched(terminal):
            print(f"The page, with its token: {_page(terminal, started)}\nCtrl-C stops it.", flush=True)

    chosen = WebSettings.of(terminal.settings).serve_port if port is None else port
    with suppress(KeyboardInterrupt):
        server.serve(lambda: Vault(load_settings(vault=root, read_only=read_only)), chosen, on_ready, terminal.warn)


def start(terminal: Terminal, *, port: Port = None) -> Result:
    """Serve the page and the API in the background."""
    server, is_new = _started(terminal, port)
    text = f"Loom is {'at' if is_new else 'already at'} {server.url}. `loom loop web` opens it; `loom stop` stops it."
    return Result({**_described(server), "started": is_new}, text)


def stop(terminal: Terminal) -> Result:
    """Stop the server of the page and the API."""
    was_running = bool(web_server.stop(terminal.vault))
    return Result({**_described(None), "stopped": was_running}, "Stopped." if was_running else "It was not running.")


def status(terminal: Terminal) -> Result:
    """Say whether the server runs, and where."""
    server = web_server.running(terminal.vault)
    text = f"Running at {server.url}, as process {server.pid}." if server else "Not running. `loom start` starts it."
    return Result(_described(server), text)


def token(
    terminal: Terminal, *, plugin: Annotated[bool, Arg("The one that reaches schema memory only.")] = False
) -> Result:
    """Print the API's token."""
    found = tokens.ensure_token(tokens.PLUGIN if plugin else tokens.OWNER)
    return Result({"token": found}, found)  # the terminal has not loaded the settings, so this is not masked


def open_page(terminal: Terminal, *, port: Port = None) -> None:
    """Open the page in a browser."""
    import webbrowser

    server, is_new = _started(terminal, port)
    is_open = webbrowser.open(web_server.redirect_to(terminal.vault, _page(terminal, server)).as_uri())
    terminal.report(Result({**_described(server), "started": is_new, "opened": is_open}, f"Loom is at {server.url}"))
    if is_open:
        terminal.say("If the browser does not show it, open that address and paste what `loom serve token` prints.")
    elif _is_watched(terminal):
        print(f"No browser was found. Open {_page(terminal, server)}")
    else:
        terminal.say(f"No browser was found. Open {server.url}/#token=TOKEN, with what `loom serve token` prints.")


def check(vault: Vault) -> Iterator[Finding]:
    found, settings = web_server.running(vault), WebSettings.of(vault.settings)
    owners, plugins = settings.serve_token, settings.serve_plugin_token
    yield Finding(OK, f"Running at {found.url}." if found else "Not running. `loom loop web` starts and opens it.")
    if owners and owners == plugins:
        yield Finding(WARN, "The two tokens are equal, so the server will not start. Give the plugin its own.")
    if any(0 < len(token) < SHORTEST_TOKEN for token in (owners, plugins)):
        yield Finding(WARN, f"A token has under {SHORTEST_TOKEN} characters. Unset it, and Loom makes a long one.")


def _require_token(terminal: Terminal) -> None:
    tokens.require_distinct(terminal.vault.settings)
    if not WebSettings.of(terminal.settings).serve_token:
        tokens.ensure_token()
        terminal.forget_settings()


def _started(terminal: Terminal, port: int | None) -> tuple[Server, bool]:
    _require_token(terminal)
    server, is_new = web_server.start(terminal.vault, port)
    if terminal.settings.read_only and not server.read_only:
        raise Refused(f"The server at {server.url} is not read-only. Run `loom stop` first.")
    return server, is_new


def _is_watched(terminal: Terminal) -> bool:
    """Tell whether the output goes to a screen, and not to a log, which must not get the token."""
    return sys.stdout.isatty() and not terminal.as_json


def _page(terminal: Terminal, server: Server) -> str:
    return f"{server.url}/#token={quote(WebSettings.of(terminal.settings).serve_token, safe='')}"


def _described(server: Server | None) -> dict[str, object]:
    facts = {key: getattr(server, key) if server else None for key in ("url", "port", "pid", "read_only")}
    return {"running": bool(server), **facts}
