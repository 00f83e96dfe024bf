import json
from pathlib import Path

import pytest

from loom.agent import endpoint
from tests.agent.asking import SERVICED
from tests.support.loopback import Handler, Loopback
from tests.support.model import ScriptedModel


@pytest.fixture
def boiler(box):
    box.write("Boiler.md", f"{SERVICED}\n")


@pytest.fixture
def proxied(cleared_environment, monkeypatch):
    """What was sent to any host but the endpoint. This proxy passes nothing on."""
    asked = []

    class Refusing(Handler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.send_error(502)

        do_GET = do_HEAD = do_POST = do_CONNECT

    proxy = Loopback(Refusing, quiet=True)
    for name in ("HTTPS_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    yield asked
    proxy.close()


@pytest.fixture
def anthropic(proxied, monkeypatch):
    """A scripted server in the place of Anthropic's own. Loom has no key and no address."""
    server = ScriptedModel()
    monkeypatch.setattr(endpoint, "ANTHROPIC", server.url)
    monkeypatch.setattr(endpoint, "POLICY_FOLDERS", (Path.home() / "policy",))
    monkeypatch.setenv("LOOM_PROVIDER", "claude")
    yield server
    server.close()


@pytest.fixture
def sign_in(proxied):
    """Claude Code's stored sign-in, with a dummy token."""
    token = "sk-ant-oat01-dummy-sign-in"
    stored = {"accessToken": token, "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": stored}))
    return token
