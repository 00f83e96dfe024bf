"""Two hosts for the OpenClaw plugin: a few lines of plain Node, and the real one."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.sandbox import CHECKOUT, eventually

PLUGIN = CHECKOUT / "deploy" / "openclaw"
INSTALL = os.environ.get("LOOM_TEST_OPENCLAW", "")  # read before the environment is cleared
ENTRY = Path(INSTALL, "node_modules", "openclaw", "openclaw.mjs").absolute()
OWNER, GUEST = "operator.admin", "operator.write"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")
needs_openclaw = pytest.mark.skipif(
    not (INSTALL and ENTRY.exists()), reason="needs LOOM_TEST_OPENCLAW to name a folder that .ci/openclaw has filled"
)


class PlainHost:
    def __init__(self, state, settings, wait_ms):
        script, given = Path(__file__).with_name("openclaw_host.mjs"), json.dumps([str(state), settings, wait_ms])
        self.process = subprocess.Popen(["node", script, given], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.warnings = []

    def __call__(self, method, /, **params):
        self.process.stdin.write(json.dumps([method, params]).encode() + b"\n")
        self.process.stdin.flush()
        reply = json.loads(self.process.stdout.readline() or pytest.fail(f"{method} threw"))
        self.warnings = reply["warnings"]
        return reply.get("result")

    def tool(self, name, /, **arguments):
        return json.loads(self("tool", name=name, arguments=arguments)["content"][0]["text"])

    def command(self, typed):
        return self("command", args=typed)["text"]

    def close(self):
        self.process.kill()
        self.process.communicate()


class OpenClaw:
    """It has no update check, telemetry, catalogue or discovery, and its one model is the scripted one."""

    def __init__(self, model_url):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.state, self.gateway = Path.home() / ".openclaw", None
        self.node = Path(INSTALL, "node", "bin", "node").absolute()
        switches = ("NO_AUTO_UPDATE", "DISABLE_BONJOUR", "NO_RESPAWN", "OFFLINE", "SKIP_CRON", "SKIP_GMAIL_WATCHER")
        self.environment = {
            **{name: os.environ[name] for name in ("HOME", "TMPDIR", "LANG")},
            **{f"OPENCLAW_{name}": "1" for name in switches},
            "PATH": f"{self.node.parent}:/usr/bin:/bin",
            "DO_NOT_TRACK": "1",
        }
        models = [{"id": "model", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 4000}]
        provider = {"baseUrl": model_url, "apiKey": "dummy", "api": "anthropic-messages", "models": models}
        agent = {"model": {"primary": "scripted/model"}, "skipBootstrap": True, "heartbeat": {"every": "0m"}}
        auth = {"mode": "token", "token": "the-gateways-token-for-tests"}
        config = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.state / "openclaw.log")},
            "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"scripted": provider}},
            "agents": {"defaults": {**agent, "compaction": {"mode": "default", "keepRecentTokens": 1}}},
            "tools": {"profile": "coding"},
            "plugins": {"allow": ["loom"], "slots": {"memory": "none"}},
            "gateway": {"mode": "local", "bind": "loopback", "port": self.port, "auth": auth},
        }
        self.state.mkdir()
        (self.state / "openclaw.json").write_text(json.dumps(config))

    def run(self, *arguments):
        options = {"env": self.environment, "cwd": Path.home(), "stdin": subprocess.DEVNULL, "timeout": 600}
        ran = subprocess.run([self.node, *arguments], capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def start(self, settings):
        """With the commands that the manual gives."""
        self.run(ENTRY, "plugins", "install", "--link", PLUGIN, "--force", "--accept-capabilities")
        self.run(ENTRY, "config", "set", "plugins.entries.loom.config", json.dumps(settings))
        with (self.state / "gateway.out").open("w") as out:
            options = {"env": self.environment, "cwd": Path.home(), "stdin": subprocess.DEVNULL}
            self.gateway = subprocess.Popen([self.node, ENTRY, "gateway", "run"], stdout=out, stderr=out, **options)
        eventually(lambda: "[gateway] ready" in self.log or self.gateway.poll() is not None, 600)
        assert self.gateway.poll() is None, self.log

    @property
    def log(self):
        return (self.state / "gateway.out").read_text()

    def call(self, method, scope=OWNER, **params):
        client = (ENTRY.parent / "dist" / "plugin-sdk" / "gateway-runtime.js").as_uri()
        given = json.dumps([method, {"json": True, "timeout": "300000"}, params, {"scopes": [scope]}])
        script = f"console.log(JSON.stringify(await (await import({client!r})).callGatewayFromCli(...{given})))"
        return json.loads(self.run("--input-type=module", "--eval", f"{script}; process.exit()").splitlines()[-1])

    def send(self, text, scope=OWNER):
        """As if it were typed in OpenClaw's own chat. The reply comes later."""
        self.call("chat.send", scope, sessionKey="main", message=text, idempotencyKey=os.urandom(8).hex())

    def close(self):
        if self.gateway:
            self.gateway.terminate()
            try:
                self.gateway.wait(30)
            finally:
                self.gateway.kill()
