"""`loom serve`, in this terminal or in the background."""

import argparse
import sys
from contextlib import suppress
from urllib.parse import quote

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call
from loom.core.errors import Refused
from loom.core.settings import load_settings
from loom.core.settings.web import port
from loom.vault.vault import Vault
from loom.web import tokens
from loom.work import web_server
from loom.work.web_server import Server


def serve(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="run")


def run(call: Call) -> None:
    _prepare(call)
    from loom.web import server

    root, read_only = str(call.vault.root), "1" if call.args.read_only else None

    def on_ready(started: Server) -> None:
        call.report(_described(started), f"Loom is at {started.url}")
        if sys.stdout.isatty() and not call.as_json:
            print(f"The page, with its token: {_page(call, started)}\nCtrl-C stops it.", flush=True)

    chosen = call.settings.serve_port if call.args.port is None else call.args.port
    with suppress(KeyboardInterrupt):
        server.serve(lambda: Vault(load_settings(vault=root, read_only=read_only)), chosen, on_ready, call.warn)


def start(call: Call) -> None:
    server, is_new = _started(call)
    shown = f"Loom is {'at' if is_new else 'already at'} {server.url}. `loom loop web` opens it; `loom stop` stops it."
    call.report({**_described(server), "started": is_new}, shown)


def stop(call: Call) -> None:
    call.parse()
    was_running = bool(web_server.stop(call.vault))
    call.report({**_described(None), "stopped": was_running}, "Stopped." if was_running else "It was not running.")


def status(call: Call) -> None:
    call.parse()
    server = web_server.running(call.vault)
    shown = f"Running at {server.url}, as process {server.pid}." if server else "Not running. `loom start` starts it."
    call.report(_described(server), shown)


def token(call: Call) -> None:
    call.add("--plugin", action="store_true", help="the one that reaches schema memory only")
    found = tokens.ensure_token(tokens.PLUGIN if call.parse().plugin else tokens.OWNER)
    call.report({"token": found}, found)  # the settings were not loaded through `call`, so this is not masked


def web(call: Call) -> None:
    import webbrowser

    server, is_new = _started(call)
    is_open = webbrowser.open(web_server.redirect_to(call.vault, _page(call, server)).as_uri())
    call.report({**_described(server), "started": is_new, "opened": is_open}, f"Loom is at {server.url}")
    if is_open:
        call.say("If the browser does not show it, open that address and paste what `loom serve token` prints.")
    elif sys.stdout.isatty() and not call.as_json:
        print(f"No browser was found. Open {_page(call, server)}")
    else:
        call.say(f"No browser was found. Open {server.url}/#token=TOKEN, with what `loom serve token` prints.")


def _prepare(call: Call) -> None:
    call.add("--port", type=_port, metavar="N", help="0 takes any free one (default: LOOM_SERVE_PORT)")
    call.parse()
    tokens.require_distinct(call.vault.settings)
    if not call.settings.serve_token:
        tokens.ensure_token()
        call.forget_settings()


def _started(call: Call) -> tuple[Server, bool]:
    _prepare(call)
    server, is_new = web_server.start(call.vault, call.args.port)
    if call.settings.read_only and not server.read_only:
        raise Refused(f"The server at {server.url} is not read-only. Run `loom stop` first.")
    return server, is_new


def _page(call: Call, server: Server) -> str:
    return f"{server.url}/#token={quote(call.settings.serve_token, safe='')}"


def _described(server: Server | None) -> dict[str, object]:
    facts = {key: server and getattr(server, key) for key in ("url", "port", "pid", "read_only")}
    return {"running": bool(server), **facts}


def _port(text: str) -> int:
    try:
        return port(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


ACTIONS = {
    "run": Action(run, "Serve in this terminal, which is what `loom serve [--port N]` does."),
    "start": Action(start, "Serve in the background."),
    "stop": Action(stop, "Stop the server."),
    "status": Action(status, "Say whether it runs, and where."),
    "token": Action(token, "Print the API's token."),
}
