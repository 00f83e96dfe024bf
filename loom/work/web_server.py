"""Start and stop a vault's server in the background, and tell whether it runs."""

import html
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from loom.core.errors import LoomError
from loom.vault import files
from loom.vault.vault import Vault

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60
REDIRECT = "open.html"


class Server(NamedTuple):
    pid: int
    port: int
    read_only: bool

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"


@contextmanager
def registered(vault: Vault, server: Server) -> Iterator[None]:
    """Record the server as running for the length of the block.

    The lock says that it runs, and dies with its holder, so a stale record never names another process.

    A second server on the same vault runs unregistered.
    """
    with ExitStack() as stack:
        with vault.lock("serve-record"):
            if stack.enter_context(vault.lock("serve", wait=False)):
                (vault.state_folder / "serve.json").write_text(json.dumps(server._asdict()))
        yield


def running(vault: Vault) -> Server | None:
    with vault.lock("serve-record"), vault.lock("serve", wait=False) as was_free:
        return None if was_free else Server(**json.loads((vault.state_folder / "serve.json").read_text()))


def start(vault: Vault, port: int | None = None) -> tuple[Server, bool]:
    """Start the server unless it runs. Returns it, and whether it is new."""
    with vault.lock("serve-start"):
        if server := running(vault):
            return server, False
        flags = ["--read-only"] if vault.settings.read_only else []
        if port is not None:
            flags += ["--port", str(port)]
        command = [sys.executable, "-P", "-m", "loom", "serve", "--vault", str(vault.root), *flags]
        log = files.private_folder(vault.state_folder) / "serve.log"
        with log.open("wb") as output:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (server := running(vault)):
            if child.poll() is not None or time.monotonic() > deadline:
                child.kill()
                said = [line for line in log.read_text(errors="replace").splitlines() if line.startswith("loom: ")]
                causes = [line.removeprefix("loom: ") for line in said if "Traceback" not in line]
                raise LoomError(causes[-1] if causes else f"The server did not start. {log} may say why.")
            time.sleep(0.05)
        return server, True


def redirect_to(vault: Vault, address: str) -> Path:
    """Write a page that redirects to an address, and that only the owner can read.

    An address on a browser's command line would show every user its token.
    """
    file = files.private_folder(vault.state_folder) / REDIRECT
    page = f'<!doctype html><title>Loom</title><meta http-equiv="refresh" content="0;url={html.escape(address)}">\n'
    files.write(file, page.encode(), files.read(file), 0o600)
    return file


def stop(vault: Vault) -> Server | None:
    """Stop the server, and return it if one ran."""
    (vault.state_folder / REDIRECT).unlink(missing_ok=True)
    if not (server := running(vault)):
        return None
    with suppress(ProcessLookupError):
        os.kill(server.pid, signal.SIGTERM)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while running(vault) == server:
        if time.monotonic() > deadline:
            raise LoomError(f"The server (process {server.pid}) is still finishing a request. Try again shortly.")
        time.sleep(0.05)
    return server
