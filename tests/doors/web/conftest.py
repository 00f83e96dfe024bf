import json
import socket
import threading
import uuid

import httpx
import pytest
import uvicorn

from loom.core.errors import LoomError
from loom.doors.web.app import make_app

TOKEN, PLUGIN_TOKEN = "the-owners-token-for-tests", "the-plugins-token-for-tests"


class Api(httpx.Client):
    plugin = {"Authorization": f"Bearer {PLUGIN_TOKEN}"}  # noqa: RUF012

    @property
    def page(self):
        return {"Origin": str(self.base_url).rstrip("/")}

    def ok(self, method, path, **options):
        reply = self.request(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json()

    def code(self, method, path, **options):
        reply = self.request(method, path, **options)
        assert set(reply.json()) == {"error", "code"}, reply.text
        return reply.status_code, reply.json()["code"]

    def say(self, text, *, key=None, files=()):
        """Send a message as the page does, and give the last turn."""
        form = {"key": key or uuid.uuid4().hex, "text": text}
        reply = self.post("/api/conversation", data=form, files=[("files", each) for each in files], headers=self.page)
        *_, (name, data) = self.events(reply)
        assert name == "conversation", data
        return data["turns"][-1] if data["turns"] else None

    @staticmethod
    def events(reply):
        for line in reply.iter_lines():
            if line.startswith("event: "):
                name = line.removeprefix("event: ")
            elif line.startswith("data: "):
                yield name, json.loads(line.removeprefix("data: "))


class Server:
    """The real app on a real socket, in this process, so that a setting is changed with a variable."""

    def __init__(self, listener):
        self.url, self.box, self.warnings = f"http://127.0.0.1:{listener.getsockname()[1]}", None, []

    def vault(self):
        if not self.box:  # the environment is the developer's own again
            raise LoomError("No test is running.")
        return self.box.vault()


@pytest.fixture(scope="session")
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = Server(listener)
        app = make_app(server.vault, server.warnings.append)
        running = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        yield server
        running.should_exit = running.force_exit = True
        thread.join()


@pytest.fixture
def api(server, box, monkeypatch):
    monkeypatch.setenv("LOOM_SERVE_TOKEN", TOKEN)
    monkeypatch.setenv("LOOM_SERVE_PLUGIN_TOKEN", PLUGIN_TOKEN)
    monkeypatch.setenv("LOOM_LOOP_NOTIFY", "none")
    server.warnings.clear()
    server.box = box
    with Api(base_url=server.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120) as client:
        client.warnings = server.warnings
        yield client
    server.box = None
    assert not [warning for warning in server.warnings if "Traceback" in warning]
