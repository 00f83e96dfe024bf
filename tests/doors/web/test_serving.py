import json
import socket
import stat
import webbrowser

import httpx
import pytest

from loom.core.settings import load_settings
from loom.core.settings.store import save_settings, settings_file
from loom.doors.cli import main
from loom.work import web_server
from tests.support.sandbox import eventually


def test_in_the_background_from_start_to_stop(box, monkeypatch, capsys):
    def loom(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    box.write("Diary/Monday.md", "A long walk.\n")
    try:
        server, token = loom("loop", "web", "--port", "0"), load_settings().value("serve_token")
        redirect = box.vault().state_folder / web_server.REDIRECT
        assert opened == [redirect.as_uri()] and token not in str(server)
        assert f"{server['url']}/#token={token}" in redirect.read_text() and redirect.stat().st_mode & 0o777 == 0o600
        assert loom("status")["server"] == server["url"]
        assert stat.S_IMODE(settings_file().stat().st_mode) == 0o600 and box.vault().redact(token) == "[secret]"
        assert loom("serve", "token") == {"token": token} != loom("serve", "token", "--plugin")
        assert (loom("start")["started"], loom("serve", "status")["pid"]) == (False, server["pid"])
        assert main(["start", "--read-only"]) == 1 and "is not read-only" in capsys.readouterr().err
        with httpx.Client(base_url=server["url"], headers={"Authorization": f"Bearer {token}"}, timeout=90) as api:
            assert api.get("/api/source?path=Monday").status_code == 200
            save_settings({"private": "Diary"})
            assert api.get("/api/source?path=Monday").status_code == 404
            id = api.post("/api/rag/upload", files={"file": ("a.txt", b"Some words.")}).json()["id"]
            eventually(lambda: api.get(f"/api/rag/upload/{id}").json()["status"] == "done")
            with api.stream("GET", "/api/activity/stream"):
                assert loom("stop")["stopped"]
        assert not loom("serve", "status")["running"] and not loom("stop")["stopped"]
        assert loom("status")["server"] is None and not redirect.exists()
        assert token not in (box.vault().state_folder / "serve.log").read_text()
    finally:
        web_server.stop(box.vault())


def test_a_stale_record_names_no_process(box):
    with web_server.registered(vault := box.vault(), server := web_server.Server(1, 1, False)):
        assert web_server.running(vault) == server
    assert web_server.running(vault) is None


def test_a_port_in_use_is_named(box, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", port := str(taken.getsockname()[1])]) == 1
    assert f"Port {port} is in use" in capsys.readouterr().err


@pytest.mark.parametrize("port", ["65536", "http", "-1"])
def test_a_bad_port_is_misuse(box, port):
    assert main(["serve", "--port", port]) == 2


def test_equal_tokens_are_refused(box, monkeypatch, capsys):
    for name in ("LOOM_SERVE_TOKEN", "LOOM_SERVE_PLUGIN_TOKEN"):
        monkeypatch.setenv(name, "one-token-for-both-holders")
    assert main(["serve"]) == 1 and "a token of its own" in capsys.readouterr().err
