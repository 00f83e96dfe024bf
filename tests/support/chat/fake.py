"""What the four fake chat services share: a loopback server, faults, and the moves of the people in a chat."""

import json
import threading
import time
from collections.abc import Mapping
from email import message_from_bytes, policy
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.loopback import Handler, Loopback

OWNER, STRANGER = "owner", "stranger"
# The sender's private chat with Loom, a group that is on the list, and one that is not.
DIRECT, LISTED, UNLISTED = "direct", "listed", "unlisted"


class Sent(NamedTuple):
    chat: str  # as Loom names it
    text: str
    file: str = ""
    data: bytes = b""
    at: float = 0


class Reply(NamedTuple):
    status: int
    body: object  # bytes, or what JSON can hold
    headers: Mapping = MappingProxyType({})


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)

    def parts(self):
        """A multipart body, as {field: (file name, bytes)}."""
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + self.body, policy=policy.HTTP).iter_parts()
        return {
            part.get_param("name", header="Content-Disposition"): (part.get_filename(), part.get_payload(decode=True))
            for part in parts
        }


class Fake:
    """A subclass gives `name`, `secret`, `env`, `owner_chat`, `listed_chat`, and the methods that raise here."""

    def __init__(self):
        self.sent, self.requests = [], []
        self.violations = []  # of the spec, in either direction. The fixture asserts that there are none
        self.fault = lambda request: None  # a status to answer with instead, or "lost": act, then drop the connection
        self.lock = threading.Condition()  # held during `handle`
        self._server = Loopback(_Handler, self, quiet=True)
        self.url = self._server.url

    def say(self, text="", *, by=OWNER, where=DIRECT, files=(), voice=None, forward=False, quoting=None):
        """Someone sends a message. `files` are (name, bytes) and several are an album; `quoting` is one of `sent`."""
        raise NotImplementedError

    def say_too_big(self, name):
        """The owner sends a file that is past what the service, or Loom, will carry."""
        raise NotImplementedError

    def edit(self, message, text):
        """The owner edits a message that `say` returned."""
        raise NotImplementedError

    def is_send(self, request):
        raise NotImplementedError

    def handle(self, request):
        raise NotImplementedError

    def error(self, status):
        """The service's own shape for a 429, which asks for one second, or for a 5xx."""
        raise NotImplementedError

    def record(self, chat, text, file="", data=b""):
        self.sent.append(Sent(chat, text, file, data, time.time()))
        return self.sent[-1]

    def texts(self):
        return [sent.text for sent in self.sent if not sent.file]

    def close(self):
        self._server.close()


class _Handler(Handler):
    def do_GET(self):
        fake, address = self.server.fake, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        request = Request(self.command, unquote(address.path), dict(parse_qsl(address.query)), self.headers, body)
        with fake.lock:
            fake.requests.append(request)
            fault = fake.fault(request)
            try:
                reply = fake.error(fault) if isinstance(fault, int) else fake.handle(request)
            except Exception as error:
                fake.violations.append(f"{request.method} {request.path}: {error!r}")
                raise
        if fault == "lost":
            return
        is_bytes = isinstance(reply.body, bytes)
        data = reply.body if is_bytes else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        kind = "application/octet-stream" if is_bytes else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET
