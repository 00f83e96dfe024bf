import json
import socket
import threading

import httpx
import pytest
import uvicorn

from loom.web.app import make_app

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

    @staticmethod
    def events(reply):
        for line in reply.iter_lines():
            if line.startswith("event: "):
                name = line.removeprefix("event: ")
            elif line.startswith("data: "):
                yield name, json.loads(line.removeprefix("data: "))


@pytest.fixture
def api(box, monkeypatch):
    """The real app on a real socket, in this process, so that a setting is changed with a variable."""
    monkeypatch.setenv("LOOM_SERVE_TOKEN", TOKEN)
    monkeypatch.setenv("LOOM_SERVE_PLUGIN_TOKEN", PLUGIN_TOKEN)
    monkeypatch.setenv("LOOM_LOOP_NOTIFY", "none")
    warnings = []
    server = uvicorn.Server(uvicorn.Config(make_app(box.vault, warnings.append), log_level="error", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with Api(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120) as client:
            client.warnings = warnings
            yield client
        server.should_exit = server.force_exit = True
        thread.join()
    assert not [warning for warning in warnings if "Traceback" in warning]
