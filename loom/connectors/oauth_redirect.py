"""The end of a sign-in: the browser comes back to loopback, or its address is pasted from another machine."""

import os
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import compare_digest
from threading import Thread
from urllib.parse import parse_qsl

from loom.errors import LoomError

POLL_SECONDS = 0.05


class Redirect:
    def __init__(self, state: str) -> None:
        self._state = state
        self._query: dict[str, str] = {}

    def offer(self, address: str) -> bool:
        """Take an address if it belongs to this sign-in. Any page or program can knock on a loopback port."""
        query = dict(parse_qsl(address.strip("\"'<>").partition("#")[0].partition("?")[2], keep_blank_values=True))
        if is_ours := compare_digest(query.get("state", "").encode(), self._state.encode()):
            self._query = self._query or query
        return is_ours

    @contextmanager
    def listening(self, port: int) -> Iterator[int]:
        offer = self.offer

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                is_ours = offer(self.path)
                self.send_response(200 if is_ours else 400)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(b"Close this tab and go back to Loom." if is_ours else b"This is another sign-in.")

            def log_message(self, format: str, *args: object) -> None:
                pass  # the address holds the code

        try:
            server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        except OSError as error:
            raise LoomError(f"Loom cannot listen on port {port} ({error.strerror}). Free it and try again.") from None
        with server:
            Thread(target=server.serve_forever, args=(POLL_SECONDS,), daemon=True).start()
            try:
                yield server.server_port
            finally:
                server.shutdown()

    def wait(self, seconds: float, tell: Callable[[str], object]) -> dict[str, str]:
        """The query that came back, or nothing once the time is up."""
        deadline, inputs, typed = time.monotonic() + seconds, _standard_input(), b""
        while not self._query and time.monotonic() < deadline:
            if not select.select(inputs, [], [], POLL_SECONDS)[0]:
                continue
            if not (more := os.read(inputs[0], 4096)):
                inputs, more = [], b"\n"
            *lines, typed = (typed + more).split(b"\n")
            for line in filter(bytes.strip, lines):
                if not self.offer(line.decode(errors="replace").strip()):
                    tell("That is not where this sign-in ended. Paste the whole address from the browser's bar.")
        return self._query


def _standard_input() -> list[int]:
    try:
        return [sys.stdin.fileno()]
    except (AttributeError, ValueError):  # closed, or no file
        return []
